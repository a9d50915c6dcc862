/* Finds the control and user-defined tokens that a text spells out, before anything is merged. */
#ifndef CODY_WORKLOAD_TEXT_SPECIAL_H
#define CODY_WORKLOAD_TEXT_SPECIAL_H

#include "workload/text/vocabulary.h"

/* A byte of a text has one of these, or the id of the special token that it is part of. */
#define SPECIAL_FREE UINT32_MAX
#define SPECIAL_NO_CONTROL (UINT32_MAX - 1)

/* The longest first, which is their precedence. */
struct special_tokens {
    uint32_t *ids;
    uint32_t count;
};

void special_open(struct special_tokens *special, const struct vocabulary *vocabulary);
void special_close(struct special_tokens *special);
/* Gives the bytes of each special token its id in `marks`. */
void special_mark(const struct special_tokens *special, const struct vocabulary *vocabulary,
                  const uint8_t *text, size_t size, uint32_t *marks);

static inline bool special_is_token(uint32_t mark)
{
    return mark < SPECIAL_NO_CONTROL;
}

#endif
