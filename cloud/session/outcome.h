/* What a dry run leaves when the client has reported its whole log executed, with the same digest.
 */
#ifndef CODY_CLOUD_SESSION_OUTCOME_H
#define CODY_CLOUD_SESSION_OUTCOME_H

#include "base/memory.h"
#include "proto/net/wire.pb-c.h"
#include "speculation/history.h"

struct cody_outcome {
    struct cody_buffer body; /* the cloud's own canonical log: what it may sign */
    uint8_t body_digest[CODY_DIGEST_SIZE];
    Cody__Counts counts;
    const struct cody_history *history; /* with what this run taught */
    bool matched_seed;                  /* no value in the body came from this client alone */
    struct cody_buffer compiled; /* all that a compile-only plan leaves: the guest's answer */
};

#endif
