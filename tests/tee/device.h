/* The trusted client's service in a test: storage in memory, a clock, and a cloud without TLS. */
#ifndef CODY_TESTS_TEE_DEVICE_H
#define CODY_TESTS_TEE_DEVICE_H

#include "client/relay/client.h"
#include "client/service/service.h"
#include "proto/core/plan.h"
#include "proto/net/wire.pb-c.h"
#include "tests/replay/rig.h"

struct device {
    struct cody_tee tee; /* first, so that its functions find the device */
    struct rig rig;      /* the GPU, and the script that the cloud signs */
    struct cody_host host;
    struct cody_platform platform;
    struct cody_service *service;
    struct cody_buffer storage;
    uint64_t now_ms, date_ms;
    /* The power goes during the write of that number. Nothing more is stored until a reboot. */
    unsigned writes, cut_at_write;
    bool cut_write_lands, is_off;
    struct cody_buffer heard; /* every byte that the service has replied */
    /* Optional. Called within a call, whenever the service allocates or uses its storage. */
    void (*meddle)(struct device *device);
    uint8_t request[CODY_MAX_CALL], reply[CODY_MAX_CALL];
};

/* Returns a device that is enrolled with script_root's cloud 0, whose root is a zero byte. */
struct device *device_open(void);
/* Keeps only the storage. */
void device_reboot(struct device *device);
void device_close(struct device *device);
/* The value under that name in its storage, which may be empty. */
struct cody_buffer *device_stored(struct device *device, const char *name);

/* Starts a dry run of a plan of this name with a buffer of `words`. */
bool device_start_recording(struct device *device, const char *name, uint32_t words,
                            struct cody_error *error);
bool device_start_plan(struct device *device, const struct cody_plan *plan, struct cody_error *why);
/* Sends the script's actions. */
void device_execute(struct device *device, Cody__Due due);
/* Sends the script's signed header, with the body as a cloud's store would add it. */
bool device_sign(struct device *device, struct cody_error *error);
/* Has the service record the script for the plan of this name, and fills an empty buffer. */
void device_record(struct device *device, const char *name, struct cody_buffer *recording);

#endif
