// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Apart from the evaluator, so that a client that never prints does not link it. */
#include "proto/core/action.h"
#include "proto/core/expr.h"

struct token {
    enum cody_expr_op op;
    uint64_t operand;
    const struct token *first; /* of the subexpression that this token ends */
};

static void put(struct cody_writer *out, const char *text)
{
    while (*text)
        cody_write_bytes(out, text++, 1);
}

static void put_number(struct cody_writer *out, uint64_t number, unsigned base)
{
    if (number >= base)
        put_number(out, number / base, base);
    cody_write_bytes(out, &"0123456789abcdef"[number % base], 1);
}

static void put_token(struct cody_writer *out, const struct token *token, bool nested)
{
    static const char *const signs[] = {
        [CODY_EXPR_ADD] = " + ",
        [CODY_EXPR_SUBTRACT] = " - ",
        [CODY_EXPR_MULTIPLY] = " * ",
        [CODY_EXPR_AND] = " & ",
        [CODY_EXPR_OR] = " | ",
        [CODY_EXPR_XOR] = " ^ ",
        [CODY_EXPR_SHIFT_LEFT] = " << ",
        [CODY_EXPR_SHIFT_RIGHT] = " >> ",
        [CODY_EXPR_SHIFT_RIGHT_SIGNED] = " s>> ",
    };

    if (token->op < CODY_EXPR_ADD) {
        put(out, token->op == CODY_EXPR_SYMBOL ? "S" : "0x");
        put_number(out, token->operand, token->op == CODY_EXPR_SYMBOL ? 10 : 16);
        return;
    }
    put(out, nested ? "(" : "");
    put_token(out, token[-1].first - 1, true);
    put(out, signs[token->op]);
    put_token(out, token - 1, true);
    put(out, nested ? ")" : "");
}

/* Returns the last token, or NULL for malformed code. */
static const struct token *parse(const uint8_t *code, size_t length, struct token *tokens)
{
    struct cody_reader reader = cody_reader_of(code, length);
    struct token *token = tokens;

    for (; reader.left && !reader.failed; token++) {
        *token = (struct token){.op = (enum cody_expr_op)cody_read_fixed(&reader, 1)};
        if (token->op == CODY_EXPR_CONSTANT || token->op == CODY_EXPR_SYMBOL) {
            token->operand = cody_read_varint(
                &reader, token->op == CODY_EXPR_SYMBOL ? CODY_COMMIT_MAX_READS - 1 : ~0ull);
            token->first = token;
        } else if (token->op && token->op <= CODY_EXPR_LAST && token > tokens &&
                   token[-1].first > tokens) {
            token->first = token[-1].first[-1].first;
        } else {
            return NULL;
        }
    }
    return !reader.failed && token > tokens && token[-1].first == tokens ? token - 1 : NULL;
}

const char *cody_expr_print(const uint8_t *code, size_t length, char text[CODY_EXPR_MAX_TEXT])
{
    struct cody_writer out = {.data = (uint8_t *)text, .capacity = CODY_EXPR_MAX_TEXT};
    struct token tokens[CODY_EXPR_MAX_LENGTH];
    const struct token *last = length <= CODY_EXPR_MAX_LENGTH ? parse(code, length, tokens) : NULL;

    if (last)
        put_token(&out, last, false);
    else
        put(&out, "?");
    cody_write_fixed(&out, 0, 1);
    return text;
}
