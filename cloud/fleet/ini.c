#include "cloud/fleet/ini.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define FILE_LIMIT ((size_t)1 << 20)
#define LINE_LIMIT 4096

struct reading {
    const char *next; /* the text not yet read */
    unsigned line;
    char section[128];
    cody_ini_visit *visit;
    void *user;
    struct cody_error *error;
    bool failed;
};

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = 0;
    return text + strspn(text, " \t");
}

/* inih neither reports an empty section nor keeps a long name, so sections are followed here. */
static void open_section(struct reading *reading, const char *line)
{
    const char *end = strchr(line, ']');
    const char *rest = end ? end + 1 + strspn(end + 1, " \t") : NULL;

    if (!rest || (*rest && *rest != '#' && *rest != ';')) {
        reading->failed = !cody_fail(reading->error, "expected [SECTION] alone on its line");
        return;
    }
    snprintf(reading->section, sizeof(reading->section), "%.*s", (int)(end - line - 1), line + 1);
    reading->failed = !reading->visit(reading->user, reading->line, trim(reading->section), NULL,
                                      NULL, reading->error);
}

static char *next_line(char *line, int size, void *user)
{
    struct reading *reading = user;
    size_t length = strcspn(reading->next, "\n");

    if (reading->failed || !*reading->next)
        return NULL;
    reading->line++;
    if (length >= (size_t)size) {
        reading->failed = !cody_fail(reading->error, "the line is over %d bytes long", size - 1);
        return NULL;
    }
    snprintf(line, (size_t)size, "%.*s", (int)length, reading->next);
    reading->next += length;
    reading->next += *reading->next == '\n';
    if (trim(line)[0] == '[')
        open_section(reading, trim(line));
    return reading->failed ? NULL : line;
}

static int take_setting(void *user, const char *section, const char *key, const char *value)
{
    struct reading *reading = user;
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    char *bare = cody_format("%.*s", (int)(quoted ? length - 2 : length), value + quoted);

    (void)section;
    reading->failed = !reading->visit(reading->user, reading->line, trim(reading->section), key,
                                      bare, reading->error);
    free(bare);
    return !reading->failed;
}

bool cody_ini_read(const char *path, cody_ini_visit *visit, void *user, struct cody_error *error)
{
    struct reading reading = {.visit = visit, .user = user, .error = error};
    struct cody_buffer text = {0};

    if (!cody_text_read(path, FILE_LIMIT, &text, error))
        return false;
    /* Text copied from a web page brings no-break spaces. */
    for (char *at = (char *)text.data; (at = strstr(at, "\xc2\xa0"));)
        memset(at, ' ', 2);
    ini_allow_multiline = false;
    ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = "#;";
    ini_max_line = LINE_LIMIT;
    reading.next = (char *)text.data;
    int faulty = ini_parse_stream(next_line, &reading, take_setting, &reading);

    cody_buffer_free(&text);
    if (faulty && !reading.failed)
        cody_error_set(error, "expected [SECTION], KEY = VALUE or a # comment");
    return (!faulty && !reading.failed) || cody_fail_within(error, "%s:%u", path, reading.line);
}
