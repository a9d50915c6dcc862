/* The encodings of V3D 4.2, whose facts are in Mesa's qpu_pack.c. */
#include "softv3d/qpu/instruction.h"

#define ANY 0xff
#define ONLY(mux) (1 << (mux))
#define LOW_THREE 0x07 /* muxes that are a pack */
#define HIGH_THREE 0x70
#define FLOAT_ONE_256TH 0x3b800000u
#define EXPONENT_ONE 0x00800000u

/* Where an opcode keeps its packs and unpacks. */
enum layout {
    PLAIN,
    SCALAR,     /* none, but its result is a float */
    BINARY,     /* both unpacks and the pack are in the opcode */
    ASCENDING,  /* the same, and the sources' order tells it from the next row */
    TWO_HALVES, /* both unpacks */
    UNARY,      /* the unpack is in the opcode, and the pack in mux B */
    CONVERSION, /* only the unpack */
    TO_FLOAT,   /* only the pack */
    HALVES,     /* the first source's swizzle */
    PRODUCT,
    FLOAT_MOVE,
};

struct opcode {
    uint8_t first, last;
    uint8_t muxes_b, muxes_a; /* a bit for each that it may have */
    uint8_t sources, layout, code;
    const char *name;
};

/* clang-format off */
static const struct opcode add_opcodes[] = {
    {  0,  47, ANY, ANY, 2, ASCENDING,  QPU_FADD, "fadd"},
    {  0,  47, ANY, ANY, 2, BINARY,     QPU_FADD, "faddnf"},
    { 56,  56, ANY, ANY, 2, PLAIN,      QPU_ADD, "add"},
    { 60,  60, ANY, ANY, 2, PLAIN,      QPU_SUBTRACT, "sub"},
    { 53,  63, ANY, ANY, 2, TWO_HALVES, QPU_PACK_BOTH, "vfpack"},
    { 64, 111, ANY, ANY, 2, BINARY,     QPU_FSUBTRACT, "fsub"},
    {120, 120, ANY, ANY, 2, PLAIN,      QPU_MIN, "min"},
    {121, 121, ANY, ANY, 2, PLAIN,      QPU_MAX, "max"},
    {122, 122, ANY, ANY, 2, PLAIN,      QPU_UMIN, "umin"},
    {123, 123, ANY, ANY, 2, PLAIN,      QPU_UMAX, "umax"},
    {124, 124, ANY, ANY, 2, PLAIN,      QPU_SHIFT_LEFT, "shl"},
    {125, 125, ANY, ANY, 2, PLAIN,      QPU_SHIFT_RIGHT, "shr"},
    {126, 126, ANY, ANY, 2, PLAIN,      QPU_SHIFT_RIGHT_SIGNED, "asr"},
    {127, 127, ANY, ANY, 2, PLAIN,      QPU_ROTATE_RIGHT, "ror"},
    {128, 175, ANY, ANY, 2, ASCENDING,  QPU_FMIN, "fmin"},
    {128, 175, ANY, ANY, 2, BINARY,     QPU_FMAX, "fmax"},
    {176, 180, ANY, ANY, 2, HALVES,     QPU_VFMIN, "vfmin"},
    {181, 181, ANY, ANY, 2, PLAIN,      QPU_AND, "and"},
    {182, 182, ANY, ANY, 2, PLAIN,      QPU_OR, "or"},
    {183, 183, ANY, ANY, 2, PLAIN,      QPU_XOR, "xor"},
    {184, 184, ANY, ANY, 2, PLAIN,      QPU_NOT_SIMULATED, "vadd"},
    {185, 185, ANY, ANY, 2, PLAIN,      QPU_NOT_SIMULATED, "vsub"},
    {186, 186, ONLY(0), ANY, 1, PLAIN,  QPU_NOT, "not"},
    {186, 186, ONLY(1), ANY, 1, PLAIN,  QPU_NEGATE, "neg"},
    {186, 186, ONLY(2), ANY, 1, PLAIN,  QPU_SHIFT_IN_A, "flapush"},
    {186, 186, ONLY(3), ANY, 1, PLAIN,  QPU_SHIFT_IN_B, "flbpush"},
    {186, 186, ONLY(4), ANY, 1, PLAIN,  QPU_SHIFT_OUT, "flpop"},
    {186, 186, ONLY(5), ANY, 1, SCALAR, QPU_RECIPROCAL, "recip"},
    {186, 186, ONLY(6), ANY, 1, PLAIN,  QPU_SET_LANES, "setmsf"},
    {186, 186, ONLY(7), ANY, 1, PLAIN,  QPU_NOT_SIMULATED, "setrevf"},
    {187, 187, ONLY(0), ONLY(0), 0, PLAIN, QPU_NOP, "nop"},
    {187, 187, ONLY(0), ONLY(1), 0, PLAIN, QPU_THREAD_INDEX, "tidx"},
    {187, 187, ONLY(0), ONLY(2), 0, PLAIN, QPU_LANE_INDEX, "eidx"},
    {187, 187, ONLY(0), ONLY(3), 0, PLAIN, QPU_LINK, "lr"},
    {187, 187, ONLY(0), ONLY(4), 0, PLAIN, QPU_HALVES_A, "vfla"},
    {187, 187, ONLY(0), ONLY(5), 0, PLAIN, QPU_HALVES_NOT_A, "vflna"},
    {187, 187, ONLY(0), ONLY(6), 0, PLAIN, QPU_HALVES_B, "vflb"},
    {187, 187, ONLY(0), ONLY(7), 0, PLAIN, QPU_HALVES_NOT_B, "vflnb"},
    {187, 187, ONLY(1), LOW_THREE, 0, PLAIN, QPU_NOT_SIMULATED, "fxcd"},
    {187, 187, ONLY(1), ONLY(3), 0, PLAIN, QPU_NOT_SIMULATED, "xcd"},
    {187, 187, ONLY(1), HIGH_THREE, 0, PLAIN, QPU_NOT_SIMULATED, "fycd"},
    {187, 187, ONLY(1), ONLY(7), 0, PLAIN, QPU_NOT_SIMULATED, "ycd"},
    {187, 187, ONLY(2), ONLY(0), 0, PLAIN, QPU_LANE_FLAGS, "msf"},
    {187, 187, ONLY(2), ONLY(1), 0, PLAIN, QPU_NOT_SIMULATED, "revf"},
    {187, 187, ONLY(2), ONLY(2), 0, PLAIN, QPU_NOT_SIMULATED, "iid"},
    {187, 187, ONLY(2), ONLY(3), 0, PLAIN, QPU_NOT_SIMULATED, "sampid"},
    {187, 187, ONLY(2), ONLY(4), 0, PLAIN, QPU_BARRIER_ID, "barrierid"},
    {187, 187, ONLY(2), ONLY(5), 0, PLAIN, QPU_TMU_WAIT, "tmuwt"},
    {187, 187, ONLY(2), ONLY(6), 0, PLAIN, QPU_NOT_SIMULATED, "vpmwt"},
    {187, 187, ONLY(2), ONLY(7), 0, PLAIN, QPU_FIRST_A, "flafirst"},
    {187, 187, ONLY(3), ONLY(0), 0, PLAIN, QPU_FIRST_NOT_A, "flnafirst"},
    {187, 187, ONLY(3), ANY, 1, PLAIN,  QPU_NOT_SIMULATED, "vpmsetup"},
    {188, 188, ONLY(0), ANY, 1, PLAIN,  QPU_NOT_SIMULATED, "ldvpmv"},
    {188, 188, ONLY(1), ANY, 1, PLAIN,  QPU_NOT_SIMULATED, "ldvpmd"},
    {188, 188, ONLY(2), ANY, 1, PLAIN,  QPU_NOT_SIMULATED, "ldvpmp"},
    {188, 188, ONLY(3), ANY, 1, SCALAR, QPU_RECIPROCAL_ROOT, "rsqrt"},
    {188, 188, ONLY(4), ANY, 1, SCALAR, QPU_EXP2, "exp"},
    {188, 188, ONLY(5), ANY, 1, SCALAR, QPU_LOG2, "log"},
    {188, 188, ONLY(6), ANY, 1, SCALAR, QPU_SINE, "sin"},
    {188, 188, ONLY(7), ANY, 1, SCALAR, QPU_RECIPROCAL_ROOT_OF_SIZE, "rsqrt2"},
    {189, 189, ANY, ANY, 2, PLAIN,      QPU_NOT_SIMULATED, "ldvpmg"},
    {192, 239, ANY, ANY, 2, BINARY,     QPU_FCOMPARE, "fcmp"},
    {240, 244, ANY, ANY, 2, HALVES,     QPU_VFMAX, "vfmax"},
    {245, 245, LOW_THREE,  ANY, 1, UNARY,      QPU_ROUND, "fround"},
    {245, 245, ONLY(3),    ANY, 1, CONVERSION, QPU_TO_NEAREST, "ftoin"},
    {245, 245, HIGH_THREE, ANY, 1, UNARY,      QPU_TRUNCATE, "ftrunc"},
    {245, 245, ONLY(7),    ANY, 1, CONVERSION, QPU_TO_SIGNED, "ftoiz"},
    {246, 246, LOW_THREE,  ANY, 1, UNARY,      QPU_FLOOR, "ffloor"},
    {246, 246, ONLY(3),    ANY, 1, CONVERSION, QPU_TO_UNSIGNED, "ftouz"},
    {246, 246, HIGH_THREE, ANY, 1, UNARY,      QPU_CEILING, "fceil"},
    {246, 246, ONLY(7),    ANY, 1, CONVERSION, QPU_NOT_SIMULATED, "ftoc"},
    {247, 247, LOW_THREE,  ANY, 1, UNARY,      QPU_DERIVE_X, "fdx"},
    {247, 247, HIGH_THREE, ANY, 1, UNARY,      QPU_DERIVE_Y, "fdy"},
    {248, 248, ANY,        ANY, 2, PLAIN,      QPU_NOT_SIMULATED, "stvpm"},
    {252, 252, LOW_THREE,  ANY, 1, TO_FLOAT,   QPU_FROM_SIGNED, "itof"},
    {252, 252, ONLY(3),    ANY, 1, PLAIN,      QPU_LEADING_ZEROS, "clz"},
    {252, 252, HIGH_THREE, ANY, 1, TO_FLOAT,   QPU_FROM_UNSIGNED, "utof"},
    {0},
};

