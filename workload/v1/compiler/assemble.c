#include "workload/v1/compiler/assemble.h"

#include <stdlib.h>
#include <string.h>

#include "workload/v1/compiler/step.h"
#include "workload/weights_file.h"

/* The largest alignment that GLES may ask of a slice. */
#define PORTABLE_ALIGNMENT 256

struct assembly {
    struct v1_compiler *compiler;
    struct cody_plan plan;
    uint32_t *busy_until; /* for a scratch buffer, the last layer that reads its contents */
};

static uint32_t add_buffer(struct assembly *assembly, struct cody_binding binding)
{
    struct cody_plan *plan = &assembly->plan;

    v1_require(assembly->compiler, plan->buffer_count < CODY_PLAN_MAX_BUFFERS);
    plan->buffers[plan->buffer_count].binding = binding;
    return plan->buffer_count++;
}

/* A buffer of the compiler's own, which is described as a row of floats and starts empty. */
static uint32_t add_words(struct assembly *assembly, enum cody_role role, const char *name)
{
    return add_buffer(assembly, (struct cody_binding){name, role, CODY_TYPE_FLOAT32, 1, {0}});
}

static void grow(struct assembly *assembly, uint32_t buffer, int64_t size)
{
    uint32_t *words = &assembly->plan.buffers[buffer].binding.dims[0];

    v1_require(assembly->compiler, size <= (int64_t)CODY_MAX_BUFFER_SIZE);
    *words = (uint32_t)v1_max(*words, size / 4);
}

/* Each layer has one buffer for all its weights. */
static void place_weights(struct assembly *assembly)
{
    struct v1_compiler *c = assembly->compiler;
    uint32_t buffer = 0;
    int64_t used = 0;

    for (size_t i = 0; i < c->steps.count; i++) {
        const struct v1_step *step = c->steps.items[i];

        if (step->label)
            used = 0;
        for (unsigned j = 1; j < step->block_count; j++) {
            struct v1_storage *storage = step->blocks[j].storage;

            if (storage->binding.role != CODY_ROLE_WEIGHT)
                continue;
            if (!used)
                buffer =
                    add_words(assembly, CODY_ROLE_WEIGHT, v1_text(c, "weights.%u", step->layer));
            used += -used & (PORTABLE_ALIGNMENT - 1);
            storage->buffer = buffer;
            storage->offset = (uint32_t)used;
            used += storage->size;
            grow(assembly, buffer, used);
        }
    }
}

/* Whether a free buffer suits better than another: the smallest that fits, else the largest. */
static bool suits_better(int64_t size, int64_t other, int64_t needed)
{
    return other < needed ? size > other : size >= needed && size < other;
}

/* A buffer is reused only by a later layer than its last reader's, so that layers can be split. */
static void place_scratch(struct assembly *assembly)
{
    struct v1_compiler *c = assembly->compiler;
    struct cody_plan *plan = &assembly->plan;
    uint32_t first = plan->buffer_count;

    for (size_t i = 0; i < c->steps.count; i++) {
        const struct v1_step *step = c->steps.items[i];
        struct v1_storage *storage = step->blocks[0].storage;
        uint32_t best = plan->buffer_count;

        if (storage->binding.role != CODY_ROLE_SCRATCH)
            continue;
        for (uint32_t j = first; j < plan->buffer_count; j++)
            if (assembly->busy_until[j] < step->layer &&
                (best == plan->buffer_count ||
                 suits_better(plan->buffers[j].binding.dims[0], plan->buffers[best].binding.dims[0],
                              storage->size / 4)))
                best = j;
        if (best == plan->buffer_count)
            add_words(assembly, CODY_ROLE_SCRATCH, v1_text(c, "scratch.%u", best - first));
        storage->buffer = best;
        assembly->busy_until[best] = storage->last_layer;
        grow(assembly, best, storage->size);
    }
}

