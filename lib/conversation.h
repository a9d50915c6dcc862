/* A language model's conversation: text to steps of a runtime, and their tokens back to text. */
#ifndef CODY_LIB_CONVERSATION_H
#define CODY_LIB_CONVERSATION_H

#include "lib/runtime.h"

struct lib_conversation *lib_conversation_open(const struct cody_workload *workload,
                                               struct cody_error *error);
/* Scrubs it. Takes NULL too. */
void lib_conversation_close(struct lib_conversation *conversation);

/* These are as cody.h's. */
bool lib_conversation_prompt(struct lib_conversation *conversation, const char *text,
                             const struct cody_prompt_options *options, struct cody_error *error);
const struct cody_token_info *lib_conversation_next(struct lib_conversation *conversation,
                                                    struct lib_runtime *runtime,
                                                    struct cody_error *error);
const uint32_t *lib_conversation_tokens(const struct lib_conversation *conversation, size_t *count);
void lib_conversation_forget(struct lib_conversation *conversation);

#endif