static const struct opcode multiply_opcodes[] = {
    {16, 63, ANY, ANY, 2, PRODUCT,     QPU_FMULTIPLY, "fmul"},
    {15, 15, ONLY(4), ONLY(0), 0, PLAIN, QPU_NOP, "nop"},
    {15, 15, ONLY(7), ANY, 1, PLAIN,   QPU_MOVE, "mov"},
    {15, 15, 0x0f, ANY, 1, FLOAT_MOVE, QPU_FMOVE, "fmov"},
    {14, 14, ANY, ANY, 1, FLOAT_MOVE,  QPU_FMOVE, "fmov"},
    { 1,  1, ANY, ANY, 2, PLAIN,       QPU_ADD, "add"},
    { 2,  2, ANY, ANY, 2, PLAIN,       QPU_SUBTRACT, "sub"},
    { 3,  3, ANY, ANY, 2, PLAIN,       QPU_UMUL24, "umul24"},
    { 4,  8, ANY, ANY, 2, HALVES,      QPU_VFMULTIPLY, "vfmul"},
    { 9,  9, ANY, ANY, 2, PLAIN,       QPU_SMUL24, "smul24"},
    {10, 10, ANY, ANY, 2, PLAIN,       QPU_MULTOP, "multop"},
    {0},
};
/* clang-format on */

