/*
 * A decoded shader, in a form that owes nothing to any instruction set.
 *
 * An operation works on a wave of 64 threads at once. Its operands are rows of the wave's file,
 * each a 32-bit word for every thread. Narrower types, swizzles and modifiers are spelled out as
 * further operations (lower.h), and constants and uniforms are rows too.
 */
#ifndef SOFTMALI_SHADER_PROGRAM_H
#define SOFTMALI_SHADER_PROGRAM_H

#include "softgpu/atomic.h"
#include "softgpu/maths.h"
#include "softmali/fault.h"

#define SOFTMALI_LANES 64u
#define SOFTMALI_ROW_SIZE (SOFTMALI_LANES * sizeof(uint32_t))

enum softmali_row {
    SOFTMALI_REGISTERS = 64,                          /* rows below this are r0 to r63 */
    SOFTMALI_ROW_THREAD_STORAGE = SOFTMALI_REGISTERS, /* an address: low word, then high */
    SOFTMALI_ROW_WORKGROUP_STORAGE = SOFTMALI_ROW_THREAD_STORAGE + 2,
    SOFTMALI_ROW_LANE_ID = SOFTMALI_ROW_WORKGROUP_STORAGE + 2,
    SOFTMALI_ROW_FORWARDED, /* what Bifrost passes on without a register */
    SOFTMALI_ROW_TEMPORARIES = SOFTMALI_ROW_FORWARDED + 4, /* they last for one instruction */
    SOFTMALI_ROW_CONSTANTS = SOFTMALI_ROW_TEMPORARIES + 80,
    SOFTMALI_ROWS = 256,
};

/* A bit for each register of a shader that was given 32. */
#define SOFTMALI_HALF_THE_REGISTERS 0xffff00000000ffffull

/* clang-format off */
/* d = f(a, b, c), as arithmetic.h defines them. Comparisons give all ones or zero. */
#define SOFTMALI_VECTOR_OPS(X) \
    X(MOVE) X(SPLAT) X(ADD) X(ADD_IMMEDIATE) X(SUBTRACT) X(MULTIPLY) X(AND) X(OR) X(XOR) \
    X(SHIFT_LEFT) X(SHIFT_RIGHT) X(SHIFT_RIGHT_SIGNED) X(SELECT) X(SELECT_BITS) \
    X(EQUAL) X(UNEQUAL) X(BELOW) X(BELOW_OR_EQUAL) X(LESS) X(LESS_OR_EQUAL) \
    X(FEQUAL) X(FUNEQUAL) X(FLESS) X(FLESS_OR_EQUAL) \
    X(FADD) X(FMULTIPLY) X(FMA) X(FMIN) X(FMAX) X(FRECIPROCAL) X(FLUSH) X(FROUND) \
    X(SIGNED_TO_FLOAT) X(UNSIGNED_TO_FLOAT) X(FLOAT_TO_SIGNED) X(FLOAT_TO_UNSIGNED)
/* clang-format on */

#define SOFTMALI_DECLARE_OP(name) OP_##name,
enum softmali_code {
    SOFTMALI_VECTOR_OPS(SOFTMALI_DECLARE_OP)

    /* Rarer ones, done a thread at a time by scalar.c. */
    OP_FIRST_SCALAR,
    OP_ADD_SATURATED = OP_FIRST_SCALAR, /* c is the type's bits, negated if it is signed */
    OP_SUBTRACT_SATURATED,
    OP_LEADING_ZEROS,
    OP_COUNT_ONES,
    OP_REVERSE_BITS,
    OP_INTEGER_TO_FLOAT, /* b is the rounding, and c is 1 if a is signed */
    OP_HALF_TO_FLOAT,
    OP_FLOAT_TO_HALF, /* b is the rounding */
    OP_FMA_FOR_HALF,  /* rounded so that rounding again, to a half, does no harm */
    OP_LDEXP,
    OP_MANTISSA, /* b is an enum softgpu_split */
    OP_EXPONENT,
    OP_RECIPROCAL_ROOT,
    OP_EXP2,       /* of a, in 8.24 fixed point; b is the same number as a float */
    OP_LOG2_SLOPE, /* log2(m) / (m - 1), for a's mantissa m as SOFTGPU_SPLIT_LOG has it */
    OP_SINE,       /* of a times pi / 32 */

