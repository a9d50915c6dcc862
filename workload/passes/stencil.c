/*
 * The window kernel takes four channels at a time, so a grey or a colour image leaves its lanes
 * idle, and has to be copied into blocks first. As a sum of shifted views it takes four pixels at a
 * time instead, which share their loads.
 */
#include "proto/core/plan.h"
#include "workload/passes/passes.h"

#define MAX_TILED_SIDE 5
#define MAX_TAPS 49
#define MIN_PIXELS 4096 /* with fewer, a stock kernel saves more in compiling than it wastes */
#define MAX_GROWTH 2    /* of the image, by its padding */

/* The places that the windows cover along an axis, with those before the first. */
static int64_t extent_of(const struct ir_window *window, unsigned axis)
{
    return (window->out[axis] - 1) * window->stride[axis] + ir_window_reach(window, axis);
}

/* The window kernel has tiles for small square filters, which win unless most lanes are idle. */
static int64_t most_channels(const struct ir_value *value)
{
    const int64_t *kernel = value->window->kernel;

    return ir_has_filter(value) && kernel[1] == kernel[2] && kernel[2] <= MAX_TILED_SIDE ? 1 : 3;
}

static bool suits_stencil(const struct ir_value *value)
{
    if (value->op != IR_WINDOW || value->constant || value->type != CODY_TYPE_FLOAT32)
        return false;
    const struct ir_window *window = value->window;
    double covered = (double)cody_shape_span(&value->shape, 0, 2);

    for (unsigned i = 0; i < IR_AXES; i++) {
        if (window->pad[i] < 0)
            return false;
        covered *= (double)ir_round_up(extent_of(window, i), i + 1 < IR_AXES ? 1 : 4);
    }
    return value->shape.dims[1] <= most_channels(value) && ir_volume(window->kernel) <= MAX_TAPS &&
           ir_volume(window->out) >= MIN_PIXELS && covered <= CODY_SLICE_MAX_SIZE / 4. &&
           covered <= MAX_GROWTH * (double)ir_count(value->operands[0]);
}

/* So that no window leaves it. A padded row is whole vec4s. */
static struct ir_value *padded(struct ir_value *x, const struct ir_window *window)
{
    struct cody_shape shape = x->shape;
    struct ir_pad pad = {0};
    bool leaves = false;

    for (unsigned i = 0; i < IR_AXES; i++) {
        pad.before[2 + i] = window->pad[i];
        shape.dims[2 + i] = ir_round_up(extent_of(window, i), i + 1 < IR_AXES ? 1 : 4);
        leaves |= window->pad[i] || extent_of(window, i) > x->shape.dims[2 + i];
    }
    return leaves ? ir_pad(x, pad, shape, ir_identity(x->graph, window->function, x->type)) : x;
}

/* That tap's element of each window. */
static struct ir_value *tap_of(struct ir_value *x, const struct ir_value *draft, int64_t tap)
{
    const struct ir_window *window = draft->window;
    struct ir_view view = ir_view_of(&x->shape);

    for (unsigned i = IR_AXES; i--; tap /= window->kernel[i]) {
        int64_t step = view.axes[2 + i].stride;

        view.offset += tap % window->kernel[i] * window->dilation[i] * step;
        view.axes[2 + i] = (struct ir_view_axis){window->out[i], step * window->stride[i]};
    }
    return ir_view(x, view, draft->shape);
}

static struct ir_value *unroll(struct ir_value *draft, const struct ir_value *old, void *context)
{
    (void)context;
    if (!suits_stencil(old))
        return ir_emit(draft->graph, draft);
    struct ir_value *x = padded(draft->operands[0], draft->window), *result = NULL;

    for (int64_t tap = 0; tap < ir_volume(draft->window->kernel); tap++) {
        struct ir_value *term = tap_of(x, draft, tap);

        if (ir_has_filter(draft))
            term = ir_multiply(
                term, ir_along(ir_slice(draft->operands[1], 1, tap, 1, 1), 1, draft->shape.rank));
        result = result ? ir_binary(draft->window->function, result, term) : term;
    }
    return result;
}

/* Rewriting a large graph takes long, and few have such a window. */
void ir_unroll_stencils(struct ir_graph *graph)
{
    for (size_t i = 0; i < graph->values.count; i++)
        if (suits_stencil(graph->values.items[i]))
            return ir_rewrite(graph, unroll, NULL);
}
