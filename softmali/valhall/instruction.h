/* Valhall's instructions: the table of opcodes, and one 64-bit word taken apart. */
#ifndef SOFTMALI_VALHALL_INSTRUCTION_H
#define SOFTMALI_VALHALL_INSTRUCTION_H

#include "softmali/shader/alu.h"

/* What an opcode does, beyond enum softmali_action, and so which modifiers its word holds. */
enum valhall_action {
    VALHALL_NOT_SIMULATED = ALU_ACTIONS,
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
    VALHALL_CLAMPED,   /* ALU_PLAIN, with a clamp */
    VALHALL_SATURATED, /* the same, with a flag for saturation */
    VALHALL_IMMEDIATE, /* the same, with a constant as the second source */
    VALHALL_CONVERT_ROUNDED,
    VALHALL_PACK_FLOATS,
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
};

/* The fields that an action does not have are zero. */
struct valhall_instruction {
    const struct valhall_opcode *opcode;
    bool ends; /* the thread, afterwards */
    struct valhall_source sources[SOFTMALI_MAX_SOURCES];
    struct softmali_alu alu; /* counts the sources, whatever the action */
    unsigned destination;    /* the first register written */
    unsigned halves;         /* which of its two are written, for one that is computed */
    unsigned data;           /* the first register that a store or an atomic reads */
    int32_t immediate;

    enum softgpu_atomic atomic;
    bool if_zero;
    unsigned size;     /* of a memory access, in bytes */
    bool sign_extends; /* a load, of less than a word */
    bool returns;      /* an atomic's old value */
    uint32_t operand;  /* that ATOM1 implies */
};

/* Returns false for what is not simulated. `opcode` is set even then. */
bool softmali_valhall_parse(uint64_t word, struct valhall_instruction *instruction);

#endif
