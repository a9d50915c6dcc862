/* What a tokeniser is made of, for the files of this folder. */
#ifndef CODY_WORKLOAD_TEXT_STATE_H
#define CODY_WORKLOAD_TEXT_STATE_H

#include "workload/text/bpe.h"
#include "workload/text/special.h"

struct cody_tokeniser {
    struct vocabulary vocabulary;
    struct special_tokens special;
    bool is_sentencepiece;
    struct bpe bpe; /* otherwise */
    bool adds_bos, adds_eos, adds_space;
    bool strips_after_special;
    struct gguf_text chat_template;
};

struct text_span {
    size_t start, size;
};

/* Unlike isspace, whatever the locale. */
static inline bool text_is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Adds the ids of a text, with no BOS or EOS. It may spell control tokens outside the spans. */
bool tokeniser_encode(const struct cody_tokeniser *tokeniser, const char *text, size_t size,
                      const struct text_span *spans, size_t span_count, struct cody_tokens *tokens,
                      struct cody_error *error);

#endif