/* Steps of the same shapes have the same text, and share a kernel. */
static uint32_t add_kernel(struct assembly *assembly, const char *name, const char *source)
{
    struct cody_plan *plan = &assembly->plan;

    for (uint32_t i = 0; i < plan->kernel_count; i++)
        if (!strcmp(plan->kernels[i].source, source))
            return i;
    v1_require(assembly->compiler, plan->kernel_count < CODY_PLAN_MAX_KERNELS);
    plan->kernels[plan->kernel_count] = (struct cody_kernel){CODY_LANGUAGE_GLSL, name, source, 0};
    return plan->kernel_count++;
}

static void add_dispatch(struct assembly *assembly, const struct v1_step *step, int64_t first,
                         int64_t rows)
{
    struct cody_plan *plan = &assembly->plan;

    v1_require(assembly->compiler, plan->dispatch_count < CODY_PLAN_MAX_DISPATCHES);
    struct cody_dispatch *dispatch = &plan->dispatches[plan->dispatch_count++];

    *dispatch = (struct cody_dispatch){
        .layer = first ? NULL : step->label,
        .kernel = add_kernel(assembly, step->name, v1_step_source(step, first)),
        .groups = {(uint32_t)step->groups[0], (uint32_t)rows, (uint32_t)step->groups[2]},
        .slice_count = step->block_count,
    };
    for (unsigned i = 0; i < step->block_count; i++) {
        const struct v1_storage *storage = step->blocks[i].storage;

        dispatch->slices[i] =
            (struct cody_slice){storage->buffer, storage->offset, (uint32_t)storage->size,
                                i ? CODY_SLICE_READ : CODY_SLICE_WRITTEN};
    }
    if (step->row_size) {
        dispatch->slices[1].offset += (uint32_t)(first * step->row_size);
        dispatch->slices[1].size = (uint32_t)(rows * step->row_size);
    }
}

static void add_dispatches(struct assembly *assembly, const struct v1_step *step)
{
    int64_t rows = V1_DISPATCH_MAX_GROUPS;

    if (step->row_size) {
        /* Rows are multiples of 64 bytes, so four of them keep a slice aligned for any GLES. */
        rows = v1_min(rows, V1_SLICE_MAX_SIZE / step->row_size);
        rows -= rows > 4 && rows < step->groups[1] ? rows % 4 : 0;
    }
    for (int64_t first = 0; first < step->groups[1]; first += rows)
        add_dispatch(assembly, step, first, v1_min(rows, step->groups[1] - first));
}

void v1_assemble_plan(struct v1_compiler *c, struct cody_workload *workload)
{
    struct assembly assembly = {
        .compiler = c,
        .plan.buffers = v1_new(c, CODY_PLAN_MAX_BUFFERS, sizeof(struct cody_plan_buffer)),
        .plan.kernels = v1_new(c, CODY_PLAN_MAX_KERNELS, sizeof(struct cody_kernel)),
        .plan.dispatches = v1_new(c, CODY_PLAN_MAX_DISPATCHES, sizeof(struct cody_dispatch)),
        .plan.version = 1,
        .busy_until = v1_new(c, CODY_PLAN_MAX_BUFFERS, sizeof(uint32_t)),
    };

    for (size_t i = 0; i < c->ports.count; i++) {
        struct v1_storage *port = c->ports.items[i];

        port->buffer = add_buffer(&assembly, port->binding);
    }
    place_weights(&assembly);
    place_scratch(&assembly);
    for (size_t i = 0; i < c->steps.count; i++)
        add_dispatches(&assembly, c->steps.items[i]);
    if (!cody_workload_encode(workload, &assembly.plan, NULL, c->error))
        v1_refuse(c);
}

void v1_assemble_weights(struct v1_compiler *c, struct cody_workload *workload)
{
    uint8_t **places = cody_weights_file_begin(&workload->weights, workload->digest,
                                               workload->bindings, workload->plan.buffer_count);

    for (size_t i = 0; i < c->steps.count; i++) {
        const struct v1_step *step = c->steps.items[i];

        for (unsigned j = 1; j < step->block_count; j++) {
            const struct v1_storage *storage = step->blocks[j].storage;

            if (storage->fill)
                storage->fill(storage->source, places[storage->buffer] + storage->offset);
        }
    }
    free(places);
    cody_weights_file_end(&workload->weights);
}
