#include "cli/prompt.h"

#include <ctype.h>
#include <errno.h>
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define MAX_FILE (16u << 20)

bool cli_prompt_option(struct cli_prompt *prompt, int option, const char *value,
                       struct cody_error *error)
{
    prompt->has_options = true;
    if (option >= CLI_OPTION_RAW)
        return cody_prompt_option(&prompt->options,
                                  (enum cody_prompt_option)(option - CLI_OPTION_RAW), value, error);
    if (prompt->text || prompt->path)
        return cody_fail(error, "give one --prompt or --prompt-file");
    *(option == CLI_OPTION_PROMPT ? &prompt->text : &prompt->path) = value;
    return true;
}

/* Not as /dev/stdin, which cannot be opened if it is a socket. */
static bool read_standard_input(struct cody_buffer *text, struct cody_error *error)
{
    struct cody_buffer bytes = {0};

    cody_buffer_extend(&bytes, MAX_FILE + 1);
    bytes.size = fread(bytes.data, 1, bytes.size, stdin);
    bool read = ferror(stdin)           ? cody_fail(error, "%s", strerror(errno))
                : bytes.size > MAX_FILE ? cody_fail(error, "it is over the limit of 16 MiB")
                                        : cody_text_decode(bytes.data, bytes.size, text, error);

    cody_buffer_wipe(&bytes);
    return read || cody_fail_within(error, "standard input");
}

bool cli_prompt_read(struct cli_prompt *prompt, struct cody_error *error)
{
    struct cody_buffer *read = &prompt->read;

    if (!prompt->path)
        return true;
    if (!(strcmp(prompt->path, "-") ? cody_text_read(prompt->path, MAX_FILE, read, error)
                                    : read_standard_input(read, error)))
        return false;
    if (read->size && read->data[read->size - 1] == '\n')
        read->data[--read->size] = 0;
    prompt->text = read->size ? (const char *)read->data : "";
    return true;
}

void cli_prompt_free(struct cli_prompt *prompt)
{
    cody_buffer_wipe(&prompt->read);
}

void cli_answer_print(const char *text, size_t size)
{
    bool is_terminal = isatty(STDOUT_FILENO);

    for (const uint8_t *at = (const uint8_t *)text, *end = at + size; at < end; at++) {
        bool is_c1 = *at == 0xc2 && at + 1 < end && at[1] < 0xa0;

        if (is_terminal && (is_c1 || (iscntrl(*at) && *at != '\n' && *at != '\t')))
            at += is_c1;
        else
            putchar(*at);
    }
}

static void add_ids(json_object *object, const char *name, const uint32_t *ids, size_t count)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, json_object_new_int64(ids[i]));
    json_object_object_add(object, name, list);
}

/* By json-c, whose strings may hold a NUL. */
static bool print_json(const struct cli_answer *answer, struct cody_error *error)
{
    static const char *const ends[] = {"", "stop", "tokens", "context"};
    const char *text = answer->text.size ? (const char *)answer->text.data : "";
    json_object *object = json_object_new_object();

    if (!object)
        return cody_fail(error, "out of memory");
    if (answer->prompt_ids)
        add_ids(object, "prompt_ids", answer->prompt_ids, answer->prompt_count);
    add_ids(object, "ids", answer->ids, answer->count);
    json_object_object_add(object, "text",
                           json_object_new_string_len(text, (int)answer->text.size));
    json_object_object_add(object, "end", json_object_new_string(ends[answer->end]));
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
    return true;
}

bool cli_answer_flush(struct cody_error *error)
{
    return (!fflush(stdout) && !ferror(stdout)) || errno == EPIPE ||
           cody_fail(error, "cannot write to standard output: %s", strerror(errno));
}

bool cli_answer_end(const struct cli_answer *answer, bool as_json, struct cody_error *error)
{
    if (!as_json)
        putchar('\n');
    else if (!print_json(answer, error))
        return false;
    if (!cli_answer_flush(error))
        return false;
    if (answer->end == CODY_ANSWER_FILLS_CONTEXT)
        cli_notice("the context is full, so the answer ends here; a larger --context holds more");
    return true;
}
