/* Conv and ConvTranspose. Both stage their input, after which one kernel serves them. */
#include "workload/ops/filter.h"
#include "workload/ops/formula.h"
#include "workload/ops/ops.h"
#include "workload/ops/window.h"

#define WARP 16
#define MAX_WARPS 4
/* 3 pixels by 8 channels. With a fourth pixel, Mesa spills some of the 64 registers. */
#define MAX_TILE 3
#define MAX_WIDTH 2

/* The largest workgroup that leaves no whole warp idle. */
static int64_t local_size(int64_t lanes)
{
    int64_t warps = cody_ceil_div(lanes, WARP), size = MAX_WARPS;

    while (warps % size && warps < 16 * MAX_WARPS)
        size--;
    return size * WARP;
}

/* Convolves x, placed as `placing` says, with the window's kernel, stride and dilation. */
static struct cody_value *convolve(struct cody_compiler *c, const struct cody_value *x,
                                   const struct cody_window *placing,
                                   const struct cody_window *window, struct cody_filter *filter)
{
    int64_t images = x->shape.dims[0];
    struct cody_shape shape =
        cody_window_shape(c, window, images, filter->groups * filter->outputs);
    int64_t pixels = images * cody_volume(window->out);
    int64_t tile = cody_min(MAX_TILE, cody_ceil_div(pixels, WARP));
    const struct cody_value *staged = cody_stage(c, x, filter->inputs, placing);

    filter->taps = cody_volume(window->kernel);
    cody_require(c, filter->taps * cody_ceil_div(filter->inputs, 4) <= CODY_MAX_LOOP,
                 "the filter is over the limit of %d weights per output channel",
                 4 * CODY_MAX_LOOP);
    filter->width = cody_min(MAX_WIDTH, cody_ceil_div(filter->outputs, 4));
    cody_filter_arrange(c, filter);
    struct cody_step *step = cody_step_new(
        c, "conv", CODY_GLSL_CONV, shape,
        cody_layout_of(filter->outputs, cody_volume(window->out), cody_shape_count(&shape)));

    step->result->type = x->type;
    step->local = local_size(cody_ceil_div(pixels, tile));
    step->groups[0] = cody_ceil_div(pixels, tile * step->local);
    step->groups[2] = filter->groups;
    cody_filter_bind(step, filter);
    cody_bind(step, "x", staged, true);
    cody_define_int(step, "N", images);
    cody_define_int(step, "TILE", tile);
    cody_define_int(step, "LANES", step->groups[0] * step->local);
    cody_define_ivec3(step, "IN", placing->out);
    cody_define_ivec3(step, "OUT", window->out);
    cody_define_ivec3(step, "KERNEL", window->kernel);
    cody_define_ivec3(step, "STRIDE", window->stride);
    cody_define_ivec3(step, "DILATION", window->dilation);
    return step->result;
}

static int64_t group_count(struct cody_compiler *c, const struct cody_node *node,
                           const struct cody_value *x, const struct cody_value *w, bool transposed)
{
    int64_t groups = cody_int(c, node, "group", 1), channels = x->shape.dims[1];

    cody_require(c,
                 groups > 0 && w->shape.dims[0] % groups == 0 &&
                     (transposed ? w->shape.dims[0] : w->shape.dims[1] * groups) == channels,
                 "the filter %s in %" PRId64 " group(s) does not fit the input %s",
                 cody_shape_print(&w->shape).text, groups, cody_shape_print(&x->shape).text);
    return groups;
}

struct cody_value *cody_conv(struct cody_compiler *c, const struct cody_node *node,
                             const struct cody_value *x, const struct cody_value *w)
{
    struct cody_window window = cody_window_of(c, node, &x->shape, &w->shape), placing = window;
    int64_t groups = group_count(c, node, x, w, false), taps = cody_volume(window.kernel);
    struct cody_filter filter = {
        .value = w,
        .groups = groups,
        .outputs = w->shape.dims[0] / groups,
        .inputs = w->shape.dims[1],
        .output_stride = w->shape.dims[1] * taps,
        .input_stride = taps,
    };

    if (filter.inputs == 1 && filter.outputs == 1)
        return cody_slide(c, x, &window, CODY_WINDOW_WEIGHTED, w);
    for (unsigned i = 0; i < CODY_AXES; i++) {
        placing.out[i] = window.pad[i] + window.in[i] + window.pad_end[i];
        placing.stride[i] = 1;
    }
    return convolve(c, x, &placing, &window, &filter);
}

static struct cody_value *add_bias(struct cody_compiler *c, const struct cody_node *node,
                                   struct cody_value *y)
{
    const struct cody_value *bias = cody_optional_input(node, 2);

    return bias ? cody_apply(c, cody_float_add, y->type, y, cody_along_axis(c, bias, &y->shape, 1))
                : y;
}

static struct cody_value *conv(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 3);

    return add_bias(c, node, cody_conv(c, node, x, cody_float_input(c, node, 1, 3)));
}

/* It is a convolution, by the flipped filter, of the input spread out with zeros. */
static struct cody_value *conv_transpose(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_float_input(c, node, 0, 3);
    const struct cody_value *w = cody_float_input(c, node, 1, 3);
    struct cody_window window = cody_transposed_window_of(c, node, &x->shape, &w->shape);
    struct cody_window placing = window;
    int64_t groups = group_count(c, node, x, w, true), taps = cody_volume(window.kernel);
    struct cody_filter filter = {
        .value = w,
        .groups = groups,
        .outputs = w->shape.dims[1],
        .inputs = w->shape.dims[0] / groups,
        .output_stride = taps,
        .input_stride = w->shape.dims[1] * taps,
        .flipped = true,
    };

    for (unsigned i = 0; i < CODY_AXES; i++) {
        placing.out[i] = window.out[i] + cody_window_reach(&window, i) - 1;
        placing.pad[i] = cody_window_reach(&window, i) - 1 - window.pad[i];
        window.stride[i] = 1;
    }
    return add_bias(c, node, convolve(c, x, &placing, &window, &filter));
}

const struct cody_operator cody_conv_operators[] = {
    {"Conv", conv, NULL},
    {"ConvTranspose", conv_transpose, NULL},
    {0},
};
