/* A shader's atomic operations, which are atomic between the host's threads too. */
#ifndef SOFTGPU_ATOMIC_H
#define SOFTGPU_ATOMIC_H

#include <stdint.h>

enum softgpu_atomic {
    SOFTGPU_ATOMIC_ADD,
    SOFTGPU_ATOMIC_MIN_SIGNED,
    SOFTGPU_ATOMIC_MAX_SIGNED,
    SOFTGPU_ATOMIC_MIN,
    SOFTGPU_ATOMIC_MAX,
    SOFTGPU_ATOMIC_AND,
    SOFTGPU_ATOMIC_OR,
    SOFTGPU_ATOMIC_XOR,
    SOFTGPU_ATOMIC_EXCHANGE,
    SOFTGPU_ATOMIC_COMPARE_EXCHANGE,
};

/* Returns what the word held. Only SOFTGPU_ATOMIC_COMPARE_EXCHANGE looks at `compared`. */
uint32_t softgpu_update(uint32_t *word, enum softgpu_atomic kind, uint32_t value,
                        uint32_t compared);

#endif
