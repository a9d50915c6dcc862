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
    struct cody_buffer text;
    struct cody_token_info token;
};

/* For any token's text, since what a call allocates is lost if it then runs out of memory. */
static void make_room(struct lib_conversation *conversation)
{
    for (uint32_t id = 0; id < cody_tokeniser_size(conversation->tokeniser); id++) {
        struct cody_detokeniser stream = {.tokeniser = conversation->tokeniser};

        cody_detokenise(&stream, id, &conversation->text);
        cody_buffer_extend(&conversation->text, 2 * sizeof(stream.held) * strlen("\ufffd"));
        conversation->text.size = 0;
    }
}

struct lib_conversation *lib_conversation_open(const struct cody_workload *workload,
                                               struct cody_error *error)
{
    struct lib_conversation *conversation = cody_alloc(1, sizeof(*conversation));
    struct cody_reader vocabulary = workload->annex.vocabulary;

    cody_buffer_add(&conversation->vocabulary, vocabulary.at, vocabulary.left);
    conversation->tokeniser = cody_prompt_tokeniser(
        cody_reader_of(conversation->vocabulary.data, conversation->vocabulary.size), workload,
        &conversation->answer.context, error);
    if (!conversation->tokeniser) {
        lib_conversation_close(conversation);
        return NULL;
    }
    conversation->answer.ids =
        cody_alloc(conversation->answer.context + 1, sizeof(*conversation->answer.ids));
    make_room(conversation);
    return conversation;
}

void lib_conversation_forget(struct lib_conversation *conversation)
{
    if (conversation->answer.count)
        explicit_bzero(conversation->answer.ids,
                       conversation->answer.count * sizeof(*conversation->answer.ids));
    conversation->answer.count = conversation->answer.cached = 0;
}

void lib_conversation_close(struct lib_conversation *conversation)
{
    if (!conversation)
        return;
    lib_conversation_forget(conversation);
    cody_tokeniser_close(conversation->tokeniser);
    cody_buffer_free(&conversation->vocabulary);
    cody_buffer_wipe(&conversation->text);
    free(conversation->answer.ids);
    free(conversation);
}

bool lib_conversation_prompt(struct lib_conversation *conversation, const char *text,
                             const struct cody_prompt_options *options, struct cody_error *error)
{
    struct cody_answer *answer = &conversation->answer;
    struct cody_answer_terms terms;
    struct cody_tokens tokens = {0};
    bool made = cody_prompt_make(conversation->tokeniser, options, text, answer->count,
                                 answer->context, &tokens, &terms, error);

    if (made) {
        for (size_t i = 0; i < tokens.count; i++)
            answer->ids[answer->count++] = tokens.ids[i];
        answer->terms = terms;
        cody_answer_begin(answer);
        conversation->stream = (struct cody_detokeniser){.tokeniser = conversation->tokeniser};
    }
    cody_tokens_free(&tokens);
    return made;
}

static bool add_token(struct lib_conversation *conversation, struct lib_runtime *runtime,
                      struct cody_error *error)
{
    struct cody_answer *answer = &conversation->answer;

    while (!answer->end) {
        struct cody_step step = cody_answer_step(answer);
        uint32_t id;

        if (!lib_not_cancelled(error) || !runtime->ops->step(runtime, &step, &id, error))
            return false;
        if (cody_answer_take(answer, &step, id)) {
            cody_detokenise(&conversation->stream, id, &conversation->text);
            conversation->token = (struct cody_token_info){.id = id};
            break;
        }
    }
    return true;
}

static bool end_answer(struct lib_conversation *conversation, struct lib_runtime *runtime,
                       struct cody_error *error)
{
    if (!lib_number(runtime->settings->options, CODY_OPTION_KEEP_GPU) &&
        !runtime->ops->step(runtime, &(struct cody_step){0}, &(uint32_t){0}, error))
        return false;
    cody_detokenise_end(&conversation->stream, &conversation->text);
    conversation->token = (struct cody_token_info){.end = (enum cody_end)conversation->answer.end};
    return true;
}

const struct cody_token_info *lib_conversation_next(struct lib_conversation *conversation,
                                                    struct lib_runtime *runtime,
                                                    struct cody_error *error)
{
    uint32_t before = conversation->answer.count;

    if (!before) {
        cody_fail_as(error, CODY_CAUSE_ARGUMENT, "the conversation has no prompt yet");
        return NULL;
    }
    conversation->text.size = 0;
    if (!add_token(conversation, runtime, error) ||
        (conversation->answer.count == before && !end_answer(conversation, runtime, error)))
        return NULL;
    conversation->text.data[conversation->text.size] = 0;
    conversation->token.text = (const char *)conversation->text.data;
    conversation->token.size = conversation->text.size;
    return &conversation->token;
}

const uint32_t *lib_conversation_tokens(const struct lib_conversation *conversation, size_t *count)
{
    *count = conversation->answer.count;
    return conversation->answer.ids;
}
