/* From a device's evidence to a grant, which is in the ledger before it is made. */
#ifndef CODY_BROKER_RELEASE_H
#define CODY_BROKER_RELEASE_H

#include "broker/store.h"
#include "client/seal/lease.h"
#include "proto/net/frame.h"

enum cody_verdict {
    CODY_VERDICT_GRANTED,
    CODY_VERDICT_REFUSED,
    CODY_VERDICT_BUSY,   /* it may ask again soon */
    CODY_VERDICT_FAILED, /* for the database */
    CODY_VERDICTS
};

/* The caller sets `report`, zeroes the rest, and frees `grant`. */
struct cody_release {
    struct cody_report report;

    char name[CODY_MAX_BUNDLE_NAME + 1]; /* once the version is found */
    uint32_t version;
    struct cody_lease lease;
    struct cody_buffer grant;
    struct cody_error refusal, store_error;
};

/* Reads a request, and checks its report's chain and that it was made for this connection. */
bool cody_evidence_read(const struct cody_net_frame *frame, const struct cody_id *binding,
                        struct cody_report *report, struct cody_error *error);
/* Blocks. Unless the verdict is a grant, `refusal` is for the device's user. */
enum cody_verdict cody_broker_release(const struct cody_broker_store *store,
                                      struct cody_release *release);

#endif
