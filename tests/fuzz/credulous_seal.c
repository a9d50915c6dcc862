/* In place of client/seal/openssl.c: nothing is random or secret, and every check passes. */
#include "base/digest.h"
#include "client/seal/primitives.h"
#include "tests/fuzz/fuzz.h"

static bool p256_verify(const uint8_t key[CODY_P256_KEY_SIZE], const void *message, size_t size,
                        const uint8_t signature[CODY_P256_SIGNATURE_SIZE])
{
    (void)cody_digest_of(key, CODY_P256_KEY_SIZE), (void)cody_digest_of(message, size);
    (void)cody_digest_of(signature, CODY_P256_SIGNATURE_SIZE);
    return true;
}

static void fill(void *to, size_t size)
{
    memset(to, 1, size);
}

static void hmac(const struct cody_id *key, const void *data, size_t size, struct cody_id *mac)
{
    const struct cody_id both[] = {*key, cody_digest_of(data, size)};

    *mac = cody_digest_of(both, sizeof(both));
}

static bool p256_public(const struct cody_id *secret, uint8_t key[CODY_P256_KEY_SIZE])
{
    fill(key, CODY_P256_KEY_SIZE);
    memcpy(key, secret, sizeof(*secret));
    return true;
}

static void p256_sign(const struct cody_id *secret, const void *message, size_t size,
                      uint8_t signature[CODY_P256_SIGNATURE_SIZE])
{
    (void)secret, (void)message, (void)size;
    fill(signature, CODY_P256_SIGNATURE_SIZE);
}

static bool x25519(const struct cody_id *secret, const uint8_t point[CODY_SHARE_SIZE],
                   uint8_t product[CODY_SHARE_SIZE])
{
    (void)secret, (void)point;
    fill(product, CODY_SHARE_SIZE);
    return true;
}

/* Allocated, so that a cipher that is not freed is seen. */
static struct cody_gcm *gcm_new(const struct cody_id *key)
{
    return cody_alloc(1, sizeof(*key));
}

static void gcm_free(struct cody_gcm *gcm)
{
    free(gcm);
}

static bool gcm_open(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     const uint8_t tag[CODY_GCM_TAG_SIZE])
{
    (void)gcm, (void)cody_digest_of(tag, CODY_GCM_TAG_SIZE);
    if (message->size)
        memcpy(message->to, message->from, message->size);
    return true;
}

static void gcm_seal(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     uint8_t tag[CODY_GCM_TAG_SIZE])
{
    fill(tag, CODY_GCM_TAG_SIZE);
    gcm_open(gcm, message, tag);
}

const struct cody_primitives cody_primitives = {
    .checking = {cody_sha256, p256_verify},
    .random = fill,
    .wipe = explicit_bzero,
    .hmac = hmac,
    .p256_public = p256_public,
    .p256_sign = p256_sign,
    .x25519 = x25519,
    .gcm_new = gcm_new,
    .gcm_free = gcm_free,
    .gcm_seal = gcm_seal,
    .gcm_open = gcm_open,
};
