#include "proto/core/plan.h"

#define MAGIC 0x4e414c5059444f43ull /* "CODYPLAN" */

static const char damaged[] = "the plan is damaged or cut short";

bool cody_is_plan(const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size);

    return cody_read_fixed(&reader, 8) == MAGIC;
}

uint64_t cody_plan_buffer_size(const struct cody_plan_buffer *buffer)
{
    uint64_t size = cody_binding_size(&buffer->binding);

    return size + -size % CODY_SLICE_ALIGNMENT;
}

static const char *decode_header(struct cody_reader *reader, struct cody_plan *plan)
{
    *plan = (struct cody_plan){0};
    if (reader->left > CODY_PLAN_MAX_SIZE)
        return "the plan is larger than the limit of 32 MiB";
    if (cody_read_fixed(reader, 8) != MAGIC)
        return "this is not a plan";
    if (cody_read_fixed(reader, 4) != CODY_PLAN_VERSION)
        return reader->failed ? damaged : "the plan has a newer format; update cody";
    plan->buffer_count = (uint32_t)cody_read_varint(reader, ~0u);
    plan->kernel_count = (uint32_t)cody_read_varint(reader, ~0u);
    plan->dispatch_count = (uint32_t)cody_read_varint(reader, ~0u);
    if (plan->buffer_count > CODY_PLAN_MAX_BUFFERS || plan->kernel_count > CODY_PLAN_MAX_KERNELS ||
        plan->dispatch_count > CODY_PLAN_MAX_DISPATCHES)
        return "the plan exceeds the limit of 8192 buffers, 4096 kernels or 65536 dispatches";
    if (reader->failed)
        return damaged;
    return plan->dispatch_count ? NULL : "the plan has no dispatch";
}

size_t cody_plan_memory(const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size);
    struct cody_plan plan;

    if (decode_header(&reader, &plan))
        return 0;
    return plan.buffer_count * sizeof(*plan.buffers) + plan.kernel_count * sizeof(*plan.kernels) +
           plan.dispatch_count * sizeof(*plan.dispatches);
}

static const char *decode_buffers(struct cody_reader *reader, struct cody_plan *plan)
{
    uint64_t total = 0;

    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        struct cody_plan_buffer *buffer = &plan->buffers[i];

        if (!cody_binding_decode(reader, &buffer->binding))
            return damaged;
        uint64_t size = cody_binding_size(&buffer->binding);

        buffer->bytes =
            buffer->binding.role == CODY_ROLE_CONSTANT ? cody_read_bytes(reader, size) : NULL;
        if (!size)
            return "a buffer of the plan is empty";
        total += size;
        for (uint32_t other = 0; other < i; other++)
            if (plan->buffers[other].binding.role == buffer->binding.role &&
                cody_text_equal(plan->buffers[other].binding.name, buffer->binding.name))
                return "two buffers of the plan have the same name and role";
    }
    return total > CODY_PLAN_MAX_MEMORY ? "the plan's buffers exceed the limit of 3 GiB" : NULL;
}

static const char *decode_kernel(struct cody_reader *reader, const struct cody_plan *plan,
                                 struct cody_kernel *kernel)
{
    kernel->language = (uint8_t)cody_read_varint(reader, CODY_LANGUAGE_LAST);
    kernel->name = cody_read_text(reader, CODY_MAX_NAME);
    kernel->source = cody_read_text(reader, CODY_KERNEL_MAX_SOURCE);
    if (reader->failed || !kernel->language)
        return damaged;
    return kernel->language == cody_plan_language(plan) ? NULL : "the plan mixes GLSL and OpenCL";
}

