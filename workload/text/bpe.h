/* Byte-level BPE, as in GPT-2: tokens spell bytes as visible letters, and merges have ranks. */
#ifndef CODY_WORKLOAD_TEXT_BPE_H
#define CODY_WORKLOAD_TEXT_BPE_H

#include "workload/text/split.h"
#include "workload/text/tokeniser.h"
#include "workload/text/vocabulary.h"

struct bpe {
    const struct split_rule *rule;
    struct splitter *splitter;
    struct lookup merges;  /* "LEFT RIGHT", by rank */
    uint16_t letters[256]; /* the code point for each byte */
    uint8_t hidden[68];    /* the bytes of the letters from U+0100 on */
};

/* It starts zeroed, and is closed after a failure too. */
bool bpe_open(struct bpe *bpe, const struct gguf_file *file, struct cody_error *error);
void bpe_close(struct bpe *bpe);
/* The text is UTF-8, and has no special token. */
bool bpe_encode(const struct bpe *bpe, const struct vocabulary *vocabulary, const uint8_t *text,
                size_t size, struct cody_tokens *tokens, struct cody_error *error);
/* Adds the bytes that a normal token spells. */
void bpe_decode(const struct bpe *bpe, struct gguf_text token, struct cody_buffer *bytes);

#endif
