#include "workload/json/expression.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The operators by their first character, from the loosest to the tightest. */
static const char *const levels[] = {"<>", "+-", "*/%"};

#define LEVELS (sizeof(levels) / sizeof(*levels))

struct parser {
    const char *at;
    const struct cody_scope *scope;
    struct cody_error *error;
};

size_t cody_identifier_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

const struct cody_variable *cody_scope_find(const struct cody_scope *scope, const char *name,
                                            size_t length)
{
    for (size_t i = scope->count; i--;)
        if (!strncmp(scope->variables[i].name, name, length) && !scope->variables[i].name[length])
            return &scope->variables[i];
    return NULL;
}

static char peek(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t");
    return *parser->at;
}

static bool fail_expecting(const struct parser *parser, const char *expected)
{
    return *parser->at ? cody_fail(parser->error, "expected %s at \"%s\"", expected, parser->at)
                       : cody_fail(parser->error, "expected %s at its end", expected);
}

static bool take(struct parser *parser, const char *token)
{
    if (peek(parser) != *token)
        return fail_expecting(parser, token);
    parser->at++;
    return true;
}

static bool apply(struct parser *parser, char operation, int64_t *left, int64_t right)
{
    bool overflows;

    if ((operation == '/' || operation == '%') && !right)
        return cody_fail(parser->error, "it divides by zero");
    if (operation == '+')
        overflows = __builtin_add_overflow(*left, right, left);
    else if (operation == '-')
        overflows = __builtin_sub_overflow(*left, right, left);
    else if (operation == '*')
        overflows = __builtin_mul_overflow(*left, right, left);
    else if (operation == '<' || operation == '>')
        overflows = right < 0 || right > 62;
    else if (!(overflows = *left == INT64_MIN && right == -1))
        *left = operation == '/' ? *left / right : *left % right;
    if (!overflows && operation == '<')
        overflows = __builtin_mul_overflow(*left, (int64_t)1 << right, left);
    if (!overflows && operation == '>')
        *left >>= right;
    return !overflows || cody_fail(parser->error, "it does not fit in 64 bits");
}

static bool parse(struct parser *parser, size_t level, int64_t *value);

static bool call(struct parser *parser, const char *name, size_t length, int64_t *value)
{
    bool is_min = length == 3 && !memcmp(name, "min", 3);
    bool is_max = length == 3 && !memcmp(name, "max", 3);
    int64_t other;

    if (!is_min && !is_max && (length != 8 || memcmp(name, "ceil_div", 8) != 0))
        return cody_fail(parser->error, "the functions are min, max and ceil_div");
    if (!take(parser, "(") || !parse(parser, 0, value) || !take(parser, ",") ||
        !parse(parser, 0, &other) || !take(parser, ")"))
        return false;
    if (is_min || is_max) {
        *value = (*value < other) == is_min ? *value : other;
        return true;
    }
    int64_t dividend = *value;

    if (!apply(parser, '/', value, other))
        return false;
    *value += *value * other != dividend && (dividend < 0) == (other < 0);
    return true;
}

static bool parse_name(struct parser *parser, size_t length, int64_t *value)
{
    const char *name = parser->at;
    const struct cody_variable *variable = cody_scope_find(parser->scope, name, length);

    parser->at += length;
    if (peek(parser) == '(')
        return call(parser, name, length, value);
    if (!variable || variable->is_fraction)
        return cody_fail(parser->error, "%.*s is not %s", (int)length, name,
                         variable ? "a whole number" : "defined");
    *value = variable->value;
    return true;
}

static bool parse_operand(struct parser *parser, int64_t *value)
{
    char first = peek(parser), *end;
    size_t length = cody_identifier_length(parser->at);
    int64_t operand;

    *value = 0;
    if (length)
        return parse_name(parser, length, value);
    if (first == '(')
        return take(parser, "(") && parse(parser, 0, value) && take(parser, ")");
    if (first == '-' || first == '+') {
        parser->at++;
        return parse_operand(parser, &operand) && apply(parser, first, value, operand);
    }
    if (!isdigit((unsigned char)first))
        return fail_expecting(parser, "a number or a name");
    errno = 0;
    *value = strtoll(parser->at, &end, strncasecmp(parser->at, "0x", 2) ? 10 : 16);
    parser->at = end;
    return !errno || cody_fail(parser->error, "it does not fit in 64 bits");
}

static bool parse(struct parser *parser, size_t level, int64_t *value)
{
    if (level == LEVELS)
        return parse_operand(parser, value);
    if (!parse(parser, level + 1, value))
        return false;
    while (peek(parser) && strchr(levels[level], *parser->at)) {
        char operation = *parser->at;
        int64_t right;

        if (!level && parser->at[1] != operation)
            break;
        parser->at += level ? 1 : 2;
        if (!parse(parser, level + 1, &right) || !apply(parser, operation, value, right))
            return false;
    }
    return true;
}

bool cody_expression_evaluate(const char *text, const struct cody_scope *scope, int64_t *value,
                              struct cody_error *error)
{
    struct parser parser = {text, scope, error};

    if (strnlen(text, CODY_MAX_EXPRESSION + 1) > CODY_MAX_EXPRESSION)
        return cody_fail(error, "an expression has at most %u bytes", CODY_MAX_EXPRESSION);
    return (parse(&parser, 0, value) &&
            (!peek(&parser) || fail_expecting(&parser, "one of + - * / % << >>"))) ||
           cody_fail_within(error, "\"%s\"", text);
}