static const char *decode_slice(struct cody_reader *reader, const struct cody_plan *plan,
                                struct cody_slice *slice)
{
    slice->buffer = (uint32_t)cody_read_varint(reader, ~0u);
    slice->offset = (uint32_t)cody_read_varint(reader, ~0u);
    slice->size = (uint32_t)cody_read_varint(reader, ~0u);
    slice->use = (uint8_t)cody_read_varint(reader, CODY_SLICE_READ | CODY_SLICE_WRITTEN);
    if (reader->failed || !slice->use || slice->buffer >= plan->buffer_count)
        return damaged;
    if (!slice->size || slice->size > CODY_SLICE_MAX_SIZE || slice->offset % CODY_SLICE_ALIGNMENT)
        return "a slice in the plan is empty, over 128 MiB or not aligned to 16 bytes";
    if ((uint64_t)slice->offset + slice->size >
        cody_plan_buffer_size(&plan->buffers[slice->buffer]))
        return "a slice in the plan lies outside its buffer";
    unsigned role = plan->buffers[slice->buffer].binding.role;

    if (slice->use & CODY_SLICE_WRITTEN && (role == CODY_ROLE_INPUT || role == CODY_ROLE_WEIGHT))
        return "a dispatch in the plan writes an input or a weight, which are read-only";
    return NULL;
}

bool cody_argument_decode(struct cody_reader *reader, struct cody_argument *argument)
{
    *argument = (struct cody_argument){0};
    argument->kind = (uint8_t)cody_read_varint(reader, CODY_ARGUMENT_LAST);
    if (argument->kind == CODY_ARGUMENT_LOCAL) {
        argument->size = (uint32_t)cody_read_varint(reader, CODY_ARGUMENT_MAX_LOCAL);
    } else if (argument->kind == CODY_ARGUMENT_VALUE) {
        argument->type = (uint8_t)cody_read_varint(reader, 0xff);
        argument->size = (uint32_t)cody_read_varint(reader, CODY_ARGUMENT_MAX_VALUE);
        argument->bytes = cody_read_bytes(reader, argument->size);
        unsigned element = cody_type_size(argument->type);

        reader->failed |= !element || argument->size % element;
    }
    reader->failed |= argument->kind != CODY_ARGUMENT_BUFFER && !argument->size;
    return !reader->failed;
}

static bool is_uniform(const struct cody_argument *argument)
{
    return argument->kind == CODY_ARGUMENT_VALUE && argument->size <= 16 &&
           cody_type_size(argument->type) == 4;
}

static const char *decode_arguments(struct cody_reader *reader, bool is_opencl,
                                    struct cody_dispatch *dispatch)
{
    uint32_t buffers = 0;

    dispatch->argument_count = (uint32_t)cody_read_varint(reader, CODY_DISPATCH_MAX_ARGUMENTS);
    dispatch->arguments = reader->at;
    for (uint32_t i = 0; i < dispatch->argument_count; i++) {
        struct cody_argument argument;

        if (!cody_argument_decode(reader, &argument) || (!is_opencl && !is_uniform(&argument)))
            return damaged;
        buffers += argument.kind == CODY_ARGUMENT_BUFFER;
    }
    dispatch->arguments_size = (uint32_t)(reader->at - dispatch->arguments);
    return reader->failed || (is_opencl && buffers != dispatch->slice_count) ? damaged : NULL;
}

static const char *decode_dispatch(struct cody_reader *reader, const struct cody_plan *plan,
                                   struct cody_dispatch *dispatch)
{
    const char *label = cody_read_text(reader, CODY_MAX_NAME);
    const char *problem = NULL;

    *dispatch = (struct cody_dispatch){.layer = label && *label ? label : NULL};
    dispatch->kernel = (uint32_t)cody_read_varint(reader, ~0u);
    for (unsigned axis = 0; axis < 3; axis++)
        dispatch->groups[axis] = (uint32_t)cody_read_varint(reader, CODY_DISPATCH_MAX_GROUPS);
    for (unsigned axis = 0; axis < 3; axis++)
        dispatch->local[axis] = (uint32_t)cody_read_varint(reader, CODY_DISPATCH_MAX_LOCAL);
    dispatch->slice_count = (uint32_t)cody_read_varint(reader, CODY_DISPATCH_MAX_SLICES);
    if (reader->failed || dispatch->kernel >= plan->kernel_count)
        return damaged;
    if (!dispatch->groups[0] || !dispatch->groups[1] || !dispatch->groups[2])
        return "a dispatch in the plan has no workgroups";
    if (dispatch->local[0] * dispatch->local[1] * dispatch->local[2] > CODY_DISPATCH_MAX_LOCAL)
        return "a workgroup in the plan exceeds the limit of 256 invocations";
    bool is_opencl = cody_plan_language(plan) == CODY_LANGUAGE_OPENCL;

