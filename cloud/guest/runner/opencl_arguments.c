/* OpenCL takes any bytes of the right size for a parameter, so a plan's mistakes are found here. */
#include <string.h>

#include "cloud/guest/runner/opencl.h"

struct parameter {
    enum cody_argument_kind kind;
    char name[256], type[256];
};

static const char *const kinds[] = {
    [CODY_ARGUMENT_BUFFER] = "a buffer",
    [CODY_ARGUMENT_VALUE] = "a value",
    [CODY_ARGUMENT_LOCAL] = "local memory",
};

static struct parameter describe(cl_kernel kernel, cl_uint index)
{
    struct parameter found = {0};
    cl_kernel_arg_address_qualifier space = 0;

    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof(found.name), found.name, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof(found.type), found.type,
                       NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space), &space, NULL);
    found.kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? CODY_ARGUMENT_VALUE
                 : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? CODY_ARGUMENT_LOCAL
                                                        : CODY_ARGUMENT_BUFFER;
    return found;
}

/* Whether a type is one of these scalars, or a vector of one. */
static bool is_among(const char *type, const char *const *scalars)
{
    size_t length = strcspn(type, "0123456789");

    if (type[length + strspn(type + length, "0123456789")])
        return false;
    for (; *scalars; scalars++)
        if (strlen(*scalars) == length && !strncmp(type, *scalars, length))
            return true;
    return false;
}

/* The sign is free, and so is any type with a name of the user's: only its size can be known. */
static bool elements_suit(const struct cody_argument *value, const char *type)
{
    static const char *const floats[] = {"half", "float", "double", NULL};
    static const char *const integers[] = {"char", "uchar", "short", "ushort", "int",
                                           "uint", "long",  "ulong", NULL};
    bool is_float = value->type == CODY_TYPE_FLOAT16 || value->type == CODY_TYPE_FLOAT32 ||
                    value->type == CODY_TYPE_FLOAT64;

    return !is_among(type, is_float ? integers : floats);
}

/* Only an image has an access qualifier, under whatever name of the user's. */
bool cody_opencl_is_opaque(cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;

    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof(access), &access,
                       NULL);
    return access != CL_KERNEL_ARG_ACCESS_NONE ||
           !strcmp(describe(kernel, index).type, "sampler_t");
}

static bool set_value(cl_kernel kernel, cl_uint index, const struct cody_argument *value,
                      const char *type, struct cody_error *error)
{
    uint8_t bytes[CODY_ARGUMENT_MAX_VALUE] = {0};
    unsigned element = cody_type_size(value->type), count = value->size / element;

    memcpy(bytes, value->bytes, value->size);
    /* A vector of three takes the room of four. */
    return (elements_suit(value, type) &&
            (!clSetKernelArg(kernel, index, value->size, bytes) ||
             (count == 3 && !clSetKernelArg(kernel, index, value->size + element, bytes)))) ||
           cody_fail(error, "the plan gives %u %s", count, cody_type_name(value->type));
}

static bool set(cl_kernel kernel, cl_uint index, const struct parameter *parameter,
                const struct cody_argument *argument, const cl_mem *slice, struct cody_error *error)
{
    if (cody_opencl_is_opaque(kernel, index))
        return cody_fail(error, "a plan has no images or samplers");
    if (argument->kind != parameter->kind)
        return cody_fail(error, "it takes %s, and the plan gives %s", kinds[parameter->kind],
                         kinds[argument->kind]);
    if (argument->kind == CODY_ARGUMENT_VALUE)
        return set_value(kernel, index, argument, parameter->type, error);
    cl_int status = argument->kind == CODY_ARGUMENT_LOCAL
                        ? clSetKernelArg(kernel, index, argument->size, NULL)
                        : clSetKernelArg(kernel, index, sizeof(cl_mem), slice);

    return !status || cody_fail(error, "OpenCL refused it (error %d)", status);
}

bool cody_opencl_set_arguments(cl_kernel kernel, const struct cody_dispatch *dispatch,
                               const cl_mem *slices, struct cody_error *error)
{
    struct cody_reader reader = cody_reader_of(dispatch->arguments, dispatch->arguments_size);
    cl_uint count = 0;

    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
    if (count != dispatch->argument_count)
        return cody_fail(error, "the kernel takes %u argument%s, and the plan gives %u", count,
                         count == 1 ? "" : "s", dispatch->argument_count);
    for (cl_uint i = 0; i < count; i++) {
        struct parameter parameter = describe(kernel, i);
        struct cody_argument argument;

        cody_argument_decode(&reader, &argument);
        if (!set(kernel, i, &parameter, &argument, slices, error))
            return cody_fail_within(error, "parameter `%s %s`", parameter.type, parameter.name);
        slices += argument.kind == CODY_ARGUMENT_BUFFER;
    }
    return true;
}
