#include "workload/opencl/batch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "workload/opencl/options.h"
#include "workload/opencl/transfer.h"
#include "workload/opencl/wrapper.h"

#define LOCAL_MEMORY (CODY_CL_NULL - 1)

/* A shape is one of these for each dispatch, each followed by its pointers that are not null. */
struct step {
    uint8_t program[CODY_DIGEST_SIZE];
    uint32_t kernel, nulls[2], indirect[2];
    uint32_t wrapper;
    uint32_t dimensions, offsets[3], groups[3], local[3];
    uint32_t values_offset, values_size;
    uint32_t pointer_count;
};

struct pointer {
    uint32_t mem; /* or LOCAL_MEMORY */
    uint32_t offset_or_size;
};

static const struct cody_cl_wrapper *wrappers_of(const struct cody_cl_batch *batch, uint32_t *count)
{
    *count = (uint32_t)(batch->wrappers.size / sizeof(struct cody_cl_wrapper));
    return (const void *)batch->wrappers.data;
}

static bool same_program(const struct cody_cl_wrapper *one, const struct cody_cl_wrapper *other)
{
    return !memcmp(one->program->digest, other->program->digest, CODY_DIGEST_SIZE);
}

static uint32_t add_wrapper(struct cody_cl_batch *batch, const struct cody_cl_wrapper *wrapper)
{
    uint32_t count;
    const struct cody_cl_wrapper *known = wrappers_of(batch, &count);

    for (uint32_t i = 0; i < count; i++)
        if (known[i].kernel == wrapper->kernel && known[i].nulls == wrapper->nulls &&
            known[i].indirect == wrapper->indirect && same_program(&known[i], wrapper))
            return i;
    cody_buffer_add(&batch->wrappers, wrapper, sizeof(*wrapper));
    return count;
}

static void put_value(struct cody_buffer *values, size_t offset, const void *data, size_t size)
{
    size_t gap = offset - values->size;

    memset(cody_buffer_extend(values, gap), 0, gap);
    cody_buffer_add(values, data, size);
}

static void add_launch(struct cody_cl_batch *batch, const struct cody_cl_launch *launch)
{
    const struct cody_kernel_info *kernel = launch->program->info.kernels[launch->kernel];
    struct cody_cl_wrapper wrapper = {launch->program, launch->kernel, 0, 0};
    struct cody_buffer *values = &batch->values;
    struct step step = {.kernel = launch->kernel,
                        .dimensions = launch->dimensions,
                        .values_offset = (uint32_t)roundup(values->size, CODY_MEM_ALIGNMENT)};
    struct pointer pointers[CODY_LAUNCH_MAX_POINTERS];
    unsigned seen = 0;

    put_value(values, step.values_offset, &(uint32_t){1}, CODY_CL_GUARD_SIZE);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct cody_cl_argument *argument = &launch->arguments[i];
        enum cody_parameter_kind kind = kernel->parameters[i]->kind;

        if (kind == CODY_PARAMETER_VALUE && !argument->value)
            wrapper.indirect |= 1ull << (i - seen);
        if (kind == CODY_PARAMETER_VALUE && argument->value)
            put_value(values, cody_cl_value_offset(values->size, argument->size), argument->value,
                      argument->size);
        else if (kind == CODY_PARAMETER_LOCAL)
            pointers[step.pointer_count++] = (struct pointer){LOCAL_MEMORY, argument->size};
        else if (argument->mem == CODY_CL_NULL)
            wrapper.nulls |= 1ull << seen;
        else
            pointers[step.pointer_count++] = (struct pointer){argument->mem, argument->offset};
        seen += kind != CODY_PARAMETER_VALUE;
    }
    step.values_size = (uint32_t)values->size - step.values_offset;
    step.wrapper = add_wrapper(batch, &wrapper);
    memcpy(step.program, launch->program->digest, sizeof(step.program));
    memcpy(step.nulls, &wrapper.nulls, sizeof(step.nulls));
    memcpy(step.indirect, &wrapper.indirect, sizeof(step.indirect));
    memcpy(step.offsets, launch->offsets, sizeof(step.offsets));
    memcpy(step.groups, launch->groups, sizeof(step.groups));
    memcpy(step.local, launch->local, sizeof(step.local));
    cody_buffer_add(&batch->shape, &step, sizeof(step));
    cody_buffer_add(&batch->shape, pointers, step.pointer_count * sizeof(*pointers));
    batch->count++;
}

void cody_cl_batch_add(struct cody_cl_batch *batch, const struct cody_cl_command *command)
{
    struct cody_cl_transfer transfer;

    if (command->op != CODY_CL_LAUNCH)
        cody_cl_transfer_of(&transfer, command);
    add_launch(batch, command->op == CODY_CL_LAUNCH ? &command->launch : &transfer.launch);
}

static const struct step *step_after(const struct step *step)
{
    return (const void *)((const struct pointer *)(step + 1) + step->pointer_count);
}

const char *cody_cl_batch_kernel(const struct cody_cl_batch *batch, size_t dispatch)
{
    const struct step *step = (const void *)batch->shape.data;
    uint32_t count;

    while (dispatch--)
        step = step_after(step);
    return wrappers_of(batch, &count)[step->wrapper].program->info.kernels[step->kernel]->name;
}

/* What a dispatch leads to. An argument takes a byte for its kind, and up to three for a size. */
struct operands {
    struct cody_slice slices[CODY_OPENCL_MAX_SLICES];
    uint8_t arguments[4 * CODY_DISPATCH_MAX_ARGUMENTS];
};

