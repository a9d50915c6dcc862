#include "client/language/answer.h"

void cody_answer_begin(struct cody_answer *answer)
{
    answer->start = answer->count;
    answer->cached -= answer->cached == answer->count;
    answer->end = CODY_ANSWER_GOES_ON;
}

/* A prompt's last token goes through the token's plan, since only that one gives logits. */
struct cody_step cody_answer_step(const struct cody_answer *answer)
{
    uint32_t before_last = answer->count - answer->cached - 1;
    struct cody_step step = {
        .position = answer->cached,
        .count = before_last < CODY_LANGUAGE_CHUNK ? before_last : CODY_LANGUAGE_CHUNK,
        .samples = !before_last,
        .sampling = answer->terms.sampling,
    };

    step.count += step.samples;
    __builtin_memcpy(step.ids, answer->ids + step.position, step.count * sizeof(*step.ids));
    return step;
}

bool cody_answer_take(struct cody_answer *answer, const struct cody_step *step, uint32_t id)
{
    answer->cached += step->count;
    if (!step->samples)
        return false;
    for (uint32_t i = 0; i < answer->terms.stop_count; i++)
        if (id == answer->terms.stops[i])
            answer->end = CODY_ANSWER_STOPPED;
    if (answer->end)
        return false;
    answer->ids[answer->count++] = id;
    if (answer->count - answer->start == answer->terms.tokens)
        answer->end = CODY_ANSWER_AT_LIMIT;
    else if (answer->count > answer->context)
        answer->end = CODY_ANSWER_FILLS_CONTEXT;
    return true;
}
