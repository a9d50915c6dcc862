/* The opcodes of Bifrost's two units. One with the field u is named after its signed form. */
#include "softmali/bifrost/instruction.h"
#include "softmali/bifrost/pattern.h"

/* clang-format off */
#define NAMED(name, pattern) {name, pattern, BIFROST_NOT_SIMULATED, 0, "", U32, U32, 1}

/* A shift of a by b, for each size of element and each choice of b's bytes. */
#define SHIFTS(name, top, third, action, code, c, kind) \
    {name ".i32",   top "1 0yy bbb" third "aaa", action, code, "tb" c, kind##32, U32, 1}, \
    {name ".v2i16", top "0 1yy bbb" third "aaa", action, code, "tb" c, kind##16, U16, 2}, \
    {name ".v4i8",  top "0 0yy bbb" third "aaa", action, code, "tb" c, kind##8, U8, 4}, \
    {name ".v4i8",  top "1 100 bbb" third "aaa", action, code, "tt" c, kind##8, U8, 4}, \
    {name ".v2i16", top "1 1yy bbb" third "aaa", action, code, "tm" c, kind##16, U16, 2}

/* A sum or a difference, for each size of element and each way to widen b. */
#define SUMS(name, minus, code) \
    {name ".s32",   "1011110" minus "011 su0 bbb aaa", ALU_PLAIN, code, "tt", S32, S32, 1}, \
    {name ".s32",   "1011111" minus "11y su0 bbb aaa", ALU_PLAIN, code, "th", S32, S32, 1}, \
    {name ".s32",   "1011111" minus "0yy su0 bbb aaa", ALU_PLAIN, code, "tb", S32, S32, 1}, \
    {name ".v2s16", "1011110" minus "1xy su0 bbb aaa", ALU_PLAIN, code, "pp", S16, S16, 2}, \
    {name ".v2s16", "1011111" minus "11y su1 bbb aaa", ALU_PLAIN, code, "th", S16, S16, 2}, \
    {name ".v2s16", "1011111" minus "10y su0 bbb aaa", ALU_PLAIN, code, "tq", S16, S16, 2}, \
    {name ".v4s8",  "1011110" minus "010 su0 bbb aaa", ALU_PLAIN, code, "tt", S8, S8, 4}, \
    {name ".v4s8",  "1011111" minus "0yy su1 bbb aaa", ALU_PLAIN, code, "tb", S8, S8, 4}, \
    {name ".v4s8",  "1011111" minus "10y su1 bbb aaa", ALU_PLAIN, code, "tq", S8, S8, 4}

/* What both units have, with the same low bits. */
#define EITHER_UNIT(top) \
    {"MOV.i32",         top "1 100 101 101 aaa", ALU_PLAIN, OP_OR, "r", U32, U32, 1}, \
    {"FREXPE.f32",      top "1 11f f0- 1xx aaa", ALU_SPLIT, OP_EXPONENT, "o", F32, S32, 1}, \
    {"FREXPE.v2f16",    top "1 11f f0- 0xx aaa", ALU_SPLIT, OP_EXPONENT, "s", F16, S16, 2}, \
    {"FREXPM.f32",      top "1 101 1fA 1xx aaa", ALU_SPLIT, OP_MANTISSA, "o", F32, F32, 1}, \
    {"FREXPM.f32",      top "1 101 LPA 1xx aaa", ALU_SPLIT, OP_MANTISSA, "o", F32, F32, 1}, \
    {"FREXPM.v2f16",    top "1 101 1fA 0xx aaa", ALU_SPLIT, OP_MANTISSA, "s", F16, F16, 2}, \
    {"FREXPM.v2f16",    top "1 101 LPA 0xx aaa", ALU_SPLIT, OP_MANTISSA, "s", F16, F16, 2}, \
    {"F16_TO_F32",      top "0 110 100 01x aaa", ALU_CONVERT, 0, "h", F16, F32, 1}, \
    {"S16_TO_S32",      top "0 110 011 0xu aaa", ALU_CONVERT, 0, "h", S16, S32, 1}, \
    {"S8_TO_S32",       top "0 101 101 xxu aaa", ALU_CONVERT, 0, "b", S8, S32, 1}, \
    {"SEG_ADD",         top "1 010 1-0 SSS aaa", BIFROST_SEGMENT_ADD, 0, "r", U32, U32, 1}

static const struct bifrost_opcode fma_opcodes[] = {
    {"NOP",             "11100000001 100 101 100 011", BIFROST_NOP, 0, "", U32, U32, 1},

    /* Floats. */
    {"FMA.f32",         "00CBRQkk--A www ccc bbb aaa", ALU_PLAIN, OP_FMA, "LRt", F32, F32, 1},
    {"FADD.f32",        "010110kk--A www QPB bbb aaa", ALU_PLAIN, OP_FADD, "LR", F32, F32, 1},
    {"FMA_RSCALE.f32",  "01010RQA-kk ddd ccc bbb aaa", ALU_FMA_SCALED, 0, "ttti", F32, F32, 1},
    {"FROUND.f32",      "11100001100 0rr PA0 1xx aaa", ALU_ROUND, 0, "o", F32, F32, 1},
    {"FADD_LSCALE.f32", "11100001111 01Q BPA bbb aaa", ALU_ADD_LOG_MANTISSA, 0, "tt", F32, F32, 1},
    {"FMA.v2f16",       "10zzRQkk--y yxx ccc bbb aaa", ALU_PLAIN, OP_FMA_FOR_HALF, "sss", F16, F16, 2},
    {"FADD.v2f16",      "110110kk--y yxx QPE bbb aaa", ALU_PLAIN, OP_FADD, "ss", F16, F16, 2},
    {"FROUND.v2f16",    "11100001100 0rr PA0 0xx aaa", ALU_ROUND, 0, "s", F16, F16, 2},

    /* Integers. Mesa gives IADDC no carry. */
    {"IADDC.i32",       "01001111111 110 011 bbb aaa", ALU_PLAIN, OP_ADD, "tt", U32, U32, 1},
    {"IMUL.i32",        "11100111100 000 011 bbb aaa", ALU_PLAIN, OP_MULTIPLY, "tt", U32, U32, 1},
    {"IMUL.v2i16",      "1110010010y yxx 011 bbb aaa", ALU_PLAIN, OP_MULTIPLY, "ss", U16, U16, 2},
    {"IMUL.v4i8",       "11100111110 000 011 bbb aaa", ALU_PLAIN, OP_MULTIPLY, "tt", U8, U8, 4},
    {"IMUL.v4i8",       "11100111000 0yy 011 bbb aaa", ALU_PLAIN, OP_MULTIPLY, "tb", U8, U8, 4},
    {"CLZ.u32",         "11100000001 111 111 01- aaa", ALU_LEADING_ZEROS, 0, "t", U32, U32, 1},
    {"CLZ.v2u16",       "11100000001 111 011 xx- aaa", ALU_LEADING_ZEROS, 0, "s", U16, U16, 2},
    {"CLZ.v4u8",        "11100000001 111 110 01- aaa", ALU_LEADING_ZEROS, 0, "t", U8, U8, 4},
    {"POPCOUNT.i32",    "11100111100 011 011 011 aaa", ALU_PLAIN, OP_COUNT_ONES, "r", U32, U32, 1},
    {"BITREV.i32",      "11100000001 111 111 000 aaa", ALU_PLAIN, OP_REVERSE_BITS, "r", U32, U32, 1},

    /* Comparisons. Where two rows match, the first counts. */
    {"CSEL.i32",        "01011100011 ddd ccc bbb aaa", ALU_SELECT, 0, "ttrr", U32, U32, 1},
    {"CSEL.f32",        "010111000tt ddd ccc bbb aaa", ALU_SELECT, 0, "ttrr", F32, U32, 1},
    {"CSEL.s32",        "010111001ug ddd ccc bbb aaa", ALU_SELECT, 0, "ttrr", S32, U32, 1},
    {"CSEL.v2i16",      "11011100011 ddd ccc bbb aaa", ALU_SELECT, 0, "ttrr", U16, U16, 2},
    {"CSEL.v2f16",      "110111000tt ddd ccc bbb aaa", ALU_SELECT, 0, "ttrr", F16, U16, 2},
    {"CSEL.v2s16",      "110111001ug ddd ccc bbb aaa", ALU_SELECT, 0, "ttrr", S16, U16, 2},
    {"FCMP.f32",        "01001TTtttA www QPB bbb aaa", ALU_COMPARE, OP_OR, "LR", F32, U32, 1},
    {"FCMP.v2f16",      "11001TTttty yxx QPE bbb aaa", ALU_COMPARE, OP_OR, "ss", F16, U16, 2},

    /* Shifts. */
    SHIFTS("LSHIFT_AND", "0110001Oi0", "ccc", ALU_SHIFT_LEFT, OP_AND, "t", U),
    SHIFTS("LSHIFT_OR",  "0110001oI1", "ccc", ALU_SHIFT_LEFT, OP_OR, "t", U),
    SHIFTS("LSHIFT_XOR", "011001001o", "ccc", ALU_SHIFT_LEFT, OP_XOR, "t", U),
    SHIFTS("RSHIFT_AND", "0110000Oi0", "ccc", ALU_SHIFT_RIGHT, OP_AND, "t", U),
    SHIFTS("RSHIFT_OR",  "0110000oI1", "ccc", ALU_SHIFT_RIGHT, OP_OR, "t", U),
    SHIFTS("RSHIFT_XOR", "011001000o", "ccc", ALU_SHIFT_RIGHT, OP_XOR, "t", U),
    SHIFTS("ARSHIFT",    "0110011010", "011", ALU_SHIFT_RIGHT, OP_OR, "", S),

    /* Packing. */
    {"MKVEC.v2i16",     "11100001111 000 0yx bbb aaa", ALU_PACK, 0, "hh", U16, U16, 2},
    {"MKVEC.v4i8",      "1110001vzyx ddd ccc bbb aaa", ALU_PACK, 0, "eeee", U8, U8, 4},
    {"V2F32_TO_V2F16",  "1101110100- rrk kNJ bbb aaa", ALU_PACK, 0, "tt", F32, F16, 2},

    /* Atomics. Silicon joins a warp's, and ATOM_POST gives each thread its share. Here it has it. */
    {"ATOM_C1.i32",     "010111101G1 111 nnn bbb aaa", BIFROST_ATOMIC_ONE, 0, "rr", U32, U32, 1},
    {"ATOM_C.i32",      "010111101Gn nnn ccc bbb aaa", BIFROST_ATOMIC, 0, "rrr", U32, U32, 1},
    {"ATOM_POST.i32",   "11011101110 01. ... ... aaa", ALU_PLAIN, OP_OR, "r", U32, U32, 1},

    EITHER_UNIT("1110000000"),

    /* Named only so that a fault can name them. */
    NAMED("64-bit ATOM_C",           "010111100.. ... ... ... ..."),
    NAMED("DTSEL_IMM",               "11100001111 001 111 1.. ..."),
    NAMED("CUBEFACE1",               "11100000110 10. ... ... ..."),
    NAMED("IMULD",                   "11100001111 000 10. ... ..."),
    NAMED("IDP",                     "11100111110 1.. 011 ... ..."),
};

static const struct bifrost_opcode add_opcodes[] = {
    /* Control and memory. */
    {"NOP",             "00111101 100 101 100 100", BIFROST_NOP, 0, "", U32, U32, 1},
    {"BARRIER",         "11010111 100 001 110 100", BIFROST_BARRIER, 0, "", U32, U32, 1},
    {"JUMP",            "01101111 111 aaa 110 100", BIFROST_JUMP, 0, "r", U32, U32, 1},
    {"BRANCHZ",         "01101111 100 bbb xxZ aaa", BIFROST_BRANCH, 0, "cr", U32, U32, 1},
    {"LOAD.i32",        "01100000 110 SSS bbb aaa", BIFROST_LOAD, 4, "rr", U32, U32, 1},
    {"LOAD.i64",        "01100000 111 SSS bbb aaa", BIFROST_LOAD, 8, "rr", U32, U32, 1},
    {"LOAD.i96",        "01100101 010 SSS bbb aaa", BIFROST_LOAD, 12, "rr", U32, U32, 1},
    {"LOAD.i128",       "01100001 000 SSS bbb aaa", BIFROST_LOAD, 16, "rr", U32, U32, 1},
    {"LOAD.i8",         "01100000 0-- SSS bbb aaa", BIFROST_LOAD, 1, "rr", U32, U32, 1},
    {"LOAD.i16",        "01100000 10- SSS bbb aaa", BIFROST_LOAD, 2, "rr", U32, U32, 1},
    {"LOAD.i24",        "01100101 000 SSS bbb aaa", BIFROST_LOAD, 3, "rr", U32, U32, 1},
    {"LOAD.i48",        "01100101 001 SSS bbb aaa", BIFROST_LOAD, 6, "rr", U32, U32, 1},
    {"LOAD.i8",         "01100011 01X SSS bbb aaa", BIFROST_LOAD, 1, "rr", U32, U32, 1},
    {"LOAD.i16",        "01100011 00X SSS bbb aaa", BIFROST_LOAD, 2, "rr", U32, U32, 1},
    {"STORE.i32",       "01100010 110 SSS bbb aaa", BIFROST_STORE, 4, "rr", U32, U32, 1},
    {"STORE.i64",       "01100010 111 SSS bbb aaa", BIFROST_STORE, 8, "rr", U32, U32, 1},
    {"STORE.i96",       "01100101 110 SSS bbb aaa", BIFROST_STORE, 12, "rr", U32, U32, 1},
    {"STORE.i128",      "01100001 001 SSS bbb aaa", BIFROST_STORE, 16, "rr", U32, U32, 1},
    {"STORE.i8",        "01100010 000 SSS bbb aaa", BIFROST_STORE, 1, "rr", U32, U32, 1},
    {"STORE.i16",       "01100010 100 SSS bbb aaa", BIFROST_STORE, 2, "rr", U32, U32, 1},
    {"STORE.i24",       "01100101 100 SSS bbb aaa", BIFROST_STORE, 3, "rr", U32, U32, 1},
    {"STORE.i48",       "01100101 101 SSS bbb aaa", BIFROST_STORE, 6, "rr", U32, U32, 1},
    {"ATOM_CX",         "11010111 010 ... bbb aaa", BIFROST_SEND_ATOMIC, 0, "rr", U32, U32, 1},
    {"AXCHG.i32",       "01100100 00W 011 bbb aaa", BIFROST_EXCHANGE, SOFTGPU_ATOMIC_EXCHANGE, "rr", U32, U32, 1},
    {"ACMPXCHG.i32",    "01100100 01W 011 bbb aaa", BIFROST_EXCHANGE, SOFTGPU_ATOMIC_COMPARE_EXCHANGE, "rr", U32, U32, 1},

    /* Integers. */
    SUMS("IADD", "0", OP_ADD),
    SUMS("ISUB", "1", OP_SUBTRACT),
    {"HADD.s32",        "1011110h 011 0u1 bbb aaa", ALU_HALVING_ADD, 0, "tt", S32, S32, 1},
    {"HADD.v2s16",      "1011110h 1xy 0u1 bbb aaa", ALU_HALVING_ADD, 0, "pp", S16, S16, 2},
    {"HADD.v4s8",       "1011110h 010 0u1 bbb aaa", ALU_HALVING_ADD, 0, "tt", S8, S8, 4},
    {"IABS.s32",        "00111101 111 010 100 aaa", ALU_ABSOLUTE, 0, "t", S32, S32, 1},
    {"IABS.v2s16",      "00111101 111 010 xx1 aaa", ALU_ABSOLUTE, 0, "s", S16, S16, 2},
    {"IABS.v4s8",       "00111101 111 010 110 aaa", ALU_ABSOLUTE, 0, "t", S8, S8, 4},

    /* Comparisons. */
    {"ICMP.i32",        "01111011 0M1 10e bbb aaa", ALU_COMPARE, OP_OR, "tt", U32, U32, 1},
    {"ICMP.s32",        "01111011 0M1 0ug bbb aaa", ALU_COMPARE, OP_OR, "tt", S32, U32, 1},
    {"ICMP.v2i16",      "01111010 eMy yxx bbb aaa", ALU_COMPARE, OP_OR, "ss", U16, U16, 2},
    {"ICMP.v2s16",      "0111100g uMy yxx bbb aaa", ALU_COMPARE, OP_OR, "ss", S16, U16, 2},
    {"ICMP.v4i8",       "01111011 0M0 10e bbb aaa", ALU_COMPARE, OP_OR, "tt", U8, U8, 4},
    {"ICMP.v4s8",       "01111011 0M0 0ug bbb aaa", ALU_COMPARE, OP_OR, "tt", S8, U8, 4},
    {"MUX.i32",         "01110100 0mm ccc bbb aaa", ALU_MUX, 0, "rrr", U32, U32, 1},
    {"MUX.v2i16",       "011100xy zmm ccc bbb aaa", ALU_MUX, 0, "ppp", U16, U16, 2},
    {"MUX.v4i8",        "01110100 10m ccc bbb aaa", ALU_MUX, 0, "rrr", U8, U8, 4},

    /* Floats. */
    {"FADD.f32",        "0010A--k kww QPB bbb aaa", ALU_PLAIN, OP_FADD, "LR", F32, F32, 1},
    {"FMAX.f32",        "0000A--k k00 QPB bbb aaa", ALU_PLAIN, OP_FMAX, "tt", F32, F32, 1},
    {"FMIN.f32",        "0001A--k k00 QPB bbb aaa", ALU_PLAIN, OP_FMIN, "tt", F32, F32, 1},
    {"FROUND.f32",      "00111110 1rr PA0 1xx aaa", ALU_ROUND, 0, "o", F32, F32, 1},
    {"LDEXP.f32",       "01110100 110 --- bbb aaa", ALU_PLAIN, OP_LDEXP, "ti", F32, F32, 1},
    {"FRCP.f32",        "01100110 000 000 0AP aaa", ALU_PLAIN, OP_FRECIPROCAL, "t", F32, F32, 1},
    {"FRSQ.f32",        "01100110 000 100 0AP aaa", ALU_PLAIN, OP_RECIPROCAL_ROOT, "t", F32, F32, 1},
    {"FADD.v2f16",      "1010A--y yxx QPB bbb aaa", ALU_PLAIN, OP_FADD, "ss", F16, F16, 2},
    {"FMAX.v2f16",      "10000--y yxx QPE bbb aaa", ALU_PLAIN, OP_FMAX, "ss", F16, F16, 2},
    {"FMIN.v2f16",      "10010--y yxx QPE bbb aaa", ALU_PLAIN, OP_FMIN, "ss", F16, F16, 2},
    {"FROUND.v2f16",    "00111110 1rr PA0 0xx aaa", ALU_ROUND, 0, "s", F16, F16, 2},
    {"LDEXP.v2f16",     "01110100 111 --- bbb aaa", ALU_PLAIN, OP_LDEXP, "ti", F16, F16, 2},
    {"FRCP.f16",        "01100111 000 x10 -AP aaa", ALU_PLAIN, OP_FRECIPROCAL, "h", F16, F16, 1},
    {"FRSQ.f16",        "01100111 001 x10 -AP aaa", ALU_PLAIN, OP_RECIPROCAL_ROOT, "h", F16, F16, 1},

    /* Steps of transcendental functions. */
    {"FSIN_TABLE.u6",   "01100111 101 010 0-0 aaa", ALU_PLAIN, OP_SINE, "r", F32, F32, 1},
    {"FCOS_TABLE.u6",   "01100111 101 010 0-1 aaa", ALU_COSINE, 0, "r", F32, F32, 1},
    {"FLOGD.f32",       "01100110 001 101 000 aaa", ALU_PLAIN, OP_LOG2_SLOPE, "t", F32, F32, 1},
    {"FEXP.f32",        "01100110 101 011 bbb aaa", ALU_PLAIN, OP_EXP2, "rt", F32, F32, 1},

    /* Conversions and packing. */
    {"F32_TO_S32",      "00111100 100 110 rru aaa", ALU_CONVERT, 0, "t", F32, S32, 1},
    {"F16_TO_S32",      "00111100 010 1x0 rru aaa", ALU_CONVERT, 0, "h", F16, S32, 1},
    {"S32_TO_F32",      "00111100 101 111 rru aaa", ALU_CONVERT, 0, "t", S32, F32, 1},
    {"S16_TO_F32",      "00111100 110 011 1xu aaa", ALU_CONVERT, 0, "h", S16, F32, 1},
    {"S8_TO_F32",       "00111100 101 110 xxu aaa", ALU_CONVERT, 0, "b", S8, F32, 1},
    {"V2F16_TO_V2S16",  "00111100 001 0xx rru aaa", ALU_CONVERT, 0, "s", F16, S16, 2},
    {"V2S16_TO_V2F16",  "00111100 011 0xx rru aaa", ALU_CONVERT, 0, "s", S16, F16, 2},
    {"V2S8_TO_V2F16",   "00111100 100 0xx xxu aaa", ALU_CONVERT, 0, "d", S8, F16, 2},
    {"V2S8_TO_V2S16",   "00111100 011 1xx xxu aaa", ALU_CONVERT, 0, "d", S8, S16, 2},
    {"V2F32_TO_V2F16",  "0111011- rrk kNJ bbb aaa", ALU_PACK, 0, "tt", F32, F16, 2},
    {"MKVEC.v2i16",     "01110101 001 1yx bbb aaa", ALU_PACK, 0, "hh", U16, U16, 2},
    {"SWZ.v2i16",       "00111101 100 101 xx1 aaa", ALU_PLAIN, OP_OR, "s", U16, U16, 2},
    {"SWZ.v4i8",        "00111101 111 101 xxx aaa", ALU_PLAIN, OP_OR, "b", U8, U8, 4},

    EITHER_UNIT("0011110"),

    /* Named only so that a fault can name them: images, textures, subgroups, and the G71's steps. */
    NAMED("LD_ATTR_TEX",             "0100.... .11 ... ... ..."),
    NAMED("LD_ATTR_TEX",             "1100010. .11 ... ... ..."),
    NAMED("LEA_ATTR_TEX",            "110000.. .11 ... ... ..."),
    NAMED("LEA_ATTR_TEX",            "11001000 011 ... ... ..."),
    NAMED("ST_CVT",                  "11001001 1.. ... ... ..."),
    NAMED("TEXC",                    "11010111 00. ... ... ..."),
    NAMED("TEXS",                    ".1011... ... ... ... ..."),
    NAMED("CUBE_SSEL or CUBE_TSEL",  "00111110 0.. ... ... ..."),
    NAMED("CLPER",                   "011111.. ... ... ... ..."),
    NAMED("CLPER_OLD",               "00111111 000 011 ... ..."),
    NAMED("WMASK",                   "00111101 011 100 ... ..."),
    NAMED("LD_GCLK",                 "11010111 100 000 000 ..."),
    NAMED("64-bit AXCHG or ACMPXCHG", "01100100 0.. 100 ... ..."),
    NAMED("FRCP_APPROX",             "01100111 000 000 ... ..."),
    NAMED("FRCP_APPROX",             "01100111 000 0.1 ... ..."),
    NAMED("FRSQ_APPROX",             "01100111 000 100 ... ..."),
    NAMED("FRSQ_APPROX",             "01100111 000 1.1 ... ..."),
    NAMED("FEXP_TABLE",              "01100111 101 011 0.. ..."),
    NAMED("FLOG_TABLE",              "01100111 .01 100 ... ..."),

    /* Last, since other opcodes use what these leave reserved. */
    {"FCMP.f32",        "0011TTPB Aww ttt bbb aaa", ALU_COMPARE, OP_OR, "LR", F32, U32, 1},
    {"FCMP.v2f16",      "1011TTPy yxx ttt bbb aaa", ALU_COMPARE, OP_OR, "ss", F16, U16, 2},
};
/* clang-format on */

const struct bifrost_opcode *softmali_bifrost_opcode(enum bifrost_unit unit, uint32_t word)
{
    const struct bifrost_opcode *opcodes = unit == BIFROST_FMA ? fma_opcodes : add_opcodes;
    size_t count = unit == BIFROST_FMA ? SOFTGPU_COUNT(fma_opcodes) : SOFTGPU_COUNT(add_opcodes);

    for (size_t i = 0; i < count; i++)
        if (bifrost_matches(opcodes[i].pattern, word, bifrost_width(unit)))
            return &opcodes[i];
    return NULL;
}
