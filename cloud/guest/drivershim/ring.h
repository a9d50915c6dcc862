/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The memory that a guest shares with its daemon, and the doorbell that goes with it.
 *
 * The guest collects messages in `batch` until one needs a reply or the room runs out. Then it
 * clears `replied`, rings and waits. The daemon copies the batch, acts on each message, writes the
 * last one's reply and sets `replied`. A zeroed ring thus means "the guest waits", which is how a
 * clone finds its new one.
 *
 * A reply may let the guest presume some results until the next. A commit whose results it has
 * presumed needs no reply, and they are in `presumed`, which follows the order of the batch.
 */
#ifndef CODY_CLOUD_GUEST_DRIVERSHIM_RING_H
#define CODY_CLOUD_GUEST_DRIVERSHIM_RING_H

#include "proto/core/types.h"

/* An image states this number, and a daemon refuses any other. */
#define CODY_RING_VERSION 3

#define CODY_RING_SIZE (2u << 20)
#define CODY_RING_BATCH_SIZE ((1u << 20) - CODY_PAGE_SIZE)
#define CODY_RING_REPLY_SIZE (1u << 20)
#define CODY_RING_FAILURE_SIZE 1000u
#define CODY_RING_MAX_ACTIONS 2048u /* in a commit */
#define CODY_RING_MAX_PRESUMED 256u /* in a batch */

/* Bytes on the UART, amid the console's text. The daemon's own bell is any byte. */
enum cody_bell {
    CODY_BELL_BATCH = 1,
    CODY_BELL_FAILURE = 2, /* at any time: `failure` says why the run is over */
};

/* A message is its kind in a byte, its payload's size in four, and the payload. */
#define CODY_MESSAGE_HEADER_SIZE 5u
enum cody_message_kind {
    /* Actions, where BIND's data is a buffer's number in the plan. The reply is their results. */
    CODY_MESSAGE_COMMIT = 1,
    CODY_MESSAGE_EXTERNALISING_COMMIT,
    /* No payload, and an empty reply. A snapshot is taken while the guest waits for it. */
    CODY_MESSAGE_CHECKPOINT,
    /* No payload. The reply is the plan's next part; one that is not full is the last. */
    CODY_MESSAGE_PLAN,
    /* No payload and no reply. */
    CODY_MESSAGE_DONE,
    /* In DONE's place for a compile-only plan: its answer (proto/core/compiled.h). No reply. */
    CODY_MESSAGE_COMPILED,
};

struct cody_ring {
    uint32_t replied;
    uint32_t spinning; /* the guest will see a reply without a bell */
    uint32_t batch_size;
    uint32_t reply_size;
    uint32_t presumable;
    uint32_t presumed_count;
    uint32_t presumed[CODY_RING_MAX_PRESUMED];
    char failure[CODY_RING_FAILURE_SIZE];
    uint8_t batch[CODY_RING_BATCH_SIZE];
    uint8_t reply[CODY_RING_REPLY_SIZE];
};
_Static_assert(sizeof(struct cody_ring) <= CODY_RING_SIZE, "the ring fits its memory");

#endif
