/* What `cody generate` and a data owner's commands share: a prompt's options, an answer's form. */
#ifndef CODY_CLI_PROMPT_H
#define CODY_CLI_PROMPT_H

#include "base/memory.h"
#include "cli/cli.h"
#include "workload/text/prompt.h"

/* Below the values of the compiler's options. The rest follow as cody_prompt_option has them.
 */
enum cli_prompt_option {
    CLI_OPTION_PROMPT = 0x300,
    CLI_OPTION_PROMPT_FILE,
    CLI_OPTION_RAW,
    CLI_OPTION_PROMPT_LAST = CLI_OPTION_RAW + CODY_PROMPT_STOP,
};

// clang-format off
#define CLI_PROMPT_OPTIONS                                                              \
    {"prompt", required_argument, NULL, CLI_OPTION_PROMPT},                             \
    {"prompt-file", required_argument, NULL, CLI_OPTION_PROMPT_FILE},                   \
    {"raw", no_argument, NULL, CLI_OPTION_RAW},                                         \
    {"system", required_argument, NULL, CLI_OPTION_RAW + CODY_PROMPT_SYSTEM},           \
    {"tokens", required_argument, NULL, CLI_OPTION_RAW + CODY_PROMPT_TOKENS},           \
    {"temperature", required_argument, NULL, CLI_OPTION_RAW + CODY_PROMPT_TEMPERATURE}, \
    {"top-k", required_argument, NULL, CLI_OPTION_RAW + CODY_PROMPT_TOP_K},             \
    {"top-p", required_argument, NULL, CLI_OPTION_RAW + CODY_PROMPT_TOP_P},             \
    {"seed", required_argument, NULL, CLI_OPTION_RAW + CODY_PROMPT_SEED},               \
    {"stop", required_argument, NULL, CLI_OPTION_RAW + CODY_PROMPT_STOP}
// clang-format on

/* Empty when zeroed. */
struct cli_prompt {
    bool has_options;
    const char *text, *path; /* at most one of them */
    struct cody_buffer read;
    struct cody_prompt_options options;
};

static inline bool cli_is_prompt_option(int option)
{
    return option >= CLI_OPTION_PROMPT && option <= CLI_OPTION_PROMPT_LAST;
}

/* It keeps `value`. */
bool cli_prompt_option(struct cli_prompt *prompt, int option, const char *value,
                       struct cody_error *error);
/* Makes `text` that of the file, or for "-" of standard input. Its last line's end is no part of
 * it. */
bool cli_prompt_read(struct cli_prompt *prompt, struct cody_error *error);
void cli_prompt_free(struct cli_prompt *prompt);

struct cli_answer {
    const uint32_t *prompt_ids, *ids; /* the first may be NULL */
    size_t prompt_count, count;
    struct cody_buffer text;
    enum cody_answer_end end;
};

/* Prints a model's text. A terminal gets no control character but a tab and a line feed. */
void cli_answer_print(const char *text, size_t size);
/* A reader that has left is no failure. */
bool cli_answer_flush(struct cody_error *error);
/* Prints it as JSON, or else ends the line of a text that has been printed. */
bool cli_answer_end(const struct cli_answer *answer, bool as_json, struct cody_error *error);

#endif
