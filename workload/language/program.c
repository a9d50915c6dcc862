#include "workload/language/program.h"

#include <string.h>

#include "proto/core/language.h"
#include "workload/language/kernels/glsl.h"

#define ARGUMENT_SIZE 8u /* at most, of an encoded int */

struct lm_buffer *lm_program_buffer(struct ir_graph *graph, struct cody_binding binding)
{
    return ir_copy(graph, &(struct lm_buffer){.binding = binding}, sizeof(struct lm_buffer));
}

struct lm_program lm_program_start(struct ir_graph *graph, bool of_prompt,
                                   uint64_t job_instructions)
{
    const struct cody_binding step = {CODY_LANGUAGE_INPUT,
                                      CODY_ROLE_INPUT,
                                      CODY_TYPE_UINT32,
                                      1,
                                      {sizeof(struct cody_language_input) / sizeof(uint32_t)}};

    return (struct lm_program){.graph = graph,
                               .tokens = of_prompt ? CODY_LANGUAGE_CHUNK : 1,
                               .tile = of_prompt ? graph->target->prompt_tile : 1,
                               .job_instructions = job_instructions,
                               .step = lm_program_buffer(graph, step)};
}

void lm_program_layer(struct lm_program *program, const char *label, const char *name)
{
    program->label = label;
    ir_list_add(program->graph, &program->layer_names, (void *)name);
}

struct lm_slice lm_program_written(struct lm_buffer *scratch, int64_t floats)
{
    scratch->binding.dims[0] =
        (uint32_t)ir_min(ir_max(scratch->binding.dims[0], floats), INT32_MAX);
    return (struct lm_slice){.buffer = scratch, .use = CODY_SLICE_READ | CODY_SLICE_WRITTEN};
}

/* The item's place in the list, to which it is added if its key is new. */
static uint32_t number_of(struct ir_graph *graph, struct ir_list *list, struct ir_table *numbers,
                          const void *key, void *item)
{
    void **slot = ir_table_slot(graph, numbers, &key, sizeof(key));

    if (!*slot) {
        *slot = ir_copy(graph, &list->count, sizeof(list->count));
        ir_list_add(graph, list, item);
    }
    return (uint32_t)*(size_t *)*slot;
}

static void add_slice(struct lm_program *program, struct cody_dispatch *dispatch,
                      struct lm_slice slice)
{
    dispatch->slices[dispatch->slice_count++] =
        (struct cody_slice){number_of(program->graph, &program->buffers, &program->buffer_numbers,
                                      slice.buffer, slice.buffer),
                            (uint32_t)slice.offset, (uint32_t)slice.size,
                            (uint8_t)(slice.use ? slice.use : CODY_SLICE_READ)};
}

/* Returns their declarations. One that a kernel never reads may have no location on some GPUs. */
static const char *add_uniforms(struct ir_graph *graph, struct cody_dispatch *dispatch,
                                const struct lm_dispatch *draft)
{
    size_t room = CODY_COUNT(draft->uniforms) * ARGUMENT_SIZE;
    struct cody_writer writer = {ir_new(graph, room, 1), room, 0};
    const char *text = "";

    for (const struct lm_uniform *uniform = draft->uniforms; uniform->name; uniform++) {
        int32_t value = (int32_t)uniform->value;

        cody_argument_encode(&writer, &(struct cody_argument){CODY_ARGUMENT_VALUE, CODY_TYPE_INT32,
                                                              sizeof(value), (uint8_t *)&value});
        text = ir_text(graph, "%slayout(location=%u) uniform int %s;\n", text,
                       dispatch->argument_count++, uniform->name);
    }
    dispatch->arguments = writer.data;
    dispatch->arguments_size = (uint32_t)writer.used;
    return text;
}

