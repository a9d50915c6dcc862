/* The common chat formats, told apart by the marks in a model's chat template. */
#ifndef CODY_WORKLOAD_TEXT_CHAT_H
#define CODY_WORKLOAD_TEXT_CHAT_H

#include "workload/text/tokeniser.h"

/* Whether the model has a template, be it one that cody knows or not. */
bool cody_chat_has_template(const struct cody_tokeniser *tokeniser);

/*
 * Adds the tokens of a user's turn, up to where the model's answer begins. The first has any
 * `system` text, or for NULL the template's own. A later one begins by closing the answer before
 * it, whose stop token is not in the context. Neither text can spell a control token.
 */
bool cody_chat_turn(const struct cody_tokeniser *tokeniser, bool is_first, const char *system,
                    const char *user, struct cody_tokens *tokens, struct cody_error *error);

#endif
