/*
 * Builds a program, for the decoder of an instruction set. It works out whatever depends only on
 * constants and uniforms, and leaves out operations that change nothing.
 *
 * A shader is decoded twice. The first pass finds the branch targets. Between those, the second
 * follows constants through registers, which is where Mesa puts the handles of buffers.
 */
#ifndef SOFTMALI_SHADER_BUILDER_H
#define SOFTMALI_SHADER_BUILDER_H

#include "softmali/shader/program.h"

/* A constant, or what a row holds at the moment that the value is used. */
struct softmali_value {
    bool is_constant;
    uint32_t bits; /* or the row */
};

struct softmali_address {
    struct softmali_value low, high;
    int32_t offset;
};

/* A branch to this label ends the thread. */
#define SOFTMALI_END_LABEL (1u << 30)

struct softmali_label {
    uint32_t op;
    bool is_target;
};

struct softmali_builder {
    struct softmali_program *program;
    const struct softgpu_host *host;
    bool flush_floats, flush_halves; /* subnormal ones count as zero */
    uint32_t op_capacity, tally_capacity;
    struct softmali_tally tally; /* of the instructions so far; the next operation gets it */
    struct softmali_label *labels;
    uint32_t label_count, label_capacity;
    uint32_t surveyed_labels; /* those of the first pass, once it is over */
    uint64_t known;           /* a bit for each register that holds a constant */
    uint32_t contents[SOFTMALI_REGISTERS];
    unsigned temporaries;
    bool exhausted;
};

static inline struct softmali_value softmali_constant(uint32_t bits)
{
    return (struct softmali_value){true, bits};
}

static inline struct softmali_value softmali_row(unsigned row)
{
    return (struct softmali_value){false, row};
}

static inline bool softmali_is(struct softmali_value value, uint32_t bits)
{
    return value.is_constant && value.bits == bits;
}

/* Starts an instruction, which ends the life of all temporary values. */
void softmali_build_instruction(struct softmali_builder *builder);
/* Starts one that a branch may lead to. Labels count up from 0. */
void softmali_build_label(struct softmali_builder *builder);
/* Counts one of the GPU's instructions, before its operations, of which there may be none. */
void softmali_build_count(struct softmali_builder *builder);
/* Uses up a label. A branch to it faults. */
void softmali_build_gap(struct softmali_builder *builder);
/* Ends the first pass. */
void softmali_build_again(struct softmali_builder *builder);
/* Resolves the branches and frees the labels. The caller frees `ops` and `tallies` in any case. */
bool softmali_build_finish(struct softmali_builder *builder, struct softmali_fault *fault);

/* Operations below OP_FIRST_MEMORY. */
struct softmali_value softmali_op3(struct softmali_builder *builder, enum softmali_code code,
                                   struct softmali_value a, struct softmali_value b,
                                   struct softmali_value c);
struct softmali_value softmali_op2(struct softmali_builder *builder, enum softmali_code code,
                                   struct softmali_value a, struct softmali_value b);
struct softmali_value softmali_op1(struct softmali_builder *builder, enum softmali_code code,
                                   struct softmali_value a);
/* softmali_op2 with a constant. */
struct softmali_value softmali_op_with(struct softmali_builder *builder, enum softmali_code code,
                                       struct softmali_value a, uint32_t b);
/* A temporary value is used up by this. */
void softmali_assign(struct softmali_builder *builder, unsigned row, struct softmali_value value);
/* A row for the rest of this instruction. */
unsigned softmali_temporary(struct softmali_builder *builder);

void softmali_build_load(struct softmali_builder *builder, unsigned row, unsigned size,
                         struct softmali_address address);
void softmali_build_store(struct softmali_builder *builder, unsigned row, unsigned size,
                          struct softmali_address address);
/* The old value goes to `row`. */
void softmali_build_atomic(struct softmali_builder *builder, unsigned row, enum softgpu_atomic kind,
                           struct softmali_address address, struct softmali_value value,
                           struct softmali_value compared);
/* The program's buffers must be known by now. Words beyond a buffer's end read as zero. */
void softmali_build_buffer_load(struct softmali_builder *builder, unsigned row, unsigned size,
                                struct softmali_value handle, struct softmali_value offset);
struct softmali_value softmali_build_buffer_field(struct softmali_builder *builder,
                                                  struct softmali_value handle,
                                                  enum softmali_buffer_field field);

/* Branches if any of the value's bits in `mask` is set, or with `if_none` if none is. */
void softmali_build_branch(struct softmali_builder *builder, struct softmali_value value,
                           uint32_t mask, bool if_none, uint32_t label);
/* OP_BARRIER or OP_END. */
void softmali_build_control(struct softmali_builder *builder, enum softmali_code code);
/* The job fails with this fault if a thread gets here. */
void softmali_build_trap(struct softmali_builder *builder, const struct softmali_fault *fault);

#endif
