/* Joins a text's characters pair by pair, the best pair first, as BPE and SentencePiece both do. */
#ifndef CODY_WORKLOAD_TEXT_MERGE_H
#define CODY_WORKLOAD_TEXT_MERGE_H

#include <stdbool.h>

#include "base/memory.h"

/* Its buffers are empty when zeroed, and serve one text after another. */
struct merger {
    /* Whether `size` bytes, split after `left`, can be joined. The lowest cost goes first. */
    bool (*cost)(void *context, const uint8_t *pair, size_t left, size_t size, float *cost);
    void *context;
    struct cody_buffer text; /* UTF-8, which the caller puts here */
    struct cody_buffer symbols, queue;
};

void merger_run(struct merger *merger);
/* After a run: the size of the symbol at that offset. The first is at 0, and they have no gaps. */
size_t merger_symbol_size(const struct merger *merger, size_t at);
void merger_wipe(struct merger *merger);

#endif
