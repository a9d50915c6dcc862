#include "softgpu/atomic.h"

#include "softgpu/bits.h"

static uint32_t combine(enum softgpu_atomic kind, uint32_t old, uint32_t value, uint32_t compared)
{
    switch (kind) {
    case SOFTGPU_ATOMIC_ADD:
        return old + value;
    case SOFTGPU_ATOMIC_MIN_SIGNED:
        return SOFTGPU_MIN((int32_t)old, (int32_t)value);
    case SOFTGPU_ATOMIC_MAX_SIGNED:
        return SOFTGPU_MAX((int32_t)old, (int32_t)value);
    case SOFTGPU_ATOMIC_MIN:
        return SOFTGPU_MIN(old, value);
    case SOFTGPU_ATOMIC_MAX:
        return SOFTGPU_MAX(old, value);
    case SOFTGPU_ATOMIC_AND:
        return old & value;
    case SOFTGPU_ATOMIC_OR:
        return old | value;
    case SOFTGPU_ATOMIC_XOR:
        return old ^ value;
    case SOFTGPU_ATOMIC_EXCHANGE:
        return value;
    default:
        return old == compared ? value : old;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it
uint32_t softgpu_update(uint32_t *word, enum softgpu_atomic kind, uint32_t value, uint32_t compared)
{
    uint32_t old = __atomic_load_n(word, __ATOMIC_RELAXED);

    while (!__atomic_compare_exchange_n(word, &old, combine(kind, old, value, compared), true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
    return old;
}
