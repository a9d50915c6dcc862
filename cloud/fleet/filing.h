/* An order's two visits to the database, off the loop: the look-up before, and the saving after. */
#ifndef CODY_CLOUD_FLEET_FILING_H
#define CODY_CLOUD_FLEET_FILING_H

#include "cloud/fleet/node.h"
#include "cloud/fleet/store.h"
#include "cloud/session/session.h"

/* Without the database it finds nothing, and the recording goes ahead. */
struct cody_lookup {
    struct cody_task task;
    struct cody_node *node;
    struct cody_store_scope scope;
    bool wants_stored;
    void (*found)(void *user); /* NULL once nobody waits */
    void *user;
    bool pending, failed;

    enum cody_standing standing;
    struct cody_error why; /* of a bad standing */
    struct cody_knowledge knowledge;
    struct cody_stored stored;
};

struct cody_lookup *cody_lookup_start(struct cody_node *node, const struct cody_image *image,
                                      const struct cody_peer *peer,
                                      const struct cody_request *request, void (*found)(void *user),
                                      void *user);
/* At any time; `found` does not follow. Takes NULL too. */
void cody_lookup_free(struct cody_lookup *lookup);

/* Saves a copy of the outcome's history and body, where `lookup` would have found them. */
void cody_file_outcome(const struct cody_lookup *lookup, const struct cody_outcome *outcome);

#endif
