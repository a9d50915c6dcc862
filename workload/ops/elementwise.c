/* Operators that are a formula: activations, arithmetic, comparisons and casts. */
#include <math.h>

#include "workload/compiler/step.h"
#include "workload/ops/formula.h"
#include "workload/ops/ops.h"

enum accepts {
    FLOATS,
    NUMBERS, /* int32 and int64 too */
    ANYTHING,
};

struct elementwise {
    struct cody_formula formula;
    enum accepts accepts;
    bool gives_bool;
    /* Float attributes, which the formula reads as P and Q. */
    struct {
        const char *name;
        float otherwise;
    } attributes[2];
};

static const struct cody_formula minimum = {"min(a, b)", CODY_FOLD_MIN, NULL};
static const struct cody_formula maximum = {"max(a, b)", CODY_FOLD_MAX, NULL};

static struct cody_value *typed_input(struct cody_compiler *c, const struct cody_node *node,
                                      size_t index, enum accepts accepts, unsigned type)
{
    struct cody_value *value = cody_input(c, node, index);

    cody_require(c,
                 accepts == ANYTHING || cody_type_is_float(value->type) ||
                     (accepts == NUMBERS &&
                      (value->type == CODY_TYPE_INT32 || value->type == CODY_TYPE_INT64)),
                 "the type %s is not supported", cody_type_name(value->type));
    /* Operators that compute in float32 give that type for a float16 model too. */
    cody_require(
        c, value->type == type || (cody_type_is_float(value->type) && cody_type_is_float(type)),
        "its inputs have the different types %s and %s", cody_type_name(type),
        cody_type_name(value->type));
    return value;
}

static struct cody_value *cast_to(struct cody_compiler *c, struct cody_value *x, int64_t type)
{
    static const struct cody_formula formulas[] = {
        [CODY_TYPE_FLOAT32] = {"a", CODY_FOLD_SAME, NULL},
        [CODY_TYPE_FLOAT64] = {"a", CODY_FOLD_SAME, NULL},
        [CODY_TYPE_FLOAT16] = {"unpackHalf2x16(packHalf2x16(vec2(a, 0))).x", CODY_FOLD_SAME, NULL},
        [CODY_TYPE_INT32] = {"a", CODY_FOLD_SAME, NULL},
        [CODY_TYPE_INT64] = {"a", CODY_FOLD_SAME, NULL},
        [CODY_TYPE_BOOL] = {"bool(a)", CODY_FOLD_SAME, NULL},
        [CODY_TYPE_UINT8] = {"int(a) & 0xff", CODY_FOLD_NEVER, NULL},
        [CODY_TYPE_UINT16] = {"int(a) & 0xffff", CODY_FOLD_NEVER, NULL},
        [CODY_TYPE_INT8] = {"int(a) << 24 >> 24", CODY_FOLD_NEVER, NULL},
        [CODY_TYPE_INT16] = {"int(a) << 16 >> 16", CODY_FOLD_NEVER, NULL},
    };

    cody_require(c, (uint64_t)type < CODY_COUNT(formulas) && formulas[type].glsl,
                 "the type %s is not supported", cody_type_name((unsigned)type));
    return x->type == type ? x : cody_apply(c, formulas[type], (unsigned)type, x);
}

static struct cody_formula with_attributes(struct cody_compiler *c, const struct cody_node *node)
{
    const struct elementwise *op = node->variant;
    struct cody_formula formula = op->formula;

    formula.glsl = "";
    for (const char *at = op->formula.glsl; *at; at++) {
        unsigned i = (unsigned)(*at - 'P');
        const char *piece = cody_text(c, "%c", *at);

        if (i < CODY_COUNT(op->attributes) && op->attributes[i].name)
            piece = cody_float_glsl(
                c, cody_float(c, node, op->attributes[i].name, op->attributes[i].otherwise));
        formula.glsl = cody_text(c, "%s%s", formula.glsl, piece);
    }
    return formula;
}

static struct cody_value *unary(struct cody_compiler *c, struct cody_node *node)
{
    const struct elementwise *op = node->variant;
    unsigned type = cody_input(c, node, 0)->type;

    return cody_apply(c, op->attributes[0].name ? with_attributes(c, node) : op->formula, type,
                      typed_input(c, node, 0, op->accepts, type));
}

/* Takes any number of inputs from the left. */
static struct cody_value *chain(struct cody_compiler *c, struct cody_node *node)
{
    const struct elementwise *op = node->variant;
    unsigned type = cody_input(c, node, 0)->type;
    struct cody_value *result = typed_input(c, node, 0, op->accepts, type);

