/*
 * The normal world's part in a lease: it asks a broker whenever one is missing or near its end. The
 * trusted client does the counting that matters.
 */
#ifndef CODY_CLIENT_RELAY_LEASE_H
#define CODY_CLIENT_RELAY_LEASE_H

#include "client/relay/link.h"
#include "proto/net/broker.h"

/* The caller sets the first group, which is borrowed, and zeroes the rest. */
struct cody_tee_lease {
    const struct cody_buffer *manifest;
    const char *name;
    uint32_t version;
    struct cody_lease_request brokers; /* the addresses, the key and `cancelled` */
    void (*notice)(const char *line);

    bool held;
    struct cody_lease_status status; /* at `told_at`, less the runs since */
    double told_at, next_attempt;
};

/* Has `held` and `status` say what the trusted client says now. */
bool cody_tee_lease_look(struct cody_tee *tee, struct cody_tee_lease *lease,
                         struct cody_error *error);
/*
 * Makes sure that there is a lease with a run in it, and renews one that is in its last third. If
 * the broker is at fault, the session lives on.
 */
bool cody_tee_lease_keep(struct cody_tee *tee, struct cody_tee_lease *lease,
                         struct cody_error *error);
/* The same, and counts the run that is to follow. Does nothing for a NULL lease. */
bool cody_tee_lease_use(struct cody_tee *tee, struct cody_tee_lease *lease,
                        struct cody_error *error);

/* Adds the device's keys, as cody_kept_keys. */
bool cody_tee_keys(struct cody_tee *tee, struct cody_buffer *keys, struct cody_error *error);

#endif
