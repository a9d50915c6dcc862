/*
 * Puts the files that a program includes into its text, since a cloud has none. No condition is
 * evaluated: an #include whose file is not found stays, for the compiler to skip or to report.
 */
#ifndef CODY_WORKLOAD_OPENCL_INCLUDES_H
#define CODY_WORKLOAD_OPENCL_INCLUDES_H

#include "workload/opencl/options.h"

/* What is left of a kernel's source for the wrappers (batch.h). */
#define CODY_CL_MAX_SOURCE (960u << 10)

/* Fills an empty buffer with the options' macros and the source. A second pass changes nothing. */
bool cody_cl_expand(const char *source, const struct cody_cl_options *options,
                    struct cody_buffer *text, struct cody_error *error);

#endif
