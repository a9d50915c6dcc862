#include "workload/lower/lower.h"

#include "workload/lower/memory.h"
#include "workload/lower/storage.h"

#define MAX_ARGUMENT_SIZE 20u /* encoded: a kind, a type, a size and at most four ints */

struct assembly {
    struct ir_graph *graph;
    struct cody_plan plan;
    struct ir_table kernels; /* from a source's address to its kernel */
    struct ir_list layer_names;
};

static void require_dispatches(struct ir_graph *graph, size_t count)
{
    ir_require(graph, count <= CODY_PLAN_MAX_DISPATCHES,
               "the model is over the limit of %u dispatches", CODY_PLAN_MAX_DISPATCHES);
}

static void number_check(struct lower_program *program, const char *text)
{
    struct ir_graph *graph = program->graph;
    void **slot = ir_table_slot(graph, &program->check_numbers, &text, sizeof(text));

    if (*slot)
        return;
    *slot = ir_copy(graph, &program->checks.count, sizeof(size_t));
    ir_list_add(graph, &program->checks, (void *)text);
}

/* Earlier checks get lower numbers, so that a run reports the cause and not what followed. */
static void number_checks(struct lower_program *program)
{
    struct ir_graph *graph = program->graph;

    for (size_t i = 0; i < graph->values.count; i++) {
        const struct ir_value *value = graph->values.items[i];
        const struct ir_group *group = program->fusion->rooted[i];

        if (value->op == IR_MAP && value->map->function == IR_CHECK)
            number_check(program, value->map->text);
        if (group && program->fusion->storage[i].rounds)
            number_check(program, lower_overflow_text(program, group));
    }
}

/* Steps of the same shapes have the same text, and share a kernel. */
static uint32_t add_kernel(struct assembly *a, const struct lower_step *step)
{
    void **slot = ir_table_slot(a->graph, &a->kernels, &step->source, sizeof(step->source));

    if (!*slot) {
        ir_require(a->graph, a->plan.kernel_count < CODY_PLAN_MAX_KERNELS,
                   "the model is over the limit of %u distinct kernels", CODY_PLAN_MAX_KERNELS);
        *slot = &a->plan.kernels[a->plan.kernel_count];
        a->plan.kernels[a->plan.kernel_count++] =
            (struct cody_kernel){CODY_LANGUAGE_GLSL, step->name, step->source, 0};
    }
    return (uint32_t)((struct cody_kernel *)*slot - a->plan.kernels);
}

static void add_ints(struct cody_dispatch *dispatch, struct cody_writer *writer,
                     const int32_t *ints, uint32_t count)
{
    cody_argument_encode(writer, &(struct cody_argument){CODY_ARGUMENT_VALUE, CODY_TYPE_INT32,
                                                         4 * count, (const uint8_t *)ints});
    dispatch->argument_count++;
}

static void set_arguments(struct assembly *a, struct cody_dispatch *dispatch,
                          const struct lower_step *step, const int32_t first[3])
{
    size_t room = (step->uniform_count + 1 + ir_ceil_div(step->size_count, 4)) * MAX_ARGUMENT_SIZE;
    struct cody_writer writer = {ir_new(a->graph, room, 1), room, 0};

    for (unsigned i = 0; i < step->uniform_count; i++)
        add_ints(dispatch, &writer, &step->uniforms[i], 1);
    if (lower_step_has_first_group(step))
        add_ints(dispatch, &writer, first, 3);
    for (unsigned i = 0; i < step->size_count; i += 4)
        add_ints(dispatch, &writer, &step->sizes[i], 4);
    dispatch->arguments = writer.data;
    dispatch->arguments_size = (uint32_t)writer.used;
}

