#include "workload/lower/split.h"

#include "workload/graph/build.h"
#include "workload/target.h"

/* Instructions, with the loads and the addresses that go with them. */
#define MULTIPLY_ADD 2.5
#define MATMUL_MULTIPLY_ADD 4. /* whose weights may be unpacked for a single row */
#define WINDOW_TAP 8.
#define WINOGRAD_TRANSFORM 60. /* of one element, in or out */
#define ELEMENT 40.            /* beside twice the cost of its group */
#define HAND_WRITTEN 4000.     /* an invocation, whose loops depend on the data */

#define WINOGRAD_PANELS 8. /* the inputs are transformed again for so many */
/* So many rows keep a slice aligned, as in lower_rows_in_slice. */
#define ALIGNED_ROWS 4

/* With the spare lanes of its blocks. */
static double elements_of(const struct ir_value *anchor)
{
    return 4. * (double)ir_layout_vectors(ir_kernel_layout(anchor), ir_count(anchor));
}

static double conv_instructions(const struct ir_value *conv)
{
    const struct ir_value *filter = conv->operands[1];
    const int64_t *out = conv->window->out;
    double weights = (double)ir_count(filter), images = (double)conv->shape.dims[0];
    double tile = (double)conv->graph->target->product_tile;

    if (conv->product->method != IR_WINOGRAD)
        return MULTIPLY_ADD * weights * images * ((double)ir_volume(out) + tile);
    double patches = (double)(ir_ceil_div(out[1], 2) * ir_ceil_div(out[2], 2));
    double passes = 1 + (double)filter->shape.dims[0] / WINOGRAD_PANELS;

    return MULTIPLY_ADD * weights * images * (patches + tile) +
           WINOGRAD_TRANSFORM * (passes * (double)ir_count(conv->operands[0]) + elements_of(conv));
}

static double matmul_instructions(const struct ir_value *matmul)
{
    int64_t rows = matmul->shape.dims[1];

    return MATMUL_MULTIPLY_ADD * (double)ir_count(matmul->operands[1]) *
           (double)(rows > 1 ? ir_round_up(rows, matmul->graph->target->matmul_tile) : 1);
}

static double attention_instructions(const struct ir_group *group, double element)
{
    const int64_t *dims = group->dots->shape.dims;
    double scores = (double)dims[0] * (double)ir_round_up(dims[1], 4) * (double)dims[2];
    int64_t products = group->dots->operands[0]->shape.dims[2] + group->anchor->shape.dims[2];

    return scores * (MATMUL_MULTIPLY_ADD * (double)products + element) +
           element * (double)ir_count(group->anchor);
}

/* A group of rows passes over them once for each reduction, and once more. */
static double row_instructions(const struct ir_group *group, double element)
{
    double count = (double)ir_count(group->root);

    for (unsigned i = 0; i < group->reduction_count; i++)
        count += (double)ir_count(group->reductions[i]->operands[0]);
    return element * count;
}

static double instructions_of(const struct ir_group *group)
{
    const struct ir_value *anchor = group->anchor;
    double element = ELEMENT + 2. * group->cost;

    switch (anchor ? anchor->op : 0) {
    case IR_CONV:
        return conv_instructions(anchor) + element * elements_of(anchor);
    case IR_MATMUL:
        return matmul_instructions(anchor) + element * elements_of(anchor);
    case IR_WINDOW:
        return (WINDOW_TAP * (double)ir_volume(anchor->window->kernel) + element) *
               elements_of(anchor);
    case IR_KERNEL:
        return HAND_WRITTEN * (double)anchor->kernel->invocations;
    case IR_ATTEND:
        return attention_instructions(group, element);
    default:
        return row_instructions(group, element);
    }
}

bool lower_is_long(const struct lower_program *program, const struct lower_step *step)
{
    return program->job_instructions &&
           instructions_of(step->group) > (double)program->job_instructions;
}

static int64_t limit_axis(struct lower_step *step, unsigned axis, int64_t most)
{
    step->most_groups[axis] = ir_min(step->most_groups[axis], ir_max(1, most));
    return lower_step_stride(step, axis);
}

void lower_split(const struct lower_program *program, struct lower_step *step)
{
    if (!lower_is_long(program, step))
        return;
    double groups = (double)step->groups[0] * (double)step->groups[1] * (double)step->groups[2];
    int64_t most =
        (int64_t)(groups * (double)program->job_instructions / instructions_of(step->group));

    most /= limit_axis(step, 1, ir_max(1, most / ALIGNED_ROWS) * ALIGNED_ROWS);
    most /= limit_axis(step, 0, most);
    limit_axis(step, 2, most);
}
