/* What a context is told to do, once it has been checked. Memory is named by numbers. */
#ifndef CODY_WORKLOAD_OPENCL_COMMAND_H
#define CODY_WORKLOAD_OPENCL_COMMAND_H

#include "workload/opencl/program.h"

#define CODY_CL_NULL UINT32_MAX /* in place of a memory's number */
#define CODY_CL_MAX_PATTERN 128u

struct cody_cl_rows {
    uint32_t mem;
    uint32_t offset, row_pitch, slice_pitch;
};

/* A pointer has the first two, local memory the third, and a value the last two. */
struct cody_cl_argument {
    uint32_t mem, offset;
    uint32_t size;
    const void *value;
};

struct cody_cl_launch {
    const struct cody_cl_program *program;
    uint32_t kernel;
    uint32_t dimensions;
    uint32_t offsets[3], groups[3], local[3]; /* 0, 1 and 1 past the dimensions */
    const struct cody_cl_argument *arguments; /* one for each of the kernel's parameters */
};

enum cody_cl_op {
    CODY_CL_NEW = 1, /* to.mem, of size[0] zeros. No number is given twice. */
    CODY_CL_WRITE,   /* `data` to `to`, size[0] bytes */
    CODY_CL_READ,    /* size[0] bytes at `from`, which were `data` */
    CODY_CL_COPY,    /* `from` to `to`: size[0] bytes in size[1] rows of size[2] slices */
    CODY_CL_FILL,    /* size[0] bytes at `to`, with the size[1] bytes of `data` */
    CODY_CL_LAUNCH,
};

struct cody_cl_command {
    enum cody_cl_op op;
    const char *label; /* the program's call, such as clEnqueueReadBuffer */
    struct cody_cl_rows to, from;
    uint32_t size[3];
    const void *data;
    struct cody_cl_launch launch;
};

#endif
