/* Tensors in the host's memory: shapes, and elements of any type read and written as numbers. */
#ifndef CODY_WORKLOAD_TENSOR_H
#define CODY_WORKLOAD_TENSOR_H

#include "proto/core/binding.h"

#define CODY_MAX_ELEMENTS (1ll << 30)

struct cody_shape {
    unsigned rank;
    int64_t dims[CODY_MAX_RANK];
};

struct cody_tensor {
    unsigned type; /* enum cody_type */
    struct cody_shape shape;
    const uint8_t *data; /* borrowed; row-major, little-endian, at any alignment */
};

struct cody_shape_text {
    char text[CODY_MAX_RANK * 21];
};

struct cody_shape cody_shape_of(const struct cody_binding *binding);
/* Whether no dimension is negative, and those above zero multiply to at most CODY_MAX_ELEMENTS. */
bool cody_shape_valid(const struct cody_shape *shape);
bool cody_shape_equal(const struct cody_shape *one, const struct cody_shape *other);
/* The product of the dimensions from `first` up to, but without, `end`. */
int64_t cody_shape_span(const struct cody_shape *shape, unsigned first, unsigned end);
int64_t cody_shape_count(const struct cody_shape *shape);
/* "1x3x224x224", or "scalar". A negative dimension, one that is unknown, reads "?". */
struct cody_shape_text cody_shape_print(const struct cody_shape *shape);

bool cody_type_is_float(unsigned type);

double cody_element_get(unsigned type, const uint8_t *data, int64_t index);
/* An integer type takes the value rounded towards zero, or the end of its range. */
void cody_element_set(unsigned type, uint8_t *data, int64_t index, double value);
/* The lowest and highest value of an integer type. */
void cody_type_range(unsigned type, double *lowest, double *highest);

#endif
