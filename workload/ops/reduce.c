#include "workload/ops/reduce.h"

#include <math.h>

#include "workload/compiler/step.h"
#include "workload/ops/ops.h"

/* Longer reductions go in stages, which run in parallel and lose less precision. */
#define MAX_SERIAL 1024
#define CHUNK 256

/* The input's axes, parted into those that stay and those that go. */
struct parted {
    struct cody_shape result;
    struct cody_view kept, reduced;
    int64_t length;
};

static struct parted part_axes(const struct cody_shape *shape, unsigned axes)
{
    struct parted parted = {*shape, cody_view_of(shape), cody_view_of(shape), 0};

    for (unsigned i = 0; i < shape->rank; i++)
        (axes >> i & 1 ? &parted.kept : &parted.reduced)->shape.dims[i] = 1;
    parted.result = parted.kept.shape;
    parted.length = cody_shape_count(&parted.reduced.shape);
    return parted;
}

static struct cody_value *fold_constant(struct cody_compiler *c, const struct cody_value *x,
                                        const struct parted *parted, enum cody_fold combine)
{
    uint8_t *data;
    struct cody_value *result = cody_constant(c, x->type, parted->result, &data);

    for (int64_t i = 0; i < cody_count(result); i++) {
        int64_t start = cody_view_index(&parted->kept, i);
        double total = cody_at(x, start);

        for (int64_t k = 1; k < parted->length; k++)
            total = cody_fold(combine, total,
                              cody_at(x, start + cody_view_index(&parted->reduced, k)), 0);
        cody_element_set(x->type, data, i, total);
    }
    return result;
}

static void define_combination(struct cody_step *step, enum cody_fold combine, unsigned type)
{
    bool lowest = combine == CODY_FOLD_MAX;
    const char *start = cody_is_gpu_int(type)
                            ? lowest ? "0x80000000" : "0x7fffffff"
                            : cody_float_glsl(step->compiler, lowest ? -INFINITY : INFINITY);

    cody_define(step, "START",
                combine == CODY_FOLD_ADD   ? "0"
                : combine == CODY_FOLD_MUL ? "1"
                                           : start);
    cody_define(step, "COMBINE(a, b)",
                combine == CODY_FOLD_ADD   ? "a + b"
                : combine == CODY_FOLD_MUL ? "a * b"
                : lowest                   ? "max(a, b)"
                                           : "min(a, b)");
}

/* Gives results by parts. */
static struct cody_value *reduce_once(struct cody_compiler *c, const struct cody_value *x,
                                      const struct parted *parted,
                                      const struct cody_reduction *reduction)
{
    int64_t chunk = parted->length > MAX_SERIAL ? CHUNK : parted->length;
    int64_t parts = cody_ceil_div(parted->length, chunk);
    unsigned type = reduction->type ? reduction->type : x->type;
    struct cody_step *step = cody_step_scalars(
        c, "reduce", CODY_GLSL_REDUCE, type, CODY_SHAPE(cody_shape_count(&parted->result), parts));

    cody_define_int(step, "LENGTH", parted->length);
    cody_define_int(step, "CHUNK", chunk);
    cody_define_int(step, "PARTS", parts);
    cody_define(step, "KEPT(i)", cody_view_glsl(c, &parted->kept, "i"));
    cody_define(step, "REDUCED(i)", cody_view_glsl(c, &parted->reduced, "i"));
    cody_define(step, "TERM(a, c)", reduction->term ? reduction->term : "a");
    define_combination(step, reduction->combine, type);
    cody_bind_reader(step, "x", x);
    if (reduction->centre)
        cody_bind_reader(step, "centre", reduction->centre);
    return step->result;
}

struct cody_value *cody_reduce(struct cody_compiler *c, const struct cody_value *x, unsigned axes,
                               struct cody_reduction reduction)
{
    struct parted parted = part_axes(&x->shape, axes);

    cody_require(c, cody_count(x), "tensors without elements are not supported");
    if (x->data && !reduction.term && !reduction.averages)
        return fold_constant(c, x, &parted, reduction.combine);
    struct cody_value *y = reduce_once(c, x, &parted, &reduction);

    while (y->shape.dims[1] > 1) {
        struct parted again = part_axes(&y->shape, 1u << 1);

        y = reduce_once(c, y, &again, &(struct cody_reduction){.combine = reduction.combine});
    }
    y = cody_reshape(c, y, parted.result);
    if (!reduction.averages)
        return y;
    return cody_apply(
        c, CODY_FORMULA(cody_text(c, "a / %s(%" PRId64 ")", cody_gpu_type(y->type), parted.length)),
        y->type, y);
}

