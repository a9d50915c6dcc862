// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "proto/core/expr.h"

uint64_t cody_expr_apply(enum cody_expr_op op, uint64_t left, uint64_t right)
{
    unsigned shift = right % 64;

    switch (op) {
    case CODY_EXPR_ADD:
        return left + right;
    case CODY_EXPR_SUBTRACT:
        return left - right;
    case CODY_EXPR_MULTIPLY:
        return left * right;
    case CODY_EXPR_AND:
        return left & right;
    case CODY_EXPR_OR:
        return left | right;
    case CODY_EXPR_XOR:
        return left ^ right;
    case CODY_EXPR_SHIFT_LEFT:
        return left << shift;
    case CODY_EXPR_SHIFT_RIGHT:
        return left >> shift;
    default:
        return left >> 63 ? ~(~left >> shift) : left >> shift;
    }
}

bool cody_expr_evaluate(const uint8_t *code, size_t length, const uint32_t *reads,
                        size_t read_count, uint64_t *value)
{
    struct cody_reader reader = cody_reader_of(code, length);
    uint64_t stack[CODY_EXPR_MAX_LENGTH / 2 + 1]; /* an operand takes two bytes or more */
    unsigned depth = 0;

    if (length > CODY_EXPR_MAX_LENGTH)
        return false;
    while (reader.left && !reader.failed) {
        enum cody_expr_op op = (enum cody_expr_op)cody_read_fixed(&reader, 1);

        if (op == CODY_EXPR_CONSTANT) {
            stack[depth++] = cody_read_varint(&reader, ~0ull);
        } else if (op == CODY_EXPR_SYMBOL && read_count) {
            stack[depth++] = reads[cody_read_varint(&reader, read_count - 1)];
        } else if (op >= CODY_EXPR_ADD && op <= CODY_EXPR_LAST && depth >= 2) {
            depth--;
            stack[depth - 1] = cody_expr_apply(op, stack[depth - 1], stack[depth]);
        } else {
            return false;
        }
    }
    if (reader.failed || depth != 1)
        return false;
    *value = stack[0];
    return true;
}
