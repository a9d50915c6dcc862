/*
 * The host's vectors. Their width follows the compiler's flags, so that one source gives an
 * interpreter for AVX-512, for AVX2 and for any other processor.
 */
#ifndef SOFTGPU_SIMD_H
#define SOFTGPU_SIMD_H

#include <stdint.h>

#if defined(__AVX512DQ__)
#include <immintrin.h>
#define WIDTH 16
#define EACH_QUAD(f) f(0), f(4), f(8), f(12)
#elif defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#define WIDTH 8
#define EACH_QUAD(f) f(0), f(4)
#else
#define WIDTH 4
#define EACH_QUAD(f) f(0)
#endif

#define INLINE static inline __attribute__((always_inline))
/* Over the CHUNKS vectors of a register, which the simulator defines. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument
#define EACH_CHUNK(i) _Pragma("GCC unroll 8") for (unsigned i = 0; i < CHUNKS; i++)

typedef uint32_t vec __attribute__((vector_size(4 * WIDTH), may_alias));
typedef int32_t signed_vec __attribute__((vector_size(4 * WIDTH)));
typedef float float_vec __attribute__((vector_size(4 * WIDTH)));
typedef uint32_t unaligned_vec __attribute__((vector_size(4 * WIDTH), may_alias, aligned(1)));
typedef uint32_t unaligned_word __attribute__((may_alias, aligned(1)));

INLINE vec splat(uint32_t value)
{
    return (vec){0} + value;
}

INLINE vec lane_numbers(void)
{
#define COUNT_FROM(i) (i), (i) + 1, (i) + 2, (i) + 3
    return (vec){EACH_QUAD(COUNT_FROM)};
}

INLINE vec blend(vec mask, vec set, vec clear)
{
    return (mask & set) | (~mask & clear);
}

/* A bit for each lane that is not zero. */
INLINE uint32_t nonzero_lanes(vec value)
{
#if WIDTH == 16
    return _mm512_test_epi32_mask((__m512i)value, (__m512i)value);
#elif WIDTH == 8
    return _mm256_movemask_ps((__m256)(value != 0));
#else
    vec bits = (vec)(value != 0) & (vec){1, 2, 4, 8};

    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* All ones in the lanes of one chunk whose bit is set. */
INLINE vec lane_mask(uint64_t lanes, unsigned chunk)
{
    return (vec)((splat(lanes >> chunk * WIDTH) & splat(1) << lane_numbers()) != 0);
}

/* a * b + c as a double whose last bit says whether anything was lost, so that it rounds well. */
INLINE double sticky_fma(float a, float b, float c)
{
    union {
        double value;
        uint64_t bits;
    } sum;
    double product = (double)a * b;

    sum.value = product + c;
    double part = sum.value - product, lost = (product - (sum.value - part)) + (c - part);

    if ((lost > 0 || lost < 0) && !(sum.bits & 1))
        sum.bits += (lost > 0) == (sum.value > 0) ? 1 : -1;
    return sum.value;
}

INLINE float_vec fused_multiply_add(float_vec a, float_vec b, float_vec c)
{
#if WIDTH == 16
    return _mm512_fmadd_ps(a, b, c);
#elif WIDTH == 8
    return _mm256_fmadd_ps(a, b, c);
#else
    for (unsigned i = 0; i < WIDTH; i++)
#ifdef __aarch64__
        c[i] = __builtin_fmaf(a[i], b[i], c[i]);
#else
        c[i] = (float)sticky_fma(a[i], b[i], c[i]);
#endif
    return c;
#endif
}

/* A word for each lane, from byte offsets below 2 GB. */
INLINE vec gather(const uint8_t *memory, vec offsets)
{
#if WIDTH == 16
    return (vec)_mm512_i32gather_epi32((__m512i)offsets, memory, 1);
#elif WIDTH == 8
    return (vec)_mm256_i32gather_epi32((const int *)memory, (__m256i)offsets, 1);
#else
    for (unsigned i = 0; i < WIDTH; i++)
        offsets[i] = *(const unaligned_word *)(memory + offsets[i]);
    return offsets;
#endif
}

/* Sixteen bytes from every fourth offset, side by side. */
INLINE vec gather_quads(const uint8_t *memory, const uint32_t *offsets)
{
#define QUAD_AT(i) _mm_loadu_si128((const __m128i *)(memory + offsets[i]))
#if WIDTH == 16
    __m512i quads = _mm512_broadcast_i32x4(QUAD_AT(0));

    quads = _mm512_mask_broadcast_i32x4(quads, 0x00f0, QUAD_AT(4));
    quads = _mm512_mask_broadcast_i32x4(quads, 0x0f00, QUAD_AT(8));
    return (vec)_mm512_mask_broadcast_i32x4(quads, 0xf000, QUAD_AT(12));
#elif WIDTH == 8
    return (vec)_mm256_set_m128i(QUAD_AT(4), QUAD_AT(0));
#else
    return *(const unaligned_vec *)(memory + offsets[0]);
#endif
}

/* Transposes each block of four lanes by four vectors. */
INLINE void transpose_quads(vec v[4])
{
#define LOW_WORDS(i) (i), WIDTH + (i), (i) + 1, WIDTH + (i) + 1
#define HIGH_WORDS(i) LOW_WORDS((i) + 2)
#define LOW_PAIRS(i) (i), (i) + 1, WIDTH + (i), WIDTH + (i) + 1
#define HIGH_PAIRS(i) LOW_PAIRS((i) + 2)
    vec low01 = __builtin_shufflevector(v[0], v[1], EACH_QUAD(LOW_WORDS));
    vec high01 = __builtin_shufflevector(v[0], v[1], EACH_QUAD(HIGH_WORDS));
    vec low23 = __builtin_shufflevector(v[2], v[3], EACH_QUAD(LOW_WORDS));
    vec high23 = __builtin_shufflevector(v[2], v[3], EACH_QUAD(HIGH_WORDS));

    v[0] = __builtin_shufflevector(low01, low23, EACH_QUAD(LOW_PAIRS));
    v[1] = __builtin_shufflevector(low01, low23, EACH_QUAD(HIGH_PAIRS));
    v[2] = __builtin_shufflevector(high01, high23, EACH_QUAD(LOW_PAIRS));
    v[3] = __builtin_shufflevector(high01, high23, EACH_QUAD(HIGH_PAIRS));
}

/* Four words for each lane, from byte offsets. */
INLINE void gather_fours(const uint8_t *memory, const uint32_t *offsets, vec words[4])
{
    words[0] = gather_quads(memory, offsets);
    words[1] = gather_quads(memory, offsets + 1);
    words[2] = gather_quads(memory, offsets + 2);
    words[3] = gather_quads(memory, offsets + 3);
    transpose_quads(words);
}

#endif
