/*
 * The cryptography that sealing rests on. A program links one library's definitions: OpenSSL's on
 * Linux (openssl.c), or mbedTLS's and the TEE's in the trusted application. Should a library fail
 * for want of memory or of entropy, the program ends.
 */
#ifndef CODY_CLIENT_SEAL_PRIMITIVES_H
#define CODY_CLIENT_SEAL_PRIMITIVES_H

#include "proto/core/report.h"

#define CODY_GCM_NONCE_SIZE 12u
#define CODY_GCM_TAG_SIZE 16u

struct cody_gcm; /* AES-256-GCM under one key */

/* One message. `to` and `from` have `size` bytes each, and do not overlap. */
struct cody_gcm_message {
    const uint8_t *nonce;
    const uint8_t *associated;
    size_t associated_size;
    const uint8_t *from;
    uint8_t *to;
    size_t size;
};

struct cody_primitives {
    struct cody_checking checking;
    void (*random)(void *to, size_t size);
    void (*wipe)(void *memory, size_t size);
    void (*hmac)(const struct cody_id *key, const void *data, size_t size, struct cody_id *mac);

    /* False if the secret is no valid scalar. */
    bool (*p256_public)(const struct cody_id *secret, uint8_t key[CODY_P256_KEY_SIZE]);
    void (*p256_sign)(const struct cody_id *secret, const void *message, size_t size,
                      uint8_t signature[CODY_P256_SIGNATURE_SIZE]);
    /* RFC 7748. False for a point of small order. */
    bool (*x25519)(const struct cody_id *secret, const uint8_t point[CODY_SHARE_SIZE],
                   uint8_t product[CODY_SHARE_SIZE]);

    struct cody_gcm *(*gcm_new)(const struct cody_id *key);
    void (*gcm_free)(struct cody_gcm *gcm);
    void (*gcm_seal)(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     uint8_t tag[CODY_GCM_TAG_SIZE]);
    /* After false, `to` holds bytes that must not be used. */
    bool (*gcm_open)(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     const uint8_t tag[CODY_GCM_TAG_SIZE]);
};

extern const struct cody_primitives cody_primitives;

#define CODY_WIPE(object) cody_primitives.wipe(&(object), sizeof(object))

static inline struct cody_id cody_digest_of(const void *data, size_t size)
{
    struct cody_id digest;

    cody_primitives.checking.sha256(data, size, digest.bytes);
    return digest;
}

#endif
