#include "workload/compiler/node.h"

#include <string.h>

struct cody_value *cody_optional_input(const struct cody_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

struct cody_value *cody_input(struct cody_compiler *c, const struct cody_node *node, size_t index)
{
    struct cody_value *value = cody_optional_input(node, index);

    cody_require(c, value, "input %zu is missing", index);
    return value;
}

struct cody_value *cody_float_input(struct cody_compiler *c, const struct cody_node *node,
                                    size_t index, unsigned rank)
{
    struct cody_value *value = cody_input(c, node, index);

    cody_require(c, cody_type_is_float(value->type), "the type %s is not supported",
                 cody_type_name(value->type));
    cody_require(c, value->shape.rank >= rank && cody_count(value),
                 "input %zu has the shape %s, but needs elements in at least %u dimensions", index,
                 cody_shape_print(&value->shape).text, rank);
    return value;
}

struct cody_value *cody_structural_input(struct cody_compiler *c, const struct cody_node *node,
                                         size_t index)
{
    struct cody_value *value = cody_optional_input(node, index);

    cody_require(c, !value || value->data,
                 "'%.200s' decides the structure but is computed at run time; a recording needs it "
                 "constant",
                 node->proto->input[index]);
    return value;
}

void cody_set_output(struct cody_node *node, size_t index, struct cody_value *value)
{
    if (index < node->output_count)
        node->outputs[index] = value;
}

const Onnx__AttributeProto *cody_attribute(struct cody_compiler *c, const struct cody_node *node,
                                           const char *name,
                                           Onnx__AttributeProto__AttributeType type)
{
    for (size_t i = 0; name && i < node->proto->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = node->proto->attribute[i];

        if (!attribute->name || strcmp(attribute->name, name) != 0)
            continue;
        cody_require(c, attribute->type == type, "attribute %s has the wrong type", name);
        return attribute;
    }
    return NULL;
}

int64_t cody_int(struct cody_compiler *c, const struct cody_node *node, const char *name,
                 int64_t otherwise)
{
    const Onnx__AttributeProto *attribute =
        cody_attribute(c, node, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);

    return attribute ? attribute->i : otherwise;
}

float cody_float(struct cody_compiler *c, const struct cody_node *node, const char *name,
                 float otherwise)
{
    const Onnx__AttributeProto *attribute =
        cody_attribute(c, node, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT);

    return attribute ? attribute->f : otherwise;
}

unsigned cody_choice(struct cody_compiler *c, const struct cody_node *node, const char *name,
                     const char *const *choices)
{
    const Onnx__AttributeProto *attribute =
        cody_attribute(c, node, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING);

    if (!attribute || !attribute->s.len)
        return 0;
    const char *text =
        cody_text(c, "%.*s", (int)cody_min(attribute->s.len, 100), attribute->s.data);

    for (unsigned i = 0; choices[i]; i++)
        if (!strcmp(text, choices[i]))
            return i;
    cody_refuse(c, "%s '%s' is not supported", name, text);
}

struct cody_ints cody_ints(struct cody_compiler *c, const struct cody_node *node, const char *name,
                           size_t input)
{
    const Onnx__AttributeProto *attribute =
        cody_attribute(c, node, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS);
    const struct cody_value *list = cody_structural_input(c, node, input);

    if (attribute)
        return (struct cody_ints){true, attribute->n_ints, attribute->ints};
    if (!list)
        return (struct cody_ints){0};
    cody_require(c, cody_is_gpu_int(list->type) && cody_count(list) <= CODY_PLAN_MAX_DISPATCHES,
                 "input %zu has to be a short list of integers", input);
    int64_t *values = cody_new(c, (size_t)cody_count(list), sizeof(*values));

    for (int64_t i = 0; i < cody_count(list); i++)
        cody_element_set(CODY_TYPE_INT64, (uint8_t *)values, i, cody_at(list, i));
    return (struct cody_ints){true, (size_t)cody_count(list), values};
}

struct cody_shape cody_shape_from(struct cody_compiler *c, struct cody_ints dims)
{
    struct cody_shape shape = {0};

    cody_require(c, dims.given, "the shape is missing");
    for (size_t i = 0; i < dims.count; i++)
        cody_shape_append(c, &shape, dims.values[i]);
    return shape;
}

unsigned cody_axis(struct cody_compiler *c, int64_t axis, unsigned rank)
{
    cody_require(c, axis >= -(int64_t)rank && axis < rank,
                 "axis %" PRId64 " is out of range for %u dimensions", axis, rank);
    return (unsigned)(axis < 0 ? axis + rank : axis);
}

unsigned cody_axis_set(struct cody_compiler *c, struct cody_ints axes, unsigned rank)
{
    unsigned set = 0;

    for (size_t i = 0; i < axes.count; i++) {
        unsigned bit = 1u << cody_axis(c, axes.values[i], rank);

        cody_require(c, !(set & bit), "axis %" PRId64 " is named twice", axes.values[i]);
        set |= bit;
    }
    return set;
}
