#include "workload/opencl/program.h"

#include <stdlib.h>
#include <string.h>

#include "proto/core/compiled.h"
#include "workload/opencl/includes.h"

#define SAME(name) _Static_assert((int)CODY_PARAMETER_##name == (int)CODY_COMPILED_##name, #name)
SAME(GLOBAL);
SAME(CONSTANT);
SAME(LOCAL);
SAME(VALUE);
SAME(OPAQUE);

/* Of the answer's bytes, which bound how many there can be. */
#define SMALLEST_PARAMETER 5u
#define SMALLEST_KERNEL 10u

bool cody_cl_program_prepare(struct cody_cl_program *program, const char *source,
                             const char *options, struct cody_error *error)
{
    struct cody_cl_options parsed = {0};
    bool done = cody_cl_options_parse(&parsed, options ? options : "", error) &&
                cody_cl_expand(source, &parsed, &program->text, error);

    program->options = parsed.bits;
    cody_cl_options_free(&parsed);
    cody_cl_options_print(program->options, &program->option_text);
    program->info.source = (char *)program->text.data;
    program->info.options = (char *)program->option_text.data;
    return done;
}

bool cody_cl_program_request(struct cody_cl_program *program, struct cody_workload *request,
                             struct cody_error *error)
{
    struct cody_kernel kernel = {.language = CODY_LANGUAGE_OPENCL,
                                 .name = "",
                                 .source = program->info.source,
                                 .options = program->options};
    const struct cody_plan plan = {.kernel_count = 1, .kernels = &kernel, .compile_only = true};

    if (!cody_workload_encode(request, &plan, NULL, error))
        return false;
    memcpy(program->digest, request->digest, sizeof(program->digest));
    return true;
}

/* One block, with `count` pointers and then the items that they lead to. */
static void **new_list(size_t count, size_t size)
{
    void **list = cody_alloc(count, sizeof(void *) + size);

    for (size_t i = 0; i < count; i++)
        list[i] = (uint8_t *)(list + count) + i * size;
    return list;
}

static void read_parameter(struct cody_reader *reader, struct cody_parameter_info *parameter)
{
    parameter->kind = (enum cody_parameter_kind)cody_read_varint(reader, CODY_COMPILED_OPAQUE);
    parameter->qualifiers = (unsigned)cody_read_varint(reader, UINT8_MAX);
    parameter->size = (size_t)cody_read_varint(reader, CODY_COMPILED_MAX_VALUE);
    parameter->name = cody_read_text(reader, reader->left);
    parameter->type = cody_read_text(reader, reader->left);
    reader->failed |=
        !parameter->kind || !parameter->size == (parameter->kind == CODY_PARAMETER_VALUE);
}

static void read_kernel(struct cody_reader *reader, struct cody_kernel_info *kernel)
{
    kernel->name = cody_read_text(reader, reader->left);
    kernel->attributes = cody_read_text(reader, reader->left);
    for (unsigned axis = 0; axis < 3; axis++)
        kernel->required_group[axis] = (size_t)cody_read_varint(reader, UINT32_MAX);
    kernel->max_group = (size_t)cody_read_varint(reader, UINT32_MAX);
    kernel->group_multiple = (size_t)cody_read_varint(reader, UINT32_MAX);
    kernel->local_size = (size_t)cody_read_varint(reader, UINT32_MAX);
    kernel->private_size = (size_t)cody_read_varint(reader, UINT32_MAX);
    kernel->parameter_count = (size_t)cody_read_varint(reader, reader->left / SMALLEST_PARAMETER);
    void **parameters = new_list(kernel->parameter_count, sizeof(struct cody_parameter_info));

    kernel->parameters = (const struct cody_parameter_info *const *)parameters;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        read_parameter(reader, parameters[i]);
    if (kernel->max_group > CODY_LAUNCH_MAX_GROUP)
        kernel->max_group = CODY_LAUNCH_MAX_GROUP;
    reader->failed = reader->failed || !*kernel->name || !kernel->max_group;
}

static void forget_answer(struct cody_cl_program *program)
{
    struct cody_program_info *info = &program->info;

    for (size_t i = 0; i < info->kernel_count; i++)
        free((void *)info->kernels[i]->parameters);
    free((void *)info->kernels);
    cody_buffer_free(&program->answer);
    *info = (struct cody_program_info){.source = info->source, .options = info->options};
}

bool cody_cl_program_answer(struct cody_cl_program *program, const void *answer, size_t size,
                            struct cody_error *error)
{
    struct cody_program_info *info = &program->info;

    forget_answer(program);
    cody_buffer_add(&program->answer, answer, size <= CODY_COMPILED_MAX_SIZE ? size : 0);
    struct cody_reader reader = cody_reader_of(program->answer.data, program->answer.size);

    info->built = cody_read_varint(&reader, 1);
    info->non_uniform = info->source && strstr(info->source, CODY_CL_NON_UNIFORM_LINE);
    info->log = cody_read_text(&reader, reader.left);
    size_t count = (size_t)cody_read_varint(&reader, reader.left / SMALLEST_KERNEL);
    void **kernels = new_list(count, sizeof(struct cody_kernel_info));

    info->kernels = (const struct cody_kernel_info *const *)kernels;
    for (; info->kernel_count < count && !reader.failed; info->kernel_count++)
        read_kernel(&reader, kernels[info->kernel_count]);
    if (!reader.failed && !reader.left && (info->built || !count))
        return true;
    forget_answer(program);
    return cody_fail_as(error, CODY_CAUSE_CLOUD,
                        "the cloud's description of the program is malformed");
}

void cody_cl_program_free(struct cody_cl_program *program)
{
    forget_answer(program);
    cody_buffer_free(&program->text);
    cody_buffer_free(&program->option_text);
    *program = (struct cody_cl_program){0};
}
