/* What each of QPU_VECTOR_CODES computes. With a constant code, only its case is compiled. */
#ifndef SOFTV3D_QPU_ARITHMETIC_H
#define SOFTV3D_QPU_ARITHMETIC_H

#include "softgpu/floats.h"
#include "softv3d/qpu/codes.h"

#define LOW_24 0xffffffu

/* Of the low halves. */
INLINE vec widen_half(vec a)
{
    vec size = a & 0x7fff;
    vec subnormal = (vec)(__builtin_convertvector((signed_vec)size, float_vec) * 0x1p-24f);
    vec normal = ((size << 13) + ((127 - 15) << 23)) |
                 ((vec)((signed_vec)size >= (int)HALF_INFINITY) & FLOAT_INFINITY);

    return blend((vec)((signed_vec)size < 0x400), subnormal, normal) | (a & 0x8000) << 16;
}

INLINE vec signed_24(vec a)
{
    return (vec)((signed_vec)(a << 8) >> 8);
}

INLINE vec float_arithmetic(enum qpu_code code, vec a, vec b)
{
    float_vec x = (float_vec)a, y = (float_vec)b;

    switch (code) {
    case QPU_FEQUAL:
        return (vec)(x == y);
    case QPU_FLESS:
        return (vec)(x < y);
    case QPU_FLESS_OR_EQUAL:
        return (vec)(x <= y);
    case QPU_FADD:
        return (vec)(x + y);
    case QPU_FSUBTRACT:
        return (vec)(x - y);
    case QPU_FMULTIPLY:
        return (vec)(x * y);
    case QPU_FMIN:
    case QPU_FMAX:
        return float_extreme(a, b, code == QPU_FMAX);
    case QPU_RECIPROCAL:
        return (vec)(1 / x);
    case QPU_ABSOLUTE:
        return a & ~SIGN_BIT;
    case QPU_ROUND_AS:
        return round_to_integer(a, b);
    case QPU_LOW_HALF:
        return widen_half(a);
    case QPU_HIGH_HALF:
        return widen_half(a >> 16);
    case QPU_TO_SIGNED:
        return float_to_signed(x);
    case QPU_TO_UNSIGNED:
        return float_to_unsigned(x);
    case QPU_FROM_SIGNED:
        return (vec) __builtin_convertvector((signed_vec)a, float_vec);
    default:
        return (vec) __builtin_convertvector(a, float_vec);
    }
}

INLINE vec arithmetic(enum qpu_code code, vec a, vec b, vec c)
{
    vec less = (vec)((signed_vec)a < (signed_vec)b), below = (vec)(a < b), by = b & 31;

    switch (code) {
    case QPU_MOVE:
        return a;
    case QPU_SELECT:
        return blend(c, a, b);
    case QPU_ADD:
        return a + b;
    case QPU_SUBTRACT:
        return a - b;
    case QPU_MIN:
        return blend(less, a, b);
    case QPU_MAX:
        return blend(less, b, a);
    case QPU_UMIN:
        return blend(below, a, b);
    case QPU_UMAX:
        return blend(below, b, a);
    case QPU_SMUL24:
        return signed_24(a) * signed_24(b);
    case QPU_MULTOP: /* what the top bytes add to a product */
        return ((a >> 24) * b + (b >> 24) * a) << 24;
    case QPU_SHIFT_LEFT:
        return a << by;
    case QPU_SHIFT_RIGHT:
        return a >> by;
    case QPU_SHIFT_RIGHT_SIGNED:
        return (vec)((signed_vec)a >> (signed_vec)by);
    case QPU_ROTATE_RIGHT:
        return a >> by | a << (-by & 31);
    case QPU_AND:
        return a & b;
    case QPU_OR:
        return a | b;
    case QPU_XOR:
        return a ^ b;
    case QPU_AND_NOT:
        return a & ~b;
    case QPU_NOR:
        return ~(a | b);
    case QPU_EQUAL:
        return (vec)(a == b);
    case QPU_LESS:
        return less;
    case QPU_BELOW:
        return below;
    case QPU_CARRY:
        return (vec)(a + b < a);
    default:
        return float_arithmetic(code, a, b);
    }
}

#endif
