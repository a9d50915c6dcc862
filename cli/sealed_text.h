/* A data owner's side of a sealed language model: it tokenises with the bundle's vocabulary. */
#ifndef CODY_CLI_SEALED_TEXT_H
#define CODY_CLI_SEALED_TEXT_H

#include "cli/party.h"

/* From the options' prompt and --manifest: fills `words` with the tensor CODY_SEALED_PROMPT. */
bool cli_sealed_prompt(struct cli_given *given, struct cody_buffer *words,
                       struct cody_error *error);
bool cli_is_sealed_answer(const struct cody_unsealed *outputs);
bool cli_sealed_answer_print(const struct cli_given *given, const struct cody_unsealed *outputs,
                             struct cody_error *error);

#endif