static void add_dispatch(struct assembly *a, const struct lower_step *step,
                         const struct cody_slice *slices, const int32_t first[3])
{
    struct cody_dispatch *dispatch = &a->plan.dispatches[a->plan.dispatch_count++];

    dispatch->kernel = add_kernel(a, step);
    for (unsigned axis = 0; axis < 3; axis++)
        dispatch->groups[axis] =
            (uint32_t)ir_min(lower_step_stride(step, axis), step->groups[axis] - first[axis]);
    for (; dispatch->slice_count < step->binding_count; dispatch->slice_count++)
        dispatch->slices[dispatch->slice_count] = slices[dispatch->slice_count];
    if (step->row_size) {
        dispatch->slices[1].offset += (uint32_t)(first[1] * step->row_size);
        dispatch->slices[1].size = (uint32_t)ir_min(dispatch->groups[1] * step->row_size,
                                                    slices[1].size - first[1] * step->row_size);
    }
    set_arguments(a, dispatch, step, first);
}

static int64_t dispatch_count(const struct lower_step *step)
{
    int64_t count = 1;

    for (unsigned axis = 0; axis < 3; axis++)
        count *= ir_ceil_div(step->groups[axis], lower_step_stride(step, axis));
    return count;
}

static void add_dispatches(struct assembly *a, const struct lower_step *step,
                           const struct cody_slice *slices, bool starts_layer)
{
    const struct ir_origin *origin = step->group->origin;
    struct cody_dispatch *start = &a->plan.dispatches[a->plan.dispatch_count];
    int32_t first[3] = {0};

    for (int64_t left = dispatch_count(step); left--;) {
        add_dispatch(a, step, slices, first);
        for (unsigned axis = 0; axis < 3; axis++) {
            first[axis] += (int32_t)lower_step_stride(step, axis);
            if (first[axis] < step->groups[axis])
                break;
            first[axis] = 0;
        }
    }
    if (starts_layer) {
        const struct ir_value *root = step->group->root;

        start->layer = origin ? origin->label : "Output";
        ir_list_add(a->graph, &a->layer_names,
                    (void *)(origin                  ? origin->name
                             : root->op == IR_OUTPUT ? root->port->name
                                                     : ""));
    }
}

void lower_graph(struct ir_graph *graph, const struct ir_fusion *fusion, uint64_t job_instructions,
                 struct cody_workload *workload)
{
    struct lower_program program = {
        .graph = graph, .fusion = fusion, .job_instructions = job_instructions};
    struct cody_error error;
    size_t count = 0;

    require_dispatches(graph, fusion->groups.count);
    number_checks(&program);
    for (size_t i = 0; i < fusion->groups.count; i++)
        lower_group(&program, fusion->groups.items[i]);
    struct lower_memory memory = lower_place(&program);

    for (size_t i = 0; i < program.steps.count; i++)
        count += dispatch_count(program.steps.items[i]);
    require_dispatches(graph, count);
    struct assembly a = {
        .graph = graph,
        .plan.target = cody_target_in_plan(graph->target),
        .plan.buffers = memory.buffers,
        .plan.buffer_count = memory.buffer_count,
        .plan.kernels = ir_new(graph, CODY_PLAN_MAX_KERNELS, sizeof(struct cody_kernel)),
        .plan.dispatches = ir_new(graph, count, sizeof(struct cody_dispatch)),
    };

    for (size_t i = 0; i < program.steps.count; i++)
        add_dispatches(&a, program.steps.items[i], memory.slices[i],
                       lower_starts_layer(&program, i));
    struct cody_reader recipe = recipe_encode(&memory.recipe);
    struct cody_annex annex = {
        .recipe = recipe.at,
        .recipe_size = recipe.left,
        .layer_names = (const char *const *)a.layer_names.items,
        .layer_count = (uint32_t)a.layer_names.count,
        .checks = (const char *const *)program.checks.items,
        .check_count = (uint32_t)program.checks.count,
    };

    if (!cody_workload_encode(workload, &a.plan, &annex, &error))
        ir_refuse(graph, "%s", error.text);
}
