/*
 * Encodings are written as patterns: a character for each bit of a word, the highest first, with
 * spaces anywhere. A word matches if it has the pattern's 0s and 1s. Any other character names the
 * field that its bit belongs to.
 */
#ifndef SOFTMALI_BIFROST_PATTERN_H
#define SOFTMALI_BIFROST_PATTERN_H

#include "softmali/fault.h"

static inline bool bifrost_matches(const char *pattern, uint32_t word, unsigned width)
{
    for (; *pattern; pattern++)
        if (*pattern != ' ' && *pattern == (word >> --width & 1 ? '0' : '1'))
            return false;
    return true;
}

/* By their characters. Those that the pattern lacks are zero. */
struct bifrost_fields {
    uint8_t value[128];
    bool present[128];
};

static inline void bifrost_read_fields(const char *pattern, uint32_t word, unsigned width,
                                       struct bifrost_fields *fields)
{
    __builtin_memset(fields, 0, sizeof(*fields));
    for (const uint8_t *at = (const uint8_t *)pattern; *at; at++) {
        if (*at == ' ')
            continue;
        fields->value[*at] = fields->value[*at] << 1 | (word >> --width & 1);
        fields->present[*at] = true;
    }
}

#endif
