/* Operations on vectors of floats that give the same bits on every host. */
#ifndef SOFTGPU_FLOATS_H
#define SOFTGPU_FLOATS_H

#include "softgpu/maths.h"
#include "softgpu/simd.h"

/* A NaN loses to any number, and -0 is less than +0. */
INLINE vec float_extreme(vec a, vec b, bool greatest)
{
    float_vec x = (float_vec)a, y = (float_vec)b;
    vec first = (vec)((greatest ? x > y : x < y) | (y != y)); // NOLINT(misc-redundant-expression)

    return blend((vec)(x == y), greatest ? a & b : a | b, blend(first, a, b));
}

INLINE vec round_to_integer(vec a, vec rounding)
{
    /* Adding 2^23 pushes the fraction out of a float, rounding to even. */
    float_vec size = (float_vec)(a & ~SIGN_BIT), nearest = size + 0x1p23f - 0x1p23f;
    vec away = (vec)(rounding == SOFTGPU_UPWARD + (a >> 31));
    vec toward = (vec)(rounding != SOFTGPU_TO_EVEN) & ~away;
    vec rounded = blend(away & (vec)(nearest < size), (vec)(nearest + 1), (vec)nearest);

    rounded = blend(toward & (vec)(nearest > size), (vec)(nearest - 1), rounded);
    return blend((vec)(size < 0x1p23f), rounded | (a & SIGN_BIT), a);
}

/* These two round towards zero, saturate, and make 0 of a NaN. */
INLINE vec float_to_signed(float_vec x)
{
    vec fits = (vec)((x >= -0x1p31f) & (x < 0x1p31f));
    vec whole = (vec) __builtin_convertvector((float_vec)((vec)x & fits), signed_vec);

    return whole | ((vec)(x >= 0x1p31f) & ~SIGN_BIT) | ((vec)(x < -0x1p31f) & SIGN_BIT);
}

INLINE vec float_to_unsigned(float_vec x)
{
    return blend((vec)(x >= 0x1p31f), float_to_signed(x - 0x1p31f) | SIGN_BIT,
                 float_to_signed(x) & (vec)(x > 0));
}

#endif
