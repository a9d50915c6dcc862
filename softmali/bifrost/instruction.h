/* Bifrost's instructions: the tables of opcodes, and one unit's word taken apart. */
#ifndef SOFTMALI_BIFROST_INSTRUCTION_H
#define SOFTMALI_BIFROST_INSTRUCTION_H

#include "softmali/bifrost/clause.h"
#include "softmali/shader/alu.h"

/* What an opcode does, beyond enum softmali_action. */
enum bifrost_action {
    BIFROST_NOT_SIMULATED = ALU_ACTIONS,
    BIFROST_NOP,
    BIFROST_BARRIER,
    BIFROST_JUMP,
    BIFROST_BRANCH,
    BIFROST_SEGMENT_ADD, /* the FMA unit makes an address's low word, and the ADD unit its high */
    BIFROST_LOAD,        /* of `code` bytes */
    BIFROST_STORE,
    BIFROST_EXCHANGE,    /* `code` is an enum softgpu_atomic */
    BIFROST_ATOMIC,      /* the FMA unit says what is to be done ... */
    BIFROST_ATOMIC_ONE,  /* ... or this way, if the operand is 1 ... */
    BIFROST_SEND_ATOMIC, /* ... and the ADD unit of the same tuple does it */
};

/*
 * The fields of a pattern (pattern.h):
 *   a b c d  sources              x y z v  their swizzles       w  the swizzles of a and b
 *   A B C    abs of a, b, c       P Q R    neg of a, b, c       J N  abs, neg of both a and b
 *   E  abs of a and b, together with the order of their places
 *   i o  inverts c, the result    I O  does so if clear
 *   k clamp     r rounding        s saturates     h rounds up   u  the integers are unsigned
 *   t condition g greater, or also equal          e equal, or unequal
 *   T what a comparison gives     M it gives all ones           m  what a MUX tests
 *   f mantissa's range            L if clear, a logarithm's     Z  branches if zero
 *   S segment   W workgroup's     X if clear, extends the sign  n  kind of atomic     G it returns
 *   .  no effect                  -  a modifier that is simulated only as zero
 *
 * `sources` has a letter for each, which says how it is read: t as the opcode's type, r as raw
 * bits, i as a signed integer, and any other through that row of parse.c's swizzles.
 */
struct bifrost_opcode {
    const char *name;
    const char *pattern;
    uint8_t action;
    uint8_t code;
    char sources[SOFTMALI_MAX_SOURCES + 1];
    struct softmali_type from, to;
    uint8_t elements;
};

static inline unsigned bifrost_width(enum bifrost_unit unit)
{
    return unit == BIFROST_FMA ? 23 : 20;
}

/* NULL if there is none. */
const struct bifrost_opcode *softmali_bifrost_opcode(enum bifrost_unit unit, uint32_t word);

/* Where a source comes from. The first three are the tuple's register ports. */
enum bifrost_place {
    BIFROST_THIS_FMA = BIFROST_PORTS, /* its result; to the FMA unit itself, zero */
    BIFROST_FAST_LOW,
    BIFROST_FAST_HIGH,
    BIFROST_LAST_FMA, /* the results of the tuple before */
    BIFROST_LAST_ADD,
};

enum bifrost_segment {
    BIFROST_GLOBAL = 1,
    BIFROST_WORKGROUP = 2,
    BIFROST_UNIFORM_BUFFER = 4,
    BIFROST_THREAD = 7,
};

/* The fields that an action does not have are zero. */
struct bifrost_instruction {
    const struct bifrost_opcode *opcode;
    uint8_t places[SOFTMALI_MAX_SOURCES];
    struct softmali_alu alu; /* counts the sources, whatever the action */
    enum bifrost_segment segment;
    enum softgpu_atomic atomic;
    uint32_t operand; /* that BIFROST_ATOMIC_ONE implies */
    bool returns;     /* an atomic's old value */
    bool sign_extends, if_zero;
};

/* Returns false for what is not simulated. `opcode` is set even then. */
bool softmali_bifrost_parse(enum bifrost_unit unit, uint32_t word,
                            struct bifrost_instruction *instruction);

#endif
