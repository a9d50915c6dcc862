/* Keys that grow from one secret, and the statements that they sign (proto/core/report.h). */
#ifndef CODY_CLIENT_SEAL_KEYS_H
#define CODY_CLIENT_SEAL_KEYS_H

#include "base/memory.h"
#include "client/seal/primitives.h"

struct cody_signer {
    struct cody_id secret;
    uint8_t key[CODY_P256_KEY_SIZE];
    struct cody_id id;
};

/* An owner or a maker: all of its keys derive from the seed. */
struct cody_party {
    struct cody_id seed;
    struct cody_signer signer;
};

/* HKDF-Expand (RFC 5869) with SHA-256, whose info is the label, a NUL and any context. */
void cody_derive(const struct cody_id *secret, const char *label, const struct cody_id *context,
                 struct cody_id *key);
void cody_signer_derive(const struct cody_id *secret, const char *label,
                        struct cody_signer *signer);
void cody_party_derive(const struct cody_id *seed, struct cody_party *party);

/* Writes a statement's body. It is called twice, first to measure. */
typedef void cody_body_encode(struct cody_writer *writer, const void *body);
/* Adds a signed statement to `out`. */
void cody_sign(const struct cody_signer *signer, const char *label, cody_body_encode *encode,
               const void *body, struct cody_buffer *out);

#endif
