#include "workload/files/lines.h"

#include <string.h>

#include "proto/core/plan.h"
#include "workload/json/expression.h"

#define BLANK " \t"

const char *cody_lines_scan(struct cody_lines *lines, const char *line)
{
    const char *code = NULL, *at = line;

    for (; *at && (lines->in_comment || strncmp(at, "//", 2) != 0); at++) {
        if (!strncmp(at, lines->in_comment ? "*/" : "/*", 2)) {
            lines->in_comment = !lines->in_comment;
            at++;
        } else if (!lines->in_comment && !strchr(BLANK, *at)) {
            code = code ? code : at;
            lines->last = *at;
            if (*at == '"' && strchr(at + 1, '"'))
                at = strchr(at + 1, '"');
        }
    }
    return code ? code : at;
}

const char *cody_lines_directive(const char *code)
{
    return *code == '#' ? code + 1 + strspn(code + 1, BLANK) : "";
}

bool cody_lines_is_word(const char *at, const char *word)
{
    return cody_identifier_length(at) == strlen(word) && !strncmp(at, word, strlen(word));
}

bool cody_lines_ends_branch(const struct cody_lines *lines, const char *directive)
{
    return !lines->in_comment && lines->last != '\\' &&
           (cody_lines_is_word(directive, "endif") || cody_lines_is_word(directive, "else") ||
            cody_lines_is_word(directive, "elif"));
}

void cody_lines_mark(struct cody_buffer *source, bool is_glsl, const char *name, size_t line)
{
    cody_buffer_printf(source, "%s%zu %s", is_glsl ? CODY_GLSL_ORIGIN : "#line ", line,
                       is_glsl ? "" : "\"");
    /* In C, two question marks may begin a trigraph. */
    for (const char *at = name; *at; at++)
        cody_buffer_add(source, (unsigned char)*at < ' ' || strchr("\"\\?", *at) ? "_" : at, 1);
    cody_buffer_printf(source, "%s\n", is_glsl ? "" : "\"");
}
