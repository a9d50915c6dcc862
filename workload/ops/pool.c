/* The pools. */
#include "workload/ops/ops.h"
#include "workload/ops/reduce.h"
#include "workload/ops/window.h"

/* Up to here a global pool is one window, which reads vec4s; beyond, a reduction in stages. */
#define MAX_GLOBAL_WINDOW 1024

static const struct cody_reduction average = {.combine = CODY_FOLD_ADD, .averages = true};
static const struct cody_reduction maximum = {.combine = CODY_FOLD_MAX};

static struct cody_value *pool_whole(struct cody_compiler *c, const struct cody_value *x,
                                     const struct cody_reduction *reduction)
{
    struct cody_shape shape = x->shape;
    int64_t inner = cody_shape_span(&shape, 2, shape.rank);
    enum cody_window_kind kind = reduction->averages ? CODY_WINDOW_AVERAGE : CODY_WINDOW_MAXIMUM;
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
    return cody_reshape(c, cody_slide(c, x, &window, kind, NULL), shape);
}

static struct cody_value *global_pool(struct cody_compiler *c, struct cody_node *node)
{
    return pool_whole(c, cody_float_input(c, node, 0, 3), node->variant);
}

/* Exporters often write a global pool so. */
static bool covers_input(const struct cody_window *window)
{
    for (unsigned i = 0; i < CODY_AXES; i++)
        if (window->kernel[i] != window->in[i] || window->dilation[i] != 1 || window->pad[i] ||
            window->pad_end[i])
            return false;
    return true;
}

static struct cody_value *pool(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_reduction *reduction = node->variant;
    const struct cody_value *x = cody_input(c, node, 0);
    struct cody_window window = cody_window_of(c, node, &x->shape, NULL);
    enum cody_window_kind kind = !reduction->averages ? CODY_WINDOW_MAXIMUM
                                 : cody_int(c, node, "count_include_pad", 0)
                                     ? CODY_WINDOW_AVERAGE_WITH_PADDING
                                     : CODY_WINDOW_AVERAGE;

    if (reduction->averages || cody_is_gpu_int(x->type))
        cody_float_input(c, node, 0, 0);
    return covers_input(&window) ? pool_whole(c, x, reduction)
                                 : cody_slide(c, x, &window, kind, NULL);
}

const struct cody_operator cody_pool_operators[] = {
    {"MaxPool", pool, &maximum},
    {"AveragePool", pool, &average},
    {"GlobalAveragePool", global_pool, &average},
    {"GlobalMaxPool", global_pool, &maximum},
    {0},
};
