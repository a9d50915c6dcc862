#include "client/seal/hpke.h"

#include <string.h>

#define MAX_LABELED 128u

/* A suite's id: KEM 0x0020, KDF 0x0001 and AEAD 0x0002. */
struct suite {
    const char *bytes;
    size_t size;
};

static const struct suite kem = {"KEM\x00\x20", 5}, hpke = {"HPKE\x00\x20\x00\x01\x00\x02", 10};
static const struct cody_id no_salt;

/* LabeledExtract if `length` is 0, and otherwise LabeledExpand to at most one block. */
static void labeled(const struct suite *suite, const struct cody_id *key, const char *label,
                    const void *data, size_t size, uint8_t length, struct cody_id *out)
{
    uint8_t message[MAX_LABELED];
    struct cody_writer writer = {message, sizeof(message), 0};

    if (length)
        cody_write_bytes(&writer, (uint8_t[]){0, length}, 2);
    cody_write_bytes(&writer, "HPKE-v1", 7);
    cody_write_bytes(&writer, suite->bytes, suite->size);
    cody_write_bytes(&writer, label, strlen(label));
    cody_write_bytes(&writer, data, size);
    if (length)
        cody_write_fixed(&writer, 1, 1);
    if (!cody_writer_fits(&writer))
        __builtin_trap();
    cody_primitives.hmac(key, message, writer.used, out);
    CODY_WIPE(message);
}

static void schedule(const struct cody_id *shared, struct cody_reader info,
                     struct cody_hpke_key *key)
{
    struct {
        uint8_t mode;
        struct cody_id psk_id_hash, info_hash;
    } context = {0};
    struct cody_id secret;

    labeled(&hpke, &no_salt, "psk_id_hash", "", 0, 0, &context.psk_id_hash);
    labeled(&hpke, &no_salt, "info_hash", info.at, info.left, 0, &context.info_hash);
    labeled(&hpke, shared, "secret", "", 0, 0, &secret);
    labeled(&hpke, &secret, "key", &context, sizeof(context), sizeof(key->key), &key->key);
    labeled(&hpke, &secret, "base_nonce", &context, sizeof(context), CODY_GCM_NONCE_SIZE,
            &key->nonce);
    CODY_WIPE(secret);
}

void cody_hpke_public(const struct cody_id *secret, uint8_t share[CODY_SHARE_SIZE])
{
    static const uint8_t base_point[CODY_SHARE_SIZE] = {9};

    cody_primitives.x25519(secret, base_point, share);
}

static bool set_up(const struct cody_id *secret, const uint8_t peer[CODY_SHARE_SIZE], bool sending,
                   struct cody_reader info, struct cody_hpke_key *key)
{
    uint8_t shares[2][CODY_SHARE_SIZE]; /* the sender's, then the recipient's */
    struct cody_id product, extracted, shared;

    if (!cody_primitives.x25519(secret, peer, product.bytes))
        return false;
    cody_hpke_public(secret, shares[!sending]);
    memcpy(shares[sending], peer, CODY_SHARE_SIZE);
    labeled(&kem, &no_salt, "eae_prk", &product, sizeof(product), 0, &extracted);
    labeled(&kem, &extracted, "shared_secret", shares, sizeof(shares), sizeof(shared), &shared);
    schedule(&shared, info, key);
    CODY_WIPE(product);
    CODY_WIPE(extracted);
    CODY_WIPE(shared);
    return true;
}

bool cody_hpke_sender(const struct cody_id *secret, const uint8_t recipient[CODY_SHARE_SIZE],
                      struct cody_reader info, struct cody_hpke_key *key)
{
    return set_up(secret, recipient, true, info, key);
}

bool cody_hpke_recipient(const struct cody_id *secret, const uint8_t sender[CODY_SHARE_SIZE],
                         struct cody_reader info, struct cody_hpke_key *key)
{
    return set_up(secret, sender, false, info, key);
}
