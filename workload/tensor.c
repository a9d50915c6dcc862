#include "workload/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct cody_shape cody_shape_of(const struct cody_binding *binding)
{
    struct cody_shape shape = {.rank = binding->rank};

    for (unsigned i = 0; i < shape.rank; i++)
        shape.dims[i] = binding->dims[i];
    return shape;
}

bool cody_shape_valid(const struct cody_shape *shape)
{
    int64_t count = 1;

    for (unsigned i = 0; i < shape->rank; i++) {
        if (shape->dims[i] < 0 || shape->dims[i] > CODY_MAX_ELEMENTS / count)
            return false;
        count *= shape->dims[i] ? shape->dims[i] : 1;
    }
    return true;
}

bool cody_shape_equal(const struct cody_shape *one, const struct cody_shape *other)
{
    return one->rank == other->rank && !memcmp(one->dims, other->dims, one->rank * sizeof(int64_t));
}

int64_t cody_shape_span(const struct cody_shape *shape, unsigned first, unsigned end)
{
    int64_t count = 1;

    for (unsigned i = first; i < end; i++)
        count *= shape->dims[i];
    return count;
}

int64_t cody_shape_count(const struct cody_shape *shape)
{
    return cody_shape_span(shape, 0, shape->rank);
}

struct cody_shape_text cody_shape_print(const struct cody_shape *shape)
{
    struct cody_shape_text out = {"scalar"};
    size_t used = 0;

    for (unsigned i = 0; i < shape->rank; i++) {
        char dim[21] = "?";

        if (shape->dims[i] >= 0)
            snprintf(dim, sizeof(dim), "%" PRId64, shape->dims[i]);
        used +=
            (size_t)snprintf(out.text + used, sizeof(out.text) - used, "%s%s", i ? "x" : "", dim);
    }
    return out;
}

bool cody_type_is_float(unsigned type)
{
    return type == CODY_TYPE_FLOAT32 || type == CODY_TYPE_FLOAT16 || type == CODY_TYPE_FLOAT64;
}

static bool is_signed(unsigned type)
{
    return type == CODY_TYPE_INT8 || type == CODY_TYPE_INT16 || type == CODY_TYPE_INT32 ||
           type == CODY_TYPE_INT64;
}

void cody_type_range(unsigned type, double *lowest, double *highest)
{
    double end = ldexp(1, 8 * (int)cody_type_size(type) - is_signed(type));

    *lowest = is_signed(type) ? -end : 0;
    *highest = type == CODY_TYPE_BOOL ? 1 : floor(nextafter(end, 0));
}

union element {
    _Float16 f16;
    float f32;
    double f64;
    uint64_t bits;
};

double cody_element_get(unsigned type, const uint8_t *data, int64_t index)
{
    unsigned size = cody_type_size(type), spare = (64 - 8 * size) % 64;
    union element element = {.bits = 0};

    memcpy(&element, data + index * size, size);
    switch (type) {
    case CODY_TYPE_FLOAT16:
        return (double)element.f16;
    case CODY_TYPE_FLOAT32:
        return element.f32;
    case CODY_TYPE_FLOAT64:
        return element.f64;
    case CODY_TYPE_BOOL:
        return element.bits != 0;
    default:
        return is_signed(type) ? (double)((int64_t)(element.bits << spare) >> spare)
                               : (double)element.bits;
    }
}

void cody_element_set(unsigned type, uint8_t *data, int64_t index, double value)
{
    unsigned size = cody_type_size(type);
    union element element;
    double lowest, highest;

    switch (type) {
    case CODY_TYPE_FLOAT16:
        element.f16 = (_Float16)value;
        break;
    case CODY_TYPE_FLOAT32:
        element.f32 = (float)value;
        break;
    case CODY_TYPE_FLOAT64:
        element.f64 = value;
        break;
    case CODY_TYPE_BOOL:
        element.bits = value != 0;
        break;
    default:
        cody_type_range(type, &lowest, &highest);
        value = isnan(value) ? 0 : fmin(fmax(value, lowest), highest);
        element.bits = is_signed(type) ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    memcpy(data + index * size, &element, size);
}
