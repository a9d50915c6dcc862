#include "proto/core/expr.h"
#include "tests/unit.h"

#include <string.h>

#define CODE(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define SYMBOL(index) CODY_EXPR_SYMBOL, index
#define NUMBER(small) CODY_EXPR_CONSTANT, small

static const uint32_t reads[] = {0xf0, 0x80000001};

static void check(const uint8_t *code, size_t length, uint64_t expected, const char *expected_text)
{
    char text[CODY_EXPR_MAX_TEXT];
    uint64_t value;

    assert_true(cody_expr_evaluate(code, length, reads, CODY_COUNT(reads), &value));
    assert_int_equal(value, expected);
    assert_string_equal(cody_expr_print(code, length, text), expected_text);
}

static void check_malformed(const uint8_t *code, size_t length)
{
    char text[CODY_EXPR_MAX_TEXT];
    uint64_t value;

    assert_false(cody_expr_evaluate(code, length, reads, CODY_COUNT(reads), &value));
    assert_string_equal(cody_expr_print(code, length, text), "?");
}

TEST(values_and_text)
{
    check(CODE(SYMBOL(1)), 0x80000001, "S1");
    check(CODE(SYMBOL(0), NUMBER(1), CODY_EXPR_OR, NUMBER(0x11), CODY_EXPR_AND), 0x11,
          "(S0 | 0x1) & 0x11");
    check(CODE(NUMBER(0), SYMBOL(0), NUMBER(2), CODY_EXPR_MULTIPLY, CODY_EXPR_SUBTRACT), -0x1e0ull,
          "0x0 - (S0 * 0x2)");
    check(
        CODE(SYMBOL(1), NUMBER(32), CODY_EXPR_SHIFT_LEFT, NUMBER(32), CODY_EXPR_SHIFT_RIGHT_SIGNED),
        0xffffffff80000001, "(S1 << 0x20) s>> 0x20");
    check(CODE(SYMBOL(0), NUMBER(68), CODY_EXPR_SHIFT_RIGHT), 0xf, "S0 >> 0x44");
}

TEST(malformed_code)
{
    check_malformed(NULL, 0);
    check_malformed(CODE(0));
    check_malformed(CODE(CODY_EXPR_CONSTANT));
    check_malformed(CODE(CODY_EXPR_CONSTANT, 0x80));
    check_malformed(CODE(SYMBOL(64)));
    check_malformed(CODE(NUMBER(1), CODY_EXPR_ADD));
    check_malformed(CODE(NUMBER(1), NUMBER(1)));
    check_malformed(CODE(NUMBER(1), NUMBER(1), CODY_EXPR_LAST + 1));
}

TEST(a_symbol_must_have_been_read)
{
    uint64_t value;

    assert_false(cody_expr_evaluate(CODE(SYMBOL(2)), reads, 2, &value));
    assert_false(cody_expr_evaluate(CODE(SYMBOL(0)), NULL, 0, &value));
}

/* All operands first: the deepest stack, and the longest text, for its length. */
static size_t deepest(uint8_t *code, size_t operands)
{
    for (size_t i = 0; i < operands; i++) {
        code[2 * i] = CODY_EXPR_CONSTANT;
        code[2 * i + 1] = 0x40;
    }
    memset(code + 2 * operands, CODY_EXPR_SHIFT_RIGHT_SIGNED, operands - 1);
    return 3 * operands - 1;
}

TEST(length_is_bounded)
{
    const size_t most = (CODY_EXPR_MAX_LENGTH + 1) / 3;
    uint8_t code[2 * CODY_EXPR_MAX_LENGTH];
    char text[CODY_EXPR_MAX_TEXT];
    size_t length = deepest(code, most);
    uint64_t value;

    assert_true(cody_expr_evaluate(code, length, NULL, 0, &value));
    assert_in_range(strlen(cody_expr_print(code, length, text)), length, sizeof(text) - 1);
    check_malformed(code, deepest(code, most + 1));
    memset(code, CODY_EXPR_CONSTANT, sizeof(code));
    check_malformed(code, CODY_EXPR_MAX_LENGTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_text),
        cmocka_unit_test(malformed_code),
        cmocka_unit_test(a_symbol_must_have_been_read),
        cmocka_unit_test(length_is_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
