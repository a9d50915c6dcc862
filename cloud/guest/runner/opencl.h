/* What the files of the OpenCL runner share. */
#ifndef CODY_CLOUD_GUEST_RUNNER_OPENCL_H
#define CODY_CLOUD_GUEST_RUNNER_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/error.h"
#include "proto/core/plan.h"

struct cody_opencl_build {
    cl_program program; /* NULL if the source does not compile */
    char *log;          /* the caller frees both */
};

/* Builds a kernel's source with its options. */
struct cody_opencl_build cody_opencl_build(cl_context context, cl_device_id device,
                                           const struct cody_kernel *kernel);
/* Writes the answer to a compile-only plan (proto/core/compiled.h). */
bool cody_opencl_describe(const struct cody_opencl_build *build, cl_device_id device,
                          struct cody_writer *answer, struct cody_error *error);

/* Whether a parameter is an image or a sampler. */
bool cody_opencl_is_opaque(cl_kernel kernel, cl_uint index);
/*
 * Checks a dispatch's arguments against the kernel's parameters, and sets them. `slices` holds a
 * memory object for each of the dispatch's slices.
 */
bool cody_opencl_set_arguments(cl_kernel kernel, const struct cody_dispatch *dispatch,
                               const cl_mem *slices, struct cody_error *error);

#endif
