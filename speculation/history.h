/*
 * What one GPU answered before, by call site: the source of predictions.
 *
 * A result is filed under its commit's sequence of accesses and its place in that sequence, so a
 * history belongs to one driver build. It has a fixed size, whatever a client answers.
 */
#ifndef CODY_SPECULATION_HISTORY_H
#define CODY_SPECULATION_HISTORY_H

#include "proto/core/action.h"

#define CODY_HISTORY_SLOTS 512u
#define CODY_HISTORY_MAX_STREAK 255u
#define CODY_HISTORY_MAX_SIZE (8u + 13u * CODY_HISTORY_SLOTS) /* encoded */

/* A key's low bits name the access, so that an operator can read a history. */
#define CODY_HISTORY_KEY_OP(key) ((unsigned)((key) >> 16) & 0xfu)
#define CODY_HISTORY_KEY_REG(key) ((unsigned)(key) & 0xffffu)

struct cody_history_entry {
    uint64_t key;
    uint32_t value;
    uint8_t streak; /* how many times in a row; 0 marks a free slot */
};

/* Empty when zeroed. */
struct cody_history {
    struct cody_history_entry slots[CODY_HISTORY_SLOTS];
};

/* Gives each action of a commit its key. Values written and memory actions play no part. */
void cody_history_keys(const struct cody_action *actions, size_t count, uint64_t *keys);
/* True if the last `confidence` results under `key` were all `*value`. */
bool cody_history_predict(const struct cody_history *history, uint64_t key, unsigned confidence,
                          uint32_t *value);
/* A full history ignores new keys. */
void cody_history_learn(struct cody_history *history, uint64_t key, uint32_t value);
/* Adds the entries of `base` whose keys `history` lacks. */
void cody_history_underlay(struct cody_history *history, const struct cody_history *base);

void cody_history_encode(struct cody_writer *writer, const struct cody_history *history);
/* Damaged bytes give false and an empty history, which costs round trips and nothing else. */
bool cody_history_decode(struct cody_reader *reader, struct cody_history *history);

#endif
