#include "workload/text/tokeniser.h"

#include <stdlib.h>
#include <string.h>

#include "workload/text/sentencepiece.h"
#include "workload/text/state.h"
#include "workload/text/utf8.h"

#define MAX_TEXT_MIB 64u

void cody_tokens_add(struct cody_tokens *tokens, uint32_t id)
{
    if (tokens->count == tokens->capacity) {
        tokens->ids = cody_resize(tokens->ids, 2 * tokens->capacity + 64, sizeof(id));
        tokens->capacity = 2 * tokens->capacity + 64;
    }
    tokens->ids[tokens->count++] = id;
}

void cody_tokens_free(struct cody_tokens *tokens)
{
    if (tokens->ids)
        explicit_bzero(tokens->ids, tokens->capacity * sizeof(*tokens->ids));
    free(tokens->ids);
    *tokens = (struct cody_tokens){0};
}

static bool read_model(struct cody_tokeniser *t, const struct gguf_file *file,
                       struct cody_error *error)
{
    struct gguf_text model = {0};

    if (!gguf_text(file, "tokenizer.ggml.model", &model, error))
        return false;
    if (!model.at)
        return cody_fail(error, "the model has no tokeniser");
    if ((t->is_sentencepiece = gguf_text_is(model, "llama")))
        return true;
    if (gguf_text_is(model, "gpt2"))
        return bpe_open(&t->bpe, file, error);
    return cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                        "the model's tokeniser is '%.*s', and cody has gpt2 (byte-level BPE) and "
                        "llama (SentencePiece)",
                        GGUF_QUOTE(model));
}

static bool read_options(struct cody_tokeniser *t, const struct gguf_file *file,
                         struct cody_error *error)
{
    double bos = t->is_sentencepiece || t->bpe.rule->adds_bos, eos = false, space = true;

    if (!gguf_number(file, "tokenizer.ggml.add_bos_token", &bos, error) ||
        !gguf_number(file, "tokenizer.ggml.add_eos_token", &eos, error) ||
        !gguf_number(file, "tokenizer.ggml.add_space_prefix", &space, error))
        return false;
    t->adds_bos = bos != 0 && t->vocabulary.bos != TOKEN_NONE;
    t->adds_eos = eos != 0 && t->vocabulary.eos != TOKEN_NONE;
    t->adds_space = space != 0;
    /* Phi-3's tokens swallow the white space after them. No key says so, but its vocabulary shows.
     */
    t->strips_after_special =
        t->is_sentencepiece && vocabulary_find(&t->vocabulary, "<|placeholder1|>") != TOKEN_NONE;
    return gguf_text(file, "tokenizer.chat_template", &t->chat_template, error);
}

struct cody_tokeniser *cody_tokeniser_open(const uint8_t *gguf, size_t size,
                                           struct cody_error *error)
{
    struct gguf_file file;

    if (!gguf_open(&file, gguf, size, error))
        return NULL;
    struct cody_tokeniser *t = cody_alloc(1, sizeof(*t));
    bool done = read_model(t, &file, error) &&
                vocabulary_open(&t->vocabulary, &file, t->is_sentencepiece, error) &&
                read_options(t, &file, error);

    gguf_close(&file);
    if (!done) {
        cody_tokeniser_close(t);
        return NULL;
    }
    special_open(&t->special, &t->vocabulary);
    return t;
}

void cody_tokeniser_close(struct cody_tokeniser *tokeniser)
{
    if (!tokeniser)
        return;
    special_close(&tokeniser->special);
    bpe_close(&tokeniser->bpe);
    vocabulary_close(&tokeniser->vocabulary);
    free(tokeniser);
}

uint32_t cody_tokeniser_size(const struct cody_tokeniser *tokeniser)
{
    return tokeniser->vocabulary.list.count;
}

void cody_tokeniser_stops(const struct cody_tokeniser *tokeniser, struct cody_tokens *stops)
{
    for (uint32_t id = 0; id < tokeniser->vocabulary.list.count; id++)
        if (tokeniser->vocabulary.tokens[id].is_stop)
            cody_tokens_add(stops, id);
}

static bool strips_after(const struct cody_tokeniser *t, struct gguf_text token)
{
    return t->strips_after_special && !gguf_text_is(token, "<unk>") &&
           !gguf_text_is(token, "<s>") && !gguf_text_is(token, "<|endoftext|>");
}

static bool encode_marked(const struct cody_tokeniser *t, const uint8_t *text, size_t size,
                          const uint32_t *marks, struct cody_tokens *tokens,
                          struct cody_error *error)
{
    for (size_t at = 0; at < size;) {
        size_t start = at;

        if (special_is_token(marks[at])) {
            struct gguf_text token = t->vocabulary.list.texts[marks[at]];

            cody_tokens_add(tokens, marks[at]);
            at += token.size;
            while (at < size && text_is_space(text[at]) && !special_is_token(marks[at]) &&
                   strips_after(t, token))
                at++;
            continue;
        }
        while (at < size && !special_is_token(marks[at]))
            at++;
        if (t->is_sentencepiece)
            sentencepiece_encode(&t->vocabulary, t->adds_space, text + start, at - start, tokens);
        else if (!bpe_encode(&t->bpe, &t->vocabulary, text + start, at - start, tokens, error))
            return false;
    }
    return true;
}

bool tokeniser_encode(const struct cody_tokeniser *tokeniser, const char *text, size_t size,
                      const struct text_span *spans, size_t span_count, struct cody_tokens *tokens,
                      struct cody_error *error)
{
    if (size > MAX_TEXT_MIB << 20)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "the text is over the limit of %u MiB",
                            MAX_TEXT_MIB);
    if (!utf8_check(text, size, "the text", error))
        return false;
    uint32_t *marks = cody_alloc(size, sizeof(*marks));

    for (size_t i = 0; i < size; i++)
        marks[i] = SPECIAL_FREE;
    for (const struct text_span *span = spans; span < spans + span_count; span++)
        for (size_t i = 0; i < span->size; i++)
            marks[span->start + i] = SPECIAL_NO_CONTROL;
    special_mark(&tokeniser->special, &tokeniser->vocabulary, (const uint8_t *)text, size, marks);
    bool done = encode_marked(tokeniser, (const uint8_t *)text, size, marks, tokens, error);

    explicit_bzero(marks, size * sizeof(*marks));
    free(marks);
    return done;
}

bool cody_tokenise(const struct cody_tokeniser *tokeniser, const char *text, size_t size,
                   unsigned flags, struct cody_tokens *tokens, struct cody_error *error)
{
    struct text_span typed = {0, flags & CODY_TOKENISE_CONTROL ? 0 : size};
    size_t before = tokens->count;

    if (flags & CODY_TOKENISE_START && tokeniser->adds_bos)
        cody_tokens_add(tokens, tokeniser->vocabulary.bos);
    if (!tokeniser_encode(tokeniser, text, size, &typed, 1, tokens, error)) {
        tokens->count = before;
        return false;
    }
    if (flags & CODY_TOKENISE_START && tokeniser->adds_eos)
        cody_tokens_add(tokens, tokeniser->vocabulary.eos);
    return true;
}
