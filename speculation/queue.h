/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The deferral queue: one thread's register accesses, in program order, until something needs them
 * to have happened. A commit sends them together and fills in everything that waited for a read.
 *
 * The queue always defers. Modes and prediction are the business of whoever receives its commits.
 * It assumes only this of a receiver that predicts: before a commit that has a CODY_LIVE_DEPENDENT
 * action, it waits until all earlier results are confirmed. Depending on those is then marked no
 * more.
 */
#ifndef CODY_SPECULATION_QUEUE_H
#define CODY_SPECULATION_QUEUE_H

#include "proto/core/action.h"
#include "speculation/hooks.h"

#define CODY_QUEUE_MAX_ACTIONS CODY_COMMIT_MAX_READS
#define CODY_QUEUE_MAX_STORES 32u

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a store copies the first bytes of a cell");

/* Memory that receives a value at the next commit. */
struct cody_store {
    void *address;
    size_t size;
    struct cody_cell cell;
};

struct cody_queue {
    struct cody_frame *frame; /* of the innermost rewritten function */
    struct cody_call call;    /* what that function tells the next one that is entered */
    uint64_t commits;         /* so far; they are numbered from 1 */
    uint64_t confirmed; /* the results of the commits up to this one cannot be mispredictions */
    unsigned action_count;
    unsigned read_count;
    unsigned store_count;
    struct cody_action actions[CODY_QUEUE_MAX_ACTIONS];
    uint8_t code[CODY_QUEUE_MAX_ACTIONS][CODY_EXPR_MAX_LENGTH];
    uint32_t results[CODY_QUEUE_MAX_ACTIONS];
    struct cody_store stores[CODY_QUEUE_MAX_STORES];
};

/* No rewritten function is using the queue, which is therefore empty. */
static inline bool cody_queue_is_idle(const struct cody_queue *queue)
{
    return !queue->frame;
}

/* Commits if the queue is full. That resolves cells, so call it before looking at one. */
void cody_queue_make_room(struct cody_queue *queue);
/* Copies the action and its data. The queue must have room. */
void cody_queue_add(struct cody_queue *queue, const struct cody_action *action);
void cody_queue_commit(struct cody_queue *queue, bool externalises);

#endif
