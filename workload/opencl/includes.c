#include "workload/opencl/includes.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/file.h"
#include "workload/files/lines.h"

#define MAIN_FILE "input.cl" /* as Mesa calls it */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_DEPTH 64u
#define GUARD_BYTES 8u

struct expansion {
    const struct cody_buffer *folders;
    bool has_included;
    struct cody_buffer *text;
    struct cody_error *error;
};

struct file {
    const struct file *includer;
    const char *name; /* as it was written, so that no folder of the device's travels */
    char *path;
    struct stat status;
    const char *contents;
    unsigned depth;
    bool is_repeat; /* within itself, where its guard hides all that it includes */
    bool has_guard; /* in place of its #pragma once */
    size_t line;
    struct cody_lines scan;
};

static bool is_in(struct file *file, const char *folder, size_t length)
{
    free(file->path);
    file->path = *file->name == '/' || !length
                     ? cody_format("%s", file->name)
                     : cody_format("%.*s/%s", (int)length, folder, file->name);
    return !stat(file->path, &file->status) && S_ISREG(file->status.st_mode);
}

static bool find(const struct expansion *expansion, struct file *file, bool is_quoted)
{
    const char *beside = file->includer->path, *slash = strrchr(beside, '/');
    const char *folders = (char *)expansion->folders->data;

    if (is_quoted && is_in(file, beside, slash ? (size_t)(slash + 1 - beside) : 0))
        return true;
    for (size_t at = 0; at < expansion->folders->size; at += strlen(folders + at) + 1)
        if (is_in(file, folders + at, strlen(folders + at)))
            return true;
    return is_in(file, "", 0);
}

static bool expand(struct expansion *expansion, struct file *file);

static bool add_file(struct expansion *expansion, struct file *file)
{
    struct cody_buffer bytes = {0};

    for (const struct file *open = file->includer; open->includer; open = open->includer)
        file->is_repeat |= open->status.st_dev == file->status.st_dev &&
                           open->status.st_ino == file->status.st_ino;
    if (file->depth > MAX_DEPTH)
        return cody_fail(expansion->error, "%s is included over %u deep", file->name, MAX_DEPTH);
    if (!cody_file_read(file->path, CODY_CL_MAX_SOURCE, &bytes, expansion->error))
        return cody_error_blame(expansion->error, CODY_CAUSE_FILE);
    file->contents = bytes.size ? (char *)bytes.data : "";
    expansion->has_included = true;
    cody_lines_mark(expansion->text, false, file->name, 1);
    bool done = strlen(file->contents) == bytes.size
                    ? expand(expansion, file)
                    : cody_fail_as(expansion->error, CODY_CAUSE_FILE,
                                   "%s has a NUL byte; save it as UTF-8", file->path);

    cody_buffer_printf(expansion->text, "\n%s", file->has_guard ? "#endif\n" : "");
    cody_buffer_free(&bytes);
    return done;
}

static void resume(struct expansion *expansion, const struct file *file)
{
    cody_lines_mark(expansion->text, false, file->name, file->line + 1);
}

/* `line` stays unless the file is found. */
static bool include(struct expansion *expansion, const struct file *includer, const char *line,
                    const char *argument)
{
    const char *end = *argument == '"' || *argument == '<'
                          ? strchr(argument + 1, *argument == '"' ? '"' : '>')
                          : NULL;
    char *name = end ? cody_format("%.*s", (int)(end - argument - 1), argument + 1) : NULL;
    struct file file = {.includer = includer, .name = name, .depth = includer->depth + 1};
    bool done = true;

    if (name && !includer->is_repeat && find(expansion, &file, *argument == '"')) {
        done = add_file(expansion, &file);
        cody_lines_mark(expansion->text, false, includer->name, includer->line);
        line = end + 1; /* a comment may open there */
    }
    cody_buffer_printf(expansion->text, "%s\n", line);
    free(file.path);
    free(name);
    return done;
}

static void add_guard(struct expansion *expansion, struct file *file)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    char name[2 * GUARD_BYTES + 1];

    cody_sha256(file->contents, strlen(file->contents), digest);
    cody_hex(digest, GUARD_BYTES, name);
    cody_buffer_printf(expansion->text, "#ifndef CODY_ONCE_%s\n#define CODY_ONCE_%s\n", name, name);
    file->has_guard = true;
    resume(expansion, file);
}

static const char *after(const char *word)
{
    word += strspn(word, "abcdefghijklmnopqrstuvwxyz");
    return word + strspn(word, " \t");
}

static bool add_line(struct expansion *expansion, struct file *file, const char *line)
{
    bool may_direct = !file->scan.in_comment;
    const char *directive = cody_lines_directive(cody_lines_scan(&file->scan, line));

    if (may_direct && cody_lines_is_word(directive, "include"))
        return include(expansion, file, line, after(directive));
    if (may_direct && file->includer && !file->has_guard && !file->scan.in_comment &&
        cody_lines_is_word(directive, "pragma") && cody_lines_is_word(after(directive), "once")) {
        add_guard(expansion, file);
        return true;
    }
    cody_buffer_printf(expansion->text, "%s\n", line);
    if (expansion->has_included && cody_lines_ends_branch(&file->scan, directive))
        resume(expansion, file);
    return true;
}

static bool check_size(size_t size, struct cody_error *error)
{
    return size <= CODY_CL_MAX_SOURCE ||
           cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                        "the program, with all that it includes, is over the limit of %u KiB",
                        CODY_CL_MAX_SOURCE >> 10);
}

/* A line ends in LF, CRLF or CR. */
static const char *take_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");

    *rest = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
    *end = 0;
    return line;
}

static bool expand(struct expansion *expansion, struct file *file)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    char *copy = cody_format("%s", file->contents +
                                       (strncmp(file->contents, BYTE_ORDER_MARK, mark) ? 0 : mark));
    bool done = true;

    for (char *rest = copy; done && *rest;) {
        file->line++;
        done = add_line(expansion, file, take_line(&rest)) &&
               check_size(expansion->text->size, expansion->error);
    }
    free(copy);
    return done;
}

bool cody_cl_expand(const char *source, const struct cody_cl_options *options,
                    struct cody_buffer *text, struct cody_error *error)
{
    struct expansion expansion = {.folders = &options->folders, .text = text, .error = error};
    struct file file = {.name = MAIN_FILE, .path = "", .contents = source};

    cody_buffer_add(text, "", 0);
    if (options->macros.size)
        cody_buffer_printf(text, "%s#line 1\n", (char *)options->macros.data);
    return check_size(text->size + strnlen(source, CODY_CL_MAX_SOURCE + 1), error) &&
           expand(&expansion, &file);
}
