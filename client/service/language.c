#include "client/service/language.h"

#include <stdlib.h>
#include <string.h>

#define TERMS (sizeof(struct cody_answer_terms) / sizeof(uint32_t))

static size_t room_of(const struct cody_language_state *language)
{
    return TERMS + language->decoder.context + 1;
}

static struct cody_binding words_named(const char *name, enum cody_role role, uint32_t count)
{
    return (struct cody_binding){name, (uint8_t)role, CODY_TYPE_UINT32, 1, {count}};
}

/* The frame's own binding gives the length. The one made of that is what has to be authentic. */
static bool start_prompt(struct cody_call_context *call)
{
    struct cody_language_state *language = &call->session->language;
    struct cody_reader frame = call->arguments;
    struct cody_binding named;

    if (language->words || call->session->inputs.header.runs != 1 ||
        !cody_binding_decode(&frame, &named) || named.rank != 1 || named.dims[0] <= TERMS ||
        named.dims[0] >= room_of(language))
        return cody_fail(call->error, "the sealed inputs are not one prompt that fits the context");
    language->words = cody_alloc(room_of(language), sizeof(*language->words));
    language->answer = (struct cody_answer){.context = language->decoder.context,
                                            .ids = language->words + TERMS,
                                            .count = named.dims[0] - (uint32_t)TERMS};
    return true;
}

bool cody_language_take_frame(struct cody_call_context *call)
{
    struct cody_language_state *language = &call->session->language;
    struct cody_stream *stream = &call->session->inputs;
    struct cody_answer *answer = &language->answer;

    if (!stream->position && !start_prompt(call))
        return false;
    struct cody_binding binding =
        words_named(CODY_SEALED_PROMPT, CODY_ROLE_INPUT, (uint32_t)TERMS + answer->count);

    if (!cody_stream_unseal(stream, &binding, call->arguments, (uint8_t *)language->words,
                            call->error))
        return false;
    memcpy(&answer->terms, language->words, sizeof(answer->terms));
    cody_answer_begin(answer);
    return answer->terms.stop_count <= CODY_MAX_STOPS ||
           cody_fail(call->error, "the sealed prompt has too many stop tokens");
}

void cody_language_draw_frame(struct cody_call_context *call, struct cody_stream *stream)
{
    const struct cody_answer *answer = &call->session->language.answer;
    struct cody_binding binding =
        words_named(CODY_SEALED_ANSWER, CODY_ROLE_OUTPUT, 1 + answer->count - answer->start);
    uint32_t *words = answer->ids + answer->start - 1; /* the prompt has served */

    *words = answer->end;
    call->results.used += cody_stream_seal(stream, &binding, (uint8_t *)words,
                                           call->results.data + call->results.used);
}

void cody_language_end(struct cody_language_state *language)
{
    if (language->words)
        cody_wipe(language->words, room_of(language) * sizeof(*language->words));
    free(language->words);
    cody_replay_close(language->prompt);
    cody_decoder_free(&language->decoder);
}
