/*
 * Quantised operators. The GPU holds their integers in floats, which are exact up to 2^24, so the
 * float kernels serve. Scales and zero points are weights like any other.
 */
#include "workload/kernels/glsl.h"
#include "workload/ops/formula.h"
#include "workload/ops/ops.h"

/* Each of these is shaped to broadcast over the tensor that it describes. */
struct quantisation {
    const struct cody_value *scale, *zero;
};

static struct quantisation read_along(struct cody_compiler *c, const struct cody_node *node,
                                      size_t first, const struct cody_shape *shape, unsigned axis)
{
    const struct cody_value *zero = cody_optional_input(node, first + 1);

    return (struct quantisation){
        cody_along_axis(c, cody_float_input(c, node, first, 0), shape, axis),
        zero ? cody_along_axis(c, zero, shape, axis) : NULL,
    };
}

static struct quantisation read_whole(struct cody_compiler *c, const struct cody_node *node,
                                      size_t first)
{
    return read_along(c, node, first, &CODY_SHAPE(1), 0);
}

static struct quantisation read_by_attribute(struct cody_compiler *c, const struct cody_node *node)
{
    const struct cody_shape *shape = &cody_input(c, node, 0)->shape;

    cody_require(c, !cody_int(c, node, "block_size", 0), "quantisation in blocks is not supported");
    if (cody_count(cody_input(c, node, 1)) == 1)
        return read_whole(c, node, 1);
    return read_along(c, node, 1, shape, cody_axis(c, cody_int(c, node, "axis", 1), shape->rank));
}

/* Rounds `scaled`, a formula of a and b, and moves and saturates it. */
static struct cody_value *round_to(struct cody_compiler *c, unsigned type,
                                   struct cody_formula scaled, const struct cody_value *a,
                                   const struct cody_value *b, const struct cody_value *zero)
{
    double lowest, highest;

    if (zero)
        type = zero->type;
    cody_require(c, type >= CODY_TYPE_UINT8 && type <= CODY_TYPE_INT16,
                 "the type %s is not supported", cody_type_name(type));
    cody_type_range(type, &lowest, &highest);
    scaled.glsl = cody_text(c, "clamp(roundEven(%s)%s, %.1f, %.1f)", scaled.glsl,
                            zero ? " + c" : "", lowest, highest);
    return cody_apply(c, scaled, type, a, b, zero);
}

static struct cody_value *quantise(struct cody_compiler *c, const struct cody_value *x,
                                   struct quantisation by, unsigned type)
{
    static const struct cody_formula scaled = {"divide(float(a), b)", CODY_FOLD_NEVER,
                                               CODY_GLSL_DIVIDE};

    return round_to(c, type, scaled, x, by.scale, by.zero);
}

static struct cody_value *dequantise(struct cody_compiler *c, const struct cody_value *x,
                                     struct quantisation by)
{
    static const struct cody_formula formula = {"(float(a) - float(c)) * b", CODY_FOLD_DEQUANTISE,
                                                NULL};

    return cody_apply(c, by.zero ? formula : cody_float_mul, by.scale->type, x, by.scale, by.zero);
}

static struct cody_value *quantize_linear(struct cody_compiler *c, struct cody_node *node)
{
    unsigned type = (unsigned)cody_int(c, node, "output_dtype", 0);

    return quantise(c, cody_input(c, node, 0), read_by_attribute(c, node),
                    type ? type : CODY_TYPE_UINT8);
}

static struct cody_value *dequantize_linear(struct cody_compiler *c, struct cody_node *node)
{
    return dequantise(c, cody_input(c, node, 0), read_by_attribute(c, node));
}

static const struct cody_value *centred(struct cody_compiler *c, const struct cody_value *x,
                                        struct quantisation by)
{
    cody_require(c, by.zero, "a zero point is missing");
    return cody_apply(c, cody_float_sub, CODY_TYPE_FLOAT32, x, by.zero);
}

