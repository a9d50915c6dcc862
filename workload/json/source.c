#include "workload/json/source.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "workload/files/beside.h"
#include "workload/files/lines.h"

#define BLANK " \t"
#define MAX_DEPTH 16u
#define MAX_INCLUDES 1024u

struct expansion {
    const char *plan;
    bool is_glsl;
    const char *macros; /* until they are written */
    unsigned includes;
    struct cody_buffer *source;
    struct cody_error *error;
};

struct file {
    const char *name;
    unsigned depth;
    size_t line;
    struct cody_lines scan;
};

static void mark(struct expansion *expansion, const struct file *file, size_t line)
{
    cody_lines_mark(expansion->source, expansion->is_glsl, file->name, line);
}

static bool expand(struct expansion *expansion, const char *name, unsigned depth);

static bool include(struct expansion *expansion, const struct file *file, const char *argument)
{
    const char *end = *argument == '"' ? strchr(argument + 1, '"') : NULL;
    const char *slash = strrchr(file->name, '/');

    if (!end || file->scan.in_comment)
        return cody_fail(expansion->error, "%s:%zu: expected #include \"FILE\" alone on its line",
                         file->name, file->line);
    if (file->depth == MAX_DEPTH || ++expansion->includes > MAX_INCLUDES)
        return cody_fail(
            expansion->error,
            "%s:%zu: over the limit of %u includes, %u deep; does a file include itself?",
            file->name, file->line, MAX_INCLUDES, MAX_DEPTH);
    char *name =
        cody_format("%.*s%.*s", slash && argument[1] != '/' ? (int)(slash + 1 - file->name) : 0,
                    file->name, (int)(end - argument - 1), argument + 1);
    bool done = expand(expansion, name, file->depth + 1);

    free(name);
    mark(expansion, file, file->line + 1);
    if (done || file->depth)
        return done;
    return cody_fail_within(expansion->error, "from %s:%zu", file->name, file->line);
}

/* Nothing but comments may come before a #version, so the macros follow it. */
static void add_macros(struct expansion *expansion, const struct file *file, size_t next_line)
{
    cody_buffer_printf(expansion->source, "%s", expansion->macros);
    expansion->macros = NULL;
    mark(expansion, file, next_line);
}

static bool add_line(struct expansion *expansion, struct file *file, const char *line)
{
    bool follows_layout = file->scan.last == ')', was_in_comment = file->scan.in_comment;
    const char *code = cody_lines_scan(&file->scan, line), *directive = cody_lines_directive(code);
    bool is_open = file->scan.in_comment;

    if (cody_lines_is_word(directive, "include") && !was_in_comment)
        return include(expansion, file, directive + 7 + strspn(directive + 7, BLANK));
    if (expansion->is_glsl && cody_lines_is_word(code, "uniform") && !follows_layout)
        return cody_fail(expansion->error,
                         "%s:%zu: a uniform needs layout(location = N), where N counts the "
                         "dispatch's values from 0",
                         file->name, file->line);
    cody_buffer_printf(expansion->source, "%s\n", line);
    if (expansion->macros && file->scan.last && !is_open)
        add_macros(expansion, file, file->line + 1);
    else if (!expansion->is_glsl && expansion->includes &&
             cody_lines_ends_branch(&file->scan, directive))
        mark(expansion, file, file->line + 1);
    return true;
}

/* Whether the first code in a text is a #version. */
static bool has_version(const char *text)
{
    while (*(text += strspn(text, BLANK "\n")) == '/') {
        const char *end = text[1] == '*' ? strstr(text + 2, "*/") : NULL;

        text = end ? end + 2 : strchrnul(text, '\n');
    }
    return *text == '#' && cody_lines_is_word(text + 1 + strspn(text + 1, BLANK), "version");
}

static bool read_text(const struct expansion *expansion, const char *name, struct cody_buffer *text)
{
    struct cody_error *error = expansion->error;
    char *path = cody_path_beside(expansion->plan, name, "the source", "plan", error);
    bool done = path && cody_text_read(path, CODY_KERNEL_MAX_SOURCE, text, error);

    free(path);
    return done;
}

static bool expand(struct expansion *expansion, const char *name, unsigned depth)
{
    struct file file = {.name = name, .depth = depth};
    struct cody_buffer text = {0};
    bool done = read_text(expansion, name, &text);
    char *rest = (char *)text.data;

    if (done && !depth && !(expansion->is_glsl && has_version(rest))) {
        cody_buffer_printf(expansion->source, "%s", expansion->is_glsl ? "#version 310 es\n" : "");
        add_macros(expansion, &file, 1);
    } else {
        mark(expansion, &file, 1);
    }
    while (done && rest && *rest) {
        file.line++;
        done = add_line(expansion, &file, strsep(&rest, "\n")) &&
               (expansion->source->size <= CODY_KERNEL_MAX_SOURCE ||
                cody_fail(expansion->error, "the source is over the limit of 1 MiB"));
    }
    cody_buffer_free(&text);
    return done;
}

bool cody_source_read(const char *plan, const char *name, enum cody_language language,
                      const char *macros, struct cody_buffer *source, struct cody_error *error)
{
    struct expansion expansion = {plan, language == CODY_LANGUAGE_GLSL, macros, 0, source, error};

    return expand(&expansion, name, 0);
}