/* But for the first, those that are zero are reserved. */
static const uint16_t signals[32] = {
    [1] = QPU_THRSW,
    [2] = QPU_LDUNIF,
    [3] = QPU_LDUNIF | QPU_THRSW,
    [4] = QPU_LDTMU,
    [5] = QPU_LDTMU | QPU_THRSW,
    [6] = QPU_LDTMU | QPU_LDUNIF,
    [7] = QPU_LDTMU | QPU_LDUNIF | QPU_THRSW,
    [8] = QPU_LDVARY,
    [9] = QPU_LDVARY | QPU_THRSW,
    [10] = QPU_LDVARY | QPU_LDUNIF,
    [11] = QPU_LDVARY | QPU_LDUNIF | QPU_THRSW,
    [12] = QPU_LDUNIFRF,
    [13] = QPU_LDUNIFRF | QPU_THRSW,
    [14] = QPU_SMALL_IMMEDIATE | QPU_LDVARY,
    [15] = QPU_SMALL_IMMEDIATE,
    [16] = QPU_LDTLB,
    [17] = QPU_LDTLBU,
    [18] = QPU_WRTMUC,
    [19] = QPU_WRTMUC | QPU_THRSW,
    [20] = QPU_WRTMUC | QPU_LDVARY,
    [21] = QPU_WRTMUC | QPU_LDVARY | QPU_THRSW,
    [22] = QPU_UCB,
    [23] = QPU_ROTATES,
    [24] = QPU_LDUNIFA,
    [25] = QPU_LDUNIFARF,
    [31] = QPU_SMALL_IMMEDIATE | QPU_LDTMU,
};

