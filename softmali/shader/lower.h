/*
 * What Mali's instruction sets have in common, spelled out as operations: packed types, modifiers
 * and conditions. A packed instruction is done one element at a time, each widened to 32 bits.
 */
#ifndef SOFTMALI_SHADER_LOWER_H
#define SOFTMALI_SHADER_LOWER_H

#include "softmali/shader/builder.h"

enum softmali_kind {
    SOFTMALI_UNSIGNED,
    SOFTMALI_SIGNED,
    SOFTMALI_FLOAT,
};

struct softmali_type {
    uint8_t kind;
    uint8_t bits;
};

enum softmali_condition {
    SOFTMALI_EQ,
    SOFTMALI_GT,
    SOFTMALI_GE,
    SOFTMALI_NE,
    SOFTMALI_LT,
    SOFTMALI_LE,
    SOFTMALI_GT_OR_LT,
    SOFTMALI_TOTAL_LE, /* in the order of all bit patterns */
};

enum softmali_clamp {
    SOFTMALI_NO_CLAMP,
    SOFTMALI_CLAMP_POSITIVE,
    SOFTMALI_CLAMP_SIGNED_UNIT,
    SOFTMALI_CLAMP_UNIT,
};

/* Element `index` of a word, as a 32-bit value of its kind. */
struct softmali_value softmali_extract(struct softmali_builder *builder, struct softmali_value word,
                                       struct softmali_type type, unsigned index);
/* The reverse, with zeros in the other elements. */
struct softmali_value softmali_place(struct softmali_builder *builder, struct softmali_value value,
                                     struct softmali_type type, unsigned index,
                                     enum softgpu_rounding rounding);

struct softmali_value softmali_abs_neg(struct softmali_builder *builder,
                                       struct softmali_value value, bool abs, bool neg);
struct softmali_value softmali_clamp(struct softmali_builder *builder, struct softmali_value value,
                                     enum softmali_clamp clamp);
/* Makes zero of a value that a float of so many bits could hold only as a subnormal. */
struct softmali_value softmali_flush(struct softmali_builder *builder, struct softmali_value value,
                                     unsigned bits);
/* All ones or zero. */
struct softmali_value softmali_compare(struct softmali_builder *builder, enum softmali_kind kind,
                                       enum softmali_condition condition, struct softmali_value a,
                                       struct softmali_value b);
/* Between kinds. Integers saturate at the limits of `to`. */
struct softmali_value softmali_convert(struct softmali_builder *builder,
                                       struct softmali_value value, enum softmali_kind from,
                                       struct softmali_type to, enum softgpu_rounding rounding);
/* Puts the address of a buffer's byte in two rows. Beyond the buffer, it is one that faults. */
void softmali_buffer_address(struct softmali_builder *builder, unsigned row,
                             struct softmali_value handle, struct softmali_value offset);

#endif
