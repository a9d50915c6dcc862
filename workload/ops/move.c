/* Operators that pick or reorder the elements of one tensor. */
#include <string.h>

#include "workload/compiler/step.h"
#include "workload/ops/ops.h"

struct cody_value *cody_rearrange(struct cody_compiler *c, const struct cody_value *x,
                                  const struct cody_view *view)
{
    cody_require_shape(c, &view->shape);
    struct cody_view merged = cody_view_merge(view);
    int64_t count = cody_shape_count(&view->shape);
    size_t size = cody_type_size(x->type);
    uint8_t *data;

    if (count == cody_count(x) &&
        (count == 1 || (merged.shape.rank == 1 && merged.strides[0] == 1)))
        return cody_reshape(c, x, view->shape);
    if (!x->data && count)
        return cody_step_copy(c, x, view->shape, cody_view_glsl(c, view, "i"))->result;
    struct cody_value *result = cody_constant(c, x->type, view->shape, &data);

    for (int64_t i = 0; i < count; i++)
        memcpy(data + i * size, x->data + cody_view_index(&merged, i) * size, size);
    return result;
}

static struct cody_value *permute(struct cody_compiler *c, const struct cody_value *x,
                                  struct cody_ints order)
{
    struct cody_view from = cody_view_of(&x->shape), view = from;
    unsigned rank = x->shape.rank;

    cody_require(c, !order.count || cody_axis_set(c, order, rank) == (1u << rank) - 1,
                 "perm has to name every axis");
    for (unsigned i = 0; i < rank; i++) {
        unsigned axis = order.count ? cody_axis(c, order.values[i], rank) : rank - 1 - i;

        view.shape.dims[i] = from.shape.dims[axis];
        view.strides[i] = from.strides[axis];
    }
    return cody_rearrange(c, x, &view);
}

static struct cody_value *transpose(struct cody_compiler *c, struct cody_node *node)
{
    return permute(c, cody_input(c, node, 0), cody_ints(c, node, "perm", CODY_NO_INPUT));
}

static void slice_axis(struct cody_view *view, unsigned axis, int64_t start, int64_t end,
                       int64_t step)
{
    int64_t size = view->shape.dims[axis], lowest = step < 0 ? -1 : 0, highest = size + lowest;

    step = cody_min(cody_max(step, -CODY_MAX_ELEMENTS), CODY_MAX_ELEMENTS);
    start = cody_min(cody_max(start < 0 ? start + size : start, 0), highest);
    end = cody_min(cody_max(end < 0 ? end + size : end, lowest), highest);
    size = step < 0 ? cody_ceil_div(cody_max(start - end, 0), -step)
                    : cody_ceil_div(cody_max(end - start, 0), step);
    view->shape.dims[axis] = size;
    view->offset += start * view->strides[axis];
    view->strides[axis] *= size > 1 ? step : 0;
}

static struct cody_value *slice(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    struct cody_ints starts = cody_ints(c, node, "starts", 1), ends = cody_ints(c, node, "ends", 2);
    struct cody_ints axes = cody_ints(c, node, "axes", 3), steps = cody_ints(c, node, NULL, 4);
    struct cody_view view = cody_view_of(&x->shape);

    cody_require(c,
                 ends.count == starts.count && (!axes.given || axes.count == starts.count) &&
                     (!steps.given || steps.count == starts.count),
                 "starts, ends, axes and steps differ in length");
    cody_axis_set(c, axes, x->shape.rank);
    for (size_t i = 0; i < starts.count; i++) {
        int64_t step = steps.given ? steps.values[i] : 1;

        cody_require(c, step, "a step is 0");
        slice_axis(&view, cody_axis(c, axes.given ? axes.values[i] : (int64_t)i, x->shape.rank),
                   starts.values[i], ends.values[i], step);
    }
    return cody_rearrange(c, x, &view);
}

static struct cody_value *split(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    unsigned axis = cody_axis(c, cody_int(c, node, "axis", 0), x->shape.rank);
    struct cody_ints sizes = cody_ints(c, node, "split", 1);
    int64_t total = x->shape.dims[axis], start = 0;
    int64_t even = cody_ceil_div(total, (int64_t)node->output_count);

    cody_require(c, !sizes.count || sizes.count == node->output_count,
                 "it needs a size per output");
    for (size_t i = 0; i < node->output_count; i++) {
        int64_t size = sizes.count ? sizes.values[i] : cody_min(even, total - start);
        struct cody_view view = cody_view_of(&x->shape);

        cody_require(c, size >= 0 && size <= total - start, "the sizes exceed the axis");
        slice_axis(&view, axis, start, start + size, 1);
        node->outputs[i] = cody_rearrange(c, x, &view);
        start += size;
    }
    cody_require(c, start == total, "the sizes do not fill the axis");
    return node->outputs[0];
}

static struct cody_value *expand(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    struct cody_shape shape = cody_shape_from(c, cody_ints(c, node, NULL, 1));

    cody_shape_broadcast(c, &shape, &x->shape);
    struct cody_view view = cody_view_broadcast(&x->shape, &shape);

    return cody_rearrange(c, x, &view);
}

static struct cody_value *tile(struct cody_compiler *c, struct cody_node *node)
{
    struct cody_value *x = cody_input(c, node, 0);
    struct cody_ints repeats = cody_ints(c, node, NULL, 1);

