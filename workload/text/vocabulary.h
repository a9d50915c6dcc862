/* A model's tokens: their texts, their kinds and which of them end an answer. */
#ifndef CODY_WORKLOAD_TEXT_VOCABULARY_H
#define CODY_WORKLOAD_TEXT_VOCABULARY_H

#include "workload/text/lookup.h"

#define TOKEN_NONE LOOKUP_NONE

/* The numbers of tokenizer.ggml.token_type. */
enum token_kind {
    TOKEN_UNDEFINED,
    TOKEN_NORMAL,
    TOKEN_UNKNOWN,
    TOKEN_CONTROL,
    TOKEN_USER_DEFINED,
    TOKEN_UNUSED,
    TOKEN_BYTE,
};

struct vocabulary_token {
    float score;
    uint8_t kind;
    bool is_stop;
};

struct vocabulary {
    struct lookup list;
    struct vocabulary_token *tokens;
    uint32_t bos, eos, unknown; /* each may be TOKEN_NONE */
};

/* It starts zeroed, and is closed after a failure too. */
bool vocabulary_open(struct vocabulary *vocabulary, const struct gguf_file *file,
                     bool is_sentencepiece, struct cody_error *error);
void vocabulary_close(struct vocabulary *vocabulary);

/* The unknown token counts as one. */
bool vocabulary_is_control(const struct vocabulary *vocabulary, uint32_t id);
uint32_t vocabulary_find(const struct vocabulary *vocabulary, const char *name);
/* Passes over control tokens, so that no merging of ordinary text arrives at one. */
uint32_t vocabulary_find_ordinary(const struct vocabulary *vocabulary, const void *text,
                                  size_t size);

#endif
