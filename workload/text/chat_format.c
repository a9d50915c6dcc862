#include "workload/text/chat_format.h"

#include <stdlib.h>
#include <string.h>

#define THINK "<think>\n"
#define HEADER(role) "<|start_header_id|>" role "<|end_header_id|>\n\n"
#define DATED(today)                                                                               \
    HEADER("system") "Cutting Knowledge Date: December 2023\nToday Date: " today "\n\n"

/* Where each message is the start of its role, its text and one end. */
#define BY_ROLE(system, user, assistant, end)                                                      \
    .before_system = (system), .after_system = (end), .turn = CHAT_SYSTEM user CHAT_USER end,      \
    .opening = (assistant), .closing = (end)
#define LLAMA3(system) BY_ROLE(system, HEADER("user"), HEADER("assistant"), "<|eot_id|>")
/* Where the system message is inside the first instruction. */
#define INST(start, before, after, end, answer_end)                                                \
    .before_system = (before), .after_system = (after), .turn = start CHAT_SYSTEM CHAT_USER,       \
    .opening = (end), .closing = (answer_end)
#define LLAMA2(answer_end) INST("[INST] ", "<<SYS>>\n", "\n<</SYS>>\n\n", " [/INST]", answer_end)
#define MISTRAL7(space)                                                                            \
    .before_system = "[SYSTEM_PROMPT]" space, .after_system = "[/SYSTEM_PROMPT]",                  \
    .turn = CHAT_SYSTEM "[INST]" space CHAT_USER, .opening = "[/INST]", .closing = CHAT_EOS

/* The first row whose marks are all in the template decides. */
static const struct {
    const char *marks[3];
    struct chat_format format;
} formats[] = {
    /* Phi-4, and ChatML */
    {{"<|im_start|>", "<|im_sep|>"},
     {BY_ROLE("<|im_start|>system<|im_sep|>", "<|im_start|>user<|im_sep|>",
              "<|im_start|>assistant<|im_sep|>", "<|im_end|>")}},
    {{"<|im_start|>", "<|im_end|>"},
     {BY_ROLE("<|im_start|>system\n", "<|im_start|>user\n", "<|im_start|>assistant\n",
              "<|im_end|>\n")}},
    /* Llama 3.2, 3.1 and 3 */
    {{"<|start_header_id|>", "Date: December 2023", "strftime_now"},
     {LLAMA3(DATED(CHAT_TODAY)), .always_has_system = true}},
    {{"<|start_header_id|>", "Date: December 2023"},
     {LLAMA3(DATED("26 Jul 2024")), .always_has_system = true}},
    {{"<|start_header_id|>", "<|eot_id|>"}, {LLAMA3(HEADER("system"))}},
    /* Llama 2 */
    {{"<<SYS>>", "bos_token + '[INST]"}, {LLAMA2(CHAT_EOS CHAT_BOS)}},
    {{"<<SYS>>", "[INST]"}, {LLAMA2(CHAT_EOS)}},
    /* Mistral's versions, which differ in their spaces */
    {{"[SYSTEM_PROMPT] ", "[INST] "}, {MISTRAL7(" ")}},
    {{"[SYSTEM_PROMPT]", "[INST]"}, {MISTRAL7("")}},
    {{" [INST] ", " [/INST]"}, {INST(" [INST] ", "", "\n\n", " [/INST]", CHAT_EOS)}},
    {{"[INST] ", " [/INST]"}, {INST("[INST] ", "", "\n", " [/INST]", CHAT_EOS)}},
    {{"[INST] ", "[/INST]"}, {INST("[INST] ", "", "\n\n", "[/INST]", CHAT_EOS)}},
    {{"[INST]", "[/INST]"}, {INST("[INST]", "", "\n\n", "[/INST]", CHAT_EOS)}},
    /* Phi-3, and Phi-4-mini */
    {{"<|assistant|>\n", "<|end|>"},
     {BY_ROLE("<|system|>\n", "<|user|>\n", "<|assistant|>\n", "<|end|>\n")}},
    {{"<|assistant|>", "<|end|>"}, {BY_ROLE("<|system|>", "<|user|>", "<|assistant|>", "<|end|>")}},
    /* Zephyr and TinyLlama, then Tulu and Falcon 3 */
    {{"<|user|>\n' + message['content'] + eos_token", "<|assistant|>"},
     {BY_ROLE("<|system|>\n", "<|user|>\n", "<|assistant|>\n", CHAT_EOS "\n")}},
    {{"<|user|>\n' + message['content'] + '\n", "<|assistant|>", "eos_token"},
     {.before_system = "<|system|>\n",
      .after_system = "\n",
      .turn = CHAT_SYSTEM "<|user|>\n" CHAT_USER "\n",
      .opening = "<|assistant|>\n",
      .closing = CHAT_EOS "\n"}},
    /* DeepSeek-R1 */
    {{"<｜User｜>", "<｜Assistant｜>"},
     {.before_system = "",
      .after_system = "",
      .turn = CHAT_SYSTEM "<｜User｜>" CHAT_USER,
      .opening = "<｜Assistant｜>",
      .closing = "<｜end▁of▁sentence｜>"}},
};

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* Templates write a line feed as itself or as \n, and may add one string to another. */
static char *normalise(struct gguf_text source)
{
    char *text = memcpy(cody_alloc(source.size + 1, 1), source.at, source.size), *to = text;

    for (const char *from = text; *from;)
        if (starts_with(from, "\\n")) {
            *to++ = '\n';
            from += 2;
        } else if (starts_with(from, "' + '")) {
            from += strlen("' + '");
        } else {
            *to++ = *from++;
        }
    *to = 0;
    return text;
}