    cody_require(c, repeats.count == x->shape.rank, "it needs a count per axis");
    for (unsigned axis = 0; axis < repeats.count; axis++) {
        struct cody_shape shape = x->shape;
        int64_t inner = cody_shape_span(&shape, axis, shape.rank);
        struct cody_view view = {
            CODY_SHAPE(cody_shape_span(&shape, 0, axis), repeats.values[axis], inner),
            {inner, 0, 1},
            0};

        x = cody_rearrange(c, x, &view);
        shape.dims[axis] *= repeats.values[axis];
        x = cody_reshape(c, x, shape);
    }
    return x;
}

static int64_t block_size(struct cody_compiler *c, const struct cody_node *node)
{
    int64_t size = cody_int(c, node, "blocksize", 0);

    cody_require(c, cody_input(c, node, 0)->shape.rank == 4 && size > 0 && size <= INT16_MAX,
                 "it needs four dimensions and a positive blocksize");
    return size;
}

static struct cody_value *depth_to_space(struct cody_compiler *c, struct cody_node *node)
{
    static const int64_t orders[][6] = {{0, 3, 4, 1, 5, 2}, {0, 1, 4, 2, 5, 3}};
    int64_t size = block_size(c, node);
    const int64_t *dims = node->inputs[0]->shape.dims, depth = dims[1] / size / size;
    unsigned mode = cody_choice(c, node, "mode", (const char *[]){"DCR", "CRD", NULL});
    const struct cody_value *blocks =
        cody_reshape(c, node->inputs[0],
                     mode ? CODY_SHAPE(dims[0], depth, size, size, dims[2], dims[3])
                          : CODY_SHAPE(dims[0], size, size, depth, dims[2], dims[3]));

    return cody_reshape(c, permute(c, blocks, (struct cody_ints){true, 6, orders[mode]}),
                        CODY_SHAPE(dims[0], depth, dims[2] * size, dims[3] * size));
}

static struct cody_value *space_to_depth(struct cody_compiler *c, struct cody_node *node)
{
    static const int64_t order[] = {0, 3, 5, 1, 2, 4};
    int64_t size = block_size(c, node);
    const int64_t *dims = node->inputs[0]->shape.dims, high = dims[2] / size, wide = dims[3] / size;
    const struct cody_value *blocks =
        cody_reshape(c, node->inputs[0], CODY_SHAPE(dims[0], dims[1], high, size, wide, size));

    return cody_reshape(c, permute(c, blocks, (struct cody_ints){true, 6, order}),
                        CODY_SHAPE(dims[0], dims[1] * size * size, high, wide));
}

static struct cody_value *gather_constants(struct cody_compiler *c, const struct cody_value *x,
                                           const struct cody_value *indices, unsigned axis,
                                           struct cody_shape shape)
{
    int64_t length = x->shape.dims[axis], count = cody_count(indices);
    size_t size =
        (size_t)cody_shape_span(&x->shape, axis + 1, x->shape.rank) * cody_type_size(x->type);
    uint8_t *data;
    struct cody_value *result = cody_constant(c, x->type, shape, &data);

    for (int64_t row = 0; row < cody_shape_span(&x->shape, 0, axis) * count; row++) {
        int64_t index = (int64_t)cody_at(indices, row % count);

        index += row / count * length + (index < 0 ? length : 0);
        memcpy(data + row * size, x->data + index * size, size);
    }
    return result;
}

struct cody_value *cody_gather(struct cody_compiler *c, const struct cody_value *x,
                               const struct cody_value *indices, unsigned axis)
{
    int64_t length = x->shape.dims[axis];
    struct cody_shape shape = x->shape;

    shape.rank = axis;
    for (unsigned i = 0; i < indices->shape.rank; i++)
        cody_shape_append(c, &shape, indices->shape.dims[i]);
    for (unsigned i = axis + 1; i < x->shape.rank; i++)
        cody_shape_append(c, &shape, x->shape.dims[i]);
    for (int64_t i = 0; indices->data && i < cody_count(indices); i++)
        cody_require(
            c, cody_at(indices, i) >= (double)-length && cody_at(indices, i) < (double)length,
            "index %.0f is out of range for %" PRId64 " entries", cody_at(indices, i), length);
    if (x->data && indices->data)
        return gather_constants(c, x, indices, axis, shape);
    struct cody_step *step = cody_step_scalars(c, "gather", CODY_GLSL_GATHER, x->type, shape);

    cody_define_int(step, "LENGTH", length);
    cody_define_int(step, "COUNT", cody_count(indices));
    cody_define_int(step, "INNER", cody_shape_span(&x->shape, axis + 1, x->shape.rank));
    cody_bind_reader(step, "x", x);
    cody_bind_reader(step, "index", indices);
    return step->result;
}

static struct cody_value *gather(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0), *indices = cody_input(c, node, 1);

    cody_require(c, cody_is_gpu_int(indices->type), "its indices have to be int32 or int64");
    return cody_gather(c, x, indices, cody_axis(c, cody_int(c, node, "axis", 0), x->shape.rank));
}

const struct cody_operator cody_move_operators[] = {
    {"Transpose", transpose, NULL},
    {"Slice", slice, NULL},
    {"Split", split, NULL},
    {"Expand", expand, NULL},
    {"Tile", tile, NULL},
    {"DepthToSpace", depth_to_space, NULL},
    {"SpaceToDepth", space_to_depth, NULL},
    {"Gather", gather, NULL},
    {0},
};
