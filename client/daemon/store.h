/*
 * The recordings that gpushimd keeps, in $CODY_HOME/daemon. Each user has their own, so that nobody
 * learns which models another runs.
 */
#ifndef CODY_CLIENT_DAEMON_STORE_H
#define CODY_CLIENT_DAEMON_STORE_H

#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

/* Fills an empty buffer, if there is such a file. What it holds is for the caller to check. */
bool cody_kept_get(uid_t user, const uint8_t *plan_digest, struct cody_buffer *file);
/* Then removes the others that were used longest ago, until all fit in `limit` bytes. */
bool cody_kept_put(uid_t user, const uint8_t *plan_digest, const struct cody_buffer *file,
                   uint64_t limit, struct cody_error *error);

#endif
