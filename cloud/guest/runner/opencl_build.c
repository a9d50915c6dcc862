/* Builds a source as the device that cody describes would: OpenCL 1.2, with its limits. */
#include <string.h>

#include "base/memory.h"
#include "cloud/guest/runner/opencl.h"

/*
 * A source chooses its code by these macros, so they deny what a recording cannot have, whatever
 * the driver offers. The CPU would read what printf wrote. The preprocessor can refuse that at its
 * place, however the driver declares the function.
 */
static const char prelude[] = "#undef __OPENCL_VERSION__\n"
                              "#define __OPENCL_VERSION__ 120\n"
                              "#undef __IMAGE_SUPPORT__\n"
                              "#undef cl_khr_3d_image_writes\n"
                              "#undef cl_khr_depth_images\n"
                              "#undef cl_khr_fp64\n"
                              "#undef cl_khr_int64_base_atomics\n"
                              "#undef cl_khr_int64_extended_atomics\n"
                              "#undef printf\n"
                              "#define printf _Pragma(\"GCC error \\\"'printf' is unavailable: "
                              "a recording cannot print: write to an output buffer\\\"\")\n"
                              "#line 1\n";

static char *read_log(cl_program program, cl_device_id device)
{
    size_t size = 0;

    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = cody_alloc(size + 1, 1);

    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

struct cody_opencl_build cody_opencl_build(cl_context context, cl_device_id device,
                                           const struct cody_kernel *kernel)
{
    static const char *const names[] = {CODY_BUILD_OPTIONS};
    const char *texts[] = {prelude, kernel->source};
    cl_program program = clCreateProgramWithSource(context, CODY_COUNT(texts), texts, NULL, NULL);
    struct cody_buffer options = {0};

    cody_buffer_printf(&options, "-cl-kernel-arg-info");
    for (unsigned i = 0; i < CODY_COUNT(names); i++)
        if (kernel->options >> i & 1)
            cody_buffer_printf(&options, " %s", names[i]);
    if (!strstr((const char *)options.data, "-cl-std="))
        cody_buffer_printf(&options, " -cl-std=CL1.2");
    cl_int status = clBuildProgram(program, 1, &device, (const char *)options.data, NULL, NULL);
    struct cody_opencl_build build = {status ? NULL : program, read_log(program, device)};

    if (status)
        clReleaseProgram(program);
    cody_buffer_free(&options);
    return build;
}
