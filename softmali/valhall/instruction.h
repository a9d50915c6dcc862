/* Valhall's instructions: the table of opcodes, and one 64-bit word taken apart. */
#ifndef SOFTMALI_VALHALL_INSTRUCTION_H
#define SOFTMALI_VALHALL_INSTRUCTION_H

#include "softmali/shader/lower.h"

/* What an opcode does, and so which modifiers its word holds. */
enum valhall_action {
    VALHALL_NOT_SIMULATED,
    VALHALL_NOP,
    VALHALL_BARRIER,
    VALHALL_BRANCH,
    VALHALL_LOAD,
    VALHALL_LOAD_BUFFER,
    VALHALL_BUFFER_ADDRESS,
    VALHALL_STORE,
    VALHALL_ATOMIC,
    VALHALL_ATOMIC_RETURN,
    VALHALL_ATOMIC_ONE,

    /* The rest compute one register. */
    VALHALL_PLAIN,     /* the opcode's `code`, with no modifier */
    VALHALL_CLAMPED,   /* the same, with a clamp */
    VALHALL_SATURATED, /* the same, with a flag for saturation */
    VALHALL_IMMEDIATE, /* the same, with a constant as the second source */
    VALHALL_ROUND,
    VALHALL_CONVERT,
    VALHALL_CONVERT_ROUNDED,
    VALHALL_PACK,
    VALHALL_PACK_FLOATS,
    VALHALL_PACK_BYTES,
    VALHALL_ABSOLUTE,
    VALHALL_LEADING_ZEROS,
    VALHALL_HALVING_ADD,
    VALHALL_SHIFT_LEFT, /* then the opcode's `code` */
    VALHALL_SHIFT_RIGHT,
    VALHALL_MUX,
    VALHALL_SELECT,
    VALHALL_COMPARE, /* then the opcode's `code` */
    VALHALL_FLUSH,
    VALHALL_SPLIT,
    VALHALL_COSINE,
    VALHALL_ADD_LOG_MANTISSA,
    VALHALL_FMA_SCALED,
};

/*
 * `sources` has a letter for each, which says where its modifiers are and how it is read:
 *   r raw bits          t plain, of the opcode's type     i plain, a signed integer
 *   s swizzled          f swizzled, with abs and neg      a with abs and neg
 *   w widened           n raw bits, perhaps inverted      l a shift's byte
 *   b a byte            p a byte to pack                  d two bytes
 *   c a condition       A a 64-bit address
 */
struct valhall_opcode {
    const char *name;
    uint16_t primary;
    int16_t secondary; /* or -1 */
    uint8_t action;
    uint8_t code;
    char sources[5];
    struct softmali_type from, to;
    uint8_t elements;
};

/* NULL if the word is no instruction that Mesa knows of. */
const struct valhall_opcode *softmali_valhall_opcode(uint64_t word);

enum valhall_origin {
    VALHALL_REGISTER,
    VALHALL_UNIFORM,
    VALHALL_CONSTANT,
    VALHALL_SPECIAL,
};

/* The words of special values: a page of 32, and a place in it. */
enum valhall_special {
    VALHALL_THREAD_STORAGE = 1 * 32 + 2,
    VALHALL_WORKGROUP_STORAGE = 1 * 32 + 6,
    VALHALL_LANE_ID = 3 * 32 + 2,
};

struct valhall_source {
    enum valhall_origin origin;
    uint32_t value; /* the register's or uniform's number, the constant, or a valhall_special */
    struct softmali_type type;
    uint8_t elements[4]; /* the one that each element of the result reads */
    bool abs, neg, invert;
};

enum valhall_result {
    VALHALL_INTEGER_ONE,
    VALHALL_FLOAT_ONE,
    VALHALL_ALL_ONES,
};

enum valhall_mux {
    VALHALL_MUX_NEGATIVE,
    VALHALL_MUX_ZERO,
    VALHALL_MUX_FLOAT_ZERO,
    VALHALL_MUX_BITS,
};

/* The fields that an action does not have are zero. */
struct valhall_instruction {
    const struct valhall_opcode *opcode;
    bool ends; /* the thread, afterwards */
    unsigned source_count;
    struct valhall_source sources[4];
    unsigned destination; /* the first register written */
    unsigned halves;      /* which of its two are written, for one that is computed */
    unsigned data;        /* the first register that a store or an atomic reads */
    int32_t immediate;

    enum softmali_rounding rounding;
    enum softmali_clamp clamp;
    enum softmali_condition condition;
    enum valhall_result result;
    enum valhall_mux mux;
    enum softmali_split split;
    enum softmali_atomic atomic;
    bool saturate, round_up, arithmetic, invert_result, if_zero, flush_subnormals;
    unsigned size;     /* of a memory access, in bytes */
    bool sign_extends; /* a load, of less than a word */
    bool returns;      /* an atomic's old value */
    uint32_t operand;  /* that ATOM1 implies */
};

/* Returns false for what is not simulated. `opcode` is set even then. */
bool softmali_valhall_parse(uint64_t word, struct valhall_instruction *instruction);

/* arithmetic.c: the register's new value, from the words of the sources. */
struct softmali_value softmali_valhall_compute(struct softmali_builder *builder,
                                               const struct valhall_instruction *instruction,
                                               const struct softmali_value *words);

#endif
