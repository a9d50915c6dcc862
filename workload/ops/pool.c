/* The pools. */
#include "workload/ops/ops.h"
#include "workload/ops/reduce.h"
#include "workload/ops/window.h"

/* Up to here a global pool is one window, which reads vec4s; beyond, a reduction in stages. */
#define MAX_GLOBAL_WINDOW 1024

static struct cody_value *max_pool(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    struct cody_window window = cody_window_of(c, node, &x->shape, NULL);

    cody_require(c, !cody_is_gpu_int(x->type), "the type %s is not supported",
                 cody_type_name(x->type));
    return cody_slide(c, x, &window, CODY_WINDOW_MAXIMUM, NULL);
}

static struct cody_value *average_pool(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 3);
    struct cody_window window = cody_window_of(c, node, &x->shape, NULL);
    bool with_padding = cody_int(c, node, "count_include_pad", 0);

    return cody_slide(c, x, &window,
                      with_padding ? CODY_WINDOW_AVERAGE_WITH_PADDING : CODY_WINDOW_AVERAGE, NULL);
}

static struct cody_value *global_pool(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_reduction *reduction = node->variant;
    const struct cody_value *x = cody_float_input(c, node, 0, 3);
    struct cody_shape shape = x->shape;
    int64_t inner = cody_shape_span(&shape, 2, shape.rank);
    struct cody_window window = {
        .in = {1, 1, inner},
        .out = {1, 1, 1},
        .kernel = {1, 1, inner},
        .stride = {1, 1, 1},
        .dilation = {1, 1, 1},
    };

    if (inner > MAX_GLOBAL_WINDOW ||
        !cody_layout_equal(x->layout, cody_layout_of(shape.dims[1], inner, cody_count(x))))
        return cody_reduce(c, x, cody_axes_from(2, shape.rank), *reduction);
    for (unsigned i = 2; i < shape.rank; i++)
        shape.dims[i] = 1;
    return cody_reshape(c,
                        cody_slide(c, x, &window,
                                   reduction->averages ? CODY_WINDOW_AVERAGE : CODY_WINDOW_MAXIMUM,
                                   NULL),
                        shape);
}

static const struct cody_reduction average = {.combine = CODY_FOLD_ADD, .averages = true};
static const struct cody_reduction maximum = {.combine = CODY_FOLD_MAX};

const struct cody_operator cody_pool_operators[] = {
    {"MaxPool", max_pool, NULL},
    {"AveragePool", average_pool, NULL},
    {"GlobalAveragePool", global_pool, &average},
    {"GlobalMaxPool", global_pool, &maximum},
    {0},
};
