/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Symbolic expressions: the value of a write, in terms of reads that have not happened yet.
 *
 * An expression is postfix byte code over 64-bit values, without jumps, so its length bounds the
 * time and the memory that it takes. A register receives the low 32 bits of the value.
 */
#ifndef CODY_PROTO_CORE_EXPR_H
#define CODY_PROTO_CORE_EXPR_H

#include "proto/core/cursor.h"

#define CODY_EXPR_MAX_LENGTH 55u

enum cody_expr_op {
    CODY_EXPR_CONSTANT = 1, /* then a varint */
    CODY_EXPR_SYMBOL,       /* then a varint: the position of a READ among its commit's READs */

    /* These replace the last two values by one. Arithmetic wraps; a shift counts modulo 64. */
    CODY_EXPR_ADD,
    CODY_EXPR_SUBTRACT,
    CODY_EXPR_MULTIPLY,
    CODY_EXPR_AND,
    CODY_EXPR_OR,
    CODY_EXPR_XOR,
    CODY_EXPR_SHIFT_LEFT,
    CODY_EXPR_SHIFT_RIGHT,
    CODY_EXPR_SHIFT_RIGHT_SIGNED,
    CODY_EXPR_LAST = CODY_EXPR_SHIFT_RIGHT_SIGNED,
};

/* `op` is one of those that take two values. */
uint64_t cody_expr_apply(enum cody_expr_op op, uint64_t left, uint64_t right);

/* Fails if the code is malformed or too long, or names a read at or past `read_count`. */
bool cody_expr_evaluate(const uint8_t *code, size_t length, const uint32_t *reads,
                        size_t read_count, uint64_t *value);

/* Holds the text of any expression. */
#define CODY_EXPR_MAX_TEXT (6u * CODY_EXPR_MAX_LENGTH)

/* Gives text such as "(S0 | 0x10) & 0xff", or "?" for malformed code. Returns `text`. */
const char *cody_expr_print(const uint8_t *code, size_t length, char text[CODY_EXPR_MAX_TEXT]);

#endif
