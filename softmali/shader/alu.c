/* What arithmetic instructions compute, an element at a time. */
#include "softmali/shader/alu.h"

#define HALF_ONE 0x3c00u
#define QUARTER_TURN 16u

typedef struct softmali_value value;

static value halving_add(struct softmali_builder *builder, const struct softmali_alu *in, value a,
                         value b)
{
    bool is_signed = in->from.kind == SOFTMALI_SIGNED;
    value half = softmali_op_with(builder, is_signed ? OP_SHIFT_RIGHT_SIGNED : OP_SHIFT_RIGHT,
                                  softmali_op2(builder, OP_XOR, a, b), 1);

    return softmali_op2(builder, in->round_up ? OP_SUBTRACT : OP_ADD,
                        softmali_op2(builder, in->round_up ? OP_OR : OP_AND, a, b), half);
}

static value shift(struct softmali_builder *builder, const struct softmali_alu *in,
                   const value *sources)
{
    enum softmali_code code = in->action == ALU_SHIFT_LEFT ? OP_SHIFT_LEFT
                              : in->arithmetic             ? OP_SHIFT_RIGHT_SIGNED
                                                           : OP_SHIFT_RIGHT;
    value count = softmali_op_with(builder, OP_AND, sources[1], in->to.bits - 1);
    value result =
        softmali_op2(builder, in->code, softmali_op2(builder, code, sources[0], count), sources[2]);

    return softmali_op_with(builder, OP_XOR, result, in->invert_result ? ~0u : 0);
}

static value mux(struct softmali_builder *builder, const struct softmali_alu *in,
                 const value *sources)
{
    uint32_t sign = 1u << (in->to.bits - 1);

    if (in->mux == SOFTMALI_MUX_BITS)
        return softmali_op3(builder, OP_SELECT_BITS, sources[2], sources[0], sources[1]);
    if (in->mux == SOFTMALI_MUX_NEGATIVE)
        return softmali_op3(builder, OP_SELECT, softmali_op_with(builder, OP_AND, sources[2], sign),
                            sources[0], sources[1]);
    value tested = softmali_op_with(builder, OP_AND, sources[2],
                                    in->mux == SOFTMALI_MUX_ZERO ? ~0u : sign - 1);

    return softmali_op3(builder, OP_SELECT, tested, sources[1], sources[0]);
}

static value select(struct softmali_builder *builder, const struct softmali_alu *in,
                    const value *sources)
{
    enum softmali_kind kind = in->from.kind;

    /* The usual way to choose by a Boolean needs no comparison. */
    if (kind != SOFTMALI_FLOAT && softmali_is(sources[1], 0) && in->condition == SOFTMALI_EQ)
        return softmali_op3(builder, OP_SELECT, sources[0], sources[3], sources[2]);
    return softmali_op3(builder, OP_SELECT_BITS,
                        softmali_compare(builder, kind, in->condition, sources[0], sources[1]),
                        sources[2], sources[3]);
}

static value compare(struct softmali_builder *builder, const struct softmali_alu *in,
                     const value *sources)
{
    const uint32_t truths[] = {1, in->to.bits == 32 ? FLOAT_ONE : HALF_ONE, ~0u};
    value earlier = softmali_op_with(builder, OP_UNEQUAL, sources[2], 0);
    value holds = softmali_compare(builder, in->from.kind, in->condition, sources[0], sources[1]);

    return softmali_op_with(builder, OP_AND, softmali_op2(builder, in->code, holds, earlier),
                            truths[in->result]);
}

static value saturate(struct softmali_builder *builder, const struct softmali_alu *in,
                      const value *sources)
{
    int type = in->to.kind == SOFTMALI_SIGNED ? -in->to.bits : in->to.bits;

    return softmali_op3(builder, in->code == OP_ADD ? OP_ADD_SATURATED : OP_SUBTRACT_SATURATED,
                        sources[0], sources[1], softmali_constant(type));
}

static value absolute(struct softmali_builder *builder, value a)
{
    value sign = softmali_op_with(builder, OP_SHIFT_RIGHT_SIGNED, a, 31);

    return softmali_op2(builder, OP_SUBTRACT, softmali_op2(builder, OP_XOR, a, sign), sign);
}

