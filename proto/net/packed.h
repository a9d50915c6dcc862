/* Byte strings in zlib's format, as messages carry them. */
#ifndef CODY_PROTO_NET_PACKED_H
#define CODY_PROTO_NET_PACKED_H

#include <stdbool.h>

#include "base/memory.h"

/* Appends to `packed`. Level 0 stores the bytes as they are. */
void cody_deflate(const void *data, size_t size, int level, struct cody_buffer *packed);

enum cody_inflated {
    CODY_INFLATED,
    CODY_INFLATED_DAMAGED,
    CODY_INFLATED_TOO_LARGE,
};

/* Fills an empty buffer, which the caller frees whatever the result. */
enum cody_inflated cody_inflate(const void *packed, size_t size, size_t limit,
                                struct cody_buffer *data);

#endif
