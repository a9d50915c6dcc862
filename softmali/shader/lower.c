#include "softmali/shader/lower.h"

#define LEAST_NORMAL_FLOAT 0x00800000u
#define LEAST_NORMAL_HALF 0x38800000u

struct softmali_value softmali_flush(struct softmali_builder *builder, struct softmali_value value,
                                     unsigned bits)
{
    return softmali_op_with(builder, OP_FLUSH, value,
                            bits == 32 ? LEAST_NORMAL_FLOAT : LEAST_NORMAL_HALF);
}

static struct softmali_value flush_by_mode(struct softmali_builder *builder,
                                           struct softmali_value value, unsigned bits)
{
    bool flushes = bits == 32 ? builder->flush_floats : builder->flush_halves;

    return flushes ? softmali_flush(builder, value, bits) : value;
}

struct softmali_value softmali_extract(struct softmali_builder *builder, struct softmali_value word,
                                       struct softmali_type type, unsigned index)
{
    unsigned below = index * type.bits, above = 32 - below - type.bits;

    if (type.kind == SOFTMALI_SIGNED)
        return softmali_op_with(builder, OP_SHIFT_RIGHT_SIGNED,
                                softmali_op_with(builder, OP_SHIFT_LEFT, word, above),
                                above + below);
    word = softmali_op_with(builder, OP_SHIFT_RIGHT, word, below);
    if (type.kind == SOFTMALI_FLOAT)
        return flush_by_mode(builder,
                             type.bits == 16 ? softmali_op1(builder, OP_HALF_TO_FLOAT, word) : word,
                             type.bits);
    return above ? softmali_op_with(builder, OP_AND, word, ~0u >> (above + below)) : word;
}

struct softmali_value softmali_place(struct softmali_builder *builder, struct softmali_value value,
                                     struct softmali_type type, unsigned index,
                                     enum softgpu_rounding rounding)
{
    if (type.kind == SOFTMALI_FLOAT) {
        value = flush_by_mode(builder, value, type.bits);
        if (type.bits == 16)
            value = softmali_op_with(builder, OP_FLOAT_TO_HALF, value, rounding);
    } else if ((index + 1) * type.bits < 32) {
        value = softmali_op_with(builder, OP_AND, value, (1u << type.bits) - 1);
    }
    return softmali_op_with(builder, OP_SHIFT_LEFT, value, index * type.bits);
}

struct softmali_value softmali_abs_neg(struct softmali_builder *builder,
                                       struct softmali_value value, bool abs, bool neg)
{
    if (abs)
        return softmali_op_with(builder, neg ? OP_OR : OP_AND, value, neg ? SIGN_BIT : ~SIGN_BIT);
    return softmali_op_with(builder, OP_XOR, value, neg ? SIGN_BIT : 0);
}

struct softmali_value softmali_clamp(struct softmali_builder *builder, struct softmali_value value,
                                     enum softmali_clamp clamp)
{
    if (clamp == SOFTMALI_NO_CLAMP)
        return value;
    value = softmali_op_with(builder, OP_FMAX, value,
                             clamp == SOFTMALI_CLAMP_SIGNED_UNIT ? SIGN_BIT | FLOAT_ONE : 0);
    return clamp == SOFTMALI_CLAMP_POSITIVE ? value
                                            : softmali_op_with(builder, OP_FMIN, value, FLOAT_ONE);
}

/* A signed integer that sorts as the float does. */
static struct softmali_value sort_key(struct softmali_builder *builder, struct softmali_value value)
{
    struct softmali_value sign = softmali_op_with(builder, OP_SHIFT_RIGHT_SIGNED, value, 31);

    return softmali_op2(builder, OP_XOR, value, softmali_op_with(builder, OP_SHIFT_RIGHT, sign, 1));
}

