/*
 * A shader, translated for the interpreter.
 *
 * A block runs from a branch's target through the next branch's delay slots, or to the thread's
 * end. What is in the pipeline at its start is part of its name, so that delay slots and the rules
 * about them are settled here, once, and cost nothing as it runs.
 */
#ifndef SOFTV3D_QPU_PROGRAM_H
#define SOFTV3D_QPU_PROGRAM_H

#include "softv3d/qpu/instruction.h"
#include "softv3d/state.h"

#define QPU_ROW_SIZE (SOFTV3D_LANES * sizeof(uint32_t))
#define QPU_MAX_WORDS 4u   /* of one lookup, for each lane */
#define QPU_QUEUE_ROWS 16u /* of results, which a QPU's threads divide */
#define QPU_NO_BLOCK UINT32_MAX

/* A thread's rows begin with the register file and the accumulators, as in enum qpu_address. */
enum qpu_row {
    QPU_ROW_A = QPU_R5 + 1, /* the flags, as all ones or zero */
    QPU_ROW_B,
    QPU_ROW_TOP, /* rtop, in its place in a product */
    QPU_ROW_LINK,
    QPU_ROW_LANE_FLAGS,
    QPU_ROW_LANE_INDEX,
    QPU_ROW_THREAD_INDEX,
    QPU_ROW_HALF_ONES,
    QPU_ROW_DATA,
    QPU_ROW_RESULTS = QPU_ROW_DATA + QPU_MAX_WORDS,
    QPU_ROW_TEMPORARIES = QPU_ROW_RESULTS + QPU_QUEUE_ROWS, /* they last for one instruction */
    QPU_ROW_SMALL = QPU_ROW_TEMPORARIES + 24,               /* the small immediates */
    QPU_ROWS = QPU_ROW_SMALL + QPU_SMALL_IMMEDIATES,
};

enum qpu_stream {
    QPU_UNIFORMS,
    QPU_UNIFORMS_A, /* ldunifa's */
    QPU_STREAMS,
};

/* Rows are given as byte offsets. */
struct softv3d_op {
    uint16_t code;
    uint16_t a;
    union {
        struct {
            uint16_t d, b, c, e;
        };
        struct qpu_branch branch; /* a is its register, and `immediate` its block */
    };
    union {
        uint32_t immediate;
        uint16_t f;
    };
};

/* What earlier instructions have left under way. The counts are of instructions still to come. */
struct softv3d_pipeline {
    uint8_t branch_slots, switch_slots, unifa_slots, sfu_slots;
    bool is_last; /* the next thread switch ends the thread */
    bool is_ending;
    bool has_top, has_lost_top; /* from a multop */
};

struct softv3d_entry {
    uint32_t address;
    struct softv3d_pipeline pipeline;
};

struct softv3d_block {
    struct softv3d_entry entry;
    struct softv3d_entry exit; /* after its last instruction; at a trap, that instruction */
    uint32_t first_op;
    uint32_t next[2]; /* if its branch is not taken, and if it is; or QPU_NO_BLOCK */
    uint32_t instructions, multiplies, unifa_reads, thread_index_reads;
    /* A trap's instruction, and what is wrong with it. Without a fault, it could not be fetched. */
    uint64_t word;
    const char *name, *fault;
};

struct softv3d_program {
    unsigned threads; /* on each QPU */
    bool is_alone;    /* the job has one batch, so a switch finds no other thread */
    bool may_read_thread_index;
    bool lacks_memory;
    uint32_t instruction_count;
    struct softv3d_op *ops;
    uint32_t op_count, op_room;
    struct softv3d_block *blocks; /* the first is the start */
    uint32_t block_count, block_room;
};

/* blocks.c */
/* Translates all that an entry leads to by fixed targets. False without memory. */
bool softv3d_translate_code(struct softv3d *gpu, struct softv3d_program *program,
                            struct softv3d_entry entry);
uint32_t softv3d_find_block(const struct softv3d_program *program, struct softv3d_entry entry);
void softv3d_free_program(struct softv3d *gpu, struct softv3d_program *program);

/* lower.c */
#define QPU_MAX_OPS 32u
/* Spells out all of an instruction but a branch or a thread switch. Returns how many it took. */
unsigned softv3d_lower(const struct qpu_instruction *instruction,
                       struct softv3d_op ops[QPU_MAX_OPS]);

/* rules.c */
/* The name of what in an instruction is left out of the simulation, or NULL. */
const char *softv3d_unsimulated(const struct qpu_instruction *instruction);
/* The rule that it breaks, as the end of a sentence about it, or NULL. */
const char *softv3d_broken_rule(const struct softv3d_program *program,
                                const struct softv3d_pipeline *pipeline,
                                const struct qpu_instruction *instruction);
/* Returns what follows the instruction: QPU_JUMP, QPU_SWITCH, QPU_END or QPU_NOP. */
enum qpu_code softv3d_advance_pipeline(struct softv3d_pipeline *pipeline,
                                       const struct qpu_instruction *instruction);

#endif
