#include "workload/text/special.h"

#include <stdlib.h>
#include <string.h>

#include "workload/text/utf8.h"

static int compare_ids(const void *one, const void *other, void *context)
{
    const struct gguf_text *texts = context;
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;

    if (texts[a].size != texts[b].size)
        return texts[a].size > texts[b].size ? -1 : 1;
    return (a > b) - (a < b);
}

/* A token that is not UTF-8 could split a character of the text. */
static bool is_special(const struct vocabulary *vocabulary, uint32_t id)
{
    struct gguf_text text = vocabulary->list.texts[id];
    struct cody_error unused;

    return (vocabulary_is_control(vocabulary, id) ||
            vocabulary->tokens[id].kind == TOKEN_USER_DEFINED) &&
           text.size && utf8_check(text.at, text.size, "it", &unused);
}

void special_open(struct special_tokens *special, const struct vocabulary *vocabulary)
{
    struct cody_buffer ids = {0};

    cody_buffer_extend(&ids, 0);
    for (uint32_t id = 0; id < vocabulary->list.count; id++)
        if (is_special(vocabulary, id))
            cody_buffer_add(&ids, &id, sizeof(id));
    *special = (struct special_tokens){(uint32_t *)ids.data, ids.size / sizeof(uint32_t)};
    qsort_r(special->ids, special->count, sizeof(uint32_t), compare_ids, vocabulary->list.texts);
}

void special_close(struct special_tokens *special)
{
    free(special->ids);
}

static void mark_token(uint32_t id, struct gguf_text token, uint32_t least_free,
                       const uint8_t *text, size_t size, uint32_t *marks)
{
    const uint8_t *found;

    for (size_t at = 0; (found = memmem(text + at, size - at, token.at, token.size));) {
        size_t start = (size_t)(found - text), end = start + token.size;

        for (at = end; at > start && marks[at - 1] >= least_free;)
            at--;
        if (at == start)
            while (at < end)
                marks[at++] = id;
        while (at < size && marks[at] < least_free)
            at++;
    }
}

void special_mark(const struct special_tokens *special, const struct vocabulary *vocabulary,
                  const uint8_t *text, size_t size, uint32_t *marks)
{
    for (uint32_t i = 0; size && i < special->count; i++) {
        uint32_t id = special->ids[i];

        mark_token(id, vocabulary->list.texts[id],
                   vocabulary_is_control(vocabulary, id) ? SPECIAL_FREE : SPECIAL_NO_CONTROL, text,
                   size, marks);
    }
}
