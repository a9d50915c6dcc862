/* ggml's tensor types. A row is a whole number of blocks. */
#ifndef CODY_WORKLOAD_GGUF_TYPES_H
#define CODY_WORKLOAD_GGUF_TYPES_H

#include <stdint.h>

struct gguf_type {
    const char *name;
    uint32_t block;      /* elements */
    uint32_t block_size; /* bytes */
};

/* NULL for a type that cody does not compute. */
const struct gguf_type *gguf_type_of(uint32_t number);
/* NULL for a number that ggml does not use. */
const char *gguf_type_name(uint32_t number);

#endif
