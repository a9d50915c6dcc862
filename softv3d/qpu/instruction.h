/* A QPU instruction of V3D 4.2, taken apart: a branch, or an add, a multiply and signals. */
#ifndef SOFTV3D_QPU_INSTRUCTION_H
#define SOFTV3D_QPU_INSTRUCTION_H

#include "softgpu/bits.h"
#include "softv3d/qpu/codes.h"

#define QPU_SMALL_IMMEDIATES 48u

enum qpu_signal {
    QPU_THRSW = 1 << 0,
    QPU_LDVARY = 1 << 1,
    QPU_LDTMU = 1 << 2,
    QPU_LDTLB = 1 << 3,
    QPU_LDTLBU = 1 << 4,
    QPU_LDUNIF = 1 << 5,
    QPU_LDUNIFRF = 1 << 6,
    QPU_LDUNIFA = 1 << 7,
    QPU_LDUNIFARF = 1 << 8,
    QPU_WRTMUC = 1 << 9,
    QPU_UCB = 1 << 10,
    QPU_ROTATES = 1 << 11,
    QPU_SMALL_IMMEDIATE = 1 << 12,
    /* These name a destination, in the place of the conditions. */
    QPU_ADDRESSED = QPU_LDVARY | QPU_LDTMU | QPU_LDTLB | QPU_LDTLBU | QPU_LDUNIFRF | QPU_LDUNIFARF,
};

/* Destinations. Those below QPU_R0 are the register file's, and the rest are the magic ones. */
enum qpu_address {
    QPU_R0 = 64,
    QPU_R4 = QPU_R0 + 4,
    QPU_R5,
    QPU_NOWHERE,
    QPU_TO_UNIFA = QPU_R0 + 9,
    QPU_TMUD = QPU_R0 + 11,
    QPU_TMUA,
    QPU_TMUAU,
    QPU_SYNCB = QPU_R0 + 18,
    QPU_SFU_FIRST, /* six functions, whose result comes to r4 */
    QPU_SFU_LAST = QPU_R0 + 24,
    QPU_TMUC = QPU_R0 + 32,
    QPU_R5REP = QPU_R0 + 55,
};

/* Sources. Those below are the accumulators. */
enum qpu_mux {
    QPU_MUX_A = 6,
    QPU_MUX_B,
};

enum qpu_unpack {
    QPU_WHOLE,
    QPU_SIZE,
    QPU_LOW, /* one half, as a float */
    QPU_HIGH,
    QPU_FLOAT_TWICE, /* the rest give two halves */
    QPU_LOW_TWICE,
    QPU_HIGH_TWICE,
    QPU_SWAPPED,
};

enum qpu_pack {
    QPU_INTO_WHOLE,
    QPU_INTO_LOW,
    QPU_INTO_HIGH,
};

enum qpu_condition {
    QPU_ALWAYS,
    QPU_IF_A,
    QPU_IF_B,
    QPU_IF_NOT_A,
    QPU_IF_NOT_B,
};

enum qpu_test {
    QPU_NO_TEST,
    QPU_ZERO,
    QPU_NEGATIVE,
    QPU_CARRIES,
};

/* What a test does to flag A. */
enum qpu_update {
    QPU_PUSHES,
    QPU_ANDS,
    QPU_ANDS_INVERSE,
    QPU_NORS_INVERSE,
    QPU_NORS,
};

/* What one of the two ALUs does. */
struct qpu_operation {
    enum qpu_code code;
    const char *name;
    bool is_float; /* its result, for a test */
    unsigned source_count;
    uint8_t muxes[2];
    enum qpu_unpack unpacks[2];
    uint8_t destination; /* QPU_NOWHERE for a nop */
    enum qpu_pack pack;
    enum qpu_condition condition;
    enum qpu_test test;
    enum qpu_update update;
};

enum qpu_branch_condition {
    QPU_TAKEN,
    QPU_FIRST_HAS_A = 2,
    QPU_FIRST_LACKS_A,
    QPU_ALL_HAVE_A,
    QPU_ANY_LACKS_A,
    QPU_ANY_HAS_A,
    QPU_ALL_LACK_A,
};

/* The lanes that have a say in a branch. */
enum qpu_voters {
    QPU_EVERY_LANE,
    QPU_LIVE_LANES,
    QPU_LIVE_QUADS,
};

enum qpu_target {
    QPU_TO_ABSOLUTE,
    QPU_TO_RELATIVE,
    QPU_TO_LINK,
    QPU_TO_REGISTER,
    QPU_TO_NONE, /* the uniforms go on as they are */
};

struct qpu_branch {
    uint8_t condition, voters, code_target, uniforms_target;
    bool links;
};

struct qpu_instruction {
    struct qpu_operation add, multiply; /* nops, in a branch */
    unsigned signals;
    uint8_t signal_destination; /* or QPU_NOWHERE */
    uint8_t registers[2];       /* that the muxes A and B read */
    bool is_branch;
    struct qpu_branch branch;
    uint32_t offset;
};

/* decode.c */
/* False for a reserved encoding. */
bool softv3d_decode(uint64_t word, struct qpu_instruction *instruction);
uint32_t softv3d_small_immediate(unsigned index);

#endif
