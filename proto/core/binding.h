/* A buffer's description, as a plan declares it and as a recording's BIND action repeats it. */
#ifndef CODY_PROTO_CORE_BINDING_H
#define CODY_PROTO_CORE_BINDING_H

#include "proto/core/cursor.h"

enum cody_role {
    CODY_ROLE_INPUT = 1,
    CODY_ROLE_WEIGHT,
    CODY_ROLE_OUTPUT,
    CODY_ROLE_SCRATCH,
    CODY_ROLE_CONSTANT, /* its bytes are part of the plan, and so of the recording */
    CODY_ROLE_STATE,    /* given like a weight, but jobs change it, and the next run sees that */
    /* The error word, a uint32[1]: 0 before each run, and then the largest ~number of a check. */
    CODY_ROLE_STATUS,
    /* Zeros at first. It lasts from run to run, even if one fails, and no caller ever sees it. */
    CODY_ROLE_CACHE,
    CODY_ROLE_LAST = CODY_ROLE_CACHE,
};

/* Element types, little-endian and packed, numbered as in ONNX's TensorProto. */
enum cody_type {
    CODY_TYPE_FLOAT32 = 1,
    CODY_TYPE_UINT8 = 2,
    CODY_TYPE_INT8 = 3,
    CODY_TYPE_UINT16 = 4,
    CODY_TYPE_INT16 = 5,
    CODY_TYPE_INT32 = 6,
    CODY_TYPE_INT64 = 7,
    CODY_TYPE_BOOL = 9,
    CODY_TYPE_FLOAT16 = 10,
    CODY_TYPE_FLOAT64 = 11,
    CODY_TYPE_UINT32 = 12,
    CODY_TYPE_UINT64 = 13,
};

/* Begins the name of a tensor that only passes from one layer's plan to another's. */
#define CODY_LAYER_TENSOR_MARK "~"
/* Begins the name of the output that holds another's true shape (padded.h). */
#define CODY_SHAPE_MARK "#shape:"

#define CODY_MAX_RANK 8u
#define CODY_MAX_NAME 1024u
#define CODY_MAX_BUFFER_SIZE (1ull << 31)

struct cody_binding {
    const char *name; /* borrowed; NUL-terminated, as it is when encoded */
    uint8_t role;
    uint8_t type;
    uint8_t rank;
    uint32_t dims[CODY_MAX_RANK];
};

/* Bytes per element, or 0 for a number that names no type. */
unsigned cody_type_size(unsigned type);
const char *cody_type_name(unsigned type);
/* The tensor's bytes. Anything larger than CODY_MAX_BUFFER_SIZE gives that size plus 1. */
uint64_t cody_binding_size(const struct cody_binding *binding);

void cody_binding_encode(struct cody_writer *writer, const struct cody_binding *binding);
bool cody_binding_decode(struct cody_reader *reader, struct cody_binding *binding);

static inline bool cody_role_is_read_only(unsigned role)
{
    return role == CODY_ROLE_INPUT || role == CODY_ROLE_WEIGHT;
}

#endif
