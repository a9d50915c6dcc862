/*
 * The operations of a QPU's two ALUs, and the further ones into which translation spells out
 * conditions, flags, signals and magic registers. Each works on rows: a word for each of 16 lanes.
 */
#ifndef SOFTV3D_QPU_CODES_H
#define SOFTV3D_QPU_CODES_H

/* clang-format off */
/* d = f(a, b, c), as arithmetic.h defines them. Comparisons give all ones or zero. */
#define QPU_VECTOR_CODES(X) \
    X(MOVE) X(SELECT) X(ADD) X(SUBTRACT) X(MIN) X(MAX) X(UMIN) X(UMAX) X(SMUL24) X(MULTOP) \
    X(SHIFT_LEFT) X(SHIFT_RIGHT) X(SHIFT_RIGHT_SIGNED) X(ROTATE_RIGHT) \
    X(AND) X(OR) X(XOR) X(AND_NOT) X(NOR) \
    X(EQUAL) X(LESS) X(BELOW) X(CARRY) X(FEQUAL) X(FLESS) X(FLESS_OR_EQUAL) \
    X(FADD) X(FSUBTRACT) X(FMULTIPLY) X(FMIN) X(FMAX) X(RECIPROCAL) X(ABSOLUTE) X(ROUND_AS) \
    X(LOW_HALF) X(HIGH_HALF) X(TO_SIGNED) X(TO_UNSIGNED) X(FROM_SIGNED) X(FROM_UNSIGNED)
/* clang-format on */

#define QPU_DECLARE_CODE(name) QPU_##name,
enum qpu_code {
    QPU_VECTOR_CODES(QPU_DECLARE_CODE)

    QPU_UMUL24,         /* adds rtop, and clears it */
    QPU_FADD_FMULTIPLY, /* d = a + b and f = c * e, at once */
    QPU_PUSH,           /* flag B becomes A, and A becomes a */
    QPU_PUSH_ZERO,      /* the same, with whether a is zero */

    QPU_UNIFORM,  /* d is the next of the stream `immediate` */
    QPU_UNIFA,    /* points the second stream at a */
    QPU_TMU_DATA, /* a is for the next lookup */
    QPU_TMU_CONFIGURE,
    QPU_TMU_LOOKUP, /* at a, under the condition c; `immediate` says to take a configuration */
    QPU_TMU_RESULT,

    QPU_BRANCH,  /* decides it; see struct softv3d_op */
    QPU_BARRIER, /* the next switch waits for the supergroup */
    QPU_SWITCH,
    /* These end the block `immediate`. */
    QPU_JUMP,
    QPU_END,
    QPU_TRAP,

    /* Rarer ones, done a lane at a time by rare.c. */
    QPU_RECIPROCAL_ROOT,
    QPU_RECIPROCAL_ROOT_OF_SIZE,
    QPU_EXP2,
    QPU_LOG2,
    QPU_SINE, /* of a times pi */
    QPU_LEADING_ZEROS,
    QPU_PACK_LOW, /* b, with one half made of the float a */
    QPU_PACK_HIGH,
    QPU_PACK_BOTH,
    QPU_SWIZZLE, /* a's halves, as the enum qpu_unpack in b says */
    QPU_VFMIN,
    QPU_VFMAX,
    QPU_VFMULTIPLY,
    QPU_DERIVE_X,
    QPU_DERIVE_Y,
    QPU_FIRST_OF, /* 1 in the first lane where a is set */
    QPU_BROADCAST,
    QPU_BROADCAST_QUADS,
    QPU_ROTATE, /* across lanes, by b's first */
    QPU_ROTATE_QUADS,
    QPU_SET_LANES,

    /* Only in instructions. */
    QPU_NOP,
    QPU_NOT_SIMULATED,
    QPU_NOT,
    QPU_NEGATE,
    QPU_FMOVE,
    QPU_FCOMPARE,
    QPU_ROUND, /* in the order of enum softgpu_rounding */
    QPU_CEILING,
    QPU_FLOOR,
    QPU_TRUNCATE,
    QPU_TO_NEAREST,
    QPU_SHIFT_IN_A,
    QPU_SHIFT_IN_B,
    QPU_SHIFT_OUT,
    QPU_HALVES_A,
    QPU_HALVES_NOT_A,
    QPU_HALVES_B,
    QPU_HALVES_NOT_B,
    QPU_FIRST_A,
    QPU_FIRST_NOT_A,
    QPU_THREAD_INDEX,
    QPU_LANE_INDEX,
    QPU_LINK,
    QPU_LANE_FLAGS,
    QPU_BARRIER_ID,
    QPU_TMU_WAIT,
};
#undef QPU_DECLARE_CODE

#endif
