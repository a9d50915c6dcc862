/* Picks each group's kernel from workload/kernels, and its grid. */
#include "workload/lower/step.h"

#include "workload/graph/build.h"
#include "workload/kernels/glsl.h"
#include "workload/lower/attention.h"
#include "workload/lower/blocks.h"
#include "workload/lower/put.h"
#include "workload/lower/rows.h"
#include "workload/lower/split.h"
#include "workload/lower/storage.h"

#define MAX_WARPS 4

int64_t lower_size_of(const struct lower_program *program, const struct ir_value *value)
{
    int64_t blocks = ir_layout_vectors(program->fusion->layouts[value->position], ir_count(value));

    return ir_round_up(blocks * ir_storage_bits(program->fusion->storage[value->position]) / 2, 16);
}

struct ir_storage lower_storage_of(const struct lower_program *program, struct ir_value *value)
{
    return program->fusion->storage[ir_stored_as(program->fusion, value)->position];
}

int64_t lower_rows_in_slice(int64_t row_size)
{
    int64_t rows = ir_max(1, ir_min(CODY_DISPATCH_MAX_GROUPS, CODY_SLICE_MAX_SIZE / row_size));

    /* Rows are multiples of 64 bytes, so four of them keep a slice aligned for any GLES. */
    return rows > 4 ? rows / 4 * 4 : rows;
}

int64_t lower_step_stride(const struct lower_step *step, unsigned axis)
{
    return ir_min(ir_min(step->groups[axis], step->most_groups[axis]),
                  lower_rows_in_slice(axis == 1 && step->row_size ? step->row_size : 1));
}

bool lower_step_has_first_group(const struct lower_step *step)
{
    bool is_split = step->size_count;

    for (unsigned axis = 0; axis < 3; axis++)
        is_split |= lower_step_stride(step, axis) < step->groups[axis];
    return is_split;
}

static void run_for_each(struct lower_kernel *k, int64_t total)
{
    k->local = TARGET_WARP * ir_min(MAX_WARPS, ir_ceil_div(total, TARGET_WARP));
    k->step->groups[0] = ir_ceil_div(total, k->local);
    lower_define_int(k, "INVOCATIONS", total);
    lower_add_function(k, CODY_GLSL_EACH);
}

static void written_by_hand(struct lower_kernel *k, const struct ir_value *anchor)
{
    k->step->name = anchor->kernel->name;
    k->reads_result = true;
    k->blocks[0] = (struct lower_block){.name = "y", .element = lower_scalar_type(anchor->type)};
    for (unsigned i = 0; i < anchor->operand_count; i++)
        lower_bind_array(k, ir_text(k->arena, "x%u", i),
                         lower_scalar_type(anchor->operands[i]->type), anchor->operands[i]);
    lower_define(k, "T", lower_scalar_type(anchor->operands[0]->type));
    lower_add_function(k, anchor->kernel->defines);
    lower_add_function(k, anchor->kernel->body);
    run_for_each(k, anchor->kernel->invocations);
}

static void write_clearing(struct lower_kernel *k)
{
    k->step->name = "clear";
    k->blocks[0] = (struct lower_block){.name = "y", .element = "uvec4"};
    lower_add_function(k, "void run(int at){y[at]=uvec4(0);}\n");
    run_for_each(k, lower_size_of(k->program, k->step->group->root) / 16);
}

static void write_group(struct lower_kernel *k)
{
    const struct ir_group *group = k->step->group;

    switch (group->anchor ? group->anchor->op : 0) {
    case IR_MATMUL:
        return lower_matmul(k, group->anchor);
    case IR_CONV:
        return group->anchor->product->method == IR_WINOGRAD ? lower_winograd(k, group->anchor)
                                                             : lower_conv(k, group->anchor);
    case IR_WINDOW:
        return lower_window(k, group->anchor);
    case IR_KERNEL:
        return written_by_hand(k, group->anchor);
    case IR_ATTEND:
        return lower_attention(k);
    default:
        if (group->rows) {
            k->step->name = ir_count(group->root) == group->rows ? "reduce" : "rows";
            return run_for_each(k, lower_rows(k));
        }
        if (lower_copy(k))
            return;
        k->step->name = group->root->op == IR_STORE ? "stage" : "map";
        run_for_each(k, lower_put_each(k));
    }
}

struct writing {
    struct lower_kernel kernel;
    void (*write)(struct lower_kernel *k);
};

static void write_source(struct ir_graph *arena, void *context)
{
    struct writing *writing = context;
    struct lower_kernel *k = &writing->kernel;

    k->arena = arena;
    writing->write(k);
    lower_split(k->program, k->step);
    k->step->source = ir_intern(k->program->graph, lower_source(k));
}

static void add_step(struct lower_program *program, const struct ir_group *group,
                     void (*write)(struct lower_kernel *k))
{
    struct lower_step *step = ir_new(program->graph, 1, sizeof(*step));
    struct writing writing = {{.program = program, .step = step, .target = program->graph->target},
                              write};
    struct cody_error error;

    *step = (struct lower_step){
        .group = group,
        .binding_count = 1,
        .bindings = {{LOWER_VALUE, group->root}},
        .groups = {1, 1, 1},
        .most_groups = {INT64_MAX, INT64_MAX, INT64_MAX},
    };
    ir_list_add(program->graph, &program->steps, step);
    struct ir_graph *arena = ir_graph_new(NULL);
    bool written = ir_try(arena, write_source, &writing, &error);

    ir_graph_free(arena);
    ir_require(program->graph, written, "%s", error.text);
}

void lower_group(struct lower_program *program, const struct ir_group *group)
{
    if (group->root->op == IR_KERNEL && group->root->kernel->cleared)
        add_step(program, group, write_clearing);
    add_step(program, group, write_group);
}
