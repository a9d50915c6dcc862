/*
 * A grant: a broker's release of a bundle's key, with the lease under which the device may keep it.
 * The model's owner signs it, and it opens only with the share of the one report that it answers.
 */
#ifndef CODY_CLIENT_SEAL_LEASE_H
#define CODY_CLIENT_SEAL_LEASE_H

#include "client/seal/release.h"

/* So that no sum of these overflows: 2^48 ms are 8,900 years. */
#define CODY_MAX_LEASE_NUMBER (UINT64_C(1) << 48)

/* It ends at whichever limit comes first. A limit of 0 is none. */
struct cody_lease {
    uint64_t issued_ms; /* since 1970, by the broker's clock */
    uint64_t length_ms;
    uint64_t runs;
};

/* Adds the grant to `out`. The caller has appraised the report. False if its share is not valid. */
bool cody_grant_make(const struct cody_party *owner, const struct cody_report *report,
                     const struct cody_lease *lease, struct cody_buffer *out);
/* The device's side, with the secret of the share in the report of that digest. */
bool cody_grant_open(struct cody_reader grant, const struct cody_id *owner,
                     const struct cody_id *report, const struct cody_id *share_secret,
                     struct cody_lease *lease, struct cody_id *model_key, struct cody_error *error);

#endif
