#include "workload/text/vocabulary.h"

#include <stdlib.h>
#include <string.h>

#define KEY(name) "tokenizer.ggml." name

/* Files often give these another kind, or name only one of them as their end. */
static const char *const stop_names[] = {
    "</s>",
    "<eos>",
    "<EOT>",
    "_<EOT>",
    "[EOT]",
    "[EOS]",
    "<|end|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|im_end|>",
    "<end_of_turn>",
    "<end_of_utterance>",
    "<｜end▁of▁sentence｜>",
};

/* Control tokens with a role. Where the file has no key for one, it is known by its name. */
static const struct {
    const char *key;
    bool is_stop;
    const char *names[8];
} roles[] = {
    {KEY("eot_token_id"), true, {NULL}},
    {KEY("eom_token_id"), true, {NULL}},
    {KEY("fim_pad_token_id"), true, {"<|fim_pad|>", "<fim-pad>", "<fim_pad>", "<PAD>", "[PAD]"}},
    {KEY("fim_rep_token_id"),
     true,
     {"<|fim_repo|>", "<|repo_name|>", "<fim-repo>", "<REPO>", "<reponame>"}},
    {KEY("fim_sep_token_id"), true, {"<|file_sep|>"}},
    {KEY("fim_pre_token_id"),
     false,
     {"<|fim_prefix|>", "<fim-prefix>", "<fim_prefix>", "<｜fim▁begin｜>", "<PRE>", "▁<PRE>"}},
    {KEY("fim_suf_token_id"),
     false,
     {"<|fim_suffix|>", "<fim-suffix>", "<fim_suffix>", "<｜fim▁hole｜>", "<SUF>", "▁<SUF>"}},
    {KEY("fim_mid_token_id"),
     false,
     {"<|fim_middle|>", "<fim-middle>", "<fim_middle>", "<｜fim▁end｜>", "<MID>", "▁<MID>"}},
};

bool vocabulary_is_control(const struct vocabulary *vocabulary, uint32_t id)
{
    uint8_t kind = vocabulary->tokens[id].kind;

    return kind == TOKEN_CONTROL || kind == TOKEN_UNKNOWN;
}

uint32_t vocabulary_find(const struct vocabulary *vocabulary, const char *name)
{
    return lookup_find(&vocabulary->list, name, strlen(name));
}

uint32_t vocabulary_find_ordinary(const struct vocabulary *vocabulary, const void *text,
                                  size_t size)
{
    uint32_t id = lookup_find(&vocabulary->list, text, size);

    return id == TOKEN_NONE || vocabulary_is_control(vocabulary, id) ? TOKEN_NONE : id;
}

static bool check_column(const struct gguf_entry *entry, uint32_t count, struct cody_error *error)
{
    return !entry || (entry->is_array && entry->kind != GGUF_STRING && entry->count >= count) ||
           cody_fail(error, "%.*s has to hold a number for each token", GGUF_QUOTE(entry->key));
}

static bool read_tokens(struct vocabulary *vocabulary, const struct gguf_file *file,
                        struct cody_error *error)
{
    const struct gguf_entry *kinds = gguf_find(file, KEY("token_type"));
    const struct gguf_entry *scores = gguf_find(file, KEY("scores"));
    uint32_t count = vocabulary->list.count;

    if (!count)
        return cody_fail(error, "the model's vocabulary is empty");
    if (!check_column(kinds, count, error) || !check_column(scores, count, error))
        return false;
    struct cody_reader next_kind = kinds ? kinds->elements : (struct cody_reader){0};
    struct cody_reader next_score = scores ? scores->elements : (struct cody_reader){0};

    vocabulary->tokens = cody_alloc(count, sizeof(*vocabulary->tokens));
    for (uint32_t id = 0; id < count; id++) {
        double kind = kinds ? gguf_next_number(&next_kind, kinds->kind) : TOKEN_NORMAL;

        vocabulary->tokens[id] = (struct vocabulary_token){
            .kind = kind >= 0 && kind <= TOKEN_BYTE ? (uint8_t)kind : TOKEN_UNDEFINED,
            .score = scores ? (float)gguf_next_number(&next_score, scores->kind) : 0};
    }
    return true;
}

/* Files in the wild have -1 for "none", so an id out of range counts as absent. */
static bool read_id(const struct vocabulary *vocabulary, const struct gguf_file *file,
                    const char *key, uint32_t usual, uint32_t *id, struct cody_error *error)
{
    double stated = -1;

    if (!gguf_number(file, key, &stated, error))
        return false;
    *id = stated >= 0 && stated < vocabulary->list.count ? (uint32_t)stated
          : usual < vocabulary->list.count               ? usual
                                                         : TOKEN_NONE;
    return true;
}

static void make_control(struct vocabulary *vocabulary, const char *name, bool is_stop)
{
    uint32_t id = vocabulary_find(vocabulary, name);

    if (id == TOKEN_NONE)
        return;
    vocabulary->tokens[id].kind = TOKEN_CONTROL;
    vocabulary->tokens[id].is_stop |= is_stop;
}

static bool find_roles(struct vocabulary *vocabulary, const struct gguf_file *file,
                       struct cody_error *error)
{
    if (vocabulary->eos != TOKEN_NONE)
        vocabulary->tokens[vocabulary->eos].is_stop = true;
    for (size_t i = 0; i < CODY_COUNT(stop_names); i++)
        make_control(vocabulary, stop_names[i], true);
    for (size_t i = 0; i < CODY_COUNT(roles); i++) {
        uint32_t id;

        if (!read_id(vocabulary, file, roles[i].key, TOKEN_NONE, &id, error))
            return false;
        if (id != TOKEN_NONE)
            vocabulary->tokens[id].is_stop |= roles[i].is_stop;
        for (const char *const *name = roles[i].names; id == TOKEN_NONE && *name; name++)
            make_control(vocabulary, *name, roles[i].is_stop);
    }
    return true;
}

bool vocabulary_open(struct vocabulary *vocabulary, const struct gguf_file *file,
                     bool is_sentencepiece, struct cody_error *error)
{
    return lookup_open(&vocabulary->list, file, KEY("tokens"), error) &&
           read_tokens(vocabulary, file, error) &&
           read_id(vocabulary, file, KEY("unknown_token_id"), is_sentencepiece ? 0 : TOKEN_NONE,
                   &vocabulary->unknown, error) &&
           read_id(vocabulary, file, KEY("bos_token_id"), is_sentencepiece ? 1 : TOKEN_NONE,
                   &vocabulary->bos, error) &&
           read_id(vocabulary, file, KEY("eos_token_id"), is_sentencepiece ? 2 : TOKEN_NONE,
                   &vocabulary->eos, error) &&
           find_roles(vocabulary, file, error);
}

void vocabulary_close(struct vocabulary *vocabulary)
{
    lookup_close(&vocabulary->list);
    free(vocabulary->tokens);
}
