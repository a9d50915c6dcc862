/* A list of strings from a GGUF file, with a hash table from each to its place. */
#ifndef CODY_WORKLOAD_TEXT_LOOKUP_H
#define CODY_WORKLOAD_TEXT_LOOKUP_H

#include "workload/gguf/file.h"

#define LOOKUP_NONE UINT32_MAX

struct lookup {
    struct gguf_text *texts;
    uint32_t count;
    uint32_t *slots; /* a place plus one, or 0 */
    uint32_t mask;
};

bool lookup_open(struct lookup *lookup, const struct gguf_file *file, const char *key,
                 struct cody_error *error);
void lookup_close(struct lookup *lookup);
/* The first place that has these bytes, or LOOKUP_NONE. */
uint32_t lookup_find(const struct lookup *lookup, const void *text, size_t size);

#endif
