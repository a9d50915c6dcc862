#include "workload/compiler/value.h"

#include <string.h>

struct cody_layout cody_layout_of(int64_t channels, int64_t inner, int64_t count)
{
    bool one_row = inner == 1 && channels == count;

    return (struct cody_layout){channels % 4 && !one_row ? channels : 4, inner};
}

bool cody_layout_equal(struct cody_layout one, struct cody_layout other)
{
    return one.channels == other.channels && one.inner == other.inner;
}

int64_t cody_layout_vectors(struct cody_layout layout, int64_t count)
{
    return cody_ceil_div(count, layout.channels) * cody_ceil_div(layout.channels, 4);
}

bool cody_is_gpu_int(unsigned type)
{
    return !cody_type_is_float(type) && cody_type_size(type) >= 4;
}

const char *cody_gpu_type(unsigned type)
{
    return cody_is_gpu_int(type) ? "int" : "float";
}

void cody_require_shape(struct cody_compiler *c, const struct cody_shape *shape)
{
    cody_require(c, cody_shape_valid(shape),
                 "the shape %s is negative or over the limit of 2^30 elements",
                 cody_shape_print(shape).text);
}

void cody_shape_append(struct cody_compiler *c, struct cody_shape *shape, int64_t dim)
{
    cody_require(c, shape->rank < CODY_MAX_RANK, "a tensor is over the limit of %u dimensions",
                 CODY_MAX_RANK);
    shape->dims[shape->rank++] = dim;
}

void cody_shape_broadcast(struct cody_compiler *c, struct cody_shape *shape,
                          const struct cody_shape *other)
{
    struct cody_shape both = shape->rank > other->rank ? *shape : *other;

    for (unsigned back = 1; back <= shape->rank && back <= other->rank; back++) {
        int64_t one = shape->dims[shape->rank - back], two = other->dims[other->rank - back];

        cody_require(c, one == two || one == 1 || two == 1, "the shapes %s and %s do not broadcast",
                     cody_shape_print(shape).text, cody_shape_print(other).text);
        both.dims[both.rank - back] = one == 1 ? two : one;
    }
    cody_require_shape(c, &both);
    *shape = both;
}

struct cody_value *cody_value_new(struct cody_compiler *c, unsigned type, struct cody_shape shape)
{
    struct cody_value *value = cody_new(c, 1, sizeof(*value));

    cody_require_shape(c, &shape);
    *value = (struct cody_value){.type = type, .shape = shape, .layout = CODY_ROW_MAJOR};
    return value;
}

struct cody_value *cody_constant(struct cody_compiler *c, unsigned type, struct cody_shape shape,
                                 uint8_t **data)
{
    struct cody_value *value = cody_value_new(c, type, shape);

    value->data = *data = cody_new(c, (size_t)cody_count(value), cody_type_size(type));
    return value;
}

struct cody_value *cody_scalar(struct cody_compiler *c, unsigned type, double number)
{
    uint8_t *data;
    struct cody_value *value = cody_constant(c, type, (struct cody_shape){0}, &data);

    cody_element_set(type, data, 0, number);
    return value;
}

struct cody_value *cody_constant_from(struct cody_compiler *c, const Onnx__TensorProto *proto)
{
    struct cody_tensor tensor;

    if (!cody_onnx_tensor(c->onnx, proto, &tensor, c->error))
        cody_refuse(c, "tensor '%.200s': %s", proto->name ? proto->name : "", c->error->text);
    struct cody_value *value = cody_value_new(c, tensor.type, tensor.shape);

    value->data = tensor.data;
    return value;
}

struct cody_value *cody_reshape(struct cody_compiler *c, const struct cody_value *value,
                                struct cody_shape shape)
{
    struct cody_value *reshaped = cody_value_new(c, value->type, shape);

    cody_require(c, cody_count(reshaped) == cody_count(value), "the shape %s cannot become %s",
                 cody_shape_print(&value->shape).text, cody_shape_print(&shape).text);
    *reshaped = *value;
    reshaped->shape = shape;
    return reshaped;
}

