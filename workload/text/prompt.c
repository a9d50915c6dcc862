#include "workload/text/prompt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "workload/options.h"
#include "workload/text/chat.h"

/* llama.cpp's. */
#define DEFAULT_TOP_K 40
#define DEFAULT_TOP_P 0.95f
#define MAX_TEXT (16u << 20)

static bool parse_float(const char *text, float *number)
{
    char *end;

    *number = strtof(text, &end);
    return end != text && !*end && isfinite(*number) && *number >= 0;
}

bool cody_prompt_option(struct cody_prompt_options *options, enum cody_prompt_option option,
                        const char *value, struct cody_error *error)
{
    switch (option) {
    case CODY_PROMPT_RAW:
        options->raw = !value || strcmp(value, "0") != 0;
        return true;
    case CODY_PROMPT_SYSTEM:
        options->system = value;
        return true;
    case CODY_PROMPT_TOKENS:
        return cody_count_parse("--tokens", value, 1, UINT32_MAX, &options->tokens, error);
    case CODY_PROMPT_TEMPERATURE:
        return parse_float(value, &options->temperature) ||
               cody_fail(error, "--temperature is a number from 0 up, such as 0.7, not \"%s\"",
                         value);
    case CODY_PROMPT_TOP_K:
        options->has_top_k = true;
        return cody_count_parse("--top-k", value, 0, UINT32_MAX, &options->top_k, error);
    case CODY_PROMPT_TOP_P:
        return (parse_float(value, &options->top_p) && options->top_p > 0 && options->top_p <= 1) ||
               cody_fail(error, "--top-p is above 0 and at most 1, such as 0.9, not \"%s\"", value);
    case CODY_PROMPT_SEED:
        options->has_seed = true;
        return cody_count_parse("--seed", value, 0, UINT64_MAX, &options->seed, error);
    default:
        if (options->stop_count == CODY_MAX_GIVEN_STOPS)
            return cody_fail(error, "--stop can be given %u times", CODY_MAX_GIVEN_STOPS);
        options->stops[options->stop_count++] = value;
        return true;
    }
}

struct cody_tokeniser *cody_prompt_tokeniser(struct cody_reader vocabulary,
                                             const struct cody_workload *workload,
                                             uint32_t *context, struct cody_error *error)
{
    struct cody_tokeniser *tokeniser = cody_tokeniser_open(vocabulary.at, vocabulary.left, error);
    uint32_t logits = 0;

    *context = 0;
    for (uint32_t i = 0; i < workload->plan.buffer_count; i++) {
        const struct cody_binding *binding = &workload->bindings[i];

        if (binding->role == CODY_ROLE_CACHE && binding->rank > CODY_LANGUAGE_CONTEXT_AXIS)
            *context = binding->dims[CODY_LANGUAGE_CONTEXT_AXIS];
        if (binding->role == CODY_ROLE_OUTPUT && binding->rank == 1)
            logits = binding->dims[0];
    }
    if (!tokeniser ||
        (logits == cody_tokeniser_size(tokeniser) && *context - 1 < CODY_LANGUAGE_MAX_CONTEXT))
        return tokeniser;
    cody_error_set(error, "its tokeniser has %u tokens, and its network %u in a context of %u",
                   cody_tokeniser_size(tokeniser), logits, *context);
    cody_tokeniser_close(tokeniser);
    return NULL;
}

/* By its text, since SentencePiece would put a space before a text that stands alone. */
static bool add_stop(const struct cody_tokeniser *tokeniser, const char *text,
                     struct cody_tokens *stops, struct cody_error *error)
{
    size_t before = stops->count;
    struct cody_buffer piece = {0};
    struct cody_tokens spelt = {0};

    for (uint32_t id = 0; *text && id < cody_tokeniser_size(tokeniser); id++) {
        piece.size = 0;
        cody_detokenise(&(struct cody_detokeniser){.tokeniser = tokeniser}, id, &piece);
        if (piece.size == strlen(text) && !memcmp(piece.data, text, piece.size))
            cody_tokens_add(stops, id);
    }
    if (stops->count == before &&
        cody_tokenise(tokeniser, text, strlen(text), CODY_TOKENISE_CONTROL, &spelt, error) &&
        spelt.count == 1)
        cody_tokens_add(stops, *spelt.ids);
    cody_buffer_free(&piece);
    cody_tokens_free(&spelt);
    return stops->count > before ||
           cody_fail(error, "--stop \"%.100s\" is not one token of this model", text);
}

static bool make_terms(const struct cody_tokeniser *tokeniser,
                       const struct cody_prompt_options *options, struct cody_answer_terms *terms,
                       struct cody_error *error)
{
    struct cody_tokens stops = {0};
    bool made = true;

    *terms = (struct cody_answer_terms){
        .sampling = {options->temperature,
                     options->top_p > 0 ? options->top_p : DEFAULT_TOP_P,
                     options->has_top_k ? (uint32_t)options->top_k : DEFAULT_TOP_K,
                     {(uint32_t)options->seed, (uint32_t)(options->seed >> 32)}},
        .tokens = (uint32_t)options->tokens};
    if (!options->has_seed)
        arc4random_buf(terms->sampling.seed, sizeof(terms->sampling.seed));
    cody_tokeniser_stops(tokeniser, &stops);
    for (size_t i = 0; made && i < options->stop_count; i++)
        made = add_stop(tokeniser, options->stops[i], &stops, error);
    if (made && stops.count > CODY_MAX_STOPS)
        made = cody_fail(error, "there are more stop tokens than the limit of %u", CODY_MAX_STOPS);
    for (; made && terms->stop_count < stops.count; terms->stop_count++)
        terms->stops[terms->stop_count] = stops.ids[terms->stop_count];
    cody_tokens_free(&stops);
    return made;
}

static bool tokenise(const struct cody_tokeniser *tokeniser,
                     const struct cody_prompt_options *options, const char *text, bool is_first,
                     struct cody_tokens *tokens, struct cody_error *error)
{
    if (strlen(text) > MAX_TEXT)
        return cody_fail(error, "the prompt is over the limit of 16 MiB");
    if (!options->raw && cody_chat_has_template(tokeniser))
        return cody_chat_turn(tokeniser, is_first, options->system, text, tokens, error);
    if (options->system)
        return cody_fail(error, "--system needs a chat template, and %s",
                         options->raw ? "--raw applies none" : "this model has none");
    return cody_tokenise(tokeniser, text, strlen(text),
                         CODY_TOKENISE_CONTROL | (is_first ? CODY_TOKENISE_START : 0), tokens,
                         error);
}

bool cody_prompt_make(const struct cody_tokeniser *tokeniser,
                      const struct cody_prompt_options *options, const char *text, uint32_t used,
                      uint32_t context, struct cody_tokens *tokens, struct cody_answer_terms *terms,
                      struct cody_error *error)
{
    if (!make_terms(tokeniser, options, terms, error) ||
        !tokenise(tokeniser, options, text, !used, tokens, error))
        return cody_error_blame(error, CODY_CAUSE_ARGUMENT);
    if (!used && !tokens->count)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "the prompt is empty, and this model has no token to start from");
    return used + tokens->count <= context ||
           cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                        "the context is full: the prompt has %zu tokens, and %u of %u are free; "
                        "shorten it, or start again with a larger --context",
                        tokens->count, used < context ? context - used : 0, context);
}
