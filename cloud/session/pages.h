/*
 * For the naive mode, which synchronises all of the GPU's memory: the mapped pages that the client
 * has not been sent yet. The VM reports the pages that its CPU wrote, so all of these are zero.
 */
#ifndef CODY_CLOUD_SESSION_PAGES_H
#define CODY_CLOUD_SESSION_PAGES_H

#include "base/memory.h"
#include "proto/core/action.h"

/* Empty when zeroed. */
struct cody_unsent {
    struct cody_buffer ranges;
};

/* Follows a MAP, an UNMAP or an UPLOAD, and ignores the rest. */
void cody_unsent_follow(struct cody_unsent *unsent, const struct cody_action *action);
/* Gives an UPLOAD of some unsent pages, which then count as sent; false if there are none. */
bool cody_unsent_take(struct cody_unsent *unsent, struct cody_action *upload);

#endif
