/* A context of cody.h, as the device on which a capture runs a program's commands again. */
#ifndef CODY_CLI_CAPTURE_DEVICE_H
#define CODY_CLI_CAPTURE_DEVICE_H

#include "workload/capture/capture.h"

struct cli_capture_device {
    struct cody_capture_device device;
    const struct cody_options *options;
    struct cody_context *context; /* from the first command on */
    struct cody_buffer mems;      /* pointers, by number */
    struct cody_buffer programs;
};

/* It borrows the options. */
struct cli_capture_device cli_capture_device_of(const struct cody_options *options);
void cli_capture_device_close(struct cli_capture_device *device);

#endif
