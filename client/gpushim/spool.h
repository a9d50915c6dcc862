/* The client's end of the live stream: compressed batches in, actions out. */
#ifndef CODY_CLIENT_GPUSHIM_SPOOL_H
#define CODY_CLIENT_GPUSHIM_SPOOL_H

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "proto/core/action.h"

struct cody_spool {
    size_t limit;
    z_stream inflater;
    struct cody_buffer packed, plain;
    size_t packed_used, plain_used;
};

enum cody_spooled {
    CODY_SPOOL_ACTION,
    CODY_SPOOL_EMPTY,
    CODY_SPOOL_MALFORMED,
};

/* `limit` is in bytes of actions, as the hello states it. */
void cody_spool_open(struct cody_spool *spool, size_t limit);
/* False if the cloud has sent more than the limit allows. */
bool cody_spool_add(struct cody_spool *spool, const uint8_t *packed, size_t size);
/* For use once the cloud has flushed its stream. The action's data lasts until the next call. */
enum cody_spooled cody_spool_next(struct cody_spool *spool, struct cody_action *action);
/* Drops what is spooled, and expects a new stream. */
void cody_spool_restart(struct cody_spool *spool);
void cody_spool_close(struct cody_spool *spool);

#endif
