/*
 * Lowers launches, copies and fills to one plan. Each kernel gets a wrapper, which takes the values
 * of its arguments from one more buffer, so that they are no part of the plan. A wrapper does
 * nothing while that buffer is zeros, as it is in a dry run.
 */
#ifndef CODY_WORKLOAD_OPENCL_BATCH_H
#define CODY_WORKLOAD_OPENCL_BATCH_H

#include "workload/opencl/command.h"

#define CODY_CL_MAX_INDIRECT 64u

/* Empty when zeroed. */
struct cody_cl_batch {
    size_t count;              /* of dispatches */
    struct cody_buffer values; /* the contents of that one more buffer */
    struct cody_buffer shape;  /* equal shapes and bindings give equal plans */
    struct cody_buffer wrappers;
};

/*
 * A launch, a copy or a fill, whose memory is numbered as the plan's buffers will be. Any of a
 * launch's first CODY_CL_MAX_INDIRECT values may be NULL and lie in memory, and is then a pointer.
 */
void cody_cl_batch_add(struct cody_cl_batch *batch, const struct cody_cl_command *command);
/*
 * Fills an empty workload. The last of `bindings` is the buffer of values, of at least their size.
 * The launches' programs have to last until then.
 */
bool cody_cl_batch_plan(const struct cody_cl_batch *batch, const struct cody_binding *bindings,
                        size_t count, struct cody_workload *workload, struct cody_error *error);
/* The name of a dispatch's kernel, as its program has it. */
const char *cody_cl_batch_kernel(const struct cody_cl_batch *batch, size_t dispatch);
/* Scrubs it, and leaves it empty. */
void cody_cl_batch_free(struct cody_cl_batch *batch);

#endif
