#include "workload/text/bpe.h"

#include <string.h>

#include "workload/text/merge.h"
#include "workload/text/utf8.h"

#define FIRST_STAND_IN 0x100u

struct encoding {
    const struct bpe *bpe;
    const struct vocabulary *vocabulary;
    struct cody_tokens *tokens;
    struct merger merger;
    struct cody_buffer key;
};

bool bpe_open(struct bpe *bpe, const struct gguf_file *file, struct cody_error *error)
{
    struct gguf_text name = {"", 0};

    for (unsigned byte = 0, count = 0; byte < 256; byte++) {
        bool is_visible = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);

        bpe->letters[byte] = is_visible ? byte : FIRST_STAND_IN + count;
        if (!is_visible)
            bpe->hidden[count++] = byte;
    }
    return gguf_text(file, "tokenizer.ggml.pre", &name, error) &&
           (bpe->rule = split_rule_of(name, error)) &&
           lookup_open(&bpe->merges, file, "tokenizer.ggml.merges", error) &&
           (bpe->splitter = splitter_open(bpe->rule, error));
}

void bpe_close(struct bpe *bpe)
{
    splitter_close(bpe->splitter);
    lookup_close(&bpe->merges);
}

static bool rank_of(void *context, const uint8_t *pair, size_t left, size_t size, float *cost)
{
    struct encoding *e = context;

    e->key.size = 0;
    uint8_t *key = cody_buffer_extend(&e->key, size + 1);

    memcpy(key, pair, left);
    key[left] = ' ';
    memcpy(key + left + 1, pair + left, size - left);
    uint32_t rank = lookup_find(&e->bpe->merges, key, size + 1);

    *cost = (float)rank;
    return rank != LOOKUP_NONE;
}

static bool add_token(struct encoding *e, const uint8_t *letters, size_t size)
{
    uint32_t id = vocabulary_find_ordinary(e->vocabulary, letters, size);

    if (id != TOKEN_NONE)
        cody_tokens_add(e->tokens, id);
    return id != TOKEN_NONE;
}

/* Some vocabularies lack bytes that their training never saw. The model's own tokeniser drops them.
 */
static void add_symbol(struct encoding *e, const uint8_t *letters, size_t size)
{
    if (!add_token(e, letters, size))
        for (size_t at = 0; at < size; at += utf8_size(letters[at]))
            add_token(e, letters + at, utf8_size(letters[at]));
}

static void encode_word(void *context, const uint8_t *word, size_t size)
{
    struct encoding *e = context;
    struct cody_buffer *text = &e->merger.text;

    text->size = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned letter = e->bpe->letters[word[i]];

        if (letter < 0x80)
            cody_buffer_add(text, &word[i], 1);
        else
            cody_buffer_add(text, (uint8_t[]){0xc0 | letter >> 6, 0x80 | (letter & 0x3f)}, 2);
    }
    if (e->bpe->rule->takes_whole_words && add_token(e, text->data, text->size))
        return;
    merger_run(&e->merger);
    for (size_t at = 0; at < text->size; at += merger_symbol_size(&e->merger, at))
        add_symbol(e, text->data + at, merger_symbol_size(&e->merger, at));
}

bool bpe_encode(const struct bpe *bpe, const struct vocabulary *vocabulary, const uint8_t *text,
                size_t size, struct cody_tokens *tokens, struct cody_error *error)
{
    struct encoding e = {bpe, vocabulary, tokens, .merger = {.cost = rank_of, .context = &e}};
    bool done = splitter_run(bpe->splitter, text, size, encode_word, &e, error);

    merger_wipe(&e.merger);
    cody_buffer_wipe(&e.key);
    return done;
}

/* A character that is no byte's letter stands for itself. */
void bpe_decode(const struct bpe *bpe, struct gguf_text token, struct cody_buffer *bytes)
{
    const uint8_t *text = (const uint8_t *)token.at;

    for (size_t at = 0; at < token.size; at++) {
        uint8_t byte = text[at];

        if (utf8_size(byte) == 2 && utf8_fitting(text + at, token.size - at) == 2) {
            unsigned letter = (byte & 0x1fu) << 6 | (text[at + 1] & 0x3fu);

            if (letter < FIRST_STAND_IN + sizeof(bpe->hidden)) {
                byte = letter < FIRST_STAND_IN ? letter : bpe->hidden[letter - FIRST_STAND_IN];
                at++;
            }
        }
        cody_buffer_add(bytes, &byte, 1);
    }
}
