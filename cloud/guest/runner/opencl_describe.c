/* Writes what a build gave, as proto/core/compiled.h lays it out. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cloud/guest/runner/opencl.h"
#include "proto/core/compiled.h"

/* A long one is cut between two characters of UTF-8. */
static void write_log(struct cody_writer *answer, const char *log)
{
    size_t length = strnlen(log, CODY_COMPILED_MAX_LOG);

    while (length && (log[length] & 0xc0) == 0x80)
        length--;
    cody_write_bytes(answer, log, length);
    cody_write_text(answer, "");
}

static void write_kernel_text(struct cody_writer *answer, cl_kernel kernel, cl_kernel_info what)
{
    size_t size = 0;

    clGetKernelInfo(kernel, what, 0, NULL, &size);
    char *text = cody_alloc(size + 1, 1);

    clGetKernelInfo(kernel, what, size, text, NULL);
    cody_write_text(answer, text);
    free(text);
}

static void write_parameter_text(struct cody_writer *answer, cl_kernel kernel, cl_uint index,
                                 cl_kernel_arg_info what)
{
    size_t size = 0;

    clGetKernelArgInfo(kernel, index, what, 0, NULL, &size);
    char *text = cody_alloc(size + 1, 1);

    clGetKernelArgInfo(kernel, index, what, size, text, NULL);
    cody_write_text(answer, text);
    free(text);
}

/* No query tells it, but clSetKernelArg takes no other. Returns 0 if it takes none. */
static size_t find_value_size(cl_kernel kernel, cl_uint index)
{
    static const uint8_t zeros[CODY_COMPILED_MAX_VALUE];

    for (size_t size = 1; size <= sizeof(zeros); size++)
        if (!clSetKernelArg(kernel, index, size, zeros))
            return size;
    return 0;
}

static enum cody_compiled_kind find_kind(cl_kernel kernel, cl_uint index, size_t *size)
{
    cl_kernel_arg_address_qualifier space = 0;

    *size = 0;
    if (cody_opencl_is_opaque(kernel, index))
        return CODY_COMPILED_OPAQUE;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space), &space, NULL);
    switch (space) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return CODY_COMPILED_GLOBAL;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return CODY_COMPILED_CONSTANT;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return CODY_COMPILED_LOCAL;
    default:
        *size = find_value_size(kernel, index);
        return *size ? CODY_COMPILED_VALUE : CODY_COMPILED_OPAQUE;
    }
}

static void write_parameter(struct cody_writer *answer, cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_type_qualifier qualifiers = 0;
    size_t size;

    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof(qualifiers), &qualifiers,
                       NULL);
    cody_write_varint(answer, find_kind(kernel, index, &size));
    cody_write_varint(answer, qualifiers);
    cody_write_varint(answer, size);
    write_parameter_text(answer, kernel, index, CL_KERNEL_ARG_NAME);
    write_parameter_text(answer, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
}

/* Before any argument is set, since the local memory would count those too. */
static void write_limits(struct cody_writer *answer, cl_kernel kernel, cl_device_id device)
{
    size_t required[3] = {0}, largest = 0, multiple = 0;
    cl_ulong local = 0, private = 0;

    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof(required),
                             required, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof(largest), &largest,
                             NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                             sizeof(multiple), &multiple, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(local), &local, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof(private), &private,
                             NULL);
    for (unsigned axis = 0; axis < 3; axis++)
        cody_write_varint(answer, required[axis]);
    cody_write_varint(answer,
                      largest < CODY_DISPATCH_MAX_LOCAL ? largest : CODY_DISPATCH_MAX_LOCAL);
    cody_write_varint(answer, multiple);
    cody_write_varint(answer, local);
    cody_write_varint(answer, private);
}

static void write_kernel(struct cody_writer *answer, cl_kernel kernel, cl_device_id device)
{
    cl_uint count = 0;

    write_kernel_text(answer, kernel, CL_KERNEL_FUNCTION_NAME);
    write_kernel_text(answer, kernel, CL_KERNEL_ATTRIBUTES);
    write_limits(answer, kernel, device);
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
    cody_write_varint(answer, count);
    for (cl_uint i = 0; i < count; i++)
        write_parameter(answer, kernel, i);
}

bool cody_opencl_describe(const struct cody_opencl_build *build, cl_device_id device,
                          struct cody_writer *answer, struct cody_error *error)
{
    size_t count = 0;

    if (build->program)
        clGetProgramInfo(build->program, CL_PROGRAM_NUM_KERNELS, sizeof(count), &count, NULL);
    cl_kernel *kernels = cody_alloc(count, sizeof(cl_kernel));
    cl_int status =
        count ? clCreateKernelsInProgram(build->program, (cl_uint)count, kernels, NULL) : 0;

    cody_write_varint(answer, build->program != NULL);
    write_log(answer, build->log);
    cody_write_varint(answer, count);
    for (size_t i = 0; !status && i < count; i++) {
        write_kernel(answer, kernels[i], device);
        clReleaseKernel(kernels[i]);
    }
    free(kernels);
    return !status ||
           cody_fail(error, "OpenCL cannot make the source's kernels (error %d)", status);
}
