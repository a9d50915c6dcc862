/* What each of SOFTMALI_VECTOR_OPS computes. With a constant code, only its case is compiled. */
#ifndef SOFTMALI_SHADER_ARITHMETIC_H
#define SOFTMALI_SHADER_ARITHMETIC_H

#include "softmali/shader/simd.h"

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
    vec away = (vec)(rounding == SOFTMALI_UPWARD + (a >> 31));
    vec toward = (vec)(rounding != SOFTMALI_TO_EVEN) & ~away;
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

INLINE vec float_arithmetic(enum softmali_code code, vec a, vec b, vec c)
{
    float_vec x = (float_vec)a, y = (float_vec)b;

    switch (code) {
    case OP_FEQUAL:
        return (vec)(x == y);
    case OP_FUNEQUAL:
        return (vec)(x != y);
    case OP_FLESS:
        return (vec)(x < y);
    case OP_FLESS_OR_EQUAL:
        return (vec)(x <= y);
    case OP_FADD:
        return (vec)(x + y);
    case OP_FMULTIPLY:
        return (vec)(x * y);
    case OP_FMA:
        return (vec)fused_multiply_add(x, y, (float_vec)c);
    case OP_FMIN:
    case OP_FMAX:
        return float_extreme(a, b, code == OP_FMAX);
    case OP_FRECIPROCAL:
        return (vec)(1 / x);
    case OP_FLUSH: /* to zero, of whatever is smaller than b */
        return a & ((vec)((a & ~SIGN_BIT) >= b) | SIGN_BIT);
    case OP_FROUND:
        return round_to_integer(a, b);
    case OP_SIGNED_TO_FLOAT:
        return (vec) __builtin_convertvector((signed_vec)a, float_vec);
    case OP_UNSIGNED_TO_FLOAT:
        return (vec) __builtin_convertvector(a, float_vec);
    case OP_FLOAT_TO_SIGNED:
        return float_to_signed(x);
    default:
        return float_to_unsigned(x);
    }
}

INLINE vec arithmetic(enum softmali_code code, vec a, vec b, vec c, uint32_t immediate)
{
    switch (code) {
    case OP_MOVE:
        return a;
    case OP_SPLAT:
        return splat(immediate);
    case OP_ADD:
        return a + b;
    case OP_ADD_IMMEDIATE:
        return a + immediate;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_SHIFT_LEFT:
        return a << (b & 31);
    case OP_SHIFT_RIGHT:
        return a >> (b & 31);
    case OP_SHIFT_RIGHT_SIGNED:
        return (vec)((signed_vec)a >> (signed_vec)(b & 31));
    case OP_SELECT:
        return blend((vec)(a != 0), b, c);
    case OP_SELECT_BITS:
        return blend(a, b, c);
    case OP_EQUAL:
        return (vec)(a == b);
    case OP_UNEQUAL:
        return (vec)(a != b);
    case OP_BELOW:
        return (vec)(a < b);
    case OP_BELOW_OR_EQUAL:
        return (vec)(a <= b);
    case OP_LESS:
        return (vec)((signed_vec)a < (signed_vec)b);
    case OP_LESS_OR_EQUAL:
        return (vec)((signed_vec)a <= (signed_vec)b);
    default:
        return float_arithmetic(code, a, b, c);
    }
}

#endif
