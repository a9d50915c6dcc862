/* A device's side of a conversation with a model owner's brokers (docs/broker.md). */
#ifndef CODY_PROTO_NET_BROKER_H
#define CODY_PROTO_NET_BROKER_H

#include "proto/core/report.h"
#include "proto/net/channel.h"

#define CODY_BROKER_FRAME_LIMIT 4096u

struct cody_lease_request {
    const struct cody_address *brokers; /* any of which will do */
    size_t broker_count;
    const struct cody_id *key; /* the id of their TLS key */
    unsigned timeout_s;        /* for each step with one of them */
    unsigned patience_s;       /* while they are busy, or drop the connection */

    void *user;
    /* Adds a report for this nonce to `report`. */
    bool (*attest)(void *user, const struct cody_id *nonce, struct cody_buffer *report,
                   struct cody_error *error);
    bool (*cancelled)(void *user); /* may be NULL */
};

/*
 * Fills the empty `grant`. It starts at a broker chosen at random, and blocks. The cause is
 * CODY_CAUSE_REFUSED if one has said no, and CODY_CAUSE_CLOUD if none could say.
 */
bool cody_broker_ask(const struct cody_lease_request *request, struct cody_buffer *grant,
                     struct cody_error *error);

#endif
