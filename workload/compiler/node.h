/* A node as its operator sees it: values in, attributes, values out. */
#ifndef CODY_WORKLOAD_COMPILER_NODE_H
#define CODY_WORKLOAD_COMPILER_NODE_H

#include "workload/compiler/value.h"

struct cody_node {
    const Onnx__NodeProto *proto;
    const void *variant;        /* from the operator's table entry */
    struct cody_value **inputs; /* NULL where one is left out */
    struct cody_value **outputs;
    size_t input_count, output_count;
};

struct cody_operator {
    const char *name; /* with its domain and a dot before it, unless that is ONNX's own */
    /* Returns the first output, having set any others. */
    struct cody_value *(*compile)(struct cody_compiler *c, struct cody_node *node);
    const void *variant;
};

struct cody_ints {
    bool given;
    size_t count;
    const int64_t *values;
};

#define CODY_NO_INPUT SIZE_MAX

struct cody_value *cody_input(struct cody_compiler *c, const struct cody_node *node, size_t index);
struct cody_value *cody_optional_input(const struct cody_node *node, size_t index);
/* An input of a floating-point type with at least `rank` dimensions. */
struct cody_value *cody_float_input(struct cody_compiler *c, const struct cody_node *node,
                                    size_t index, unsigned rank);
/* An optional input whose elements are structure, so that it has to be a constant. */
struct cody_value *cody_structural_input(struct cody_compiler *c, const struct cody_node *node,
                                         size_t index);
void cody_set_output(struct cody_node *node, size_t index, struct cody_value *value);

/* NULL if absent. One of another type is refused. */
const Onnx__AttributeProto *cody_attribute(struct cody_compiler *c, const struct cody_node *node,
                                           const char *name,
                                           Onnx__AttributeProto__AttributeType type);
int64_t cody_int(struct cody_compiler *c, const struct cody_node *node, const char *name,
                 int64_t otherwise);
float cody_float(struct cody_compiler *c, const struct cody_node *node, const char *name,
                 float otherwise);
/* The position of a text attribute among `choices`, which end with NULL; 0 if it is absent. */
unsigned cody_choice(struct cody_compiler *c, const struct cody_node *node, const char *name,
                     const char *const *choices);
/* A list that is an attribute in older opsets and an input in newer ones. */
struct cody_ints cody_ints(struct cody_compiler *c, const struct cody_node *node, const char *name,
                           size_t input);
struct cody_shape cody_shape_from(struct cody_compiler *c, struct cody_ints dims);

/* Checks an axis, which may count from the end. */
unsigned cody_axis(struct cody_compiler *c, int64_t axis, unsigned rank);
/* The same for a list, as a set of bits. */
unsigned cody_axis_set(struct cody_compiler *c, struct cody_ints axes, unsigned rank);

#endif
