/*
 * The primitives in the trusted application. The TEE's own API gives randomness, AES-GCM and
 * Ed25519. It cannot grow a key pair from a secret, so the curves are mbedTLS's, which TLS needs
 * in any case.
 */
#include <psa/crypto.h>
#include <stdlib.h>
#include <string_ext.h>
#include <tee_internal_api.h>

#include "client/tee/ta/ta.h"

#define ECDSA PSA_ALG_ECDSA(PSA_ALG_SHA_256)
#define HMAC PSA_ALG_HMAC(PSA_ALG_SHA_256)
#define P256 PSA_ECC_FAMILY_SECP_R1
#define KEY_BITS 256u
#define TAG_BITS (8u * CODY_GCM_TAG_SIZE)

struct cody_gcm {
    TEE_OperationHandle sealing, opening;
};

/* Both libraries give 0 for success. */
static void require(uint32_t status)
{
    if (status)
        TEE_Panic(status);
}

psa_status_t mbedtls_psa_external_get_random(mbedtls_psa_external_random_context_t *context,
                                             uint8_t *output, size_t output_size,
                                             size_t *output_length)
{
    (void)context;
    TEE_GenerateRandom(output, output_size);
    *output_length = output_size;
    return PSA_SUCCESS;
}

void cody_ta_crypto_start(void)
{
    require(psa_crypto_init());
}

static void sha256(const void *data, size_t size, uint8_t digest[CODY_DIGEST_SIZE])
{
    require(psa_hash_compute(PSA_ALG_SHA_256, data, size, digest, CODY_DIGEST_SIZE, &(size_t){0}));
}

/* 0 if the bytes are no key of that type. */
static psa_key_id_t import(psa_key_type_t type, psa_algorithm_t algorithm, psa_key_usage_t usage,
                           const void *bytes, size_t size)
{
    psa_key_attributes_t attributes = psa_key_attributes_init();
    psa_key_id_t key = 0;

    psa_set_key_type(&attributes, type);
    psa_set_key_algorithm(&attributes, algorithm);
    psa_set_key_usage_flags(&attributes, usage);
    psa_status_t status = psa_import_key(&attributes, bytes, size, &key);

    require(status == PSA_ERROR_INVALID_ARGUMENT ? 0 : status);
    return key;
}

static void hmac(const struct cody_id *secret, const void *data, size_t size, struct cody_id *mac)
{
    psa_key_id_t key =
        import(PSA_KEY_TYPE_HMAC, HMAC, PSA_KEY_USAGE_SIGN_MESSAGE, secret, sizeof(*secret));

    require(psa_mac_compute(key, HMAC, data, size, mac->bytes, sizeof(*mac), &(size_t){0}));
    psa_destroy_key(key);
}

uint32_t cody_ta_signing_key(const struct cody_id *secret)
{
    return import(PSA_KEY_TYPE_ECC_KEY_PAIR(P256), ECDSA, PSA_KEY_USAGE_SIGN_HASH, secret,
                  sizeof(*secret));
}

static bool p256_public(const struct cody_id *secret, uint8_t point[CODY_P256_KEY_SIZE])
{
    psa_key_id_t key = cody_ta_signing_key(secret);

    if (key)
        require(psa_export_public_key(key, point, CODY_P256_KEY_SIZE, &(size_t){0}));
    psa_destroy_key(key);
    return key;
}

static void p256_sign(const struct cody_id *secret, const void *message, size_t size,
                      uint8_t signature[CODY_P256_SIGNATURE_SIZE])
{
    psa_key_id_t key = cody_ta_signing_key(secret);

    require(psa_sign_message(key, ECDSA, message, size, signature, CODY_P256_SIGNATURE_SIZE,
                             &(size_t){0}));
    psa_destroy_key(key);
}

static bool p256_verify(const uint8_t point[CODY_P256_KEY_SIZE], const void *message, size_t size,
                        const uint8_t signature[CODY_P256_SIGNATURE_SIZE])
{
    psa_key_id_t key = import(PSA_KEY_TYPE_ECC_PUBLIC_KEY(P256), ECDSA,
                              PSA_KEY_USAGE_VERIFY_MESSAGE, point, CODY_P256_KEY_SIZE);
    bool valid =
        key && !psa_verify_message(key, ECDSA, message, size, signature, CODY_P256_SIGNATURE_SIZE);

    psa_destroy_key(key);
    return valid;
}

