/* What each of SOFTMALI_VECTOR_OPS computes. With a constant code, only its case is compiled. */
#ifndef SOFTMALI_SHADER_ARITHMETIC_H
#define SOFTMALI_SHADER_ARITHMETIC_H

#include "softmali/shader/rows.h"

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
