/* The database's record of who may use the cloud: tokens, enrolled devices and revocations. */
#ifndef CODY_CLOUD_FLEET_REGISTRY_H
#define CODY_CLOUD_FLEET_REGISTRY_H

#include "cloud/fleet/peer.h"
#include "cloud/fleet/sql.h"
#include "proto/net/enroll.h"
#include "proto/net/x509.h"

/* A revocation names "tenant T", "device T/D" or "node N". */
#define CODY_REVOCATION_SIZE (8u + 2u * CODY_NAME_SIZE)

/* A node's copy of the revocations, which it goes by while the database is away. */
struct cody_revocations {
    struct cody_rows rows;
    const char **sorted;
    int64_t newest;
    uint64_t confirmed; /* when the database last agreed, in uv_hrtime's nanoseconds */
};

enum cody_token_state {
    CODY_TOKEN_VALID,
    CODY_TOKEN_UNKNOWN,
    CODY_TOKEN_USED,
    CODY_TOKEN_EXPIRED
};

/*
 * Ties a shared database to the first root that uses it, so that a node which has made keys of its
 * own does not join a cloud whose devices would all refuse it.
 */
bool cody_registry_claim(struct cody_sql *sql, const X509 *root, struct cody_error *error);

/* Only a digest of the secret is kept. */
bool cody_token_add(struct cody_sql *sql, const uint8_t secret[CODY_TOKEN_SECRET_SIZE],
                    const struct cody_peer *device, int64_t expires_ms, struct cody_error *error);
/* Of any number of calls on any nodes, at most one finds a token valid and gets its device. */
bool cody_token_spend(struct cody_sql *sql, const uint8_t secret[CODY_TOKEN_SECRET_SIZE],
                      enum cody_token_state *state, struct cody_peer *device,
                      struct cody_error *error);
bool cody_device_note(struct cody_sql *sql, const struct cody_peer *device, int64_t expires_ms,
                      struct cody_error *error);

/* The narrowest of the names that `subject` has: its device, else its tenant, else its node. */
char *cody_revocation_name(const struct cody_peer *subject, char name[CODY_REVOCATION_SIZE]);
/* A failure leaves the copy as it was. */
bool cody_revocations_refresh(struct cody_revocations *copy, struct cody_sql *sql,
                              struct cody_error *error);
/* Whether the device, its tenant or its node is revoked; if so, `name` says which. */
bool cody_revoked(const struct cody_revocations *copy, const struct cody_peer *peer,
                  char name[CODY_REVOCATION_SIZE]);
void cody_revocations_free(struct cody_revocations *copy);

#endif
