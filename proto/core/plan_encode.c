/* The writing half of plan.h, which neither the guest nor the trusted client needs. */
#include "proto/core/fields.h"
#include "proto/core/plan.h"

/* A critical field of varints. */
static void write_numbers(struct cody_writer *writer, unsigned number, const uint32_t *numbers,
                          unsigned count)
{
    struct cody_writer measure = {0};

    for (unsigned i = 0; i < count; i++)
        cody_write_varint(&measure, numbers[i]);
    cody_field_begin(writer, number, true, measure.used);
    for (unsigned i = 0; i < count; i++)
        cody_write_varint(writer, numbers[i]);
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
        const struct cody_slice *slice = cody_dispatch_slice(dispatch, i);

        cody_write_varint(writer, slice->buffer);
        cody_write_varint(writer, slice->offset);
        cody_write_varint(writer, slice->size);
        cody_write_varint(writer, slice->use);
    }
    cody_write_varint(writer, dispatch->argument_count);
    cody_write_bytes(writer, dispatch->arguments, dispatch->arguments_size);
}

static void encode_dispatch_fields(struct cody_writer *writer, const struct cody_dispatch *dispatch)
{
    if (dispatch->dimensions)
        write_numbers(writer, CODY_DISPATCH_FIELD_DIMENSIONS, &dispatch->dimensions, 1);
    if (dispatch->offsets[0] || dispatch->offsets[1] || dispatch->offsets[2])
        write_numbers(writer, CODY_DISPATCH_FIELD_OFFSETS, dispatch->offsets, 3);
    cody_fields_end(writer);
}

static void encode_kernel(struct cody_writer *writer, const struct cody_kernel *kernels,
                          uint32_t index, uint32_t version)
{
    const struct cody_kernel *kernel = &kernels[index];
    uint32_t owner = version > 1 && kernel->language == CODY_LANGUAGE_OPENCL ? 0 : index;

    while (kernels[owner].source != kernel->source)
        owner++;
    cody_write_varint(writer, kernel->language);
    cody_write_text(writer, kernel->name ? kernel->name : "");
    cody_write_text(writer, owner == index ? kernel->source : "");
    if (version == 1)
        return;
    if (kernel->options)
        write_numbers(writer, CODY_KERNEL_FIELD_OPTIONS, &kernel->options, 1);
    if (owner != index)
        write_numbers(writer, CODY_KERNEL_FIELD_SOURCE_OF, &owner, 1);
    cody_fields_end(writer);
}

uint32_t cody_plan_more_slices(const struct cody_plan *plan)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < plan->dispatch_count; i++)
        count += cody_dispatch_more_slices(&plan->dispatches[i]);
    return count;
}

static void encode_header_fields(struct cody_writer *writer, const struct cody_plan *plan)
{
    uint32_t more_slices = cody_plan_more_slices(plan);

    cody_field_write(writer, CODY_PLAN_FIELD_RECIPE, plan->recipe_digest, CODY_DIGEST_SIZE);
    if (plan->compile_only)
        cody_field_begin(writer, CODY_PLAN_FIELD_COMPILE_ONLY, true, 0);
    if (more_slices)
        write_numbers(writer, CODY_PLAN_FIELD_MORE_SLICES, &more_slices, 1);
    if (plan->target) {
        struct cody_writer measure = {0};

        cody_write_text(&measure, plan->target);
        cody_field_write(writer, CODY_PLAN_FIELD_TARGET, plan->target, measure.used);
    }
    cody_fields_end(writer);
}

static void encode(struct cody_writer *writer, const struct cody_plan *plan, size_t size)
{
    uint32_t version = plan->version ? plan->version : CODY_PLAN_VERSION;

    cody_write_fixed(writer, CODY_PLAN_MAGIC, 8);
    cody_write_fixed(writer, version, 4);
    if (version > 1)
        cody_write_fixed(writer, size, 4);
    cody_write_varint(writer, plan->buffer_count);
    cody_write_varint(writer, plan->kernel_count);
    cody_write_varint(writer, plan->dispatch_count);
    if (version > 1)
        encode_header_fields(writer, plan);
    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        const struct cody_plan_buffer *buffer = &plan->buffers[i];

        cody_binding_encode(writer, &buffer->binding);
        if (buffer->binding.role == CODY_ROLE_CONSTANT)
            cody_write_bytes(writer, buffer->bytes, cody_binding_size(&buffer->binding));
        if (version > 1)
            cody_fields_end(writer);
    }
    for (uint32_t i = 0; i < plan->kernel_count; i++)
        encode_kernel(writer, plan->kernels, i, version);
    for (uint32_t i = 0; i < plan->dispatch_count; i++) {
        encode_dispatch(writer, &plan->dispatches[i]);
        if (version > 1)
            encode_dispatch_fields(writer, &plan->dispatches[i]);
    }
}

void cody_plan_encode(struct cody_writer *writer, const struct cody_plan *plan)
{
    struct cody_writer measure = {0};

    encode(&measure, plan, 0);
    encode(writer, plan, measure.used);
}
