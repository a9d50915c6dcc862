/*
 * Floats one at a time: halves, and transcendental functions without a libm. These are computed in
 * double precision, to be rounded once. A uint32_t is a float's bits.
 */
#ifndef SOFTGPU_MATHS_H
#define SOFTGPU_MATHS_H

#include "softgpu/bits.h"

#define SIGN_BIT 0x80000000u
#define FLOAT_ONE 0x3f800000u
#define FLOAT_INFINITY 0x7f800000u
#define FLOAT_NAN 0x7fc00000u
#define HALF_INFINITY 0x7c00u
#define PI 3.14159265358979323846

enum softgpu_rounding {
    SOFTGPU_TO_EVEN,
    SOFTGPU_UPWARD,
    SOFTGPU_DOWNWARD,
    SOFTGPU_TO_ZERO,
};

/* The range in which a float's mantissa is put. */
enum softgpu_split {
    SOFTGPU_SPLIT_PLAIN, /* 0.5 to 1 */
    SOFTGPU_SPLIT_ROOT,  /* 0.25 to 1; the exponent is that of a power of four */
    SOFTGPU_SPLIT_LOG,   /* 0.75 to 1.5 */
};

union single {
    float value;
    uint32_t bits;
};

union twice {
    double value;
    uint64_t bits;
};

static inline float as_float(uint32_t bits)
{
    return (union single){.bits = bits}.value;
}

static inline uint32_t rounded(double value)
{
    return (union single){.value = (float)value}.bits;
}

static inline bool is_ordinary(uint32_t bits)
{
    return (bits & ~SIGN_BIT) && (bits & ~SIGN_BIT) < FLOAT_INFINITY;
}

static inline double power_of_two(int32_t exponent)
{
    return (union twice){.bits = (uint64_t)(1023 + SOFTGPU_MAX(SOFTGPU_MIN(exponent, 400), -400))
                                 << 52}
        .value;
}

static inline bool rounds_away(enum softgpu_rounding rounding, bool negative)
{
    return rounding == (negative ? SOFTGPU_DOWNWARD : SOFTGPU_UPWARD);
}

uint32_t softgpu_half_to_float(uint32_t half);
uint32_t softgpu_float_to_half(uint32_t a, enum softgpu_rounding rounding);
/* Returns the mantissa. Zeros, infinities and NaNs are their own, with the exponent 0. */
double softgpu_split(uint32_t a, enum softgpu_split range, int *exponent);
uint32_t softgpu_reciprocal_root(uint32_t a);
/* For a power from -200 to 200. */
double softgpu_exp2(double power);
/* log2(m) / (m - 1), for a mantissa in the range of SOFTGPU_SPLIT_LOG. */
double softgpu_log2_slope(double mantissa);
/* For an angle from -pi / 2 to pi / 2. */
double softgpu_sine(double angle);

#endif
