/* From ids to text, which is UTF-8 after every token. */
#include <string.h>

#include "workload/text/sentencepiece.h"
#include "workload/text/state.h"
#include "workload/text/utf8.h"

#define REPLACEMENT "\xef\xbf\xbd"

static void add_bytes_of(const struct cody_tokeniser *t, uint32_t id, struct cody_buffer *bytes)
{
    struct gguf_text token = t->vocabulary.list.texts[id];
    uint8_t kind = t->vocabulary.tokens[id].kind;

    if (kind == TOKEN_USER_DEFINED)
        cody_buffer_add(bytes, token.at, token.size);
    else if (kind == TOKEN_BYTE)
        sentencepiece_decode_byte(token, bytes);
    else if (kind == TOKEN_NORMAL && t->is_sentencepiece)
        sentencepiece_decode(token, bytes);
    else if (kind == TOKEN_NORMAL)
        bpe_decode(&t->bpe, token, bytes);
}

void cody_detokenise(struct cody_detokeniser *stream, uint32_t id, struct cody_buffer *text)
{
    struct cody_buffer bytes = {0};

    if (id >= cody_tokeniser_size(stream->tokeniser))
        return;
    cody_buffer_add(&bytes, stream->held, stream->held_size);
    add_bytes_of(stream->tokeniser, id, &bytes);
    stream->held_size = 0;
    for (size_t at = 0; at < bytes.size;) {
        size_t fitting = utf8_fitting(bytes.data + at, bytes.size - at);

        if (fitting == utf8_size(bytes.data[at]))
            cody_buffer_add(text, bytes.data + at, fitting);
        else if (at + fitting < bytes.size)
            cody_buffer_add(text, REPLACEMENT, strlen(REPLACEMENT));
        else
            memcpy(stream->held, bytes.data + at, stream->held_size = (unsigned)fitting);
        at += fitting ? fitting : 1;
    }
    cody_buffer_wipe(&bytes);
}

void cody_detokenise_end(struct cody_detokeniser *stream, struct cody_buffer *text)
{
    if (stream->held_size)
        cody_buffer_add(text, REPLACEMENT, strlen(REPLACEMENT));
    explicit_bzero(stream->held, sizeof(stream->held));
    stream->held_size = 0;
}