static value operate(struct softmali_builder *builder, const struct softmali_alu *in,
                     const value *sources)
{
    value a = sources[0], b = sources[1], c = sources[2];

    switch (in->action) {
    case ALU_ROUND:
        return softmali_op_with(builder, OP_FROUND, a, in->rounding);
    case ALU_CONVERT:
        return softmali_convert(builder, a, in->from.kind, in->to, in->rounding);
    case ALU_ABSOLUTE:
        return absolute(builder, a);
    case ALU_LEADING_ZEROS:
        return softmali_op_with(builder, OP_SUBTRACT, softmali_op1(builder, OP_LEADING_ZEROS, a),
                                32 - in->from.bits);
    case ALU_HALVING_ADD:
        return halving_add(builder, in, a, b);
    case ALU_SHIFT_LEFT:
    case ALU_SHIFT_RIGHT:
        return shift(builder, in, sources);
    case ALU_MUX:
        return mux(builder, in, sources);
    case ALU_SELECT:
        return select(builder, in, sources);
    case ALU_COMPARE:
        return compare(builder, in, sources);
    case ALU_FLUSH:
        return in->flush_subnormals ? softmali_flush(builder, a, in->to.bits) : a;
    case ALU_SPLIT:
        return softmali_op_with(builder, in->code, a, in->split);
    case ALU_COSINE:
        return softmali_op1(builder, OP_SINE, softmali_op_with(builder, OP_ADD, a, QUARTER_TURN));
    case ALU_ADD_LOG_MANTISSA:
        return softmali_op2(builder, OP_FADD, a,
                            softmali_op_with(builder, OP_MANTISSA, b, SOFTGPU_SPLIT_LOG));
    case ALU_FMA_SCALED:
        return softmali_op2(builder, OP_LDEXP, softmali_op3(builder, OP_FMA, a, b, c), sources[3]);
    default:
        return in->saturate ? saturate(builder, in, sources)
                            : softmali_op3(builder, in->code, a, b, c);
    }
}

static value read_element(struct softmali_builder *builder, const struct softmali_source *source,
                          value word, unsigned position)
{
    value element = softmali_extract(builder, word, source->type, source->elements[position]);

    element = softmali_abs_neg(builder, element, source->abs, source->neg);
    return softmali_op_with(builder, OP_XOR, element, source->invert ? ~0u : 0);
}

static value compute_element(struct softmali_builder *builder, const struct softmali_alu *in,
                             const value *words, unsigned position)
{
    value sources[SOFTGPU_COUNT(in->sources)];

    /* Packing takes an element from each source in turn, and any further ones from the last. */
    if (in->action == ALU_PACK) {
        unsigned index = SOFTGPU_MIN(position, in->source_count - 1);

        return read_element(builder, &in->sources[index], words[index], position - index);
    }
    for (unsigned i = 0; i < SOFTGPU_COUNT(sources); i++)
        sources[i] = i < in->source_count
                         ? read_element(builder, &in->sources[i], words[i], position)
                         : softmali_constant(0);
    /* Mesa writes a plain product as an FMA that adds negative zero. */
    if (!position && (in->code == OP_FMA || in->code == OP_FMA_FOR_HALF))
        builder->tally.multiply_adds += !softmali_is(sources[2], SIGN_BIT);
    return operate(builder, in, sources);
}

value softmali_build_alu(struct softmali_builder *builder, const struct softmali_alu *instruction,
                         const value *words)
{
    value result = softmali_constant(0);

    for (unsigned position = 0; position < instruction->elements; position++) {
        value element = compute_element(builder, instruction, words, position);

        element = softmali_clamp(builder, element, instruction->clamp);
        element =
            softmali_place(builder, element, instruction->to, position, instruction->rounding);
        result = softmali_op2(builder, OP_OR, result, element);
    }
    return result;
}

bool softmali_swizzle(struct softmali_source *source, const char *text)
{
    source->type.bits = text[0] == 'b' ? 8 : text[0] == 'h' ? 16 : 32;
    for (unsigned i = 0; text[0] && text[i + 1]; i++)
        source->elements[i] = text[i + 1] - '0';
    return text[0];
}

bool softmali_atomic_of(unsigned kind, enum softgpu_atomic *atomic)
{
    enum {
        ADD = 2,
        MIN_SIGNED = 8
    };

    /* From the signed minimum on, they are in the order of enum softgpu_atomic. */
    *atomic = kind == ADD ? SOFTGPU_ATOMIC_ADD : SOFTGPU_ATOMIC_MIN_SIGNED + (kind - MIN_SIGNED);
    return kind == ADD || kind >= MIN_SIGNED;
}

bool softmali_atomic_one_of(unsigned kind, enum softgpu_atomic *atomic, uint32_t *operand)
{
    static const uint8_t atomics[] = {SOFTGPU_ATOMIC_ADD, SOFTGPU_ATOMIC_ADD, SOFTGPU_ATOMIC_MAX,
                                      SOFTGPU_ATOMIC_MAX_SIGNED, SOFTGPU_ATOMIC_OR};
    enum {
        DECREMENT = 1
    };

    *operand = kind == DECREMENT ? -1 : 1;
    *atomic = atomics[kind % SOFTGPU_COUNT(atomics)];
    return kind < SOFTGPU_COUNT(atomics);
}