    if (is_opencl && (!dispatch->local[0] || !dispatch->local[1] || !dispatch->local[2]))
        return "an OpenCL dispatch in the plan has no workgroup size";
    for (uint32_t i = 0; !problem && i < dispatch->slice_count; i++)
        problem = decode_slice(reader, plan, &dispatch->slices[i]);
    return problem ? problem : decode_arguments(reader, is_opencl, dispatch);
}

const char *cody_plan_decode(struct cody_plan *plan, const void *data, size_t size, void *memory)
{
    struct cody_reader reader = cody_reader_of(data, size);
    const char *problem = decode_header(&reader, plan);

    if (problem)
        return problem;
    plan->buffers = memory;
    plan->kernels = (void *)(plan->buffers + plan->buffer_count);
    plan->dispatches = (void *)(plan->kernels + plan->kernel_count);
    problem = decode_buffers(&reader, plan);
    for (uint32_t i = 0; !problem && i < plan->kernel_count; i++)
        problem = decode_kernel(&reader, plan, &plan->kernels[i]);
    for (uint32_t i = 0; !problem && i < plan->dispatch_count; i++)
        problem = decode_dispatch(&reader, plan, &plan->dispatches[i]);
    return !problem && reader.left ? damaged : problem;
}

void cody_argument_encode(struct cody_writer *writer, const struct cody_argument *argument)
{
    cody_write_varint(writer, argument->kind);
    if (argument->kind == CODY_ARGUMENT_VALUE)
        cody_write_varint(writer, argument->type);
    if (argument->kind != CODY_ARGUMENT_BUFFER)
        cody_write_varint(writer, argument->size);
    if (argument->kind == CODY_ARGUMENT_VALUE)
        cody_write_bytes(writer, argument->bytes, argument->size);
}

static void encode_dispatch(struct cody_writer *writer, const struct cody_dispatch *dispatch)
{
    cody_write_text(writer, dispatch->layer ? dispatch->layer : "");
    cody_write_varint(writer, dispatch->kernel);
    for (unsigned axis = 0; axis < 3; axis++)
        cody_write_varint(writer, dispatch->groups[axis]);
    for (unsigned axis = 0; axis < 3; axis++)
        cody_write_varint(writer, dispatch->local[axis]);
    cody_write_varint(writer, dispatch->slice_count);
    for (uint32_t i = 0; i < dispatch->slice_count; i++) {
        cody_write_varint(writer, dispatch->slices[i].buffer);
        cody_write_varint(writer, dispatch->slices[i].offset);
        cody_write_varint(writer, dispatch->slices[i].size);
        cody_write_varint(writer, dispatch->slices[i].use);
    }
    cody_write_varint(writer, dispatch->argument_count);
    cody_write_bytes(writer, dispatch->arguments, dispatch->arguments_size);
}

void cody_plan_encode(struct cody_writer *writer, const struct cody_plan *plan)
{
    cody_write_fixed(writer, MAGIC, 8);
    cody_write_fixed(writer, CODY_PLAN_VERSION, 4);
    cody_write_varint(writer, plan->buffer_count);
    cody_write_varint(writer, plan->kernel_count);
    cody_write_varint(writer, plan->dispatch_count);
    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        const struct cody_plan_buffer *buffer = &plan->buffers[i];

        cody_binding_encode(writer, &buffer->binding);
        if (buffer->binding.role == CODY_ROLE_CONSTANT)
            cody_write_bytes(writer, buffer->bytes, cody_binding_size(&buffer->binding));
    }
    for (uint32_t i = 0; i < plan->kernel_count; i++) {
        cody_write_varint(writer, plan->kernels[i].language);
        cody_write_text(writer, plan->kernels[i].name);
        cody_write_text(writer, plan->kernels[i].source);
    }
    for (uint32_t i = 0; i < plan->dispatch_count; i++)
        encode_dispatch(writer, &plan->dispatches[i]);
}