static struct cody_value *drop_axes(struct cody_compiler *c, const struct cody_node *node,
                                    const struct cody_value *y, unsigned axes)
{
    bool keeps = cody_int(c, node, "keepdims", 1);
    struct cody_shape shape = {0};

    for (unsigned i = 0; i < y->shape.rank; i++)
        if (keeps || !(axes >> i & 1))
            cody_shape_append(c, &shape, y->shape.dims[i]);
    return cody_reshape(c, y, shape);
}

static unsigned read_axes(struct cody_compiler *c, const struct cody_node *node, unsigned rank)
{
    unsigned axes = cody_axis_set(c, cody_ints(c, node, "axes", 1), rank);

    return axes || cody_int(c, node, "noop_with_empty_axes", 0) ? axes : cody_axes_from(0, rank);
}

struct reduce_operator {
    struct cody_reduction reduction;
    const char *then; /* a formula of the result */
};

static struct cody_value *reduce(struct cody_compiler *c, struct cody_node *node)
{
    const struct reduce_operator *op = node->variant;
    const struct cody_value *x = cody_input(c, node, 0);
    bool picks = op->reduction.combine == CODY_FOLD_MIN || op->reduction.combine == CODY_FOLD_MAX;
    unsigned axes = read_axes(c, node, x->shape.rank);

    if (op->then || !(picks || cody_is_gpu_int(x->type)))
        cody_float_input(c, node, 0, 0);
    struct cody_value *y = cody_reduce(c, x, axes, op->reduction);

    return drop_axes(c, node, op->then ? cody_apply(c, CODY_FORMULA(op->then), y->type, y) : y,
                     axes);
}

static struct cody_value *log_sum_exp(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 0);
    unsigned axes = read_axes(c, node, x->shape.rank);
    struct cody_value *top =
        cody_reduce(c, x, axes, (struct cody_reduction){.combine = CODY_FOLD_MAX});
    struct cody_reduction sum = {CODY_FOLD_ADD, "a == c ? 1. : exp(a - c)", .centre = top};

    return drop_axes(
        c, node,
        cody_apply(c, CODY_FORMULA("log(a) + b"), x->type, cody_reduce(c, x, axes, sum), top),
        axes);
}

/* The extreme value, and then the first or last position that has it. */
static struct cody_value *arg_extreme(struct cody_compiler *c, struct cody_node *node)
{
    const struct reduce_operator *op = node->variant;
    const struct cody_value *x = cody_input(c, node, 0);
    unsigned axes = 1u << cody_axis(c, cody_int(c, node, "axis", 0), x->shape.rank);
    bool last = cody_int(c, node, "select_last_index", 0);
    struct cody_reduction position = {
        .combine = last ? CODY_FOLD_MAX : CODY_FOLD_MIN,
        .term = last ? "a == c ? k : 0" : "a == c ? k : LENGTH - 1",
        .centre = cody_reduce(c, x, axes, op->reduction),
        .type = CODY_TYPE_INT64,
    };

    return drop_axes(c, node, cody_reduce(c, x, axes, position), axes);
}

// clang-format off
#define BY(how, ...) &(const struct reduce_operator){.reduction.combine = CODY_FOLD_##how, __VA_ARGS__}

const struct cody_operator cody_reduce_operators[] = {
    {"ReduceSum", reduce, BY(ADD, )},
    {"ReduceMean", reduce, BY(ADD, .reduction.averages = true)},
    {"ReduceProd", reduce, BY(MUL, )},
    {"ReduceMax", reduce, BY(MAX, )},
    {"ReduceMin", reduce, BY(MIN, )},
    {"ReduceL1", reduce, BY(ADD, .reduction.term = "abs(a)")},
    {"ReduceL2", reduce, BY(ADD, .reduction.term = "a * a", .then = "sqrt(a)")},
    {"ReduceSumSquare", reduce, BY(ADD, .reduction.term = "a * a")},
    {"ReduceLogSum", reduce, BY(ADD, .then = "log(a)")},
    {"ReduceLogSumExp", log_sum_exp, NULL},
    {"ArgMax", arg_extreme, BY(MAX, )},
    {"ArgMin", arg_extreme, BY(MIN, )},
    {0},
};
// clang-format on
