/*
 * HPKE (RFC 9180) in base mode for one message, with DHKEM(X25519, HKDF-SHA256), HKDF-SHA256 and
 * AES-256-GCM. Neither OpenSSL 3.0 nor mbedTLS has it, so it is composed of their primitives.
 */
#ifndef CODY_CLIENT_SEAL_HPKE_H
#define CODY_CLIENT_SEAL_HPKE_H

#include "client/seal/primitives.h"

struct cody_hpke_key {
    struct cody_id key;
    struct cody_id nonce; /* its first CODY_GCM_NONCE_SIZE bytes */
};

void cody_hpke_public(const struct cody_id *secret, uint8_t share[CODY_SHARE_SIZE]);
/*
 * The sender has a new random secret, and sends its share along. Both return false if the other
 * side's share has small order. `info` has at most 64 bytes.
 */
bool cody_hpke_sender(const struct cody_id *secret, const uint8_t recipient[CODY_SHARE_SIZE],
                      struct cody_reader info, struct cody_hpke_key *key);
bool cody_hpke_recipient(const struct cody_id *secret, const uint8_t sender[CODY_SHARE_SIZE],
                         struct cody_reader info, struct cody_hpke_key *key);

#endif