    /* Memory, at the address b:a + immediate. */
    OP_FIRST_MEMORY,
    OP_LOAD = OP_FIRST_MEMORY, /* `size` bytes into d onwards, filled up with zeros */
    OP_STORE,                  /* `size` bytes from c onwards */
    OP_ATOMIC,                 /* `size` is the kind, c the operand and e what it is compared to */
    OP_LOAD_BUFFER,  /* as LOAD, at offset a + immediate of the buffer with handle b and index e */
    OP_BUFFER_FIELD, /* of the buffer with handle a; the immediate is the field */

    /* Control. A target is in the immediate. */
    OP_BRANCH_IF_ANY, /* of a's bits in b is set */
    OP_BRANCH_IF_NONE,
    OP_JUMP,
    OP_BARRIER,
    OP_END,
    OP_TRAP, /* faults with the program's trap number `immediate` */
};
#undef SOFTMALI_DECLARE_OP

enum softmali_buffer_field {
    SOFTMALI_BUFFER_LOW,
    SOFTMALI_BUFFER_HIGH,
    SOFTMALI_BUFFER_SIZE,
};

/* The high word of the address that an offset beyond a buffer gets. No page has it. */
#define SOFTMALI_OUT_OF_BOUNDS 0x80000000u
#define SOFTMALI_MAX_BUFFERS 128u
/* The index of a buffer whose handle is known only when the shader runs. */
#define SOFTMALI_ANY_BUFFER SOFTMALI_MAX_BUFFERS

/* Memory that a shader names by a handle, and whose bounds the GPU checks. */
struct softmali_buffer {
    uint32_t handle;
    uint32_t size;
    uint64_t address;
};

/* Rows are given as byte offsets into the file. */
struct softmali_op {
    uint8_t code;
    uint8_t size;
    uint16_t d, a, b, c, e;
    uint32_t immediate;
};

static inline bool softmali_is_branch(const struct softmali_op *op)
{
    return op->code >= OP_BRANCH_IF_ANY && op->code <= OP_JUMP;
}

/* From d on. */
static inline unsigned softmali_rows_written(const struct softmali_op *op)
{
    if (op->code == OP_LOAD || op->code == OP_LOAD_BUFFER)
        return (op->size + 3) / 4;
    return op->code != OP_STORE && op->code < OP_BRANCH_IF_ANY;
}

#define SOFTMALI_MAX_TRAPS 8u

/* As softgpu_counts, for one thread that would run a program's operations in order. */
struct softmali_tally {
    uint32_t instructions, multiply_adds, bytes_read, bytes_written;
};

struct softmali_program {
    struct softmali_op *ops;
    struct softmali_tally *tallies; /* for each operation, of all up to and including it */
    uint32_t op_count;
    unsigned constant_count;
    uint32_t constants[SOFTMALI_ROWS - SOFTMALI_ROW_CONSTANTS];
    unsigned buffer_count;
    struct softmali_buffer buffers[SOFTMALI_MAX_BUFFERS];
    unsigned trap_count;
    struct softmali_fault traps[SOFTMALI_MAX_TRAPS];
};

/* The result of an operation below OP_FIRST_MEMORY, for one thread. */
uint32_t softmali_evaluate(enum softmali_code code, uint32_t a, uint32_t b, uint32_t c);

/* The buffer with a handle. For an unknown handle, an empty one. */
const struct softmali_buffer *softmali_find_buffer(const struct softmali_program *program,
                                                   uint32_t handle);
uint32_t softmali_buffer_field(const struct softmali_buffer *buffer,
                               enum softmali_buffer_field field);

#endif