    for (size_t i = 1; i < node->input_count; i++)
        result = cody_apply(c, op->formula, op->gives_bool ? CODY_TYPE_BOOL : type, result,
                            typed_input(c, node, i, op->accepts, type));
    return result;
}

static struct cody_value *binary(struct cody_compiler *c, struct cody_node *node)
{
    cody_require(c, node->input_count == 2, "it needs two inputs");
    return chain(c, node);
}

/* Narrow integers are floats on the GPU, so they go through int32 to truncate and wrap. */
static struct cody_value *arithmetic(struct cody_compiler *c, struct cody_node *node)
{
    unsigned type = cody_input(c, node, 0)->type;

    if (cody_type_is_float(type) || cody_is_gpu_int(type))
        return binary(c, node);
    for (size_t i = 0; i < node->input_count; i++)
        node->inputs[i] = cast_to(c, typed_input(c, node, i, ANYTHING, type), CODY_TYPE_INT32);
    return cast_to(c, binary(c, node), type);
}

static struct cody_value *mean(struct cody_compiler *c, struct cody_node *node)
{
    struct cody_value *sum = chain(c, node);

    return cody_apply(c, CODY_FORMULA(cody_text(c, "a / %zu.", node->input_count)), sum->type, sum);
}

static struct cody_value *power(struct cody_compiler *c, struct cody_node *node)
{
    static const struct cody_formula formula = {"power(a, float(b))", CODY_FOLD_POW,
                                                CODY_GLSL_POWER};
    struct cody_value *base = cody_input(c, node, 0), *exponent = cody_input(c, node, 1);

    if (!base->data || !exponent->data)
        cody_float_input(c, node, 0, 0);
    return cody_apply(c, formula, base->type, base, exponent);
}

/* For shape arithmetic alone. */
static struct cody_value *modulo(struct cody_compiler *c, struct cody_node *node)
{
    struct cody_formula formula = {.fold = cody_int(c, node, "fmod", 0) ? CODY_FOLD_FMOD
                                                                        : CODY_FOLD_MOD};
    struct cody_value *a = cody_input(c, node, 0), *b = cody_input(c, node, 1);

    cody_require(c, a->data && b->data, "it is supported on constants only");
    return cody_apply(c, formula, a->type, a, b);
}

static struct cody_value *gelu(struct cody_compiler *c, struct cody_node *node)
{
    static const struct cody_formula formulas[] = {
        {".5 * a * (1. + erf(a * .70710678))", CODY_FOLD_NEVER, CODY_GLSL_ERF},
        {"a / (1. + exp(-1.59576912 * (a + .044715 * a * a * a)))", CODY_FOLD_NEVER, NULL},
    };
    struct cody_value *x = cody_float_input(c, node, 0, 0);
    unsigned form = cody_choice(c, node, "approximate", (const char *[]){"none", "tanh", NULL});

    return cody_apply(c, formulas[form], x->type, x);
}

static struct cody_value *clip(struct cody_compiler *c, struct cody_node *node)
{
    struct cody_value *x = cody_input(c, node, 0);

    if (c->opset < 11)
        return unary(c, node);
    for (size_t i = 1; i <= 2; i++)
        if (cody_optional_input(node, i))
            x = cody_apply(c, i == 1 ? maximum : minimum, x->type, x,
                           typed_input(c, node, i, ANYTHING, x->type));
    return x;
}

static struct cody_value *where(struct cody_compiler *c, struct cody_node *node)
{
    static const struct cody_formula formula = {"a != 0. ? b : c", CODY_FOLD_WHERE, NULL};
    struct cody_value *chosen = cody_input(c, node, 1);

    return cody_apply(c, formula, chosen->type, typed_input(c, node, 0, ANYTHING, CODY_TYPE_BOOL),
                      chosen, typed_input(c, node, 2, ANYTHING, chosen->type));
}

static struct cody_value *cast(struct cody_compiler *c, struct cody_node *node)
{
    return cast_to(c, cody_input(c, node, 0), cody_int(c, node, "to", 0));
}

static struct cody_value *cast_like(struct cody_compiler *c, struct cody_node *node)
{
    return cast_to(c, cody_input(c, node, 0), cody_input(c, node, 1)->type);
}

// clang-format off
#define OP(...) &(const struct elementwise){__VA_ARGS__}
#define ON_FLOATS(text, ...) OP(.formula.glsl = (text), __VA_ARGS__)
#define FOLDING(text, how, ...) OP(.formula = {text, CODY_FOLD_##how, NULL}, __VA_ARGS__)
#define COMPARING(text, how) FOLDING(text, how, .accepts = ANYTHING, .gives_bool = true)

