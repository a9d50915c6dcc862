/* An answer in the making: which step comes next, and when it has ended. */
#ifndef CODY_CLIENT_LANGUAGE_ANSWER_H
#define CODY_CLIENT_LANGUAGE_ANSWER_H

#include "proto/core/language.h"

struct cody_answer {
    struct cody_answer_terms terms;
    uint32_t context;
    uint32_t *ids;   /* the whole conversation, with room for context + 1 */
    uint32_t count;  /* a stop token is not among them */
    uint32_t start;  /* of the answer */
    uint32_t cached; /* of the ids, whose keys and values the GPU has */
    enum cody_answer_end end;
};

/* Once `ids` ends with a prompt, which has to leave between 1 and `context` of them. */
void cody_answer_begin(struct cody_answer *answer);
/* Until it has ended. */
struct cody_step cody_answer_step(const struct cody_answer *answer);
/* After that step has run. Returns whether the answer has gained `id`. */
bool cody_answer_take(struct cody_answer *answer, const struct cody_step *step, uint32_t id);

#endif
