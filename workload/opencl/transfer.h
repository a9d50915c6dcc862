/* Copies and fills, as launches of kernels of our own. */
#ifndef CODY_WORKLOAD_OPENCL_TRANSFER_H
#define CODY_WORKLOAD_OPENCL_TRANSFER_H

#include "workload/opencl/command.h"

/* `launch` leads into the rest. */
struct cody_cl_transfer {
    struct cody_cl_launch launch;
    struct cody_cl_argument arguments[5];
    uint32_t to[4], from[4], size[4];
    uint8_t pattern[CODY_CL_MAX_PATTERN];
};

void cody_cl_transfer_of(struct cody_cl_transfer *transfer, const struct cody_cl_command *command);

#endif
