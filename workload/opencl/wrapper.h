/* The kernel that a plan has in place of a program's own (batch.h), and where its values lie. */
#ifndef CODY_WORKLOAD_OPENCL_WRAPPER_H
#define CODY_WORKLOAD_OPENCL_WRAPPER_H

#include "workload/opencl/program.h"

struct cody_cl_wrapper {
    const struct cody_cl_program *program;
    uint32_t kernel;
    uint64_t nulls; /* a bit for each of its parameters that is no value: that pointer is null */
    uint64_t
        indirect; /* a bit for each of its first values: that one lies in a buffer of its own */
};

/* A dispatch's values follow this word, which is 1. */
#define CODY_CL_GUARD_SIZE 4u

/* Where a value of that size goes, if the one before it ends at `end`. */
size_t cody_cl_value_offset(size_t end, size_t size);
/* The caller frees it. */
char *cody_cl_wrapper_name(const struct cody_cl_wrapper *wrapper);
/* Adds the program's text, whose own kernels are then compiled only as parts of their wrappers. */
void cody_cl_wrap_program(struct cody_buffer *text, const struct cody_cl_program *program);
/* After that. Its parameters are the pointers that are not null or are to values, then the rest. */
void cody_cl_wrap_kernel(struct cody_buffer *text, const struct cody_cl_wrapper *wrapper);

#endif
