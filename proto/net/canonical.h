/*
 * The canonical form of a live log, which is a recording's body. Each side computes it for itself,
 * and every mode gives the same bytes: expressions are evaluated, a read holds its true value, the
 * reads of a polling loop are one POLL, and pages shrink to the runs of bytes that are not zero.
 */
#ifndef CODY_PROTO_NET_CANONICAL_H
#define CODY_PROTO_NET_CANONICAL_H

#include "base/memory.h"
#include "proto/core/action.h"

/* Empty when zeroed. */
struct cody_canonical {
    struct cody_buffer body;
    uint32_t reads[CODY_COMMIT_MAX_READS]; /* of the present commit */
    unsigned read_count;
};

/*
 * Gives a symbolic write its value. False if the expression is not one over this commit's reads, or
 * if the commit has too many.
 */
bool cody_canonical_resolve(const struct cody_canonical *log, struct cody_action *action);
/* Adds a resolved action that has run. */
void cody_canonical_add(struct cody_canonical *log, const struct cody_action *action,
                        uint32_t result);

void cody_action_append(struct cody_buffer *buffer, const struct cody_action *action);

/* Walks the UPLOADs that turn whole pages from `before` (NULL: zeros) into `pages->data`. */
struct cody_delta {
    const struct cody_action *pages;
    const uint8_t *before;
    uint32_t at;
};

bool cody_delta_next(struct cody_delta *delta, struct cody_action *upload);

#endif
