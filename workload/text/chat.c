#include "workload/text/chat.h"

#include <string.h>
#include <time.h>

#include "workload/text/chat_format.h"
#include "workload/text/state.h"
#include "workload/text/utf8.h"

/* A turn is tokenised as one text, since a token may span the template's part and the user's. */
struct turn {
    const struct vocabulary *vocabulary;
    struct chat_style style;
    const char *system, *user;
    struct cody_buffer text;
    struct text_span typed[2];
};

bool cody_chat_has_template(const struct cody_tokeniser *tokeniser)
{
    return tokeniser->chat_template.size;
}

static void add_token(struct turn *turn, uint32_t id)
{
    if (id != TOKEN_NONE)
        cody_buffer_add(&turn->text, turn->vocabulary->list.texts[id].at,
                        turn->vocabulary->list.texts[id].size);
}

/* In English, which strftime would leave to the locale. */
static void add_today(struct turn *turn)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    struct tm today = {0};

    localtime_r(&(time_t){time(NULL)}, &today);
    cody_buffer_printf(&turn->text, "%02d %.3s %d", today.tm_mday, &months[3 * today.tm_mon],
                       1900 + today.tm_year);
}

static struct text_span add_typed(struct turn *turn, const char *text, bool trims_start,
                                  bool trims_end)
{
    while (trims_start && text_is_space((uint8_t)*text))
        text++;
    struct text_span span = {turn->text.size, strlen(text)};

    while (trims_end && span.size && text_is_space((uint8_t)text[span.size - 1]))
        span.size--;
    cody_buffer_add(&turn->text, text, span.size);
    return span;
}

static void add_user(struct turn *turn)
{
    enum chat_trimming trimming = turn->style.trimming;
    bool trims = trimming != CHAT_TRIMS_NOTHING;
    bool is_joined = trimming == CHAT_TRIMS_JOINED && turn->system;
    struct text_span span = add_typed(turn, turn->user, trims && !is_joined, trims);

    while (is_joined && !span.size && text_is_space(turn->text.data[turn->text.size - 1]))
        span.start = --turn->text.size;
    turn->typed[0] = span;
}

static void expand(struct turn *turn, const char *format)
{
    bool trims_each = turn->style.trimming == CHAT_TRIMS_EACH;

    for (; *format; format++)
        if (*format == *CHAT_BOS) {
            add_token(turn, turn->vocabulary->bos);
        } else if (*format == *CHAT_EOS) {
            add_token(turn, turn->vocabulary->eos);
        } else if (*format == *CHAT_TODAY) {
            add_today(turn);
        } else if (*format == *CHAT_USER) {
            add_user(turn);
        } else if (*format != *CHAT_SYSTEM) {
            cody_buffer_add(&turn->text, format, 1);
        } else if (turn->system) {
            expand(turn, turn->style.format->before_system);
            turn->typed[1] = add_typed(turn, turn->system, trims_each, trims_each);
            expand(turn, turn->style.format->after_system);
        }
}

static void write_turn(struct turn *turn, bool is_first, const char *system)
{
    const struct chat_format *format = turn->style.format;
    const char *own = (const char *)turn->style.default_system.data;

    if (is_first)
        turn->system = system ? system : own ? own : format->always_has_system ? "" : NULL;
    else
        expand(turn, format->closing);
    expand(turn, format->turn);
    expand(turn, format->opening);
    expand(turn, turn->style.answer_start);
}

bool cody_chat_turn(const struct cody_tokeniser *tokeniser, bool is_first, const char *system,
                    const char *user, struct cody_tokens *tokens, struct cody_error *error)
{
    struct turn turn = {.vocabulary = &tokeniser->vocabulary, .user = user};
    size_t before = tokens->count;

    if (!cody_chat_has_template(tokeniser))
        return cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                            "the model has no chat template; give it plain text with --raw");
    if ((system && !utf8_check(system, strlen(system), "the system message", error)) ||
        !utf8_check(user, strlen(user), "the prompt", error))
        return false;
    if (!chat_style_read(tokeniser->chat_template, &turn.style))
        return cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                            "cody does not know the format of the model's chat template; "
                            "write the prompt in that format and use --raw");
    write_turn(&turn, is_first, system);
    if (is_first && (tokeniser->adds_bos || turn.style.writes_bos) &&
        turn.vocabulary->bos != TOKEN_NONE)
        cody_tokens_add(tokens, turn.vocabulary->bos);
    bool done = tokeniser_encode(tokeniser, (const char *)turn.text.data, turn.text.size,
                                 turn.typed, CODY_COUNT(turn.typed), tokens, error);

    if (!done)
        tokens->count = before;
    cody_buffer_wipe(&turn.text);
    cody_buffer_free(&turn.style.default_system);
    return done;
}
