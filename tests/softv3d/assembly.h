/* QPU instructions, written by hand. The parts of one are joined with `|`. */
#ifndef CODY_TESTS_SOFTV3D_ASSEMBLY_H
#define CODY_TESTS_SOFTV3D_ASSEMBLY_H

#include <stdint.h>

/* Sources. A and B read the registers that RF_A and RF_B name, and B may be SMALL instead. */
enum {
    R0,
    R1,
    R2,
    R3,
    R4,
    R5,
    A,
    B
};
#define RF_A(number) ((uint64_t)(number) << 6)
#define RF_B(number) ((uint64_t)(number))
#define SMALL(value) (SIGNAL(15) | ((value) & 31))

/* Destinations. A plain number is one of the register file. */
#define TO(accumulator) (64 + (accumulator))
enum {
    NOWHERE = TO(6),
    UNIFA = TO(9),
    TMUD = TO(11),
    TMUA,
    TMUAU,
    SYNCB = TO(18),
    SFU_RECIP,
    TMUC = TO(32),
    TMUS,
    R5REP = TO(55),
};

#define ADD_PART(opcode, to, a, b)                                                                 \
    ((uint64_t)(opcode) << 24 | (uint64_t)((to) & 63) << 32 | (uint64_t)((to) >> 6) << 44 |        \
     (b) << 15 | (a) << 12)
#define MULTIPLY_PART(opcode, to, a, b)                                                            \
    ((uint64_t)(opcode) << 58 | (uint64_t)((to) & 63) << 38 | (uint64_t)((to) >> 6) << 45 |        \
     (b) << 21 | (a) << 18)
#define ON_ADD(opcode, to, a, b) (ADD_PART(opcode, to, a, b) | MULTIPLY_PART(15, NOWHERE, 0, 4))
#define ON_MULTIPLY(opcode, to, a, b)                                                              \
    (MULTIPLY_PART(opcode, to, a, b) | ADD_PART(187, NOWHERE, 0, 0))

#define NOP ON_ADD(187, NOWHERE, 0, 0)
#define ADD(to, a, b) ON_ADD(56, to, a, b)
#define SUBTRACT(to, a, b) ON_ADD(60, to, a, b)
#define SHIFT_LEFT(to, a, b) ON_ADD(124, to, a, b)
#define SHIFT_RIGHT(to, a, b) ON_ADD(125, to, a, b)
#define AND(to, a, b) ON_ADD(181, to, a, b)
#define THREAD_INDEX(to) ON_ADD(187, to, 1, 0)
#define LANE_INDEX(to) ON_ADD(187, to, 2, 0)
#define TMU_WAIT ON_ADD(187, NOWHERE, 5, 2)
#define MOVE(to, a) ON_MULTIPLY(15, to, a, 7)
#define UMUL24(to, a, b) ON_MULTIPLY(3, to, a, b)
#define MULTOP(a, b) ON_MULTIPLY(10, NOWHERE, a, b)
#define FMULTIPLY(to, a, b) ON_MULTIPLY(21, to, a, b)

#define SIGNAL(number) ((uint64_t)(number) << 53)
#define FLAGS(bits) ((uint64_t)(bits) << 46)
#define THRSW SIGNAL(1)
#define LDUNIF SIGNAL(2)
#define LDTMU(to) (SIGNAL(4) | FLAGS(to))
#define LDUNIFRF(to) (SIGNAL(12) | FLAGS(to))
#define ROTATE(by) (SIGNAL(23) | ((by) & 31))
#define LDUNIFARF(to) (SIGNAL(25) | FLAGS(to))

/* The add ALU's tests, and each ALU's conditions. */
enum {
    PUSH_Z = 1,
    PUSH_N,
    PUSH_C,
    AND_Z,
    AND_NOT_Z,
    NOR_NOT_Z,
    NOR_Z,
    AND_N,
    AND_C = 12
};
enum {
    IF_A,
    IF_B,
    IF_NOT_A,
    IF_NOT_B
};
#define MULTIPLY_TEST(test) FLAGS(0x10 | (test))
#define ADD_IF(condition) FLAGS(0x20 | (condition) << 2)
#define MULTIPLY_IF(condition) FLAGS(0x30 | (condition) << 2)

/* `skipped` counts the instructions from the end of the delay slots, and may be negative. */
enum {
    ALWAYS,
    FIRST_A = 2,
    FIRST_NOT_A,
    ALL_A,
    ANY_NOT_A,
    ANY_A,
    ALL_NOT_A
};
#define BRANCH_TO(kind, condition) (SIGNAL(16) | (uint64_t)(condition) << 32 | (kind) << 12)
#define BRANCH(condition, skipped)                                                                 \
    (BRANCH_TO(1, condition) | (uint64_t)((skipped) & 0x1fffff) << 35 |                            \
     ((uint32_t)((skipped) * 8) & 0xff000000))
#define OF_LIVE_LANES (1u << 21)
#define AND_LINK (1u << 23)
#define AND_UNIFORMS(kind) (1u << 14 | (kind) << 15)
enum {
    ABSOLUTE,
    RELATIVE,
    LINK,
    REGISTER
};

#define SWITCH NOP | THRSW, NOP, NOP
#define BARRIER ON_ADD(187, SYNCB, 4, 2) | THRSW, NOP, NOP
/* The pair that marks the last switch, and the end. */
#define END NOP | THRSW, SWITCH, SWITCH

#define TMU_CONFIGURATION(operation, type) (0xffffff80u | (operation) << 3 | (type))

#endif