static bool x25519(const struct cody_id *secret, const uint8_t point[CODY_SHARE_SIZE],
                   uint8_t product[CODY_SHARE_SIZE])
{
    psa_key_id_t key = import(PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY), PSA_ALG_ECDH,
                              PSA_KEY_USAGE_DERIVE, secret, sizeof(*secret));
    psa_status_t status = psa_raw_key_agreement(PSA_ALG_ECDH, key, point, CODY_SHARE_SIZE, product,
                                                CODY_SHARE_SIZE, &(size_t){0});

    psa_destroy_key(key);
    require(status == PSA_ERROR_INVALID_ARGUMENT ? 0 : status);
    return !status;
}

static TEE_OperationHandle start(uint32_t algorithm, uint32_t mode, uint32_t type,
                                 uint32_t attribute, const void *bytes)
{
    TEE_OperationHandle operation;
    TEE_ObjectHandle key;
    TEE_Attribute value;

    TEE_InitRefAttribute(&value, attribute, bytes, KEY_BITS / 8);
    require(TEE_AllocateTransientObject(type, KEY_BITS, &key));
    require(TEE_PopulateTransientObject(key, &value, 1));
    require(TEE_AllocateOperation(&operation, algorithm, mode, KEY_BITS));
    require(TEE_SetOperationKey(operation, key));
    TEE_FreeTransientObject(key);
    return operation;
}

static bool ed25519_verify(const uint8_t key[CODY_KEY_SIZE], const void *message, size_t size,
                           const uint8_t signature[CODY_SIGNATURE_SIZE])
{
    TEE_OperationHandle check = start(TEE_ALG_ED25519, TEE_MODE_VERIFY, TEE_TYPE_ED25519_PUBLIC_KEY,
                                      TEE_ATTR_ED25519_PUBLIC_VALUE, key);
    TEE_Result result =
        TEE_AsymmetricVerifyDigest(check, NULL, 0, message, size, signature, CODY_SIGNATURE_SIZE);

    TEE_FreeOperation(check);
    return !result;
}

static struct cody_gcm *gcm_new(const struct cody_id *key)
{
    struct cody_gcm *gcm = cody_alloc(1, sizeof(*gcm));

    gcm->sealing =
        start(TEE_ALG_AES_GCM, TEE_MODE_ENCRYPT, TEE_TYPE_AES, TEE_ATTR_SECRET_VALUE, key);
    gcm->opening =
        start(TEE_ALG_AES_GCM, TEE_MODE_DECRYPT, TEE_TYPE_AES, TEE_ATTR_SECRET_VALUE, key);
    return gcm;
}

static void gcm_free(struct cody_gcm *gcm)
{
    TEE_FreeOperation(gcm->sealing);
    TEE_FreeOperation(gcm->opening);
    free(gcm);
}

static void gcm_begin(TEE_OperationHandle operation, const struct cody_gcm_message *message)
{
    TEE_ResetOperation(operation);
    require(TEE_AEInit(operation, message->nonce, CODY_GCM_NONCE_SIZE, TAG_BITS,
                       message->associated_size, message->size));
    if (message->associated_size)
        TEE_AEUpdateAAD(operation, message->associated, message->associated_size);
}

static void gcm_seal(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     uint8_t tag[CODY_GCM_TAG_SIZE])
{
    gcm_begin(gcm->sealing, message);
    require(TEE_AEEncryptFinal(gcm->sealing, message->from, message->size, message->to,
                               &(size_t){message->size}, tag, &(size_t){CODY_GCM_TAG_SIZE}));
}

static bool gcm_open(struct cody_gcm *gcm, const struct cody_gcm_message *message,
                     const uint8_t tag[CODY_GCM_TAG_SIZE])
{
    gcm_begin(gcm->opening, message);
    return !TEE_AEDecryptFinal(gcm->opening, message->from, message->size, message->to,
                               &(size_t){message->size}, (void *)tag, CODY_GCM_TAG_SIZE);
}

const struct cody_primitives cody_primitives = {
    .checking = {sha256, p256_verify},
    .random = TEE_GenerateRandom,
    .wipe = memzero_explicit,
    .hmac = hmac,
    .p256_public = p256_public,
    .p256_sign = p256_sign,
    .x25519 = x25519,
    .gcm_new = gcm_new,
    .gcm_free = gcm_free,
    .gcm_seal = gcm_seal,
    .gcm_open = gcm_open,
};

static void *host_alloc(void *context, size_t size)
{
    (void)context;
    return TEE_Malloc(size, TEE_MALLOC_FILL_ZERO);
}

static void host_free(void *context, void *memory)
{
    (void)context;
    TEE_Free(memory);
}

const struct cody_host cody_ta_host = {
    .alloc = host_alloc, .free = host_free, .crypto = {sha256, ed25519_verify}};
