/*
 * A broker's database: the versions, the policy and the ledger. It holds no secret. Every key grows
 * from the owner's, which is a file that each instance has.
 */
#ifndef CODY_BROKER_STORE_H
#define CODY_BROKER_STORE_H

#include "client/seal/keys.h"
#include "cloud/node/config.h"
#include "cloud/store/schema.h"

struct cody_broker_store {
    struct cody_sql *sql;
    struct cody_party owner; /* zero unless it was opened with the key */
};

/* Ids are stored, and shown, in hexadecimal. */
struct cody_id_text {
    char text[2 * sizeof(struct cody_id) + 1];
};

struct cody_id_text cody_id_text(const struct cody_id *id);

/* With the key, it makes whichever of the two is new. Close the store even on failure. */
bool cody_broker_store_open(struct cody_broker_store *store, const struct cody_config *config,
                            bool with_key, struct cody_error *error);
void cody_broker_store_close(struct cody_broker_store *store);
/* Fails unless the database answers, and is still this owner's. */
bool cody_broker_store_check(const struct cody_broker_store *store, struct cody_error *error);
/* By which devices know any instance. It signs nothing but TLS handshakes and its certificate. */
void cody_broker_tls_key(const struct cody_party *owner, struct cody_signer *key);

#endif
