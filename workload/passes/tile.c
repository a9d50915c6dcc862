#include "proto/core/plan.h"
#include "workload/graph/validate.h"
#include "workload/passes/method.h"
#include "workload/passes/passes.h"
#include "workload/passes/rows.h"
#include "workload/target.h"

#define REDUCTION_CHUNK 256

static struct ir_value *pad_to_multiple(struct ir_value *x, unsigned axis, int64_t multiple,
                                        struct ir_value *fill)
{
    int64_t size = x->shape.dims[axis];

    return ir_pad_axis(x, axis, 0, ir_round_up(size, multiple) - size, fill);
}

/* A constant filter is a weight whatever its size, since its kernel needs it in memory. */
static struct ir_value *as_filter(struct ir_value *arranged)
{
    return arranged->constant ? ir_weight(arranged, arranged->type) : arranged;
}

/* From [groups, taps, inputs, outputs]. */
static struct ir_value *in_panels(struct ir_value *filter, int64_t width)
{
    struct cody_shape shape = filter->shape;

    shape.dims[2] = ir_round_up(shape.dims[2], 4);
    shape.dims[3] = ir_round_up(shape.dims[3], 4 * width);
    filter = ir_pad(filter, (struct ir_pad){0}, shape, NULL);
    shape.dims[3] /= 4 * width;
    ir_shape_append(filter->graph, &shape, 4 * width);
    return ir_move_axis(ir_reshape(filter, shape), 3, 0);
}

static struct ir_value *with_panels(struct ir_value draft, struct ir_value *filter)
{
    struct ir_product product = *draft.product;

    product.width = ir_min(TARGET_WARP, ir_ceil_div(filter->shape.dims[3], 4));
    draft.product = &product;
    draft.operands[1] = as_filter(in_panels(filter, product.width));
    return ir_emit(filter->graph, &draft);
}

/* Of [rows, length], in stages, so that no loop is long and rounding errors stay small. */
static struct ir_value *reduce_rows(enum ir_function function, struct ir_value *x)
{
    while (x->shape.dims[1] > ir_longest_reduction(ir_count(x))) {
        /* The GPU could not hold a 64-bit identity, and holds nothing beyond the 32-bit one. */
        unsigned held = ir_type_bits(x->type) == 64 ? ir_gpu_type(x->type) : x->type;
        struct ir_value *fill = ir_cast(ir_identity(x->graph, function, held), x->type);
        int64_t rows = x->shape.dims[0];

        x = pad_to_multiple(x, 1, REDUCTION_CHUNK, fill);
        x = ir_reshape(x, IR_SHAPE(rows, x->shape.dims[1] / REDUCTION_CHUNK, REDUCTION_CHUNK));
        x = ir_squeeze(ir_reduce(function, x, 1u << 2), 2);
    }
    return ir_flatten(ir_reduce(function, x, 1u << 1));
}

static struct ir_value *tile_matmul(struct ir_value draft)
{
    struct ir_value *a = draft.operands[0], *b = draft.operands[1];
    int64_t batch = a->shape.dims[0], rows = a->shape.dims[1], columns = b->shape.dims[2];
    int64_t blocks = ir_ceil_div(a->shape.dims[2], 4), results = ir_count(&draft);
    struct cody_shape shape = draft.shape;
    int64_t parts = ir_matmul_parts(&draft), depth = 4 * ir_ceil_div(blocks, parts);

    if (parts == 1)
        return with_panels(draft, ir_unsqueeze(b, 1));
    a = ir_reshape(pad_to_multiple(a, 2, parts * depth, NULL), IR_SHAPE(batch, rows, parts, depth));
    b = pad_to_multiple(b, 1, parts * depth, NULL);
    draft.operands[0] = ir_reshape(ir_move_axis(a, 2, 1), IR_SHAPE(batch * parts, rows, depth));
    draft.shape.dims[0] = batch * parts;
    struct ir_value *sums =
        with_panels(draft, ir_reshape(b, IR_SHAPE(batch * parts, 1, depth, columns)));

    sums = ir_move_axis(ir_reshape(sums, IR_SHAPE(batch, parts, rows * columns)), 1, 2);
    return ir_reshape(reduce_rows(IR_ADD, ir_reshape(sums, IR_SHAPE(results, parts))), shape);
}