const struct cody_operator cody_elementwise_operators[] = {
    {"Relu", unary, ON_FLOATS("max(a, 0.)", )},
    {"LeakyRelu", unary, ON_FLOATS("a < 0. ? P * a : a", .attributes = {{"alpha", 0.01f}})},
    {"ThresholdedRelu", unary, ON_FLOATS("a > P ? a : 0.", .attributes = {{"alpha", 1}})},
    {"PRelu", binary, ON_FLOATS("a < 0. ? a * b : a", )},
    {"Elu", unary, ON_FLOATS("a < 0. ? P * (exp(a) - 1.) : a", .attributes = {{"alpha", 1}})},
    {"Selu", unary, ON_FLOATS("Q * (a > 0. ? a : P * (exp(a) - 1.))",
                              .attributes = {{"alpha", 1.67326319f}, {"gamma", 1.05070102f}})},
    {"Sigmoid", unary, ON_FLOATS("1. / (1. + exp(-a))", )},
    {"HardSigmoid", unary, ON_FLOATS("clamp(P * a + Q, 0., 1.)",
                                     .attributes = {{"alpha", 0.2f}, {"beta", 0.5f}})},
    {"HardSwish", unary, ON_FLOATS("a * clamp(a / 6. + .5, 0., 1.)", )},
    {"Softplus", unary, ON_FLOATS("max(a, 0.) + log(1. + exp(-abs(a)))", )},
    {"Softsign", unary, ON_FLOATS("a / (1. + abs(a))", )},
    {"Mish", unary, ON_FLOATS("a * tanh(max(a, 0.) + log(1. + exp(-abs(a))))", )},
    {"Tanh", unary, ON_FLOATS("tanh(a)", )},
    {"Erf", unary, OP(.formula = {"erf(a)", CODY_FOLD_NEVER, CODY_GLSL_ERF})},
    {"Gelu", gelu, NULL},
    {"Clip", clip, ON_FLOATS("min(max(a, P), Q)",
                             .attributes = {{"min", -INFINITY}, {"max", INFINITY}})},

    {"Exp", unary, ON_FLOATS("exp(a)", )},
    {"Log", unary, ON_FLOATS("log(a)", )},
    {"Reciprocal", unary, ON_FLOATS("1. / a", )},
    {"Round", unary, ON_FLOATS("roundEven(a)", )},
    {"Sign", unary, ON_FLOATS("sign(a)", )},
    {"Sqrt", unary, FOLDING("sqrt(a)", SQRT, )},
    {"Floor", unary, FOLDING("floor(a)", FLOOR, )},
    {"Ceil", unary, FOLDING("ceil(a)", CEIL, )},
    {"Abs", unary, FOLDING("abs(a)", ABS, .accepts = NUMBERS)},
    {"Neg", unary, FOLDING("-a", NEG, .accepts = NUMBERS)},

    {"Add", arithmetic, FOLDING("a + b", ADD, .accepts = NUMBERS)},
    {"Sub", arithmetic, FOLDING("a - b", SUB, .accepts = NUMBERS)},
    {"Mul", arithmetic, FOLDING("a * b", MUL, .accepts = NUMBERS)},
    {"Div", arithmetic, OP({"divide(a, b)", CODY_FOLD_DIV, CODY_GLSL_DIVIDE}, .accepts = NUMBERS)},
    {"Mod", modulo, NULL},
    {"Pow", power, NULL},
    {"Sum", chain, FOLDING("a + b", ADD, )},
    {"Mean", mean, FOLDING("a + b", ADD, )},
    {"Min", chain, FOLDING("min(a, b)", MIN, .accepts = ANYTHING)},
    {"Max", chain, FOLDING("max(a, b)", MAX, .accepts = ANYTHING)},

    {"Equal", binary, COMPARING("a == b", EQUAL)},
    {"Less", binary, COMPARING("a < b", LESS)},
    {"Greater", binary, COMPARING("a > b", GREATER)},
    {"LessOrEqual", binary, COMPARING("a <= b", NEVER)},
    {"GreaterOrEqual", binary, COMPARING("a >= b", NEVER)},
    {"And", binary, COMPARING("min(a, b)", MIN)},
    {"Or", binary, COMPARING("max(a, b)", MAX)},
    {"Not", unary, COMPARING("!bool(a)", NOT)},
    {"Where", where, NULL},

    {"Cast", cast, NULL},
    {"CastLike", cast_like, NULL},
    {0},
};
// clang-format on