static struct cody_slice slice_of(const struct cody_plan *plan, struct pointer pointer)
{
    const struct cody_plan_buffer *buffer = &plan->buffers[pointer.mem];

    return (struct cody_slice){
        pointer.mem, pointer.offset_or_size,
        (uint32_t)cody_plan_buffer_size(buffer) - pointer.offset_or_size,
        CODY_SLICE_READ | (cody_role_is_read_only(buffer->binding.role) ? 0 : CODY_SLICE_WRITTEN)};
}

static void make_dispatch(const struct cody_plan *plan, const struct step *step,
                          struct cody_dispatch *dispatch, struct operands *operands)
{
    const struct pointer *pointers = (const void *)(step + 1);
    const struct cody_argument buffer = {.kind = CODY_ARGUMENT_BUFFER};
    struct cody_writer arguments = {operands->arguments, sizeof(operands->arguments), 0};
    uint32_t count = 0;

    for (uint32_t i = 0; i < step->pointer_count; i++) {
        const struct cody_argument local = {.kind = CODY_ARGUMENT_LOCAL,
                                            .size = pointers[i].offset_or_size};

        cody_argument_encode(&arguments, pointers[i].mem == LOCAL_MEMORY ? &local : &buffer);
        if (pointers[i].mem != LOCAL_MEMORY)
            operands->slices[count++] = slice_of(plan, pointers[i]);
    }
    cody_argument_encode(&arguments, &buffer);
    operands->slices[count++] = (struct cody_slice){plan->buffer_count - 1, step->values_offset,
                                                    step->values_size, CODY_SLICE_READ};
    *dispatch = (struct cody_dispatch){.kernel = step->wrapper,
                                       .slice_count = count,
                                       .argument_count = step->pointer_count + 1,
                                       .arguments_size = (uint32_t)arguments.used,
                                       .arguments = operands->arguments,
                                       .more_slices = operands->slices + CODY_DISPATCH_MAX_SLICES,
                                       .dimensions = step->dimensions};
    memcpy(dispatch->slices, operands->slices, sizeof(dispatch->slices));
    memcpy(dispatch->offsets, step->offsets, sizeof(step->offsets));
    memcpy(dispatch->groups, step->groups, sizeof(step->groups));
    memcpy(dispatch->local, step->local, sizeof(step->local));
}

/* The first wrapper of each program holds the text, in `texts`, for all of that program's. */
static bool make_kernels(const struct cody_cl_wrapper *wrappers, struct cody_plan *plan,
                         struct cody_buffer *texts, struct cody_error *error)
{
    for (uint32_t i = 0; i < plan->kernel_count; i++) {
        uint32_t first = 0;

        while (!same_program(&wrappers[first], &wrappers[i]))
            first++;
        if (first == i) {
            cody_cl_wrap_program(&texts[i], wrappers[i].program);
            for (uint32_t j = i; j < plan->kernel_count; j++)
                if (same_program(&wrappers[j], &wrappers[i]))
                    cody_cl_wrap_kernel(&texts[i], &wrappers[j]);
        }
        /* The program has passed -Werror already, and what is added to it need not. */
        plan->kernels[i] = (struct cody_kernel){.language = CODY_LANGUAGE_OPENCL,
                                                .name = cody_cl_wrapper_name(&wrappers[i]),
                                                .source = (char *)texts[first].data,
                                                .options = wrappers[i].program->options &
                                                           ~cody_cl_option_bit("-Werror")};
        if (texts[i].size > CODY_KERNEL_MAX_SOURCE || strlen(plan->kernels[i].name) > CODY_MAX_NAME)
            return cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                                "kernel %.100s's name or program is too long for a plan",
                                wrappers[i].program->info.kernels[wrappers[i].kernel]->name);
    }
    return true;
}

bool cody_cl_batch_plan(const struct cody_cl_batch *batch, const struct cody_binding *bindings,
                        size_t count, struct cody_workload *workload, struct cody_error *error)
{
    struct cody_plan plan = {.buffer_count = (uint32_t)count,
                             .dispatch_count = (uint32_t)batch->count};
    const struct cody_cl_wrapper *wrappers = wrappers_of(batch, &plan.kernel_count);
    struct cody_buffer *texts = cody_alloc(plan.kernel_count, sizeof(*texts));
    struct operands *operands = cody_alloc(batch->count, sizeof(*operands));
    const struct step *step = (const void *)batch->shape.data;

    plan.buffers = cody_alloc(count, sizeof(*plan.buffers));
    plan.kernels = cody_alloc(plan.kernel_count, sizeof(*plan.kernels));
    plan.dispatches = cody_alloc(batch->count, sizeof(*plan.dispatches));
    for (size_t i = 0; i < count; i++)
        plan.buffers[i].binding = bindings[i];
    for (size_t i = 0; i < batch->count; i++, step = step_after(step))
        make_dispatch(&plan, step, &plan.dispatches[i], &operands[i]);
    bool done = make_kernels(wrappers, &plan, texts, error) &&
                cody_workload_encode(workload, &plan, NULL, error);

    for (uint32_t i = 0; i < plan.kernel_count; i++) {
        free((char *)plan.kernels[i].name);
        cody_buffer_free(&texts[i]);
    }
    free(plan.dispatches);
    free(plan.kernels);
    free(plan.buffers);
    free(operands);
    free(texts);
    return done;
}

void cody_cl_batch_free(struct cody_cl_batch *batch)
{
    cody_buffer_wipe(&batch->values);
    cody_buffer_free(&batch->shape);
    cody_buffer_free(&batch->wrappers);
    batch->count = 0;
}
