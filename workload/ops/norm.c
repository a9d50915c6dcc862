/* The normalisations, and Softmax, which is one. */
#include "workload/compiler/step.h"
#include "workload/ops/ops.h"
#include "workload/ops/reduce.h"

#define MAX_LRN_SIZE 4096

static const struct cody_formula centre_and_scale = {.glsl = "(a - b) * c"};

static struct cody_value *per_channel(struct cody_compiler *c, const struct cody_node *node,
                                      size_t index, const struct cody_shape *shape)
{
    struct cody_value *value = cody_float_input(c, node, index, 0);

    /* With spatial=0, up to opset 8, each element of an image has its own. */
    return value->shape.rank > 1 ? value : cody_along_axis(c, value, shape, 1);
}

/* The factor is computed from weights alone, so usually when packing. */
static struct cody_value *batch_normalisation(struct cody_compiler *c, struct cody_node *node)
{
    static const struct cody_formula root = {"sqrt(a)", CODY_FOLD_SQRT, NULL};
    const struct cody_value *x = cody_float_input(c, node, 0, 1);
    const struct cody_value *epsilon =
        cody_scalar(c, CODY_TYPE_FLOAT32, cody_float(c, node, "epsilon", 1e-5f));
    const unsigned single = CODY_TYPE_FLOAT32;

    cody_require(c, !cody_int(c, node, "training_mode", 0) && node->output_count == 1,
                 "training mode is not supported; export the model for inference");
    struct cody_value *y =
        cody_apply(c, cody_float_add, single, per_channel(c, node, 4, &x->shape), epsilon);

    y = cody_apply(c, root, single, y);
    y = cody_apply(c, cody_float_div, single, per_channel(c, node, 1, &x->shape), y);
    y = cody_apply(c, centre_and_scale, x->type, x, per_channel(c, node, 3, &x->shape), y);
    return cody_apply(c, cody_float_add, x->type, y, per_channel(c, node, 2, &x->shape));
}

/* To mean 0 and variance 1 over the axes from `first` on. Sets the node's further outputs. */
static struct cody_value *standardise(struct cody_compiler *c, struct cody_node *node,
                                      const struct cody_value *x, unsigned first)
{
    unsigned axes = cody_axes_from(first, x->shape.rank);
    struct cody_reduction average = {CODY_FOLD_ADD, .type = CODY_TYPE_FLOAT32, .averages = true};
    struct cody_value *mean = cody_reduce(c, x, axes, average);
    const char *epsilon = cody_float_glsl(c, cody_float(c, node, "epsilon", 1e-5f));

    average.term = "(a - c) * (a - c)";
    average.centre = mean;
    struct cody_value *inverse =
        cody_apply(c, CODY_FORMULA(cody_text(c, "inversesqrt(a + %s)", epsilon)), CODY_TYPE_FLOAT32,
                   cody_reduce(c, x, axes, average));

    inverse->shared = true;
    cody_set_output(node, 1, mean);
    cody_set_output(node, 2, inverse);
    return cody_apply(c, centre_and_scale, x->type, x, mean, inverse);
}

static struct cody_value *scale_and_shift(struct cody_compiler *c, const struct cody_value *y,
                                          const struct cody_value *scale,
                                          const struct cody_value *bias)
{
    return cody_apply(c, bias ? CODY_FORMULA("a * b + float(c)") : cody_float_mul, y->type, y,
                      scale, bias);
}

static struct cody_value *instance_normalisation(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 3);
    const struct cody_value *scale = per_channel(c, node, 1, &x->shape);
    const struct cody_value *bias = per_channel(c, node, 2, &x->shape);

    return scale_and_shift(c, standardise(c, node, x, 2), scale, bias);
}

static struct cody_value *layer_normalisation(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 1);
    const struct cody_value *scale = cody_float_input(c, node, 1, 0);
    unsigned axis = cody_axis(c, cody_int(c, node, "axis", -1), x->shape.rank);

    return scale_and_shift(c, standardise(c, node, x, axis), scale, cody_optional_input(node, 2));
}

static struct cody_value *lrn(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 2);
    int64_t size = cody_int(c, node, "size", 0);

    cody_require(c, size > 0 && size <= MAX_LRN_SIZE, "size has to be from 1 to %d", MAX_LRN_SIZE);
    struct cody_step *step = cody_step_scalars(c, "lrn", CODY_GLSL_LRN, x->type, x->shape);

    cody_define_int(step, "C", x->shape.dims[1]);
    cody_define_int(step, "INNER", cody_shape_span(&x->shape, 2, x->shape.rank));
    cody_define_int(step, "SIZE", size);
    cody_define(step, "ALPHA",
                cody_float_glsl(c, cody_float(c, node, "alpha", 1e-4f) / (float)size));
    cody_define(step, "BETA", cody_float_glsl(c, cody_float(c, node, "beta", 0.75f)));
    cody_define(step, "BIAS", cody_float_glsl(c, cody_float(c, node, "bias", 1)));
    cody_bind_reader(step, "x", x);
    return step->result;
}

/* Before opset 13 it spans all the axes from `axis` on. */
static struct cody_value *softmax(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 1);
    unsigned axis = cody_axis(c, cody_int(c, node, "axis", c->opset < 13 ? 1 : -1), x->shape.rank);
    unsigned axes = c->opset < 13 ? cody_axes_from(axis, x->shape.rank) : 1u << axis;
    struct cody_value *top =
        cody_reduce(c, x, axes, (struct cody_reduction){.combine = CODY_FOLD_MAX});
    struct cody_value *sum = cody_reduce(
        c, x, axes, (struct cody_reduction){CODY_FOLD_ADD, "exp(a - c)", .centre = top});

    return cody_apply(c, CODY_FORMULA(node->variant), x->type, x, top, sum);
}

const struct cody_operator cody_norm_operators[] = {
    {"BatchNormalization", batch_normalisation, NULL},
    {"InstanceNormalization", instance_normalisation, NULL},
    {"LayerNormalization", layer_normalisation, NULL},
    {"LRN", lrn, NULL},
    {"Softmax", softmax, "exp(a - b) / c"},
    {"LogSoftmax", softmax, "a - b - log(c)"},
    {0},
};