/* An input that is a transposition of one with its channels last is read as that. */
static void interleave(struct ir_value *draft, struct ir_product *product)
{
    struct ir_value *x = draft->operands[0], *last = ir_move_axis(x, 1, 1 + IR_AXES);

    if (product->groups == 1 && ir_unshaped(x)->op == IR_VIEW && ir_unshaped(last)->op != IR_VIEW) {
        product->method = IR_INTERLEAVED;
        draft->operands[0] = last;
    }
}

static int64_t conv_width(const struct cody_target *target, const struct ir_product *product,
                          int64_t outputs)
{
    bool is_planar = product->method == IR_PLANAR || product->method == IR_INTERLEAVED;

    /* With few pixels, only narrow panels give enough invocations. */
    if (outputs <= 4 || ir_volume(product->window.out) < target->conv_tile)
        return 1;
    return is_planar && outputs > 4 * TARGET_CONV_WIDTH ? target->planar_width : TARGET_CONV_WIDTH;
}

static struct ir_value *tile_conv(struct ir_value draft)
{
    struct ir_product product = *draft.product;
    struct ir_value *filter = draft.operands[1];
    int64_t inputs = filter->shape.dims[1], outputs = filter->shape.dims[0] / product.groups;
    int64_t taps = ir_volume(product.window.kernel);

    ir_require(filter->graph, taps * ir_ceil_div(inputs, 4) <= IR_MAX_LOOP,
               "the filter is over the limit of %d weights per output channel", 4 * IR_MAX_LOOP);
    if (!product.window.finish.operands)
        product.method = ir_choose_method(&draft);
    if (product.method == IR_PLANAR)
        interleave(&draft, &product);
    product.width = conv_width(draft.graph->target, &product, outputs);
    filter = ir_reshape(filter, IR_SHAPE(product.groups, outputs, inputs, taps));
    filter = in_panels(ir_transpose(filter, (unsigned[]){0, 3, 2, 1}), product.width);
    draft.operands[1] =
        as_filter(product.method == IR_WINOGRAD ? ir_winograd_filter(filter) : filter);
    draft.product = &product;
    return ir_emit(filter->graph, &draft);
}

/* A depthwise filter becomes [blocks, taps, 4]. */
static struct ir_value *tile_window(struct ir_value draft)
{
    int64_t taps = ir_volume(draft.window->kernel);

    ir_require(draft.graph, taps <= IR_MAX_LOOP, "the window is over the limit of %d places",
               IR_MAX_LOOP);
    if (ir_has_filter(&draft)) {
        struct ir_value *filter = pad_to_multiple(draft.operands[1], 0, 4, NULL);

        filter = ir_reshape(filter, IR_SHAPE(filter->shape.dims[0] / 4, 4, taps));
        draft.operands[1] = as_filter(ir_move_axis(filter, 1, 2));
    }
    return ir_emit(draft.graph, &draft);
}

/* An embedding that is too large to bind is looked up in parts. */
static struct ir_value *tile_take(struct ir_value draft)
{
    struct ir_value *table = draft.operands[0], *indices = draft.operands[1], *result = NULL;
    int64_t length = table->shape.dims[1];
    int64_t part = CODY_SLICE_MAX_SIZE / 4 / (ir_count(table) / length);

    if (!table->constant || indices->constant || !part || part >= length)
        return ir_emit(draft.graph, &draft);
    for (int64_t first = 0; first < length; first += part) {
        struct ir_value *start = ir_number(indices, (double)first);
        struct ir_value *taken = ir_take(ir_slice(table, 1, first, ir_min(part, length - first), 1),
                                         ir_subtract(indices, start), 1);

        result = result ? ir_select(ir_along(ir_less(indices, start), 1, 3), result, taken) : taken;
    }
    return result;
}

static struct ir_value *tile(struct ir_value *draft, const struct ir_value *old, void *context)
{
    (void)context;
    switch (draft->op) {
    case IR_MATMUL:
        return tile_matmul(*draft);
    case IR_CONV:
        return tile_conv(*draft);
    case IR_WINDOW:
        return tile_window(*draft);
    case IR_TAKE:
        return tile_take(*draft);
    default:
        return draft->op == IR_REDUCE && !old->constant
                   ? reduce_rows(*draft->number, draft->operands[0])
                   : ir_emit(draft->graph, draft);
    }
}

void ir_tile(struct ir_graph *graph)
{
    ir_rewrite(graph, tile, NULL);
}
