/* From a user's text and options to a prompt's tokens and the terms of its answer. */
#ifndef CODY_WORKLOAD_TEXT_PROMPT_H
#define CODY_WORKLOAD_TEXT_PROMPT_H

#include "proto/core/language.h"
#include "workload/text/tokeniser.h"
#include "workload/workload.h"

#define CODY_MAX_GIVEN_STOPS 16u

/* In the order of cody.h's. */
enum cody_prompt_option {
    CODY_PROMPT_RAW,
    CODY_PROMPT_SYSTEM,
    CODY_PROMPT_TOKENS,
    CODY_PROMPT_TEMPERATURE,
    CODY_PROMPT_TOP_K,
    CODY_PROMPT_TOP_P,
    CODY_PROMPT_SEED,
    CODY_PROMPT_STOP,
};

/* Zeroed, these are the defaults. */
struct cody_prompt_options {
    bool raw, has_top_k, has_seed;
    const char *system;
    uint64_t tokens, top_k, seed;
    float temperature, top_p;
    const char *stops[CODY_MAX_GIVEN_STOPS];
    size_t stop_count;
};

/* It keeps a system text and a stop token's. */
bool cody_prompt_option(struct cody_prompt_options *options, enum cody_prompt_option option,
                        const char *value, struct cody_error *error);

/* From the bytes of a language model's vocabulary, which outlive it. Also gives its context. */
struct cody_tokeniser *cody_prompt_tokeniser(struct cody_reader vocabulary,
                                             const struct cody_workload *workload,
                                             uint32_t *context, struct cody_error *error);

/* Fills empty `tokens`, for a context of that size of which `used` are taken. */
bool cody_prompt_make(const struct cody_tokeniser *tokeniser,
                      const struct cody_prompt_options *options, const char *text, uint32_t used,
                      uint32_t context, struct cody_tokens *tokens, struct cody_answer_terms *terms,
                      struct cody_error *error);

#endif
