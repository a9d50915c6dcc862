/* The opcodes of Valhall. */
#include "softmali/valhall/instruction.h"

#define CONVERSIONS 0x090u

/* clang-format off */
#define NAMED(name, primary, secondary, sources) \
    {name, primary, secondary, VALHALL_NOT_SIMULATED, 0, sources, U32, U32, 1}

static const struct valhall_opcode opcodes[] = {
    /* Control and memory. */
    {"NOP", 0x000, -1, VALHALL_NOP, 0, "", U32, U32, 1},
    {"BARRIER", 0x045, -1, VALHALL_BARRIER, 0, "", U32, U32, 1},
    {"BRANCHZ", 0x01f, -1, VALHALL_BRANCH, 0, "c", U32, U32, 1},
    {"LOAD", 0x060, -1, VALHALL_LOAD, 0, "A", U32, U32, 1},
    {"STORE", 0x061, -1, VALHALL_STORE, 0, "A", U32, U32, 1},
    {"LD_BUFFER", 0x06a, -1, VALHALL_LOAD_BUFFER, 0, "rr", U32, U32, 1},
    {"LEA_BUFFER", 0x06b, -1, VALHALL_BUFFER_ADDRESS, 0, "rr", U32, U32, 1},
    {"ATOM", 0x068, -1, VALHALL_ATOMIC, 0, "A", U32, U32, 1},
    {"ATOM1_RETURN", 0x069, -1, VALHALL_ATOMIC_ONE, 0, "A", U32, U32, 1},
    {"ATOM_RETURN", 0x120, -1, VALHALL_ATOMIC_RETURN, 0, "A", U32, U32, 1},

    /* Conversions. */
    {"S8_TO_S32", 0x090, 0, ALU_CONVERT, 0, "b", S8, S32, 1},
    {"S8_TO_F32", 0x090, 1, ALU_CONVERT, 0, "b", S8, F32, 1},
    {"V2S8_TO_V2S16", 0x090, 2, ALU_CONVERT, 0, "d", S8, S16, 2},
    {"V2S8_TO_V2F16", 0x090, 3, ALU_CONVERT, 0, "d", S8, F16, 2},
    {"S16_TO_S32", 0x090, 4, ALU_CONVERT, 0, "s", S16, S32, 1},
    {"S16_TO_F32", 0x090, 5, ALU_CONVERT, 0, "s", S16, F32, 1},
    {"V2S16_TO_V2F16", 0x090, 7, VALHALL_CONVERT_ROUNDED, 0, "w", S16, F16, 2},
    {"S32_TO_F32", 0x090, 9, VALHALL_CONVERT_ROUNDED, 0, "w", S32, F32, 1},
    {"F16_TO_S32", 0x090, 10, VALHALL_CONVERT_ROUNDED, 0, "f", F16, S32, 1},
    {"F32_TO_S32", 0x090, 12, VALHALL_CONVERT_ROUNDED, 0, "a", F32, S32, 1},
    {"V2F16_TO_V2S16", 0x090, 14, VALHALL_CONVERT_ROUNDED, 0, "f", F16, S16, 2},
    {"U8_TO_U32", 0x090, 16, ALU_CONVERT, 0, "b", U8, U32, 1},
    {"U8_TO_F32", 0x090, 17, ALU_CONVERT, 0, "b", U8, F32, 1},
    {"V2U8_TO_V2U16", 0x090, 18, ALU_CONVERT, 0, "d", U8, U16, 2},
    {"V2U8_TO_V2F16", 0x090, 19, ALU_CONVERT, 0, "d", U8, F16, 2},
    {"U16_TO_U32", 0x090, 20, ALU_CONVERT, 0, "s", U16, U32, 1},
    {"U16_TO_F32", 0x090, 21, ALU_CONVERT, 0, "s", U16, F32, 1},
    {"V2U16_TO_V2F16", 0x090, 23, VALHALL_CONVERT_ROUNDED, 0, "w", U16, F16, 2},
    {"U32_TO_F32", 0x090, 25, VALHALL_CONVERT_ROUNDED, 0, "w", U32, F32, 1},
    {"F16_TO_U32", 0x090, 26, VALHALL_CONVERT_ROUNDED, 0, "f", F16, U32, 1},
    {"F32_TO_U32", 0x090, 28, VALHALL_CONVERT_ROUNDED, 0, "a", F32, U32, 1},
    {"V2F16_TO_V2U16", 0x090, 30, VALHALL_CONVERT_ROUNDED, 0, "f", F16, U16, 2},
    {"F16_TO_F32", 0x090, 11, VALHALL_CONVERT_ROUNDED, 0, "f", F16, F32, 1},
    {"V2F32_TO_V2F16", 0x0a5, 4, VALHALL_PACK_FLOATS, 0, "aa", F32, F16, 2},
    {"MKVEC.v2i16", 0x0a1, 5, ALU_PACK, 0, "ss", U16, U16, 2},
    {"MKVEC.v2i8", 0x0bd, -1, ALU_PACK, 0, "ppr", U8, U8, 4},

    /* Floats. */
    {"FADD.f32", 0x0a4, 0, VALHALL_CLAMPED, OP_FADD, "ff", F32, F32, 1},
    {"FMIN.f32", 0x0a4, 2, VALHALL_CLAMPED, OP_FMIN, "ff", F32, F32, 1},
    {"FMAX.f32", 0x0a4, 3, VALHALL_CLAMPED, OP_FMAX, "ff", F32, F32, 1},
    {"FMA.f32", 0x0b2, -1, VALHALL_CLAMPED, OP_FMA, "fff", F32, F32, 1},
    {"FADD_IMM.f32", 0x114, -1, VALHALL_IMMEDIATE, OP_FADD, "t", F32, F32, 1},
    {"FROUND.f32", 0x090, 13, ALU_ROUND, 0, "f", F32, F32, 1},
    {"FLUSH.f32", 0x098, 0, ALU_FLUSH, 0, "f", F32, F32, 1},
    {"LDEXP.f32", 0x0a4, 6, ALU_PLAIN, OP_LDEXP, "ai", F32, F32, 1},
    {"FREXPM.f32", 0x099, 0, ALU_SPLIT, OP_MANTISSA, "s", F32, F32, 1},
    {"FREXPE.f32", 0x099, 2, ALU_SPLIT, OP_EXPONENT, "s", F32, S32, 1},
    {"FRCP.f32", 0x09c, 0, ALU_PLAIN, OP_FRECIPROCAL, "f", F32, F32, 1},
    {"FRSQ.f32", 0x09c, 2, ALU_PLAIN, OP_RECIPROCAL_ROOT, "f", F32, F32, 1},
    {"FCMP_OR.f32", 0x0f4, 0, ALU_COMPARE, OP_OR, "ffr", F32, U32, 1},
    {"FCMP_AND.f32", 0x0f4, 1, ALU_COMPARE, OP_AND, "ffr", F32, U32, 1},
    {"CSEL.f32", 0x154, -1, ALU_SELECT, 0, "ttrr", F32, U32, 1},
    {"FADD.v2f16", 0x0a5, 0, VALHALL_CLAMPED, OP_FADD, "ff", F16, F16, 2},
    {"FMIN.v2f16", 0x0a5, 2, VALHALL_CLAMPED, OP_FMIN, "ff", F16, F16, 2},
    {"FMAX.v2f16", 0x0a5, 3, VALHALL_CLAMPED, OP_FMAX, "ff", F16, F16, 2},
    {"FMA.v2f16", 0x0b3, -1, VALHALL_CLAMPED, OP_FMA_FOR_HALF, "fff", F16, F16, 2},
    {"FADD_IMM.v2f16", 0x115, -1, VALHALL_IMMEDIATE, OP_FADD, "t", F16, F16, 2},
    {"FROUND.v2f16", 0x090, 15, ALU_ROUND, 0, "f", F16, F16, 2},
    {"FLUSH.v2f16", 0x098, 1, ALU_FLUSH, 0, "f", F16, F16, 2},
    {"LDEXP.v2f16", 0x0a5, 6, ALU_PLAIN, OP_LDEXP, "ai", F16, F16, 2},
    {"FREXPM.v2f16", 0x099, 1, ALU_SPLIT, OP_MANTISSA, "s", F16, F16, 2},
    {"FREXPE.v2f16", 0x099, 3, ALU_SPLIT, OP_EXPONENT, "s", F16, S16, 2},
    {"FRCP.f16", 0x09c, 1, ALU_PLAIN, OP_FRECIPROCAL, "f", F16, F16, 1},
    {"FRSQ.f16", 0x09c, 3, ALU_PLAIN, OP_RECIPROCAL_ROOT, "f", F16, F16, 1},
    {"FCMP_OR.v2f16", 0x0f5, 0, ALU_COMPARE, OP_OR, "ffr", F16, U16, 2},
    {"FCMP_AND.v2f16", 0x0f5, 1, ALU_COMPARE, OP_AND, "ffr", F16, U16, 2},
    {"CSEL.v2f16", 0x155, -1, ALU_SELECT, 0, "ttrr", F16, U16, 2},

    /* Steps of transcendental functions. */
    {"FSIN_TABLE.u6", 0x09c, 4, ALU_PLAIN, OP_SINE, "r", F32, F32, 1},
    {"FCOS_TABLE.u6", 0x09c, 5, ALU_COSINE, 0, "r", F32, F32, 1},
    {"FLOGD.f32", 0x09c, 8, ALU_PLAIN, OP_LOG2_SLOPE, "f", F32, F32, 1},
    {"FEXP.f32", 0x0a4, 8, VALHALL_CLAMPED, OP_EXP2, "ra", F32, F32, 1},
    {"FADD_LSCALE.f32", 0x0a4, 9, ALU_ADD_LOG_MANTISSA, 0, "aa", F32, F32, 1},
    {"FMA_RSCALE.f32", 0x160, -1, ALU_FMA_SCALED, 0, "aaai", F32, F32, 1},

    /* Integers. */
    {"IADD.u32", 0x0a0, 0, VALHALL_SATURATED, OP_ADD, "ww", U32, U32, 1},
    {"ISUB.u32", 0x0a0, 1, VALHALL_SATURATED, OP_SUBTRACT, "ww", U32, U32, 1},
    {"IMUL.i32", 0x0a0, 10, VALHALL_SATURATED, OP_MULTIPLY, "ww", U32, U32, 1},
    {"HADD.u32", 0x0a0, 11, ALU_HALVING_ADD, 0, "ww", U32, U32, 1},
    {"ICMP_OR.u32", 0x0f0, 0, ALU_COMPARE, OP_OR, "wwr", U32, U32, 1},
    {"ICMP_AND.u32", 0x0f0, 1, ALU_COMPARE, OP_AND, "wwr", U32, U32, 1},
    {"CSEL.u32", 0x150, -1, ALU_SELECT, 0, "ttrr", U32, U32, 1},
    {"CLZ.u32", 0x091, 4, ALU_LEADING_ZEROS, 0, "t", U32, U32, 1},
    {"IADD_IMM.i32", 0x110, -1, VALHALL_IMMEDIATE, OP_ADD, "t", U32, U32, 1},
    {"IADD.v2u16", 0x0a1, 0, VALHALL_SATURATED, OP_ADD, "ww", U16, U16, 2},
    {"ISUB.v2u16", 0x0a1, 1, VALHALL_SATURATED, OP_SUBTRACT, "ww", U16, U16, 2},
    {"IMUL.v2i16", 0x0a1, 10, VALHALL_SATURATED, OP_MULTIPLY, "ww", U16, U16, 2},
    {"HADD.v2u16", 0x0a1, 11, ALU_HALVING_ADD, 0, "ww", U16, U16, 2},
    {"ICMP_OR.v2u16", 0x0f1, 0, ALU_COMPARE, OP_OR, "wwr", U16, U16, 2},
    {"ICMP_AND.v2u16", 0x0f1, 1, ALU_COMPARE, OP_AND, "wwr", U16, U16, 2},
    {"CSEL.v2u16", 0x151, -1, ALU_SELECT, 0, "ttrr", U16, U16, 2},
    {"CLZ.v2u16", 0x091, 5, ALU_LEADING_ZEROS, 0, "s", U16, U16, 2},
    {"IADD_IMM.v2i16", 0x111, -1, VALHALL_IMMEDIATE, OP_ADD, "t", U16, U16, 2},
    {"IADD.v4u8", 0x0a2, 0, VALHALL_SATURATED, OP_ADD, "ww", U8, U8, 4},
    {"ISUB.v4u8", 0x0a2, 1, VALHALL_SATURATED, OP_SUBTRACT, "ww", U8, U8, 4},
    {"IMUL.v4i8", 0x0a2, 10, VALHALL_SATURATED, OP_MULTIPLY, "ww", U8, U8, 4},
    {"HADD.v4u8", 0x0a2, 11, ALU_HALVING_ADD, 0, "ww", U8, U8, 4},
    {"ICMP_OR.v4u8", 0x0f2, 0, ALU_COMPARE, OP_OR, "wwr", U8, U8, 4},
    {"ICMP_AND.v4u8", 0x0f2, 1, ALU_COMPARE, OP_AND, "wwr", U8, U8, 4},
    {"CLZ.v4u8", 0x091, 6, ALU_LEADING_ZEROS, 0, "t", U8, U8, 4},
    {"IADD_IMM.v4i8", 0x112, -1, VALHALL_IMMEDIATE, OP_ADD, "t", U8, U8, 4},
    {"IADD.s32", 0x0a8, 0, VALHALL_SATURATED, OP_ADD, "ww", S32, S32, 1},
    {"ISUB.s32", 0x0a8, 1, VALHALL_SATURATED, OP_SUBTRACT, "ww", S32, S32, 1},
    {"IMUL.s32", 0x0a8, 10, VALHALL_SATURATED, OP_MULTIPLY, "ww", S32, S32, 1},
    {"HADD.s32", 0x0a8, 11, ALU_HALVING_ADD, 0, "ww", S32, S32, 1},
    {"ICMP_OR.s32", 0x0f8, 0, ALU_COMPARE, OP_OR, "wwr", S32, S32, 1},
    {"ICMP_AND.s32", 0x0f8, 1, ALU_COMPARE, OP_AND, "wwr", S32, S32, 1},
    {"CSEL.s32", 0x158, -1, ALU_SELECT, 0, "ttrr", S32, S32, 1},
    {"IABS.s32", 0x091, 8, ALU_ABSOLUTE, 0, "w", S32, S32, 1},
    {"IADD.v2s16", 0x0a9, 0, VALHALL_SATURATED, OP_ADD, "ww", S16, S16, 2},
    {"ISUB.v2s16", 0x0a9, 1, VALHALL_SATURATED, OP_SUBTRACT, "ww", S16, S16, 2},
    {"IMUL.v2s16", 0x0a9, 10, VALHALL_SATURATED, OP_MULTIPLY, "ww", S16, S16, 2},
    {"HADD.v2s16", 0x0a9, 11, ALU_HALVING_ADD, 0, "ww", S16, S16, 2},
    {"ICMP_OR.v2s16", 0x0f9, 0, ALU_COMPARE, OP_OR, "wwr", S16, S16, 2},
    {"ICMP_AND.v2s16", 0x0f9, 1, ALU_COMPARE, OP_AND, "wwr", S16, S16, 2},
    {"CSEL.v2s16", 0x159, -1, ALU_SELECT, 0, "ttrr", S16, S16, 2},
    {"IABS.v2s16", 0x091, 9, ALU_ABSOLUTE, 0, "w", S16, S16, 2},
    {"IADD.v4s8", 0x0aa, 0, VALHALL_SATURATED, OP_ADD, "ww", S8, S8, 4},
    {"ISUB.v4s8", 0x0aa, 1, VALHALL_SATURATED, OP_SUBTRACT, "ww", S8, S8, 4},
    {"IMUL.v4s8", 0x0aa, 10, VALHALL_SATURATED, OP_MULTIPLY, "ww", S8, S8, 4},
    {"HADD.v4s8", 0x0aa, 11, ALU_HALVING_ADD, 0, "ww", S8, S8, 4},
    {"ICMP_OR.v4s8", 0x0fa, 0, ALU_COMPARE, OP_OR, "wwr", S8, S8, 4},
    {"ICMP_AND.v4s8", 0x0fa, 1, ALU_COMPARE, OP_AND, "wwr", S8, S8, 4},
    {"IABS.v4s8", 0x091, 10, ALU_ABSOLUTE, 0, "t", S8, S8, 4},

    /* Bits. */
    {"MOV.i32", 0x091, 0, ALU_PLAIN, OP_OR, "r", U32, U32, 1},
    {"POPCOUNT.i32", 0x091, 12, ALU_PLAIN, OP_COUNT_ONES, "r", U32, U32, 1},
    {"BITREV.i32", 0x091, 13, ALU_PLAIN, OP_REVERSE_BITS, "r", U32, U32, 1},
    {"LSHIFT_AND.i32", 0x0b4, 0x100, ALU_SHIFT_LEFT, OP_AND, "wln", U32, U32, 1},
    {"RSHIFT_AND.i32", 0x0b4, 0, ALU_SHIFT_RIGHT, OP_AND, "wln", U32, U32, 1},
    {"LSHIFT_OR.i32", 0x0b4, 0x101, ALU_SHIFT_LEFT, OP_OR, "wln", U32, U32, 1},
    {"RSHIFT_OR.i32", 0x0b4, 1, ALU_SHIFT_RIGHT, OP_OR, "wln", U32, U32, 1},
    {"LSHIFT_XOR.i32", 0x0b4, 0x102, ALU_SHIFT_LEFT, OP_XOR, "wln", U32, U32, 1},
    {"RSHIFT_XOR.i32", 0x0b4, 2, ALU_SHIFT_RIGHT, OP_XOR, "wln", U32, U32, 1},
    {"MUX.i32", 0x0b8, -1, ALU_MUX, 0, "rrr", U32, U32, 1},
    {"LSHIFT_AND.v2i16", 0x0b5, 0x100, ALU_SHIFT_LEFT, OP_AND, "wln", U16, U16, 2},
    {"RSHIFT_AND.v2i16", 0x0b5, 0, ALU_SHIFT_RIGHT, OP_AND, "wln", U16, U16, 2},
    {"LSHIFT_OR.v2i16", 0x0b5, 0x101, ALU_SHIFT_LEFT, OP_OR, "wln", U16, U16, 2},
    {"RSHIFT_OR.v2i16", 0x0b5, 1, ALU_SHIFT_RIGHT, OP_OR, "wln", U16, U16, 2},
    {"LSHIFT_XOR.v2i16", 0x0b5, 0x102, ALU_SHIFT_LEFT, OP_XOR, "wln", U16, U16, 2},
    {"RSHIFT_XOR.v2i16", 0x0b5, 2, ALU_SHIFT_RIGHT, OP_XOR, "wln", U16, U16, 2},
    {"MUX.v2i16", 0x0b9, -1, ALU_MUX, 0, "sss", U16, U16, 2},
    {"LSHIFT_AND.v4i8", 0x0b6, 0x100, ALU_SHIFT_LEFT, OP_AND, "wln", U8, U8, 4},
    {"RSHIFT_AND.v4i8", 0x0b6, 0, ALU_SHIFT_RIGHT, OP_AND, "wln", U8, U8, 4},
    {"LSHIFT_OR.v4i8", 0x0b6, 0x101, ALU_SHIFT_LEFT, OP_OR, "wln", U8, U8, 4},
    {"RSHIFT_OR.v4i8", 0x0b6, 1, ALU_SHIFT_RIGHT, OP_OR, "wln", U8, U8, 4},
    {"LSHIFT_XOR.v4i8", 0x0b6, 0x102, ALU_SHIFT_LEFT, OP_XOR, "wln", U8, U8, 4},
    {"RSHIFT_XOR.v4i8", 0x0b6, 2, ALU_SHIFT_RIGHT, OP_XOR, "wln", U8, U8, 4},
    {"MUX.v4i8", 0x0ba, -1, ALU_MUX, 0, "rrr", U8, U8, 4},

    /* Named only so that a fault can name them: graphics, and what Mesa does not emit for compute. */
    NAMED("DISCARD", 0x020, -1, ""),
    NAMED("BRANCHZI", 0x02f, -1, ""),
    NAMED("LD_VAR_SPECIAL", 0x056, -1, ""),
    NAMED("LD_VAR_BUF_IMM", 0x05c, -1, ""),
    NAMED("LD_VAR_BUF_IMM", 0x05d, -1, ""),
    NAMED("LEA_BUF_IMM", 0x05e, -1, ""),
    NAMED("LD_ATTR_IMM or LD_TEX_IMM", 0x066, -1, ""),
    NAMED("LEA_ATTR_IMM or LEA_TEX_IMM", 0x067, -1, ""),
    NAMED("ST_CVT", 0x071, -1, ""),
    NAMED("LD_ATTR or LD_TEX", 0x076, -1, ""),
    NAMED("LEA_ATTR or LEA_TEX", 0x077, -1, ""),
    NAMED("LD_TILE", 0x078, -1, ""),
    NAMED("ATEST", 0x07d, -1, ""),
    NAMED("BLEND", 0x07f, -1, ""),
    NAMED("WMASK", 0x095, -1, ""),
    NAMED("CUBE_SSEL or CUBE_TSEL", 0x0bc, -1, ""),
    NAMED("CUBEFACE1", 0x0c0, -1, ""),
    NAMED("CUBEFACE2", 0x0c1, -1, ""),
    NAMED("IDP", 0x0c2, -1, ""),
    NAMED("TEX_FETCH", 0x125, -1, ""),
    NAMED("TEX_SINGLE", 0x128, -1, ""),
    NAMED("TEX_GATHER", 0x129, -1, ""),
    NAMED("VAR_TEX_SINGLE", 0x138, -1, ""),
    NAMED("FMA_RSCALE_N", 0x161, -1, ""),
    NAMED("FMA_RSCALE_LEFT", 0x162, -1, ""),
    NAMED("FMA_RSCALE_SCALE16", 0x163, -1, ""),
    NAMED("64-bit IADD or SHADDX", 0x1a3, -1, ""),
    NAMED("64-bit IADD or SHADDX", 0x1ab, -1, ""),
    NAMED("a 64-bit shift", 0x1b7, -1, ""),
    NAMED("CLPER", 0x0a0, 15, "rr"),
    NAMED("ICMP_MULTI", 0x0f0, 2, "wwr"),
    NAMED("ICMP_MULTI", 0x0f8, 2, "wwr"),
};
/* clang-format on */

/* The secondary opcode follows the sources, and shares its bits with their modifiers. */
static int secondary_of(uint64_t word, const struct valhall_opcode *opcode)
{
    bool shifts = opcode->action == ALU_SHIFT_LEFT || opcode->action == ALU_SHIFT_RIGHT;

    if (opcode->sources[2])
        return softgpu_bits(word, 24, 9) & (shifts ? 0x103 : 0x3);
    return softgpu_bits(word, 16, opcode->primary == CONVERSIONS ? 5 : 4);
}

const struct valhall_opcode *softmali_valhall_opcode(uint64_t word)
{
    unsigned primary = softgpu_bits(word, 48, 9);

    /* Mesa pads shaders with zeros, which are not an instruction. */
    if (!word || word >> 63)
        return NULL;
    for (const struct valhall_opcode *at = opcodes; at < opcodes + SOFTGPU_COUNT(opcodes); at++)
        if (at->primary == primary &&
            (at->secondary < 0 || at->secondary == secondary_of(word, at)))
            return at;
    return NULL;
}
