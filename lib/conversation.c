#include "lib/conversation.h"

#include <stdlib.h>
#include <string.h>

#include "client/language/answer.h"
#include "lib/call.h"

struct lib_conversation {
    struct cody_buffer vocabulary;
    struct cody_tokeniser *tokeniser;
    struct cody_detokeniser stream;
    struct cody_answer answer;
    bool is_prompted;
    struct cody_buffer text;
    struct cody_token_info token;
};

/* For any token's text, since what a call allocates is lost if it then runs out of memory. */
static void make_room(struct lib_conversation *own)
{
    for (uint32_t id = 0; id < cody_tokeniser_size(own->tokeniser); id++) {
        struct cody_detokeniser stream = {.tokeniser = own->tokeniser};

        cody_detokenise(&stream, id, &own->text);
        cody_buffer_extend(&own->text, 2 * sizeof(stream.held) * strlen("\ufffd"));
        own->text.size = 0;
    }
}

struct lib_conversation *lib_conversation_open(const struct cody_workload *workload,
                                               struct cody_error *error)
{
    struct lib_conversation *own = cody_alloc(1, sizeof(*own));
    struct cody_reader vocabulary = workload->annex.vocabulary;

    cody_buffer_add(&own->vocabulary, vocabulary.at, vocabulary.left);
    own->tokeniser =
        cody_prompt_tokeniser(cody_reader_of(own->vocabulary.data, own->vocabulary.size), workload,
                              &own->answer.context, error);
    if (!own->tokeniser) {
        lib_conversation_close(own);
        return NULL;
    }
    own->answer.ids = cody_alloc(own->answer.context + 1, sizeof(*own->answer.ids));
    make_room(own);
    return own;
}

void lib_conversation_forget(struct lib_conversation *own)
{
    if (own->answer.count)
        explicit_bzero(own->answer.ids, own->answer.count * sizeof(*own->answer.ids));
    own->answer.count = own->answer.cached = 0;
    own->is_prompted = false;
}

void lib_conversation_close(struct lib_conversation *own)
{
    if (!own)
        return;
    lib_conversation_forget(own);
    cody_tokeniser_close(own->tokeniser);
    cody_buffer_free(&own->vocabulary);
    cody_buffer_wipe(&own->text);
    free(own->answer.ids);
    free(own);
}

bool lib_conversation_prompt(struct lib_conversation *own, const char *text,
                             const struct cody_prompt_options *options, struct cody_error *error)
{
    struct cody_answer *answer = &own->answer;
    struct cody_answer_terms terms;
    struct cody_tokens tokens = {0};
    bool made = cody_prompt_make(own->tokeniser, options, text, answer->count, answer->context,
                                 &tokens, &terms, error);

    if (made) {
        for (size_t i = 0; i < tokens.count; i++)
            answer->ids[answer->count++] = tokens.ids[i];
        answer->terms = terms;
        cody_answer_begin(answer);
        own->stream = (struct cody_detokeniser){.tokeniser = own->tokeniser};
        own->is_prompted = true;
    }
    cody_tokens_free(&tokens);
    return made;
}

static bool add_token(struct lib_conversation *own, struct lib_runtime *runtime,
                      struct cody_error *error)
{
    struct cody_answer *answer = &own->answer;

    while (!answer->end) {
        struct cody_step step = cody_answer_step(answer);
        uint32_t id;

        if (!lib_not_cancelled(error) || !runtime->ops->step(runtime, &step, &id, error))
            return false;
        if (cody_answer_take(answer, &step, id)) {
            cody_detokenise(&own->stream, id, &own->text);
            own->token = (struct cody_token_info){.id = id};
            break;
        }
    }
    return true;
}

static bool end_answer(struct lib_conversation *own, struct lib_runtime *runtime,
                       struct cody_error *error)
{
    if (!lib_number(runtime->settings->options, CODY_OPTION_KEEP_GPU) &&
        !runtime->ops->step(runtime, &(struct cody_step){0}, &(uint32_t){0}, error))
        return false;
    cody_detokenise_end(&own->stream, &own->text);
    own->token = (struct cody_token_info){.end = (enum cody_end)own->answer.end};
    return true;
}

const struct cody_token_info *lib_conversation_next(struct lib_conversation *own,
                                                    struct lib_runtime *runtime,
                                                    struct cody_error *error)
{
    uint32_t before = own->answer.count;

    if (!own->is_prompted) {
        cody_fail_as(error, CODY_CAUSE_ARGUMENT, "the conversation has no prompt yet");
        return NULL;
    }
    own->text.size = 0;
    if (!add_token(own, runtime, error) ||
        (own->answer.count == before && !end_answer(own, runtime, error)))
        return NULL;
    own->text.data[own->text.size] = 0;
    own->token.text = (const char *)own->text.data;
    own->token.size = own->text.size;
    return &own->token;
}

const uint32_t *lib_conversation_tokens(const struct lib_conversation *own, size_t *count)
{
    *count = own->answer.count;
    return own->answer.ids;
}
