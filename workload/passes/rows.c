#include "workload/passes/rows.h"

#include "proto/core/plan.h"
#include "workload/graph/validate.h"
#include "workload/target.h"

#define MIN_SHARED_LENGTH 256
#define MAX_SHARE 1024      /* elements of a row, for one invocation */
#define MANY_ROWS 4096      /* which keep a GPU busy without teams */
#define FEW_INVOCATIONS 256 /* which leave most of one idle */
#define MAX_IDLE_SHARE 256  /* past this, a job of its own writes the row sooner than so few do */

bool ir_spreads_over_rows(const struct ir_value *value)
{
    if (value->op != IR_VIEW || !value->view->rank)
        return false;
    const struct ir_view *view = value->view;
    int64_t rows = ir_count(value->operands[0]);

    return view->rank == 1 + (rows > 1) && !view->axes[view->rank - 1].stride &&
           (rows == 1 || (view->axes[0].size == rows && view->axes[0].stride == 1));
}

int64_t ir_rows_through(int64_t rows, const struct ir_value *value)
{
    int64_t own = value->op == IR_REDUCE        ? ir_count(value)
                  : ir_spreads_over_rows(value) ? ir_count(value->operands[0])
                                                : IR_NO_ROWS;

    return !rows || rows == own ? own : IR_NO_ROWS;
}

int64_t *ir_find_summaries(struct ir_graph *graph)
{
    int64_t *lengths = ir_new(graph, graph->values.count, sizeof(*lengths));

    for (size_t i = 0; i < graph->values.count; i++) {
        const struct ir_value *value = graph->values.items[i];

        if (value->op == IR_REDUCE)
            lengths[i] = value->operands[0]->shape.dims[1];
        for (unsigned j = 0; value->op == IR_MAP && j < value->operand_count; j++)
            lengths[i] = ir_max(lengths[i], lengths[ir_unshaped(value->operands[j])->position]);
    }
    return lengths;
}

bool ir_keeps_rows_apart(struct ir_layout layout, int64_t length)
{
    return layout.channels == 4 ? length % (4 * layout.inner) == 0
                                : length == layout.channels * layout.inner;
}

bool ir_suits_rows(const struct ir_fusion *fusion, const struct ir_group *group, int64_t rows,
                   int64_t length)
{
    struct ir_layout layout = fusion->layouts[group->root->position];
    int64_t team = ir_team_size(rows, length);

    if ((group->anchor && group->anchor->op != IR_REDUCE) || (group->rows && group->rows != rows))
        return false;
    if (ir_count(group->root) == rows)
        return true;
    return ir_count(group->root) == rows * length &&
           (rows * team > FEW_INVOCATIONS || length / team <= MAX_IDLE_SHARE) &&
           (!layout.channels || layout.inner == length || ir_keeps_rows_apart(layout, length));
}

/* Each member reads every other's partial result, so a team grows as the root of the length. */
int64_t ir_team_size(int64_t rows, int64_t length)
{
    int64_t size = 1;

    if (length < MIN_SHARED_LENGTH || (rows >= MANY_ROWS && length <= MAX_SHARE))
        return 1;
    while (size < TARGET_WORKGROUP && 32 * size * size <= length)
        size *= 2;
    return size;
}

/* An operand that is computed may be larger than any tensor, and its teams' scratch memory too. */
int64_t ir_longest_reduction(int64_t count)
{
    return count <= CODY_SLICE_MAX_SIZE / 4 ? IR_MAX_REDUCTION : MAX_SHARE;
}