/* Takes integer sums, whose unit is the product of two scales, to the output of inputs 6 and 7. */
static struct cody_value *requantise(struct cody_compiler *c, const struct cody_node *node,
                                     const struct cody_value *sums, const struct cody_value *one,
                                     const struct cody_value *other)
{
    struct quantisation out = read_whole(c, node, 6);
    const struct cody_value *unit = cody_apply(c, cody_float_mul, CODY_TYPE_FLOAT32, one, other);

    return round_to(c, CODY_TYPE_UINT8, CODY_FORMULA("a * b"), sums,
                    cody_apply(c, cody_float_div, CODY_TYPE_FLOAT32, unit, out.scale), out.zero);
}

static struct cody_value *qlinear_conv(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *w = cody_input(c, node, 3), *bias = cody_optional_input(node, 8);
    struct quantisation of_x = read_whole(c, node, 1), of_w = read_along(c, node, 4, &w->shape, 0);
    const struct cody_value *x = centred(c, cody_input(c, node, 0), of_x);
    const struct cody_value *y = cody_conv(c, node, x, centred(c, w, of_w));

    if (bias)
        y = cody_apply(c, cody_float_add, y->type, y, cody_along_axis(c, bias, &y->shape, 1));
    return requantise(c, node, y, of_x.scale, cody_along_axis(c, of_w.scale, &y->shape, 1));
}

/* The left side may have a scale per row, and the right one per column. */
static struct cody_value *qlinear_matmul(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *a = cody_input(c, node, 0), *b = cody_input(c, node, 3);
    struct quantisation of_a = read_along(c, node, 1, &a->shape, a->shape.rank - 2);
    struct quantisation of_b = read_along(c, node, 4, &b->shape, b->shape.rank - 1);

    a = centred(c, a, of_a);
    return requantise(c, node, cody_matmul(c, a, centred(c, b, of_b)), of_a.scale, of_b.scale);
}

/* Compiles a float operator on `count` dequantised inputs, each a tensor, scale and zero point. */
static struct cody_value *in_floats(struct cody_compiler *c, const struct cody_node *node,
                                    size_t first, size_t count, size_t output_scale)
{
    const struct cody_operator *op = cody_operator_find(node->variant);
    struct cody_node inner = *node;

    cody_require(c, !cody_int(c, node, "channels_last", 0), "channels_last is not supported");
    inner.variant = op->variant;
    inner.inputs = cody_new(c, count, sizeof(void *));
    inner.input_count = count;
    for (size_t i = 0; i < count; i++)
        inner.inputs[i] = dequantise(c, cody_input(c, node, first + 3 * i),
                                     read_whole(c, node, first + 3 * i + 1));
    const struct cody_value *y = op->compile(c, &inner);

    return quantise(c, y, read_whole(c, node, output_scale), cody_input(c, node, first)->type);
}

static struct cody_value *qlinear_unary(struct cody_compiler *c, struct cody_node *node)
{
    return in_floats(c, node, 0, 1, 3);
}

static struct cody_value *qlinear_binary(struct cody_compiler *c, struct cody_node *node)
{
    return in_floats(c, node, 0, 2, 6);
}

static struct cody_value *qlinear_concat(struct cody_compiler *c, struct cody_node *node)
{
    return in_floats(c, node, 2, node->input_count / 3, 0);
}

/* onnxruntime's quantiser writes the com.microsoft ones. */
const struct cody_operator cody_quantised_operators[] = {
    {"QuantizeLinear", quantize_linear, NULL},
    {"DequantizeLinear", dequantize_linear, NULL},
    {"QLinearConv", qlinear_conv, NULL},
    {"QLinearMatMul", qlinear_matmul, NULL},
    {"com.microsoft.QLinearAdd", qlinear_binary, "Add"},
    {"com.microsoft.QLinearMul", qlinear_binary, "Mul"},
    {"com.microsoft.QLinearSigmoid", qlinear_unary, "Sigmoid"},
    {"com.microsoft.QLinearLeakyRelu", qlinear_unary, "LeakyRelu"},
    {"com.microsoft.QLinearAveragePool", qlinear_unary, "AveragePool"},
    {"com.microsoft.QLinearGlobalAveragePool", qlinear_unary, "GlobalAveragePool"},
    {"com.microsoft.QLinearConcat", qlinear_concat, "Concat"},
    {0},
};
