/*
 * A clause is Bifrost's unit of fetching and branching: a header, up to eight tuples and some
 * constants, packed into 128-bit quadwords. A tuple is an instruction for the FMA unit, then one
 * for the ADD unit, and the few registers that the two may touch.
 */
#ifndef SOFTMALI_BIFROST_CLAUSE_H
#define SOFTMALI_BIFROST_CLAUSE_H

#include "softmali/fault.h"

#define BIFROST_QUADWORD_SIZE 16u
#define BIFROST_MAX_QUADWORDS 8u
#define BIFROST_MAX_TUPLES 8u
#define BIFROST_PORTS 3u
#define BIFROST_NO_REGISTER 0xffu

enum bifrost_unit {
    BIFROST_FMA,
    BIFROST_ADD,
    BIFROST_UNITS,
};

struct bifrost_tuple {
    uint32_t words[BIFROST_UNITS];
    uint8_t reads[BIFROST_PORTS];  /* registers, or BIFROST_NO_REGISTER */
    uint8_t writes[BIFROST_UNITS]; /* likewise */
    uint8_t fast_access;           /* the pair of uniforms, constants or special values it reads */
};

struct bifrost_constant {
    uint64_t bits;    /* but for the lowest four, which each tuple gives for itself */
    bool is_relative; /* the high word is a 28-bit distance from the clause's start */
};

struct bifrost_clause {
    unsigned quadwords;
    unsigned tuple_count, constant_count;
    struct bifrost_tuple tuples[BIFROST_MAX_TUPLES];
    struct bifrost_constant constants[2 * BIFROST_MAX_QUADWORDS];
    unsigned staging; /* the first register that its load, store or atomic passes data in */
    bool flush_floats, flush_halves;
    bool ends; /* the thread, afterwards */
};

/* Reads up to BIFROST_MAX_QUADWORDS. Returns NULL, or what is wrong with the clause. */
const char *softmali_bifrost_unpack(const uint64_t *code, struct bifrost_clause *clause);

#endif