struct cody_value *cody_along_axis(struct cody_compiler *c, const struct cody_value *value,
                                   const struct cody_shape *shape, unsigned axis)
{
    struct cody_shape along = {0};

    if (cody_count(value) != 1) {
        cody_require(c, axis < shape->rank && cody_count(value) == shape->dims[axis],
                     "a parameter of the shape %s does not fit axis %u of %s",
                     cody_shape_print(&value->shape).text, axis, cody_shape_print(shape).text);
        for (unsigned i = axis; i < shape->rank; i++)
            along.dims[along.rank++] = i == axis ? shape->dims[i] : 1;
    }
    return cody_reshape(c, value, along);
}

static void fill_weight(const void *source, uint8_t *to)
{
    const struct cody_value *value = source;
    int64_t channels = value->layout.channels, inner = value->layout.inner;
    unsigned type = cody_is_gpu_int(value->type) ? CODY_TYPE_INT32 : CODY_TYPE_FLOAT32;

    if (value->type == type && cody_layout_equal(value->layout, CODY_ROW_MAJOR)) {
        memcpy(to, value->data, (size_t)cody_count(value) * 4);
        return;
    }
    for (int64_t i = 0, count = cody_count(value); i < count; i++) {
        int64_t channel = i / inner % channels;
        int64_t row = i / inner / channels * cody_ceil_div(channels, 4) + channel / 4;

        cody_element_set(type, to, (row * inner + i % inner) * 4 + channel % 4, cody_at(value, i));
    }
}

struct cody_storage *cody_weight_storage(struct cody_compiler *c, const struct cody_value *value)
{
    struct cody_storage *storage = cody_new(c, 1, sizeof(*storage));

    storage->binding.role = CODY_ROLE_WEIGHT;
    storage->size = 16 * cody_layout_vectors(value->layout, cody_count(value));
    storage->fill = fill_weight;
    storage->source = value;
    return storage;
}

struct cody_view cody_view_of(const struct cody_shape *shape)
{
    return cody_view_broadcast(shape, shape);
}

struct cody_view cody_view_broadcast(const struct cody_shape *from, const struct cody_shape *to)
{
    struct cody_view view = {.shape = *to};

    for (unsigned i = 0; i < from->rank; i++)
        if (from->dims[i] != 1)
            view.strides[to->rank - from->rank + i] = cody_shape_span(from, i + 1, from->rank);
    return view;
}

struct cody_view cody_view_merge(const struct cody_view *view)
{
    struct cody_view merged = {.offset = view->offset};
    unsigned rank = 0;

    for (unsigned i = 0; i < view->shape.rank; i++) {
        int64_t dim = view->shape.dims[i];

        if (dim == 1)
            continue;
        if (rank && merged.strides[rank - 1] == view->strides[i] * dim)
            merged.shape.dims[rank - 1] *= dim;
        else
            merged.shape.dims[rank++] = dim;
        merged.strides[rank - 1] = view->strides[i];
    }
    merged.shape.rank = rank;
    return merged;
}

int64_t cody_view_index(const struct cody_view *view, int64_t i)
{
    int64_t index = view->offset;

    for (unsigned axis = view->shape.rank; axis-- > 1; i /= view->shape.dims[axis])
        index += i % view->shape.dims[axis] * view->strides[axis];
    return index + i * view->strides[0];
}

const char *cody_view_glsl(struct cody_compiler *c, const struct cody_view *view, const char *i)
{
    struct cody_view merged = cody_view_merge(view);
    const char *sum = cody_text(c, "%" PRId64, merged.offset);

    for (unsigned axis = 0; axis < merged.shape.rank; axis++) {
        int64_t inner = cody_shape_span(&merged.shape, axis + 1, merged.shape.rank);
        const char *place = inner == 1 ? i : cody_text(c, "quotient(%s, %" PRId64 ")", i, inner);

        if (axis)
            place = cody_text(c, "rest(%s, %" PRId64 ")", place, merged.shape.dims[axis]);
        if (merged.strides[axis])
            sum = cody_text(c, "%s + %s * %" PRId64, sum, place, merged.strides[axis]);
    }
    return cody_text(c, "(%s)", sum);
}
