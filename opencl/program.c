#include "opencl/program.h"

#include <stdlib.h>
#include <string.h>

#include "opencl/device.h"
#include "opencl/info.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/report.h"

static void fini(void *object)
{
    cl_program program = object;

    cody_program_free(program->executable);
    free(program->source);
    free(program->options);
    free(program->log);
    free(program->binary);
}

cl_program icd_program_new(cl_context context)
{
    cl_program program = icd_object_new(sizeof(*program), ICD_PROGRAM, context, fini);

    if (program)
        program->status = CL_BUILD_NONE;
    return program;
}

bool icd_program_binary(cl_program program, struct icd_binary *binary)
{
    return icd_binary_decode(binary, program->binary, program->binary_size);
}

/* Programs often count the NUL in a length, which must not hide the strings that follow. */
static size_t length_of(const char **strings, const size_t *lengths, cl_uint i)
{
    return lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]);
}

static cl_int take_source(cl_program program, cl_uint count, const char **strings,
                          const size_t *lengths)
{
    size_t size = 1;

    if (!count || !strings)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i])
            return CL_INVALID_VALUE;
        size += length_of(strings, lengths, i);
    }
    char *end = program->source = calloc(size, 1);

    for (cl_uint i = 0; end && i < count; i++)
        end = mempcpy(end, strings[i], length_of(strings, lengths, i));
    return end ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    ICD_LOCKED;

    if (!icd_is(context, ICD_CONTEXT))
        return icd_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    cl_program program = icd_program_new(context);

    return icd_created(
        program, program ? take_source(program, count, strings, lengths) : CL_OUT_OF_HOST_MEMORY,
        errcode_ret);
}

static cl_int take_binary(cl_program program, const unsigned char *bytes, size_t size)
{
    struct icd_binary binary;

    if (!bytes || !size)
        return CL_INVALID_VALUE;
    if (!icd_binary_decode(&binary, bytes, size))
        return icd_unsupported(ICD_FOREIGN_BINARIES, CL_INVALID_BINARY);
    free(program->binary);
    program->binary = icd_binary_encode(&binary, &program->binary_size);
    return program->binary ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *devices, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    ICD_LOCKED;

    if (!icd_is(context, ICD_CONTEXT))
        return icd_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (!devices || !lengths || !binaries)
        return icd_created(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_int status = icd_devices_check(num_devices, devices);
    cl_program program = status ? NULL : icd_program_new(context);

    if (!program)
        return icd_created(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    for (cl_uint i = 0; i < num_devices; i++) {
        cl_int taken = take_binary(program, binaries[i], lengths[i]);

        if (binary_status)
            binary_status[i] = taken;
        status = status ? status : taken;
    }
    return icd_created(program, status, errcode_ret);
}

cl_int clRetainProgram(cl_program program)
{
    ICD_LOCKED;

    return icd_retain(program, ICD_PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
    ICD_LOCKED;

    return icd_release(program, ICD_PROGRAM);
}

/* The value is the program's own list of where to put each device's. */
static cl_int answer_binaries(cl_program program, struct icd_query query)
{
    unsigned char **places = query.value;

    if (places && query.size < sizeof(*places))
        return CL_INVALID_VALUE;
    if (places && places[0] && program->binary)
        memcpy(places[0], program->binary, program->binary_size);
    if (query.size_out)
        *query.size_out = sizeof(*places);
    return CL_SUCCESS;
}

static cl_int answer_kernel_names(const struct cody_program_info *info, struct icd_query query)
{
    size_t size = 1;

    for (size_t i = 0; i < info->kernel_count; i++)
        size += strlen(info->kernels[i]->name) + 1;
    char *names = calloc(size, 1), *end = names;

    if (!names)
        return CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < info->kernel_count; i++)
        end = stpcpy(stpcpy(end, i ? ";" : ""), info->kernels[i]->name);
    cl_int status = icd_answer_text(query, names);

    free(names);
    return status;
}

static cl_int describe_kernels(cl_program program, cl_program_info name, struct icd_query query)
{
    if (!program->executable)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    const struct cody_program_info *info = cody_program_info(program->executable);

    return name == CL_PROGRAM_NUM_KERNELS ? ICD_ANSWER(query, size_t, info->kernel_count)
                                          : answer_kernel_names(info, query);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value,
                        size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT:
        return icd_answer_pointer(query, program->object.context);
    case CL_PROGRAM_NUM_DEVICES:
        return ICD_ANSWER(query, cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return icd_answer_pointer(query, &icd_device);
    case CL_PROGRAM_SOURCE:
        return icd_answer_text(query, program->source);
    case CL_PROGRAM_BINARY_SIZES:
        return ICD_ANSWER(query, size_t, program->binary_size);
    case CL_PROGRAM_BINARIES:
        return answer_binaries(program, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return describe_kernels(program, name, query);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_program_binary_type binary_type(cl_program program)
{
    struct icd_binary binary;

    if (!icd_program_binary(program, &binary))
        return CL_PROGRAM_BINARY_TYPE_NONE;
    return binary.executable ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                             : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t size, void *value, size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != &icd_device)
        return CL_INVALID_DEVICE;
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return ICD_ANSWER(query, cl_build_status, program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return icd_answer_text(query, program->options);
    case CL_PROGRAM_BUILD_LOG:
        return icd_answer_text(query, program->log);
    case CL_PROGRAM_BINARY_TYPE:
        return ICD_ANSWER(query, cl_program_binary_type, binary_type(program));
    default:
        return CL_INVALID_VALUE;
    }
}
