#include "opencl/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "opencl/info.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/report.h"

static void fini(void *object)
{
    cl_kernel kernel = object;

    for (size_t i = 0; i < kernel->info->parameter_count; i++)
        free(kernel->arguments[i].value);
    kernel->program->kernels--;
    icd_drop(kernel->program);
}

static cl_kernel kernel_new(cl_program program, size_t index)
{
    const struct cody_kernel_info *info = cody_program_info(program->executable)->kernels[index];
    size_t size = sizeof(struct _cl_kernel) + info->parameter_count * sizeof(struct icd_argument);
    cl_kernel kernel = icd_object_new(size, ICD_KERNEL, program->object.context, fini);

    if (!kernel)
        return NULL;
    kernel->program = icd_hold(program);
    kernel->index = index;
    kernel->info = info;
    program->kernels++;
    return kernel;
}

static cl_int check_program(cl_program program)
{
    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    return program->executable ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret)
{
    ICD_LOCKED;
    cl_int status = check_program(program);

    if (status || !name)
        return icd_created(NULL, status ? status : CL_INVALID_VALUE, errcode_ret);
    const struct cody_program_info *info = cody_program_info(program->executable);

    for (size_t i = 0; i < info->kernel_count; i++) {
        if (!strcmp(info->kernels[i]->name, name)) {
            cl_kernel kernel = kernel_new(program, i);

            return icd_created(kernel, kernel ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, errcode_ret);
        }
    }
    return icd_created(NULL, CL_INVALID_KERNEL_NAME, errcode_ret);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    ICD_LOCKED;
    cl_int status = check_program(program);

    if (status)
        return status;
    size_t count = cody_program_info(program->executable)->kernel_count;

    if (kernels && num_kernels < count)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < count; i++) {
        if (!(kernels[i] = kernel_new(program, i))) {
            while (i--)
                icd_release(kernels[i], ICD_KERNEL);
            return CL_OUT_OF_HOST_MEMORY;
        }
    }
    if (num_kernels_ret)
        *num_kernels_ret = (cl_uint)count;
    return CL_SUCCESS;
}

cl_int clRetainKernel(cl_kernel kernel)
{
    ICD_LOCKED;

    return icd_retain(kernel, ICD_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    ICD_LOCKED;

    return icd_release(kernel, ICD_KERNEL);
}

static cl_int set_pointer(struct icd_argument *argument, size_t size, const void *value)
{
    void *mem = NULL;

    if (size != sizeof(mem))
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&mem, value, size);
    if (mem && !icd_is(mem, ICD_MEM))
        return CL_INVALID_MEM_OBJECT;
    *argument = (struct icd_argument){.set = true, .mem = mem};
    return CL_SUCCESS;
}

static cl_int set_local(struct icd_argument *argument, size_t size, const void *value)
{
    if (value)
        return CL_INVALID_ARG_VALUE;
    if (!size)
        return CL_INVALID_ARG_SIZE;
    *argument = (struct icd_argument){.set = true, .size = size};
    return CL_SUCCESS;
}

static cl_int set_value(struct icd_argument *argument, size_t expected, size_t size,
                        const void *value)
{
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (size != expected)
        return CL_INVALID_ARG_SIZE;
    if (!argument->value && !(argument->value = malloc(size)))
        return CL_OUT_OF_HOST_MEMORY;
    memcpy(argument->value, value, size);
    argument->size = size;
    argument->set = true;
    return CL_SUCCESS;
}

static bool is_image(const struct cody_parameter_info *parameter)
{
    return parameter->kind == CODY_PARAMETER_OPAQUE && strstr(parameter->type, "image");
}

/* No value can be an image or a sampler. */
static cl_int refuse_opaque(const struct cody_parameter_info *parameter, size_t size)
{
    cl_int status = is_image(parameter) ? CL_INVALID_MEM_OBJECT : CL_INVALID_SAMPLER;

    return icd_unsupported(ICD_OPAQUE_PARAMETERS,
                           size == sizeof(void *) ? status : CL_INVALID_ARG_SIZE);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    ICD_LOCKED;

    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->info->parameter_count)
        return CL_INVALID_ARG_INDEX;
    const struct cody_parameter_info *parameter = kernel->info->parameters[index];

    switch (parameter->kind) {
    case CODY_PARAMETER_GLOBAL:
    case CODY_PARAMETER_CONSTANT:
        return set_pointer(&kernel->arguments[index], size, value);
    case CODY_PARAMETER_LOCAL:
        return set_local(&kernel->arguments[index], size, value);
    case CODY_PARAMETER_VALUE:
        return set_value(&kernel->arguments[index], parameter->size, size, value);
    default:
        return refuse_opaque(parameter, size);
    }
}

cl_ulong icd_kernel_local_size(cl_kernel kernel)
{
    cl_ulong size = kernel->info->local_size;

    for (size_t i = 0; i < kernel->info->parameter_count; i++)
        if (kernel->info->parameters[i]->kind == CODY_PARAMETER_LOCAL &&
            __builtin_add_overflow(size, kernel->arguments[i].size, &size))
            return CL_ULONG_MAX;
    return size;
}

size_t icd_kernel_max_group(cl_kernel kernel)
{
    size_t own = kernel->info->max_group;

    return own < CODY_LAUNCH_MAX_GROUP ? own : CODY_LAUNCH_MAX_GROUP;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void *value,
                       size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return icd_answer_text(query, kernel->info->name);
    case CL_KERNEL_NUM_ARGS:
        return ICD_ANSWER(query, cl_uint, (cl_uint)kernel->info->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT:
        return icd_answer_pointer(query, kernel->object.context);
    case CL_KERNEL_PROGRAM:
        return icd_answer_pointer(query, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return icd_answer_text(query, kernel->info->attributes);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t size, void *value,
                                size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    if (device && device != &icd_device)
        return CL_INVALID_DEVICE;
    const struct cody_kernel_info *info = kernel->info;

    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return ICD_ANSWER(query, size_t, icd_kernel_max_group(kernel));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return icd_answer(query, info->required_group, sizeof(info->required_group));
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return ICD_ANSWER(query, cl_ulong, icd_kernel_local_size(kernel));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return ICD_ANSWER(query, size_t, info->group_multiple);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return ICD_ANSWER(query, cl_ulong, info->private_size);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_kernel_arg_address_qualifier address_of(const struct cody_parameter_info *parameter)
{
    if (parameter->kind == CODY_PARAMETER_GLOBAL || is_image(parameter))
        return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    if (parameter->kind == CODY_PARAMETER_CONSTANT)
        return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    return parameter->kind == CODY_PARAMETER_LOCAL ? CL_KERNEL_ARG_ADDRESS_LOCAL
                                                   : CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size,
                          void *value, size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->info->parameter_count)
        return CL_INVALID_ARG_INDEX;
    const struct cody_parameter_info *parameter = kernel->info->parameters[index];

    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return ICD_ANSWER(query, cl_kernel_arg_address_qualifier, address_of(parameter));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        if (is_image(parameter))
            return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
        return ICD_ANSWER(query, cl_kernel_arg_access_qualifier, CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_NAME:
        return icd_answer_text(query, parameter->type);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return ICD_ANSWER(query, cl_kernel_arg_type_qualifier, parameter->qualifiers);
    case CL_KERNEL_ARG_NAME:
        return icd_answer_text(query, parameter->name);
    default:
        return CL_INVALID_VALUE;
    }
}
