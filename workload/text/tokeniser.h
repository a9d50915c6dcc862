/* A language model's vocabulary: from text to token ids and back, as llama.cpp does it. */
#ifndef CODY_WORKLOAD_TEXT_TOKENISER_H
#define CODY_WORKLOAD_TEXT_TOKENISER_H

#include "base/error.h"
#include "base/memory.h"

/* Empty when zeroed. */
struct cody_tokens {
    uint32_t *ids;
    size_t count, capacity;
};

void cody_tokens_add(struct cody_tokens *tokens, uint32_t id);
/* Wipes them too. */
void cody_tokens_free(struct cody_tokens *tokens);

/* From the "tokenizer." keys of a GGUF file, whose bytes outlive it. NULL after a failure. */
struct cody_tokeniser *cody_tokeniser_open(const uint8_t *gguf, size_t size,
                                           struct cody_error *error);
/* Takes NULL too. */
void cody_tokeniser_close(struct cody_tokeniser *tokeniser);
uint32_t cody_tokeniser_size(const struct cody_tokeniser *tokeniser);
/* Adds each token that ends a model's answer. */
void cody_tokeniser_stops(const struct cody_tokeniser *tokeniser, struct cody_tokens *stops);

enum cody_tokenise_flag {
    CODY_TOKENISE_START = 1 << 0,   /* it begins a context: llama.cpp's add_special */
    CODY_TOKENISE_CONTROL = 1 << 1, /* control tokens may be spelt out: its parse_special */
};

/* Adds the ids of UTF-8 text, or after a failure none. */
bool cody_tokenise(const struct cody_tokeniser *tokeniser, const char *text, size_t size,
                   unsigned flags, struct cody_tokens *tokens, struct cody_error *error);

/* Turns ids into text as they come. It starts zeroed, but for the tokeniser. */
struct cody_detokeniser {
    const struct cody_tokeniser *tokeniser;
    uint8_t held[4]; /* the start of a character that the next token ends */
    unsigned held_size;
};

/* Adds whole characters only, and U+FFFD for bytes that make none. A control token adds nothing. */
void cody_detokenise(struct cody_detokeniser *stream, uint32_t id, struct cody_buffer *text);
/* Adds U+FFFD for a character that is still unfinished. */
void cody_detokenise_end(struct cody_detokeniser *stream, struct cody_buffer *text);

#endif
