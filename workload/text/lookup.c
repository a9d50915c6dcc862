#include "workload/text/lookup.h"

#include <stdlib.h>
#include <string.h>

#define MAX_TEXTS (1u << 22)
#define FNV_PRIME 0x100000001b3ull
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull

static uint32_t *slot_of(const struct lookup *lookup, const uint8_t *text, size_t size)
{
    /* The table's address is the seed, so that a file cannot choose strings that collide. */
    uint64_t hash = (uintptr_t)lookup->slots;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ text[i]) * FNV_PRIME;
    for (uint64_t at = hash * GOLDEN_RATIO >> 32;; at++) {
        uint32_t *slot = &lookup->slots[at & lookup->mask];

        if (!*slot || (lookup->texts[*slot - 1].size == size &&
                       !memcmp(lookup->texts[*slot - 1].at, text, size)))
            return slot;
    }
}

bool lookup_open(struct lookup *lookup, const struct gguf_file *file, const char *key,
                 struct cody_error *error)
{
    const struct gguf_entry *entry = gguf_find(file, key);

    if (!entry || !entry->is_array || entry->kind != GGUF_STRING)
        return cody_fail(error, "the model has no list of strings called %s", key);
    if (entry->count > MAX_TEXTS)
        return cody_fail(error, "%s is over the limit of %u strings", key, MAX_TEXTS);
    struct cody_reader elements = entry->elements;

    *lookup = (struct lookup){.count = (uint32_t)entry->count};
    while (lookup->mask < 2 * lookup->count)
        lookup->mask = 2 * lookup->mask + 1;
    lookup->texts = cody_alloc(lookup->count, sizeof(*lookup->texts));
    lookup->slots = cody_alloc(lookup->mask + 1, sizeof(*lookup->slots));
    for (uint32_t i = 0; i < lookup->count; i++) {
        struct gguf_text text = lookup->texts[i] = gguf_next_text(&elements);
        uint32_t *slot = slot_of(lookup, (const uint8_t *)text.at, text.size);

        if (!*slot)
            *slot = i + 1;
    }
    return true;
}

void lookup_close(struct lookup *lookup)
{
    free(lookup->texts);
    free(lookup->slots);
    *lookup = (struct lookup){0};
}

uint32_t lookup_find(const struct lookup *lookup, const void *text, size_t size)
{
    return *slot_of(lookup, text, size) - 1;
}
