#include "lib/wording.h"

#include <ctype.h>
#include <string.h>

#include "lib/options.h"
#include "proto/core/types.h"

/* Flags that are no option's name. The first that matches counts. */
static const struct phrase {
    const char *flags, *words;
    enum cody_option option;
} phrases[] = {
    {"--tee needs OP-TEE, or --daemon SOCKET for gpushimd",
     "this runtime needs OP-TEE, but gpushimd has a trusted client too", CODY_OPTION_RUNTIME},
    {"`cody enroll --tee`", "`cody enroll` for the trusted client", CODY_OPTION_NONE},
    {"with --tee", "in the trusted client", CODY_OPTION_RUNTIME},
    {"--tee", "the trusted client", CODY_OPTION_RUNTIME},
    {"--daemon", "gpushimd", CODY_OPTION_RUNTIME},
    {"--sim timing", "option `timing`", CODY_OPTION_TIMING},
    {"--print-graph", "a callback for the graph", CODY_OPTION_NONE},
    {"come by --input", "are bound for each run", CODY_OPTION_NONE},
    {"with --share-with", "by sharing with them", CODY_OPTION_NONE},
    {"--allow-yield", "list of those who may", CODY_OPTION_NONE},
    {"--allow", "list of users", CODY_OPTION_NONE},
    {"`cody keys forget --all`", "`cody keys forget`", CODY_OPTION_NONE},
    {"`cody pack --weights-out`", "`cody pack`", CODY_OPTION_NONE},
    {"`cody fleet certify --name HOST`", "`cody fleet certify` for this one", CODY_OPTION_NONE},
};

/* The command that follows this ends the line, and has the user's own names in it. */
#define RECORD_COMMAND ": `cody record MODEL -o "

static size_t length_at(const char *at, const char *words)
{
    size_t length = strlen(words);

    return strncmp(at, words, length) != 0 || isalnum((unsigned char)at[length]) ||
                   at[length] == '-'
               ? 0
               : length;
}

/* If flags start here: adds their words to `to`, and returns their length. */
static size_t translate(const char *at, struct cody_error *to, enum cody_option *option)
{
    size_t length;

    for (size_t i = 0; i < CODY_COUNT(phrases); i++) {
        if ((length = length_at(at, phrases[i].flags))) {
            cody_error_append(to, "%s", phrases[i].words);
            *option = phrases[i].option;
            return length;
        }
    }
    for (const struct lib_option_kind *kind = lib_option_kinds; kind->flag; kind++) {
        if ((length = length_at(at, kind->flag))) {
            cody_error_append(to, "option `%s`", kind->flag + strlen("--"));
            *option = kind->option;
            return length;
        }
    }
    return 0;
}

/* Whether the line quotes `text`, which may be NULL, around the dashes of a flag at `at`. */
static bool quotes(const char *line, const char *at, const char *text)
{
    size_t length = text ? strlen(text) : 0;

    for (const char *from = line; length && from <= at; from++)
        if ((size_t)(at - from) + strlen("--") < length && !strncmp(from, text, length))
            return true;
    return false;
}

static bool is_callers(const char *line, const char *at, const struct cody_options *options,
                       const char *path)
{
    for (size_t i = 0; i < options->count; i++)
        if (quotes(line, at, options->values[i].text))
            return true;
    return quotes(line, at, path);
}

enum cody_option lib_reword(struct cody_error *line, const struct cody_options *options,
                            const char *path)
{
    enum cody_option first = CODY_OPTION_NONE;
    struct cody_error worded = {""};

    for (const char *at = line->text;
         *at && strncmp(at, RECORD_COMMAND, strlen(RECORD_COMMAND)) != 0;) {
        enum cody_option option = CODY_OPTION_NONE;
        bool starts_word = at == line->text || at[-1] == ' ' || at[-1] == '(';
        bool may_be_flag = starts_word && !is_callers(line->text, at, options, path);
        size_t length = may_be_flag ? translate(at, &worded, &option) : 0;

        if (!length) {
            length = strcspn(at + 1, " (:") + 1;
            length = *at == ' ' || *at == '(' ? 1 : length;
            cody_error_append(&worded, "%.*s", (int)length, at);
        }
        first = first ? first : option;
        at += length;
    }
    if (!lib_number(options, CODY_OPTION_FLAG_WORDING))
        *line = worded;
    return first;
}