static const struct chat_format *format_of(const char *text)
{
    for (size_t row = 0; row < CODY_COUNT(formats); row++) {
        bool fits = true;

        for (size_t i = 0; i < CODY_COUNT(formats[row].marks) && formats[row].marks[i]; i++)
            fits = fits && strstr(text, formats[row].marks[i]);
        if (fits)
            return &formats[row].format;
    }
    return NULL;
}

/* A whole system message within one string, or outside any tag, is the default. */
static void read_default_system(const char *text, const struct chat_format *format,
                                struct cody_buffer *system)
{
    const char *start = format->before_system, *end = format->after_system;

    for (const char *at = text; *start && end[0] != '\n' && (at = strstr(at, start));) {
        bool is_quoted = at > text && (at[-1] == '\'' || at[-1] == '"');
        const char *limits = !is_quoted ? "{'\"" : at[-1] == '"' ? "\"" : "'";

        for (at += strlen(start); *at && !strchr(limits, *at) && !starts_with(at, end); at++) {
            at += at[0] == '\\' && at[1];
            cody_buffer_add(system, at, 1);
        }
        if (system->size && starts_with(at, end))
            return;
        cody_buffer_free(system);
    }
}

static bool opens_with_thought(const char *text, const struct chat_format *format)
{
    char *mark = cody_format("%s" THINK, format->opening);
    const char *at = strstr(text, mark);
    bool found = at && (at[strlen(mark)] == '\'' || at[strlen(mark)] == '"');

    free(mark);
    return found;
}

static enum chat_trimming trimming_of(const char *text, const struct chat_format *format)
{
    if (strstr(format->before_system, "<<SYS>>"))
        return strstr(text, "content.strip()") ? CHAT_TRIMS_JOINED : CHAT_TRIMS_NOTHING;
    /* Mistral's trim the answers alone. */
    return !strstr(text, "[INST]") &&
                   (strstr(text, "['content'] | trim") || strstr(text, "['content']|trim"))
               ? CHAT_TRIMS_EACH
               : CHAT_TRIMS_NOTHING;
}

bool chat_style_read(struct gguf_text source, struct chat_style *style)
{
    char *text = normalise(source);

    *style = (struct chat_style){.format = format_of(text)};
    if (style->format) {
        style->trimming = trimming_of(text, style->format);
        style->writes_bos = strstr(text, "bos_token");
        style->answer_start = opens_with_thought(text, style->format) ? THINK : "";
        read_default_system(text, style->format, &style->default_system);
    }
    free(text);
    return style->format;
}
