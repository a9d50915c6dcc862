/* MatMul and Gemm. */
#include "workload/compiler/step.h"
#include "workload/ops/filter.h"
#include "workload/ops/ops.h"
#include "workload/ops/reduce.h"
#include "workload/ops/window.h"

#define CHUNK 1024
#define FEW_RESULTS 16384
#define MAX_TILE 4
#define MAX_WIDTH 16 /* a warp */

static struct cody_shape batch_of(const struct cody_shape *matrices)
{
    struct cody_shape batch = *matrices;

    batch.rank -= 2;
    return batch;
}

static void define_batch(struct cody_step *step, const char *name, const struct cody_shape *own,
                         const struct cody_shape *batch)
{
    struct cody_view view = cody_view_broadcast(own, batch);

    cody_define(step, name, cody_view_glsl(step->compiler, &view, "i"));
}

/* The blocks of four that one invocation sums. Few results with long sums would idle the GPU. */
static int64_t chunk_size(int64_t blocks, int64_t results)
{
    bool idles = blocks > 2 * CHUNK && results <= FEW_RESULTS;

    return idles || blocks > CODY_MAX_LOOP ? CHUNK : blocks;
}

/* Multiplies `a`, as matrices of `rows` rows in the shape `left`, by those of the filter. */
static struct cody_value *product_of(struct cody_compiler *c, const struct cody_value *a,
                                     int64_t rows, const struct cody_shape *left,
                                     const struct cody_shape *right, struct cody_filter *filter)
{
    struct cody_shape batch = *left;

    cody_shape_broadcast(c, &batch, right);
    struct cody_shape shape = CODY_SHAPE(1, cody_shape_count(&batch), rows, filter->outputs);

    cody_require_shape(c, &shape);
    int64_t blocks = cody_ceil_div(filter->inputs, 4), tile = cody_min(MAX_TILE, rows);
    int64_t chunk = chunk_size(blocks, cody_shape_count(&shape));
    int64_t parts = shape.dims[0] = cody_ceil_div(blocks, chunk);
    unsigned type = a->type;

    cody_require_shape(c, &shape);
    a = cody_in_blocks(c, a, filter->inputs, 1, true);
    cody_filter_arrange(c, filter);
    struct cody_step *step =
        cody_step_new(c, "matmul", CODY_GLSL_MATMUL, shape,
                      cody_layout_of(filter->outputs, 1, cody_shape_count(&shape)));

    step->result->type = type;
    step->local = filter->width;
    step->groups[0] = cody_ceil_div(rows, tile);
    step->groups[2] = parts * cody_shape_count(&batch);
    cody_filter_bind(step, filter);
    cody_bind(step, "x", a, true);
    cody_define_int(step, "ROWS", rows);
    cody_define_int(step, "TILE", tile);
    cody_define_int(step, "CHUNK", chunk);
    cody_define_int(step, "BATCHES", cody_shape_count(&batch));
    define_batch(step, "LEFT(i)", left, &batch);
    define_batch(step, "RIGHT(i)", right, &batch);
    return parts == 1 ? step->result
                      : cody_reduce(c, step->result, 1u << 0,
                                    (struct cody_reduction){.combine = CODY_FOLD_ADD});
}

/* Both have at least two dimensions. */
static struct cody_value *multiply(struct cody_compiler *c, const struct cody_value *a,
                                   const struct cody_value *b, bool b_transposed)
{
    struct cody_shape left = batch_of(&a->shape), right = batch_of(&b->shape), shape = left;
    int64_t rows = a->shape.dims[left.rank], depth = a->shape.dims[left.rank + 1];
    int64_t columns = b->shape.dims[right.rank + !b_transposed];
    struct cody_filter filter = {
        .value = b,
        .groups = cody_shape_count(&right),
        .outputs = columns,
        .inputs = depth,
        .taps = 1,
        .output_stride = b_transposed ? depth : 1,
        .input_stride = b_transposed ? 1 : columns,
        .width = cody_min(MAX_WIDTH, cody_ceil_div(columns, 4)),
    };

    cody_require(
        c, b->shape.dims[right.rank + b_transposed] == depth && cody_count(a) && cody_count(b),
        "matrices of the shapes %s and %s cannot be multiplied", cody_shape_print(&a->shape).text,
        cody_shape_print(&b->shape).text);
    cody_shape_broadcast(c, &shape, &right);
    cody_shape_append(c, &shape, rows);
    cody_shape_append(c, &shape, columns);
    if (filter.groups == 1) { /* all the left matrices are one tall one */
        rows *= cody_shape_count(&left);
        left.rank = right.rank = 0;
    }
    return cody_reshape(c, product_of(c, a, rows, &left, &right, &filter), shape);
}

/* A vector counts as one row on the left or one column on the right, which the result loses. */
struct cody_value *cody_matmul(struct cody_compiler *c, const struct cody_value *a,
                               const struct cody_value *b)
{
    bool is_row = a->shape.rank == 1, is_column = b->shape.rank == 1;

    cody_require(c, a->shape.rank && b->shape.rank, "it cannot multiply scalars");
    if (is_row)
        a = cody_reshape(c, a, CODY_SHAPE(1, cody_count(a)));
    if (is_column)
        b = cody_reshape(c, b, CODY_SHAPE(cody_count(b), 1));
    struct cody_value *product = multiply(c, a, b, false);
    struct cody_shape shape = batch_of(&product->shape);

    if (!is_row)
        cody_shape_append(c, &shape, product->shape.dims[product->shape.rank - 2]);
    if (!is_column)
        cody_shape_append(c, &shape, product->shape.dims[product->shape.rank - 1]);
    return cody_reshape(c, product, shape);
}

static struct cody_value *matmul(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *a = cody_float_input(c, node, 0, 1);

    return cody_matmul(c, a, cody_float_input(c, node, 1, 1));
}

static const char *scaled(struct cody_compiler *c, const char *operand, float factor)
{
    return factor == 1 ? operand : cody_text(c, "%s * %s", operand, cody_float_glsl(c, factor));
}

static struct cody_value *gemm(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *a = cody_float_input(c, node, 0, 2);
    const struct cody_value *b = cody_float_input(c, node, 1, 2);
    const struct cody_value *bias = cody_optional_input(node, 2);
    float alpha = cody_float(c, node, "alpha", 1), beta = cody_float(c, node, "beta", 1);

    cody_require(c, a->shape.rank == 2 && b->shape.rank == 2, "it needs two matrices");
    if (cody_int(c, node, "transA", 0)) {
        struct cody_view view = {
            CODY_SHAPE(a->shape.dims[1], a->shape.dims[0]), {1, a->shape.dims[1]}, 0};

        a = cody_rearrange(c, a, &view);
    }
    struct cody_value *y = multiply(c, a, b, cody_int(c, node, "transB", 0));
    const char *sum = scaled(c, "a", alpha);

    if (bias)
        sum = cody_text(c, "%s + %s", sum, scaled(c, "float(b)", beta));
    return bias || alpha != 1 ? cody_apply(c, CODY_FORMULA(sum), y->type, y, bias) : y;
}

const struct cody_operator cody_matmul_operators[] = {
    {"MatMul", matmul, NULL},
    {"Gemm", gemm, NULL},
    {0},
};
