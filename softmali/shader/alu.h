/*
 * An instruction that computes one register. Bifrost and Valhall encode these differently, and mean
 * the same by them.
 */
#ifndef SOFTMALI_SHADER_ALU_H
#define SOFTMALI_SHADER_ALU_H

#include "softmali/shader/lower.h"

#define SOFTMALI_MAX_SOURCES 4u

/* An instruction set numbers its own actions from ALU_ACTIONS on. */
enum softmali_action {
    ALU_PLAIN, /* the instruction's `code` */
    ALU_ROUND,
    ALU_CONVERT,
    ALU_PACK,
    ALU_ABSOLUTE,
    ALU_LEADING_ZEROS,
    ALU_HALVING_ADD,
    ALU_SHIFT_LEFT, /* by the second source; then `code`, with the third */
    ALU_SHIFT_RIGHT,
    ALU_MUX,
    ALU_SELECT,
    ALU_COMPARE, /* then `code`, with the third source */
    ALU_FLUSH,
    ALU_SPLIT,
    ALU_COSINE,
    ALU_ADD_LOG_MANTISSA,
    ALU_FMA_SCALED,
    ALU_ACTIONS,
};

/* What a comparison gives if it holds. */
enum softmali_truth {
    SOFTMALI_INTEGER_ONE,
    SOFTMALI_FLOAT_ONE,
    SOFTMALI_ALL_ONES,
};

enum softmali_mux {
    SOFTMALI_MUX_NEGATIVE,
    SOFTMALI_MUX_ZERO,
    SOFTMALI_MUX_FLOAT_ZERO,
    SOFTMALI_MUX_BITS,
};

/* How a source's word is read. */
struct softmali_source {
    struct softmali_type type;
    uint8_t elements[4]; /* the one that each element of the result reads */
    bool abs, neg, invert;
};

/* The modifiers that an action does not have are zero, and so are sources beyond the count. */
struct softmali_alu {
    enum softmali_action action;
    enum softmali_code code;
    struct softmali_type from, to;
    unsigned elements; /* of the result */
    unsigned source_count;
    struct softmali_source sources[SOFTMALI_MAX_SOURCES];

    enum softgpu_rounding rounding;
    enum softmali_clamp clamp;
    enum softmali_condition condition;
    enum softmali_truth result;
    enum softmali_mux mux;
    enum softgpu_split split;
    bool saturate, round_up, arithmetic, invert_result, flush_subnormals;
};

/* Types, for tables of opcodes. */
/* clang-format off */
#define U8 {SOFTMALI_UNSIGNED, 8}
#define U16 {SOFTMALI_UNSIGNED, 16}
#define U32 {SOFTMALI_UNSIGNED, 32}
#define S8 {SOFTMALI_SIGNED, 8}
#define S16 {SOFTMALI_SIGNED, 16}
#define S32 {SOFTMALI_SIGNED, 32}
#define F16 {SOFTMALI_FLOAT, 16}
#define F32 {SOFTMALI_FLOAT, 32}
/* clang-format on */

/*
 * Applies a swizzle, which is written as its element's size (b, h or w) and the element that each
 * position takes, such as "h10". An empty one is reserved, and gives false.
 */
bool softmali_swizzle(struct softmali_source *source, const char *text);

/* An atomic's kind, as both instruction sets number them. Each gives false for a reserved one. */
bool softmali_atomic_of(unsigned kind, enum softgpu_atomic *atomic);
/* The same for the instructions that imply their operand. */
bool softmali_atomic_one_of(unsigned kind, enum softgpu_atomic *atomic, uint32_t *operand);

/* The result, from the words of the sources. */
struct softmali_value softmali_build_alu(struct softmali_builder *builder,
                                         const struct softmali_alu *instruction,
                                         const struct softmali_value *words);

#endif
