/* Small helpers for numbers, bit fields and tables of registers. */
#ifndef SOFTGPU_BITS_H
#define SOFTGPU_BITS_H

#include "softgpu/softgpu.h"

#define SOFTGPU_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SOFTGPU_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SOFTGPU_MAX(a, b) ((a) > (b) ? (a) : (b))

/* `size` bits of a word, from bit `start`. */
static inline uint32_t softgpu_bits(uint64_t word, unsigned start, unsigned size)
{
    return (uint32_t)(word >> start & ((1ull << size) - 1));
}

/* The compiler's own would need its support library on some processors. */
static inline unsigned softgpu_count_ones(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static inline bool softgpu_within(uint32_t offset, uint32_t base, uint32_t size)
{
    return offset - base < size;
}

/* Finds a register in a table of offsets and values. */
static inline bool softgpu_look_up(const uint32_t (*table)[2], size_t count, uint32_t offset,
                                   uint32_t *value)
{
    for (size_t i = 0; i < count; i++) {
        if (table[i][0] == offset) {
            *value = table[i][1];
            return true;
        }
    }
    return false;
}

#endif
