/*
 * A value is a tensor of the graph: a constant, or something that lies in GPU memory.
 *
 * On the GPU an element has 32 bits: int32 and int64 are an int, and every other type is a float.
 */
#ifndef CODY_WORKLOAD_COMPILER_VALUE_H
#define CODY_WORKLOAD_COMPILER_VALUE_H

#include "workload/compiler/compiler.h"

/*
 * The order of elements in GPU memory. Read the row-major elements as [outer][channels][inner]:
 * they are stored as [outer][channels / 4, rounded up][inner][4], and spare lanes hold anything.
 * No shape is involved, so reshaping is free. cody_layout_of gives equal orders equal fields.
 */
struct cody_layout {
    int64_t channels, inner;
};

#define CODY_ROW_MAJOR ((struct cody_layout){4, 1})

/* A piece of GPU memory, before it has a place in a buffer. */
struct cody_storage {
    struct cody_binding binding; /* the role; for an input or output, all of it */
    int64_t size;                /* a multiple of 16 bytes */
    struct cody_step *producer;
    bool is_read;
    uint32_t last_layer;
    /* A weight's contents, written over zeros. */
    void (*fill)(const void *source, uint8_t *to);
    const void *source;
    /* Its place, once assembled. */
    uint32_t buffer, offset;
};

struct cody_value {
    unsigned type;
    struct cody_shape shape;
    const uint8_t *data; /* a constant's elements, row-major whatever the layout */
    struct cody_storage *storage;
    struct cody_layout layout;
    bool shared; /* it has several readers, so that none may fuse into its producer */
};

/* Reads a tensor in another order: place p is element offset + sum(p[i] * strides[i]). */
struct cody_view {
    struct cody_shape shape;
    int64_t strides[CODY_MAX_RANK];
    int64_t offset;
};

#define CODY_SHAPE(...)                                                                            \
    ((struct cody_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

struct cody_layout cody_layout_of(int64_t channels, int64_t inner, int64_t count);
bool cody_layout_equal(struct cody_layout one, struct cody_layout other);
/* The vec4s that `count` elements take. */
int64_t cody_layout_vectors(struct cody_layout layout, int64_t count);

bool cody_is_gpu_int(unsigned type);
const char *cody_gpu_type(unsigned type);

void cody_require_shape(struct cody_compiler *c, const struct cody_shape *shape);
void cody_shape_append(struct cody_compiler *c, struct cody_shape *shape, int64_t dim);
/* Widens `shape` so that `other` broadcasts to it. */
void cody_shape_broadcast(struct cody_compiler *c, struct cody_shape *shape,
                          const struct cody_shape *other);

struct cody_value *cody_value_new(struct cody_compiler *c, unsigned type, struct cody_shape shape);
/* A constant of zeros, whose elements the caller sets through `data`. */
struct cody_value *cody_constant(struct cody_compiler *c, unsigned type, struct cody_shape shape,
                                 uint8_t **data);
struct cody_value *cody_scalar(struct cody_compiler *c, unsigned type, double number);
/* A constant from the model's file. */
struct cody_value *cody_constant_from(struct cody_compiler *c, const Onnx__TensorProto *proto);
struct cody_value *cody_reshape(struct cody_compiler *c, const struct cody_value *value,
                                struct cody_shape shape);
/* A value of one element, or of one per entry of `axis`, shaped to broadcast along it. */
struct cody_value *cody_along_axis(struct cody_compiler *c, const struct cody_value *value,
                                   const struct cody_shape *shape, unsigned axis);
/* A constant's place among the weights, in its layout. */
struct cody_storage *cody_weight_storage(struct cody_compiler *c, const struct cody_value *value);

static inline int64_t cody_count(const struct cody_value *value)
{
    return cody_shape_count(&value->shape);
}

static inline double cody_at(const struct cody_value *constant, int64_t index)
{
    return cody_element_get(constant->type, constant->data, index);
}

struct cody_view cody_view_of(const struct cody_shape *shape);
/* Repeats a tensor of shape `from`, which broadcasts to `to`. */
struct cody_view cody_view_broadcast(const struct cody_shape *from, const struct cody_shape *to);
/* The same order with the fewest axes. */
struct cody_view cody_view_merge(const struct cody_view *view);
/* The element that a view's element number `i` is: as a number, and as GLSL of a variable. */
int64_t cody_view_index(const struct cody_view *view, int64_t i);
const char *cody_view_glsl(struct cody_compiler *c, const struct cody_view *view, const char *i);

#endif