/* The integers from 0 to 15 and from -16 to -1, and then the powers of two from 1/256 to 128. */
uint32_t softv3d_small_immediate(unsigned index)
{
    if (index >= 32)
        return FLOAT_ONE_256TH + (index - 32) * EXPONENT_ONE;
    return index < 16 ? index : index - 32;
}

static enum qpu_unpack float_unpack(unsigned bits)
{
    static const enum qpu_unpack unpacks[] = {QPU_SIZE, QPU_WHOLE, QPU_LOW, QPU_HIGH};

    return unpacks[bits & 3];
}

static void decode_packs(const struct opcode *row, unsigned opcode, struct qpu_operation *operation)
{
    unsigned mux_b = operation->muxes[1];

    switch (row->layout) {
    case BINARY:
    case ASCENDING:
    case PRODUCT:
        operation->pack = softgpu_bits(opcode, 4, 2) - (row->layout == PRODUCT);
        __attribute__((fallthrough));
    case TWO_HALVES:
        operation->unpacks[0] = float_unpack(opcode >> 2);
        operation->unpacks[1] = float_unpack(opcode);
        break;
    case UNARY:
        operation->pack = mux_b & 3;
        __attribute__((fallthrough));
    case CONVERSION:
        operation->unpacks[0] = float_unpack(opcode >> 2);
        break;
    case TO_FLOAT:
        operation->pack = mux_b & 3;
        break;
    case HALVES:
        if (opcode > row->first)
            operation->unpacks[0] = QPU_FLOAT_TWICE + (opcode - row->first - 1);
        break;
    case FLOAT_MOVE:
        operation->pack = (opcode & 1) << 1 | mux_b >> 2;
        operation->unpacks[0] = float_unpack(mux_b);
        break;
    default:
        break;
    }
}

static bool gives_float(enum layout layout)
{
    return layout != PLAIN && layout != TWO_HALVES && layout != CONVERSION && layout != HALVES;
}

/* `muxes` has A in its low three bits, and B above. */
static bool decode_operation(const struct opcode *table, unsigned opcode, unsigned muxes,
                             unsigned destination, struct qpu_operation *operation)
{
    unsigned a = muxes & 7, b = muxes >> 3;
    bool ascends = softgpu_bits(opcode, 2, 2) * 8 + a <= (opcode & 3) * 8 + b;
    /* From 245 on, three opcodes come again for each unpack. */
    unsigned plain = opcode > 245 && opcode % 4 ? 244 + opcode % 4 : opcode;

    for (const struct opcode *row = table; row->name; row++) {
        if (plain < row->first || plain > row->last || !(row->muxes_a >> a & 1) ||
            !(row->muxes_b >> b & 1) || (row->layout == ASCENDING && !ascends))
            continue;
        *operation = (struct qpu_operation){
            .code = row->code,
            .name = row->name,
            .is_float = gives_float(row->layout),
            .source_count = row->sources,
            .muxes = {a, b},
            .destination = row->code == QPU_NOP ? QPU_NOWHERE : destination,
        };
        decode_packs(row, opcode, operation);
        return true;
    }
    return false;
}

