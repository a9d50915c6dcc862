#include "workload/opencl/options.h"

#include <ctype.h>
#include <string.h>

#include "proto/core/plan.h"
#include "workload/json/expression.h"

static const char *const travelling[] = {CODY_BUILD_OPTIONS};
/* These ask for what is so anyway, or permit what the compiler need not do. */
static const char *const needless[] = {
    "-cl-std=CL1.0",
    "-cl-kernel-arg-info",
    "-cl-strict-aliasing",
    "-cl-no-subgroup-ifp",
    "-cl-uniform-work-group-size",
    "-g",
    "-O1",
    "-O2",
    "-O3",
};

static size_t place_of(const char *word, const char *const *words, size_t count)
{
    size_t at = 0;

    while (at < count && strcmp(word, words[at]) != 0)
        at++;
    return at;
}

uint32_t cody_cl_option_bit(const char *word)
{
    size_t at = place_of(word, travelling, CODY_COUNT(travelling));

    return at < CODY_COUNT(travelling) ? 1u << at : 0;
}

void cody_cl_options_print(uint32_t bits, struct cody_buffer *text)
{
    cody_buffer_add(text, "", 0);
    for (unsigned i = 0; i < CODY_COUNT(travelling); i++)
        if (bits >> i & 1)
            cody_buffer_printf(text, "%s%s", text->size ? " " : "", travelling[i]);
}

/* Double quotes hold blanks within a word, and \" is the quote itself. False at the end. */
static bool next_word(const char **text, struct cody_buffer *word)
{
    const char *at = *text;
    bool quoted = false;

    word->size = 0;
    cody_buffer_add(word, "", 0);
    while (isspace((unsigned char)*at))
        at++;
    if (!*at)
        return false;
    for (; *at && (quoted || !isspace((unsigned char)*at)); at++) {
        if (*at == '"')
            quoted = !quoted;
        else if (*at == '\\' && at[1] == '"')
            cody_buffer_add(word, ++at, 1);
        else
            cody_buffer_add(word, *at == '\n' || *at == '\r' ? " " : at, 1);
    }
    *text = at;
    return true;
}

static bool add_macro(struct cody_buffer *macros, char letter, const char *text,
                      struct cody_error *error)
{
    size_t name = cody_identifier_length(text), head = strcspn(text, "=");

    if (!name || (text[name] && (letter == 'U' || !strchr("=(", text[name]))))
        return cody_fail(error, "the build option -%c needs a macro's name, and has '%.100s'",
                         letter, text);
    if (letter == 'U')
        cody_buffer_printf(macros, "#undef %s\n", text);
    else /* the blank line ends a value whose last character is a backslash */
        cody_buffer_printf(macros, "#define %.*s %s\n\n", (int)head, text,
                           text[head] ? text + head + 1 : "1");
    return true;
}

static bool take(struct cody_cl_options *options, struct cody_buffer *word, const char **rest,
                 struct cody_error *error)
{
    const char *text = (char *)word->data;
    uint32_t bit = cody_cl_option_bit(text);

    options->bits |= bit;
    if (bit || place_of(text, needless, CODY_COUNT(needless)) < CODY_COUNT(needless))
        return true;
    if (!strcmp(text, "-cl-arm-non-uniform-work-group-size")) {
        cody_buffer_printf(&options->macros, CODY_CL_NON_UNIFORM_LINE);
        return true;
    }
    if (text[0] != '-' || !text[1] || !strchr("DUI", text[1]))
        return cody_fail(error, "cody's OpenCL 1.2 has no build option '%.100s'", text);
    char letter = text[1];
    bool is_joined = text[2];

    if (!is_joined && !next_word(rest, word))
        return cody_fail(error, "the build option -%c has no value", letter);
    text = (char *)word->data + (is_joined ? 2 : 0);
    if (letter != 'I')
        return add_macro(&options->macros, letter, text, error);
    cody_buffer_add(&options->folders, text, strlen(text) + 1);
    return true;
}

bool cody_cl_options_parse(struct cody_cl_options *options, const char *text,
                           struct cody_error *error)
{
    struct cody_buffer word = {0};
    bool done = strnlen(text, CODY_KERNEL_MAX_SOURCE) < CODY_KERNEL_MAX_SOURCE ||
                cody_fail(error, "the build options are over the limit of 1 MiB");

    while (done && next_word(&text, &word))
        done = take(options, &word, &text, error);
    cody_buffer_free(&word);
    return done || cody_error_blame(error, CODY_CAUSE_ARGUMENT);
}

void cody_cl_options_free(struct cody_cl_options *options)
{
    cody_buffer_free(&options->macros);
    cody_buffer_free(&options->folders);
}
