#include "workload/text/sentencepiece.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workload/text/merge.h"

#define SPACE "▁"
#define SPACE_SIZE (sizeof(SPACE) - 1)

static bool cost_of(void *context, const uint8_t *pair, size_t left, size_t size, float *cost)
{
    const struct vocabulary *vocabulary = context;
    uint32_t id = vocabulary_find_ordinary(vocabulary, pair, size);

    (void)left;
    if (id != TOKEN_NONE)
        *cost = -vocabulary->tokens[id].score;
    return id != TOKEN_NONE;
}

static void add_symbol(const struct vocabulary *vocabulary, const uint8_t *symbol, size_t size,
                       struct cody_tokens *tokens)
{
    uint32_t id = vocabulary_find_ordinary(vocabulary, symbol, size);

    if (id != TOKEN_NONE) {
        cody_tokens_add(tokens, id);
        return;
    }
    for (size_t i = 0; i < size; i++) {
        char name[sizeof("<0x00>")];

        snprintf(name, sizeof(name), "<0x%02X>", symbol[i]);
        if ((id = vocabulary_find_ordinary(vocabulary, name, strlen(name))) == TOKEN_NONE) {
            if (vocabulary->unknown != TOKEN_NONE)
                cody_tokens_add(tokens, vocabulary->unknown);
            return;
        }
        cody_tokens_add(tokens, id);
    }
}

void sentencepiece_encode(const struct vocabulary *vocabulary, bool adds_space, const uint8_t *text,
                          size_t size, struct cody_tokens *tokens)
{
    struct merger merger = {.cost = cost_of, .context = (void *)vocabulary};

    if (adds_space)
        cody_buffer_add(&merger.text, SPACE, SPACE_SIZE);
    for (size_t i = 0; i < size; i++)
        if (text[i] == ' ')
            cody_buffer_add(&merger.text, SPACE, SPACE_SIZE);
        else
            cody_buffer_add(&merger.text, &text[i], 1);
    merger_run(&merger);
    for (size_t at = 0; at < merger.text.size; at += merger_symbol_size(&merger, at))
        add_symbol(vocabulary, merger.text.data + at, merger_symbol_size(&merger, at), tokens);
    merger_wipe(&merger);
}

void sentencepiece_decode(struct gguf_text token, struct cody_buffer *bytes)
{
    for (size_t at = 0; at < token.size;) {
        bool is_space = token.size - at >= SPACE_SIZE && !memcmp(token.at + at, SPACE, SPACE_SIZE);

        cody_buffer_add(bytes, is_space ? " " : token.at + at, 1);
        at += is_space ? SPACE_SIZE : 1;
    }
}

void sentencepiece_decode_byte(struct gguf_text token, struct cody_buffer *bytes)
{
    if (token.size == strlen("<0x00>"))
        *(uint8_t *)cody_buffer_extend(bytes, 1) =
            (uint8_t)strtoul((char[]){token.at[3], token.at[4], 0}, NULL, 16);
}
