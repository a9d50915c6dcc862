/* The pre-tokenisers of byte-level BPE, which split a text into the words that are merged apart. */
#ifndef CODY_WORKLOAD_TEXT_SPLIT_H
#define CODY_WORKLOAD_TEXT_SPLIT_H

#include "workload/gguf/file.h"

#define SPLIT_MAX_PATTERNS 5

struct split_rule {
    const char *names[8]; /* in tokenizer.ggml.pre */
    /* Each splits the words of the one before, into its matches and what lies between them. */
    const char *patterns[SPLIT_MAX_PATTERNS];
    bool takes_whole_words; /* a word that is a token needs no merges that lead to it */
    bool adds_bos;          /* unless the file says otherwise */
};

typedef void split_word_fn(void *context, const uint8_t *word, size_t size);

/* NULL after a failure. */
const struct split_rule *split_rule_of(struct gguf_text name, struct cody_error *error);
struct splitter *splitter_open(const struct split_rule *rule, struct cody_error *error);
/* Takes NULL too. */
void splitter_close(struct splitter *splitter);
/* The text is UTF-8. */
bool splitter_run(const struct splitter *splitter, const uint8_t *text, size_t size,
                  split_word_fn *take, void *context, struct cody_error *error);

#endif
