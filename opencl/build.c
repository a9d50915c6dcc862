/*
 * Builds, compiles and links. The library only builds whole programs, so a compiled object is one
 * that has been built, and a link builds it again from the library's cache.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/batch.h"
#include "opencl/device.h"
#include "opencl/headers.h"
#include "opencl/library.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/program.h"
#include "opencl/report.h"

#define SPACES " \t\r\n"
#define UNRESOLVED "Unresolved external" /* in Mesa's log, of an object that needs another */

typedef void(CL_CALLBACK *program_notify)(cl_program, void *);

/* How the three functions differ. */
struct step {
    bool executable;
    cl_int bad_options, failed;
};

static const struct step building = {true, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
static const struct step compiling = {false, CL_INVALID_COMPILER_OPTIONS,
                                      CL_COMPILE_PROGRAM_FAILURE};
static const struct step linking = {true, CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};

static bool replace_text(char **place, const char *text)
{
    char *copy = strdup(text ? text : "");

    free(*place);
    *place = copy;
    return copy;
}

static void replace_binary(cl_program program, unsigned char *binary, size_t size)
{
    free(program->binary);
    program->binary = binary;
    program->binary_size = size;
}

static cl_int keep(cl_program program, const struct step *step,
                   const struct cody_program_info *info)
{
    size_t size;

    if (!replace_text(&program->log, info->log))
        return CL_OUT_OF_HOST_MEMORY;
    if (!info->built && !step->executable && strstr(info->log, UNRESOLVED))
        return icd_unsupported(ICD_LINKING, step->failed);
    if (!info->built)
        return step->failed;
    unsigned char *binary = icd_binary_encode(
        &(struct icd_binary){step->executable, info->options, info->source}, &size);

    if (!binary)
        return CL_OUT_OF_HOST_MEMORY;
    replace_binary(program, binary, size);
    program->status = CL_BUILD_SUCCESS;
    return CL_SUCCESS;
}

static cl_int build(cl_program program, const struct step *step, const char *source,
                    const char *options)
{
    struct cody_failure failure;
    struct cody_program *built =
        cody_program_build(icd_library(), source, options ? options : "", &failure);

    icd_batch_update(program->object.context, built != NULL, &failure);
    cody_program_free(program->executable);
    program->executable = NULL;
    program->status = CL_BUILD_ERROR;
    if (program->source)
        replace_binary(program, NULL, 0);
    if (!built) {
        replace_text(&program->log, failure.text);
        return failure.code == CODY_ERROR_ARGUMENT ? step->bad_options : step->failed;
    }
    cl_int status = keep(program, step, cody_program_info(built));

    if (!status && step->executable)
        program->executable = built;
    else
        cody_program_free(built);
    return status;
}

static void call_notify(const struct icd_callback *callback)
{
    ((program_notify)callback->function)(callback->object, callback->user);
}

/* Notes the options as the program gave them, and has its callback called. */
static cl_int conclude(cl_program program, cl_int status, const char *options,
                       program_notify notify, void *user)
{
    if (notify) {
        struct icd_callback *callback =
            icd_callback_new(call_notify, (void (*)(void))notify, user, NULL);

        if (!callback)
            return CL_OUT_OF_HOST_MEMORY;
        icd_callback_post(callback, program);
    }
    return replace_text(&program->options, options) ? status : CL_OUT_OF_HOST_MEMORY;
}

static cl_int check(cl_program program, cl_uint num_devices, const cl_device_id *devices,
                    program_notify notify, const void *user)
{
    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    cl_int status = user && !notify ? CL_INVALID_VALUE : icd_devices_check(num_devices, devices);

    return !status && program->kernels ? CL_INVALID_OPERATION : status;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *devices,
                      const char *options, program_notify notify, void *user_data)
{
    ICD_LOCKED;
    cl_int status = check(program, num_devices, devices, notify, user_data);

    if (status)
        return status;
    struct icd_binary from = {.options = options, .source = program->source};

    if (!program->source && !icd_program_binary(program, &from))
        return CL_INVALID_OPERATION;
    status = build(program, &building, from.source, from.options);
    return conclude(program, status, options, notify, user_data);
}

/* The embedded headers come before those of the program's own -I. */
static cl_int compile(cl_program program, const char *options, const char *folder)
{
    char *extended;

    if (!*folder)
        return build(program, &compiling, program->source, options);
    if (asprintf(&extended, "-I \"%s\" %s", folder, options ? options : "") < 0)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = build(program, &compiling, program->source, extended);

    free(extended);
    return status;
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *devices,
                        const char *options, cl_uint num_headers, const cl_program *headers,
                        const char **header_names, program_notify notify, void *user_data)
{
    ICD_LOCKED;
    cl_int status = check(program, num_devices, devices, notify, user_data);
    struct icd_headers files;

    if (status)
        return status;
    if (!num_headers != !headers || !num_headers != !header_names)
        return CL_INVALID_VALUE;
    if (!program->source)
        return CL_INVALID_OPERATION;
    status = icd_headers_write(&files, num_headers, headers, header_names);
    if (!status)
        status =
            conclude(program, compile(program, options, files.folder), options, notify, user_data);
    icd_headers_remove(&files);
    return status;
}

static bool is_word(const char *at, size_t length, const char *word)
{
    return strlen(word) == length && !strncmp(at, word, length);
}

static cl_int check_link_option(const char *at, size_t length)
{
    /* These only permit less exact arithmetic, so the object serves as it is. */
    static const char *const permissions[] = {
        "-cl-denorms-are-zero", "-cl-no-signed-zeros",   "-cl-no-signed-zeroes",
        "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations",
    };

    for (size_t i = 0; i < ICD_COUNT(permissions); i++)
        if (is_word(at, length, permissions[i]))
            return CL_SUCCESS;
    if (is_word(at, length, "-create-library"))
        return icd_unsupported(ICD_LINKING, CL_INVALID_LINKER_OPTIONS);
    return CL_INVALID_LINKER_OPTIONS;
}

static cl_int check_link_options(const char *at)
{
    cl_int status = CL_SUCCESS;

    while (!status && at && *(at += strspn(at, SPACES))) {
        size_t length = strcspn(at, SPACES);

        status = check_link_option(at, length);
        at += length;
    }
    return status;
}

static cl_int find_object(cl_uint count, const cl_program *programs, struct icd_binary *object)
{
    if (!count || !programs)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!icd_is(programs[i], ICD_PROGRAM))
            return CL_INVALID_PROGRAM;
        if (!icd_program_binary(programs[i], object) || object->executable)
            return CL_INVALID_OPERATION;
    }
    return count > 1 ? icd_unsupported(ICD_LINKING, CL_LINK_PROGRAM_FAILURE) : CL_SUCCESS;
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *devices,
                         const char *options, cl_uint num_programs, const cl_program *programs,
                         program_notify notify, void *user_data, cl_int *errcode_ret)
{
    ICD_LOCKED;
    struct icd_binary object;

    if (!icd_is(context, ICD_CONTEXT))
        return icd_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    cl_int status =
        user_data && !notify ? CL_INVALID_VALUE : icd_devices_check(num_devices, devices);

    if (status || (status = check_link_options(options)) ||
        (status = find_object(num_programs, programs, &object)))
        return icd_created(NULL, status, errcode_ret);
    cl_program program = icd_program_new(context);

    if (!program)
        return icd_created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    status = build(program, &linking, object.source, object.options);
    status = conclude(program, status, options, notify, user_data);
    if (errcode_ret)
        *errcode_ret = status;
    return program; /* after a failure too, for its log */
}