struct softmali_value softmali_compare(struct softmali_builder *builder, enum softmali_kind kind,
                                       enum softmali_condition condition, struct softmali_value a,
                                       struct softmali_value b)
{
    static const uint8_t less[] = {OP_BELOW, OP_LESS, OP_FLESS};
    static const uint8_t less_or_equal[] = {OP_BELOW_OR_EQUAL, OP_LESS_OR_EQUAL, OP_FLESS_OR_EQUAL};

    switch (condition) {
    case SOFTMALI_EQ:
        return softmali_op2(builder, kind == SOFTMALI_FLOAT ? OP_FEQUAL : OP_EQUAL, a, b);
    case SOFTMALI_NE:
        return softmali_op2(builder, kind == SOFTMALI_FLOAT ? OP_FUNEQUAL : OP_UNEQUAL, a, b);
    case SOFTMALI_GT:
        return softmali_op2(builder, less[kind], b, a);
    case SOFTMALI_GE:
        return softmali_op2(builder, less_or_equal[kind], b, a);
    case SOFTMALI_LT:
        return softmali_op2(builder, less[kind], a, b);
    case SOFTMALI_LE:
        return softmali_op2(builder, less_or_equal[kind], a, b);
    case SOFTMALI_GT_OR_LT:
        return softmali_op2(builder, OP_OR, softmali_op2(builder, less[kind], a, b),
                            softmali_op2(builder, less[kind], b, a));
    default:
        return softmali_op2(builder, OP_LESS_OR_EQUAL, sort_key(builder, a), sort_key(builder, b));
    }
}

struct softmali_value softmali_convert(struct softmali_builder *builder,
                                       struct softmali_value value, enum softmali_kind from,
                                       struct softmali_type to, enum softgpu_rounding rounding)
{
    bool is_signed = from == SOFTMALI_SIGNED || to.kind == SOFTMALI_SIGNED;

    if (from == to.kind)
        return value;
    if (to.kind == SOFTMALI_FLOAT && rounding == SOFTGPU_TO_EVEN)
        return softmali_op1(builder, is_signed ? OP_SIGNED_TO_FLOAT : OP_UNSIGNED_TO_FLOAT, value);
    if (to.kind == SOFTMALI_FLOAT)
        return softmali_op3(builder, OP_INTEGER_TO_FLOAT, value, softmali_constant(rounding),
                            softmali_constant(is_signed));
    if (rounding != SOFTGPU_TO_ZERO)
        value = softmali_op_with(builder, OP_FROUND, value, rounding);
    value = softmali_op1(builder, is_signed ? OP_FLOAT_TO_SIGNED : OP_FLOAT_TO_UNSIGNED, value);
    if (to.bits == 32)
        return value;
    return softmali_op3(builder, OP_ADD_SATURATED, value, softmali_constant(0),
                        softmali_constant(is_signed ? -to.bits : to.bits));
}

void softmali_buffer_address(struct softmali_builder *builder, unsigned row,
                             struct softmali_value handle, struct softmali_value offset)
{
    struct softmali_value start = softmali_build_buffer_field(builder, handle, SOFTMALI_BUFFER_LOW);
    struct softmali_value high = softmali_build_buffer_field(builder, handle, SOFTMALI_BUFFER_HIGH);
    struct softmali_value size = softmali_build_buffer_field(builder, handle, SOFTMALI_BUFFER_SIZE);
    struct softmali_value inside = softmali_op2(builder, OP_BELOW, offset, size);

    if (!start.is_constant || start.bits + size.bits < start.bits) {
        struct softmali_value room = softmali_op_with(builder, OP_XOR, start, ~0u);

        high =
            softmali_op2(builder, OP_SUBTRACT, high, softmali_op2(builder, OP_BELOW, room, offset));
    }
    /* The rows may be those of the operands, so nothing below reads an operand after a write. */
    softmali_assign(builder, row, softmali_op2(builder, OP_ADD, start, offset));
    softmali_assign(
        builder, row + 1,
        softmali_op3(builder, OP_SELECT, inside, high, softmali_constant(SOFTMALI_OUT_OF_BOUNDS)));
}
