/*
 * The device's leases in secure storage (docs/broker.md). They are one value, so that a power cut
 * leaves all of a change or none of it.
 *
 * Each has its own time, in the broker's terms. That never goes back: it advances with the clock
 * that the OS cannot set, and jumps ahead to the OS's date.
 */
#ifndef CODY_CLIENT_SERVICE_LEASES_H
#define CODY_CLIENT_SERVICE_LEASES_H

#include "client/seal/lease.h"
#include "client/service/context.h"

#define CODY_MAX_LEASES 128u

struct cody_held_lease {
    struct cody_id manifest, build;
    struct cody_id masked_key; /* which only that build can unmask */
    char name[CODY_MAX_BUNDLE_NAME + 1];
    uint32_t version;
    struct cody_lease granted;
    uint64_t runs_left;

    uint64_t time_ms;
    uint64_t date_ahead_ms;  /* of the broker's, when it was granted */
    uint64_t boot, stamp_ms; /* the run of the service, and its now_ms, at time_ms */
    uint64_t forfeit_ms;     /* is added if that run ends before its session has settled */
};

/* The latest used comes first. */
struct cody_leases {
    struct cody_held_lease *at;
    size_t count;
};

/* Brings their times up to now, and erases those that have ended. Free the result in any case. */
bool cody_leases_load(struct cody_call_context *call, struct cody_leases *leases);
/* Without those that have ended. */
bool cody_leases_store(struct cody_call_context *call, const struct cody_leases *leases);
void cody_leases_free(struct cody_leases *leases);

/* Makes the lease of that manifest the first and returns it, or NULL. */
struct cody_held_lease *cody_leases_find(struct cody_leases *leases,
                                         const struct cody_id *manifest);
/* Returns room for a new first one. A full table loses the lease that was unused for longest. */
struct cody_held_lease *cody_leases_add(struct cody_leases *leases);
void cody_leases_remove_first(struct cody_leases *leases);
/* Adds its cody_lease_status to a reply. */
void cody_lease_tell(struct cody_writer *results, const struct cody_held_lease *lease);
/* For a lease with a length that has not ended. */
uint64_t cody_lease_left_ms(const struct cody_held_lease *lease);

#endif
