/*
 * What the guest's runner knows of each of Mesa's drivers. It follows their calls to the kernel,
 * since no API tells a buffer's GPU address, or that an allocation for a dispatch has failed.
 */
#ifndef CODY_CLOUD_GUEST_RUNNER_DRIVER_H
#define CODY_CLOUD_GUEST_RUNNER_DRIVER_H

#include <time.h>

#include "cloud/guest/runner/runner.h"

enum cody_guest_stage {
    CODY_WARMING_UP, /* jobs are dropped */
    CODY_LOADING,
    CODY_DISPATCHING
};

struct cody_ioctl {
    int fd;
    unsigned request;
    void *argument;
    enum cody_guest_stage stage;
    int status; /* as ioctl() returns it */
};

struct cody_mesa_driver {
    const char *renderer; /* a part of the device's name */
    const char *stock;    /* the path of the plan with its stock kernels */

    /* Takes each call first. True if it has answered, and the kernel is not to. */
    bool (*answer)(struct cody_ioctl *call);
    /* Takes each of the kernel's answers. False if an object did not fit the GPU's addresses. */
    bool (*watch)(const struct cody_ioctl *call);
    /* The GPU address of the latest object, or 0 if none was made since the last call. */
    uint64_t (*take_address)(void);
    /* How much of the GPU's addresses Mesa has. */
    unsigned (*address_gib)(void);

    /* These are optional. The first changes what Mesa reads from the monotonic clock. */
    void (*adjust_clock)(struct timespec *now);
    /* Of a plan that is loaded: whether its shared variables fit, where `watch` cannot tell. */
    bool (*has_room)(struct cody_runner *runner, const struct cody_plan *plan);
    /* How many jobs Mesa has submitted, where it may skip a dispatch without an error. */
    uint32_t (*count_jobs)(void);
};

/* The first is for panfrost and for panthor. */
extern const struct cody_mesa_driver cody_mesa_mali, cody_mesa_v3d;

#endif
