/* SentencePiece's BPE, as in Llama 2: tokens have scores, and bytes make up for missing ones. */
#ifndef CODY_WORKLOAD_TEXT_SENTENCEPIECE_H
#define CODY_WORKLOAD_TEXT_SENTENCEPIECE_H

#include "workload/text/tokeniser.h"
#include "workload/text/vocabulary.h"

/* The text is UTF-8, and has no special token. */
void sentencepiece_encode(const struct vocabulary *vocabulary, bool adds_space, const uint8_t *text,
                          size_t size, struct cody_tokens *tokens);
/* Each adds the bytes of a token, a normal one or one such as <0x0A>. */
void sentencepiece_decode(struct gguf_text token, struct cody_buffer *bytes);
void sentencepiece_decode_byte(struct gguf_text token, struct cody_buffer *bytes);

#endif