/* Four bits: nothing, one of three pushes, or one of four updates for each of the three tests. */
static void decode_test(unsigned bits, struct qpu_operation *operation)
{
    operation->test = bits < 4 ? bits : bits / 4;
    operation->update = bits < 4 ? QPU_PUSHES : QPU_ANDS + bits % 4;
}

static bool decode_flags(unsigned bits, struct qpu_instruction *instruction)
{
    struct qpu_operation *add = &instruction->add, *multiply = &instruction->multiply;
    unsigned low = bits & 15;

    switch (bits >> 4) {
    case 0:
        decode_test(low, add);
        return true;
    case 1:
        decode_test(low, multiply);
        return low;
    case 2:
        add->condition = QPU_IF_A + low / 4;
        decode_test(low % 4, multiply);
        return true;
    case 3:
        multiply->condition = QPU_IF_A + low / 4;
        decode_test(low % 4, add);
        return true;
    default:
        multiply->condition = QPU_IF_A + softgpu_bits(bits, 4, 2);
        if (low < 4)
            add->condition = QPU_IF_A + low;
        else
            decode_test(low, add);
        return true;
    }
}

static bool decode_branch(uint64_t word, struct qpu_instruction *instruction)
{
    struct qpu_branch *branch = &instruction->branch;
    bool moves_uniforms = softgpu_bits(word, 14, 1);

    instruction->is_branch = true;
    instruction->offset = softgpu_bits(word, 35, 21) << 3 | softgpu_bits(word, 24, 8) << 24;
    *branch = (struct qpu_branch){
        .condition = softgpu_bits(word, 32, 3),
        .voters = softgpu_bits(word, 21, 2),
        .code_target = softgpu_bits(word, 12, 2),
        .uniforms_target = moves_uniforms ? softgpu_bits(word, 15, 3) : QPU_TO_NONE,
        .links = softgpu_bits(word, 23, 1),
    };
    return softgpu_bits(word, 56, 2) == 2 && branch->condition != 1 &&
           branch->voters <= QPU_LIVE_QUADS &&
           (!moves_uniforms || branch->uniforms_target < QPU_TO_NONE);
}

static unsigned destination_at(uint64_t word, unsigned start, unsigned magic_bit)
{
    return softgpu_bits(word, start, 6) + (softgpu_bits(word, magic_bit, 1) ? QPU_R0 : 0);
}

bool softv3d_decode(uint64_t word, struct qpu_instruction *instruction)
{
    const struct qpu_operation nop = {.code = QPU_NOP, .name = "nop", .destination = QPU_NOWHERE};
    unsigned multiply = softgpu_bits(word, 58, 6), signal = softgpu_bits(word, 53, 5);

    *instruction = (struct qpu_instruction){
        .add = nop,
        .multiply = nop,
        .signal_destination = QPU_NOWHERE,
        .registers = {softgpu_bits(word, 6, 6), softgpu_bits(word, 0, 6)},
    };
    if (!multiply)
        return decode_branch(word, instruction);
    instruction->signals = signals[signal];
    if ((signal && !instruction->signals) ||
        (instruction->signals & (QPU_SMALL_IMMEDIATE | QPU_ROTATES) &&
         instruction->registers[1] >= QPU_SMALL_IMMEDIATES) ||
        !decode_operation(add_opcodes, softgpu_bits(word, 24, 8), softgpu_bits(word, 12, 6),
                          destination_at(word, 32, 44), &instruction->add) ||
        !decode_operation(multiply_opcodes, multiply, softgpu_bits(word, 18, 6),
                          destination_at(word, 38, 45), &instruction->multiply))
        return false;
    if (!(instruction->signals & QPU_ADDRESSED))
        return decode_flags(softgpu_bits(word, 46, 7), instruction);
    instruction->signal_destination = destination_at(word, 46, 52);
    return true;
}
