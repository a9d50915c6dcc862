/* The primitives on Linux. */
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/digest.h"
#include "base/unwind.h"
#include "client/seal/primitives.h"
#include "proto/net/evidence.h"
#include "proto/net/x509.h"

#define HALF (CODY_P256_SIGNATURE_SIZE / 2)

static void require(bool done)
{
    if (!done)
        cody_out_of_memory();
}

static void random_bytes(void *to, size_t size)
{
    require(RAND_priv_bytes(to, (int)size) == 1);
}

static void hmac(const struct cody_id *key, const void *data, size_t size, struct cody_id *mac)
{
    require(HMAC(EVP_sha256(), key, sizeof(*key), data, size, mac->bytes, NULL));
}

static bool p256_public(const struct cody_id *secret, uint8_t key[CODY_P256_KEY_SIZE])
{
    EC_GROUP *group = cody_need(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
    EC_POINT *point = cody_need(EC_POINT_new(group));
    BIGNUM *scalar = cody_need(BN_bin2bn(secret->bytes, sizeof(*secret), NULL));
    bool valid = !BN_is_zero(scalar) && BN_cmp(scalar, EC_GROUP_get0_order(group)) < 0;

    BN_set_flags(scalar, BN_FLG_CONSTTIME);
    if (valid)
        require(EC_POINT_mul(group, point, scalar, NULL, NULL, NULL) &&
                EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED, key,
                                   CODY_P256_KEY_SIZE, NULL));
    BN_clear_free(scalar);
    EC_POINT_free(point);
    EC_GROUP_free(group);
    return valid;
}

static void p256_sign(const struct cody_id *secret, const void *message, size_t size,
                      uint8_t signature[CODY_P256_SIGNATURE_SIZE])
{
    uint8_t key[CODY_P256_KEY_SIZE], der[CODY_P256_MAX_DER_SIZE];
    size_t der_size = sizeof(der);

    require(p256_public(secret, key));
    EVP_PKEY *signer = cody_need(cody_p256_import(key, secret));
    EVP_MD_CTX *signing = cody_need(EVP_MD_CTX_new());

    require(EVP_DigestSignInit(signing, NULL, EVP_sha256(), NULL, signer) == 1 &&
            EVP_DigestSign(signing, der, &der_size, message, size) == 1);
    ECDSA_SIG *pair = cody_need(d2i_ECDSA_SIG(NULL, &(const uint8_t *){der}, (long)der_size));

    BN_bn2binpad(ECDSA_SIG_get0_r(pair), signature, HALF);
    BN_bn2binpad(ECDSA_SIG_get0_s(pair), signature + HALF, HALF);
    ECDSA_SIG_free(pair);
    EVP_MD_CTX_free(signing);
    EVP_PKEY_free(signer);
}

static bool x25519(const struct cody_id *secret, const uint8_t point[CODY_SHARE_SIZE],
                   uint8_t product[CODY_SHARE_SIZE])
{
    size_t size = CODY_SHARE_SIZE;
    EVP_PKEY *own =
        cody_need(EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, NULL, secret->bytes, size));
    EVP_PKEY *peer = cody_need(EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, NULL, point, size));
    EVP_PKEY_CTX *exchange = cody_need(EVP_PKEY_CTX_new(own, NULL));
    bool done = EVP_PKEY_derive_init(exchange) == 1 &&
                EVP_PKEY_derive_set_peer(exchange, peer) == 1 &&
                EVP_PKEY_derive(exchange, product, &size) == 1;

    EVP_PKEY_CTX_free(exchange);
    EVP_PKEY_free(peer);
    EVP_PKEY_free(own);
    ERR_clear_error();
    return done;
}

static struct cody_gcm *gcm_new(const struct cody_id *key)
{
    EVP_CIPHER_CTX *cipher = cody_need(EVP_CIPHER_CTX_new());

    require(EVP_EncryptInit_ex2(cipher, EVP_aes_256_gcm(), key->bytes, NULL, NULL));
    return (struct cody_gcm *)cipher;
}

static void gcm_free(struct cody_gcm *gcm)
{
    EVP_CIPHER_CTX_free((EVP_CIPHER_CTX *)gcm);
}

static EVP_CIPHER_CTX *gcm_pass(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                                bool sealing)
{
    EVP_CIPHER_CTX *cipher = (EVP_CIPHER_CTX *)gcm;
    int done;

    require(EVP_CipherInit_ex2(cipher, NULL, NULL, message->nonce, sealing, NULL));
    if (message->associated_size)
        require(EVP_CipherUpdate(cipher, NULL, &done, message->associated,
                                 (int)message->associated_size));
    if (message->size)
        require(EVP_CipherUpdate(cipher, message->to, &done, message->from, (int)message->size));
    return cipher;
}

static void gcm_seal(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     uint8_t tag[CODY_GCM_TAG_SIZE])
{
    EVP_CIPHER_CTX *cipher = gcm_pass(gcm, message, true);

    require(EVP_CipherFinal_ex(cipher, tag, &(int){0}) &&
            EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, CODY_GCM_TAG_SIZE, tag));
}

static bool gcm_open(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     const uint8_t tag[CODY_GCM_TAG_SIZE])
{
    EVP_CIPHER_CTX *cipher = gcm_pass(gcm, message, false);

    require(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, CODY_GCM_TAG_SIZE, (void *)tag));
    return EVP_CipherFinal_ex(cipher, &(uint8_t){0}, &(int){0}) == 1;
}

const struct cody_primitives cody_primitives = {
    .checking = {cody_sha256, cody_p256_verify},
    .random = random_bytes,
    .wipe = OPENSSL_cleanse,
    .hmac = hmac,
    .p256_public = p256_public,
    .p256_sign = p256_sign,
    .x25519 = x25519,
    .gcm_new = gcm_new,
    .gcm_free = gcm_free,
    .gcm_seal = gcm_seal,
    .gcm_open = gcm_open,
};
