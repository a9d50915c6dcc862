/* Looks a request up, and later saves its result, on a worker thread. */
#ifndef CODY_CLOUD_NODE_REQUEST_STORE_H
#define CODY_CLOUD_NODE_REQUEST_STORE_H

#include "cloud/node/node.h"
#include "cloud/session/session.h"
#include "cloud/store/store.h"

/* Without the database it finds nothing, and the recording goes ahead. */
struct cody_lookup {
    struct cody_task task;
    struct cody_node *node;
    struct cody_store_scope scope;
    bool wants_history, wants_stored;
    bool only_rerun;           /* of a body that this node made */
    void (*found)(void *user); /* NULL once nobody waits */
    void *user;
    bool pending, failed;

    enum cody_cert_status cert_status;
    struct cody_error why; /* unless the status is good */
    struct cody_histories known;
    struct cody_stored stored;
};

struct cody_lookup *cody_lookup_start(struct cody_node *node, const struct cody_image *image,
                                      const struct cody_peer *peer, const struct cody_hello *hello,
                                      void (*found)(void *user), void *user);
/* At any time; `found` does not follow. Takes NULL too. */
void cody_lookup_free(struct cody_lookup *lookup);

/* Saves a copy of the outcome's history and body, where `lookup` would have found them. */
void cody_lookup_save(const struct cody_lookup *lookup, const struct cody_outcome *outcome);

#endif
