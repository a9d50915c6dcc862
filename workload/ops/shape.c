/* Operators that need no kernel: those that only change a shape, and those that make constants. */
#include <math.h>
#include <string.h>

#include "workload/ops/ops.h"

#define ATTRIBUTE(type) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##type

static struct cody_value *identity(struct cody_compiler *c, struct cody_node *node)
{
    return cody_input(c, node, 0);
}

static struct cody_value *filled(struct cody_compiler *c, const struct cody_value *element,
                                 struct cody_shape shape)
{
    struct cody_view view = {.shape = shape};

    cody_require_shape(c, &shape);
    return cody_rearrange(c, element, &view);
}

static struct cody_value *dropout(struct cody_compiler *c, struct cody_node *node)
{
    struct cody_value *x = cody_input(c, node, 0);
    const struct cody_value *training = cody_structural_input(c, node, 2);

    cody_require(c, !training || (cody_count(training) == 1 && cody_at(training, 0) == 0),
                 "training mode is not supported; export the model for inference");
    if (node->output_count > 1)
        node->outputs[1] =
            filled(c, cody_scalar(c, c->opset < 10 ? x->type : CODY_TYPE_BOOL, 1), x->shape);
    return x;
}

static struct cody_value *reshape(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    struct cody_shape shape = cody_shape_from(c, cody_ints(c, node, NULL, 1));
    bool copies_zero = !cody_int(c, node, "allowzero", 0);
    int64_t *open = NULL;

    for (unsigned i = 0; i < shape.rank; i++) {
        if (!shape.dims[i] && copies_zero && i < x->shape.rank)
            shape.dims[i] = x->shape.dims[i];
        if (shape.dims[i] == -1 && !open)
            *(open = &shape.dims[i]) = 1;
    }
    cody_require_shape(c, &shape);
    if (open && cody_shape_count(&shape))
        *open = cody_count(x) / cody_shape_count(&shape);
    return cody_reshape(c, x, shape);
}

static struct cody_value *flatten(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    unsigned rank = x->shape.rank;
    int64_t given = cody_int(c, node, "axis", 1);
    unsigned axis = given == rank ? rank : cody_axis(c, given, rank);

    return cody_reshape(
        c, x,
        CODY_SHAPE(cody_shape_span(&x->shape, 0, axis), cody_shape_span(&x->shape, axis, rank)));
}

static struct cody_value *squeeze(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    unsigned axes = cody_axis_set(c, cody_ints(c, node, "axes", 1), x->shape.rank);
    struct cody_shape shape = {0};

    for (unsigned i = 0; i < x->shape.rank; i++)
        if (axes ? !(axes >> i & 1) : x->shape.dims[i] != 1)
            cody_shape_append(c, &shape, x->shape.dims[i]);
    return cody_reshape(c, x, shape);
}

static struct cody_value *unsqueeze(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_value *x = cody_input(c, node, 0);
    struct cody_ints list = cody_ints(c, node, "axes", 1);
    struct cody_shape shape = x->shape;

    for (size_t i = 0; i < list.count; i++)
        cody_shape_append(c, &shape, 1);
    unsigned axes = cody_axis_set(c, list, shape.rank);

    for (unsigned i = 0, old = 0; i < shape.rank; i++)
        shape.dims[i] = axes >> i & 1 ? 1 : x->shape.dims[old++];
    return cody_reshape(c, x, shape);
}

static struct cody_value *list_of(struct cody_compiler *c, unsigned type, const void *elements,
                                  size_t count)
{
    uint8_t *data;
    struct cody_value *list = cody_constant(c, type, CODY_SHAPE((int64_t)count), &data);

    if (count)
        memcpy(data, elements, count * cody_type_size(type));
    return list;
}

static int64_t clamp_position(int64_t position, unsigned rank)
{
    return position < 0 ? cody_max(position + rank, 0) : cody_min(position, rank);
}

static struct cody_value *shape_of(struct cody_compiler *c, struct cody_node *node)
{
    const struct cody_shape *shape = &cody_input(c, node, 0)->shape;
    int64_t start = clamp_position(cody_int(c, node, "start", 0), shape->rank);
    int64_t end = clamp_position(cody_int(c, node, "end", shape->rank), shape->rank);

    return list_of(c, CODY_TYPE_INT64, shape->dims + start, (size_t)cody_max(end - start, 0));
}

static struct cody_value *size_of(struct cody_compiler *c, struct cody_node *node)
{
    return cody_scalar(c, CODY_TYPE_INT64, (double)cody_count(cody_input(c, node, 0)));
}

static struct cody_value *constant(struct cody_compiler *c, struct cody_node *node)
{
    const Onnx__AttributeProto *found;

    if ((found = cody_attribute(c, node, "value", ATTRIBUTE(TENSOR))) && found->t)
        return cody_constant_from(c, found->t);
    if ((found = cody_attribute(c, node, "value_float", ATTRIBUTE(FLOAT))))
        return cody_scalar(c, CODY_TYPE_FLOAT32, found->f);
    if ((found = cody_attribute(c, node, "value_int", ATTRIBUTE(INT))))
        return cody_scalar(c, CODY_TYPE_INT64, (double)found->i);
    if ((found = cody_attribute(c, node, "value_floats", ATTRIBUTE(FLOATS))))
        return list_of(c, CODY_TYPE_FLOAT32, found->floats, found->n_floats);
    if ((found = cody_attribute(c, node, "value_ints", ATTRIBUTE(INTS))))
        return list_of(c, CODY_TYPE_INT64, found->ints, found->n_ints);
    cody_refuse(c, "sparse and text constants are not supported");
}

static struct cody_value *constant_of_shape(struct cody_compiler *c, struct cody_node *node)
{
    const Onnx__AttributeProto *given = cody_attribute(c, node, "value", ATTRIBUTE(TENSOR));
    const struct cody_value *element =
        given && given->t ? cody_constant_from(c, given->t) : cody_scalar(c, CODY_TYPE_FLOAT32, 0);

    cody_require(c, cody_count(element) == 1, "its value has to be one element");
    return filled(c, element, cody_shape_from(c, cody_ints(c, node, NULL, 0)));
}

static struct cody_value *range(struct cody_compiler *c, struct cody_node *node)
{
    double numbers[3];
    uint8_t *data;

    for (size_t i = 0; i < CODY_COUNT(numbers); i++) {
        const struct cody_value *number = cody_structural_input(c, node, i);

        cody_require(c, number && cody_count(number) == 1, "it needs three numbers");
        numbers[i] = cody_at(number, 0);
    }
    double start = numbers[0], step = numbers[2], count = ceil((numbers[1] - start) / step);

    cody_require(c, count <= CODY_SLICE_MAX_SIZE / 4.0, "the range is endless or over 128 MiB");
    struct cody_value *list =
        cody_constant(c, node->inputs[0]->type, CODY_SHAPE((int64_t)fmax(count, 0)), &data);

    for (int64_t i = 0; i < cody_count(list); i++)
        cody_element_set(list->type, data, i, start + (double)i * step);
    return list;
}

const struct cody_operator cody_shape_operators[] = {
    {"Identity", identity, NULL}, {"Dropout", dropout, NULL},
    {"Reshape", reshape, NULL},   {"Flatten", flatten, NULL},
    {"Squeeze", squeeze, NULL},   {"Unsqueeze", unsqueeze, NULL},
    {"Shape", shape_of, NULL},    {"Size", size_of, NULL},
    {"Constant", constant, NULL}, {"ConstantOfShape", constant_of_shape, NULL},
    {"Range", range, NULL},       {0},
};