static uint32_t add_kernel(struct lm_program *program, const struct lm_dispatch *draft,
                           const char *uniforms)
{
    struct ir_graph *graph = program->graph;
    struct cody_buffer text = {0};

    cody_buffer_printf(&text,
                       "#version 310 es\n#define TEAM %d\n#define CHUNK %u\n#define TILE %" PRId64
                       "\nlayout(local_size_x=TEAM) in;\n%s%s%s%s",
                       LM_TEAM, CODY_LANGUAGE_CHUNK, program->tile, uniforms, draft->defines,
                       LM_GLSL_STEP, draft->source);
    struct cody_kernel kernel = {CODY_LANGUAGE_GLSL, draft->name,
                                 ir_intern(graph, (char *)text.data), 0};

    cody_buffer_free(&text);
    return number_of(graph, &program->kernels, &program->kernel_numbers, kernel.source,
                     ir_copy(graph, &kernel, sizeof(kernel)));
}

void lm_program_add(struct lm_program *program, const struct lm_dispatch *draft)
{
    struct ir_graph *graph = program->graph;
    struct cody_dispatch *dispatch = ir_new(graph, 1, sizeof(*dispatch));

    ir_require(graph, program->dispatches.count < CODY_PLAN_MAX_DISPATCHES,
               "the model is over the limit of %u dispatches", CODY_PLAN_MAX_DISPATCHES);
    *dispatch = (struct cody_dispatch){
        .layer = program->label,
        .groups = {(uint32_t)draft->groups[0], (uint32_t)draft->groups[1], 1}};
    program->label = NULL;
    add_slice(program, dispatch, (struct lm_slice){.buffer = program->step});
    for (const struct lm_slice *slice = draft->slices; slice->buffer; slice++)
        add_slice(program, dispatch, *slice);
    dispatch->kernel = add_kernel(program, draft, add_uniforms(graph, dispatch, draft));
    ir_list_add(graph, &program->dispatches, dispatch);
}

static void *array_of(struct ir_graph *graph, const struct ir_list *list, size_t size)
{
    uint8_t *array = ir_new(graph, list->count, size);

    for (size_t i = 0; i < list->count; i++)
        memcpy(array + i * size, list->items[i], size);
    return array;
}

/* Buffers have their sizes only now. */
static void size_slices(struct ir_graph *graph, const struct cody_plan *plan,
                        struct cody_dispatch *dispatch)
{
    for (struct cody_slice *slice = dispatch->slices;
         slice < dispatch->slices + dispatch->slice_count; slice++) {
        const struct cody_plan_buffer *buffer = &plan->buffers[slice->buffer];

        if (slice->size)
            continue;
        ir_require(graph, cody_plan_buffer_size(buffer) <= CODY_SLICE_MAX_SIZE,
                   "the buffer %s is over the limit of 128 MiB; give a smaller --context",
                   buffer->binding.name);
        slice->size = (uint32_t)cody_plan_buffer_size(buffer);
    }
}

void lm_program_encode(struct lm_program *program, struct cody_annex annex,
                       struct cody_workload *workload)
{
    struct ir_graph *graph = program->graph;
    struct cody_plan plan = {
        .buffer_count = (uint32_t)program->buffers.count,
        .kernel_count = (uint32_t)program->kernels.count,
        .dispatch_count = (uint32_t)program->dispatches.count,
        .buffers = ir_new(graph, program->buffers.count, sizeof(*plan.buffers)),
        .kernels = array_of(graph, &program->kernels, sizeof(*plan.kernels)),
        .dispatches = array_of(graph, &program->dispatches, sizeof(*plan.dispatches)),
        .target = cody_target_in_plan(graph->target),
    };
    struct cody_error error;

    for (uint32_t i = 0; i < plan.buffer_count; i++)
        plan.buffers[i].binding = ((struct lm_buffer *)program->buffers.items[i])->binding;
    for (uint32_t i = 0; i < plan.dispatch_count; i++)
        size_slices(graph, &plan, &plan.dispatches[i]);
    annex.layer_names = (const char *const *)program->layer_names.items;
    annex.layer_count = (uint32_t)program->layer_names.count;
    if (!cody_workload_encode(workload, &plan, &annex, &error))
        ir_refuse(graph, "%s", error.text);
}
