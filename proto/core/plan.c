#include "proto/core/plan.h"

bool cody_is_plan(const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size);

    return cody_read_fixed(&reader, 8) == CODY_PLAN_MAGIC;
}

size_t cody_plan_extent(const void *file, size_t size)
{
    struct cody_reader reader = cody_reader_of(file, size);

    if (cody_read_fixed(&reader, 8) != CODY_PLAN_MAGIC || cody_read_fixed(&reader, 4) < 2)
        return size;
    uint64_t stated = cody_read_fixed(&reader, 4);

    return stated >= size - reader.left && stated < size ? (size_t)stated : size;
}

uint64_t cody_plan_buffer_size(const struct cody_plan_buffer *buffer)
{
    uint64_t size = cody_binding_size(&buffer->binding);

    return size ? size + -size % CODY_SLICE_ALIGNMENT : CODY_SLICE_ALIGNMENT;
}
