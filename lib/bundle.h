/* A session's bundle: its file, and how its brokers are asked for a lease. */
#ifndef CODY_LIB_BUNDLE_H
#define CODY_LIB_BUNDLE_H

#include "base/unwind.h"
#include "client/relay/lease.h"
#include "client/seal/bundle.h"
#include "lib/settings.h"

struct lib_bundle {
    char *path;
    struct cody_bundle *file;
    struct cody_address brokers[CODY_MAX_BROKERS];
    struct cody_tee_lease lease;
    struct cody_undo undo;
};

/* `plan` is the digest of the plan that was read from it. Returns NULL on failure. */
struct lib_bundle *lib_bundle_open(const char *path, const struct cody_workload *workload,
                                   const struct lib_settings *settings, struct cody_error *error);
/* Takes NULL too. */
void lib_bundle_close(struct lib_bundle *bundle);

#endif
