/*
 * The pseudo TA that keeps the device's secret and its key: the first layer of client/seal/dice.h.
 * The application gets a secret that follows from its measurement, and a certificate that names
 * that measurement. So no build can speak for another, whoever has signed it.
 */
#include <crypto/crypto.h>
#include <kernel/pseudo_ta.h>
#include <kernel/user_access.h>
#include <string.h>
#include <string_ext.h>
#include <tee/tee_cryp_utl.h>
#include <tee/tee_fs.h>
#include <tee/tee_pobj.h>

#include "client/tee/pta/caller.h"

#define STORED_VERSION 1u
#define KEY_BITS 256u
#define KEY_BYTES (KEY_BITS / 8)
#define UNCOMPRESSED_POINT 4u

/* As it lies in the core's own part of secure storage, which no application can open. */
struct identity {
    uint8_t version;
    struct cody_id secret;
    uint8_t private_key[KEY_BYTES], public_key[CODY_P256_KEY_SIZE];
};

static TEE_Result new_pair(struct ecc_keypair *pair)
{
    TEE_Result result = crypto_acipher_alloc_ecc_keypair(pair, TEE_TYPE_ECDSA_KEYPAIR, KEY_BITS);

    pair->curve = TEE_ECC_CURVE_NIST_P256;
    return result;
}

static void free_pair(struct ecc_keypair *pair)
{
    crypto_bignum_clear(pair->d);
    crypto_bignum_free(&pair->d);
    crypto_bignum_free(&pair->x);
    crypto_bignum_free(&pair->y);
}

/* The bytes are zeros before. */
static void put_number(struct bignum *number, uint8_t bytes[KEY_BYTES])
{
    crypto_bignum_bn2bin(number, bytes + KEY_BYTES - crypto_bignum_num_bytes(number));
}

static TEE_Result draw(struct identity *identity)
{
    struct ecc_keypair pair;
    TEE_Result result = new_pair(&pair);

    if (result)
        return result;
    *identity = (struct identity){.version = STORED_VERSION, .public_key = {UNCOMPRESSED_POINT}};
    if (!(result = crypto_acipher_gen_ecc_key(&pair, KEY_BITS))) {
        put_number(pair.d, identity->private_key);
        put_number(pair.x, identity->public_key + 1);
        put_number(pair.y, identity->public_key + 1 + KEY_BYTES);
        result = crypto_rng_read(&identity->secret, sizeof(identity->secret));
    }
    free_pair(&pair);
    return result;
}

/* Drawn on first use. */
static TEE_Result load(struct identity *identity)
{
    const struct tee_file_operations *files = tee_svc_storage_file_ops(TEE_STORAGE_PRIVATE);
    char name[] = "identity";
    struct tee_pobj object = {
        .uuid = CODY_IDENTITY_PTA_UUID, .obj_id = name, .obj_id_len = sizeof(name) - 1};
    struct tee_file_handle *file = NULL;
    size_t size = 0;
    TEE_Result result = files->open(&object, &size, &file);

    if (result == TEE_ERROR_ITEM_NOT_FOUND) {
        if (!(result = draw(identity)))
            result = files->create(&object, false, NULL, 0, NULL, 0, identity, NULL,
                                   sizeof(*identity), &file);
        if (!result)
            files->close(&file);
        return result;
    }
    if (result)
        return result;
    result = size == sizeof(*identity) ? files->read(file, 0, identity, NULL, &size)
                                       : TEE_ERROR_BAD_FORMAT;
    files->close(&file);
    if (!result && (size != sizeof(*identity) || identity->version != STORED_VERSION))
        return TEE_ERROR_BAD_FORMAT;
    return result;
}

static TEE_Result digest_of(const void *data, size_t size, struct cody_id *digest)
{
    return tee_hash_createdigest(TEE_ALG_SHA256, data, size, digest->bytes, sizeof(*digest));
}

/* What cody_derive gives for the label "cody compound". */
static TEE_Result derive_compound(const struct cody_id *secret, const struct cody_id *measurement,
                                  struct cody_id *compound)
{
    const struct {
        char label[sizeof("cody compound")];
        struct cody_id context;
        uint8_t block;
    } info = {"cody compound", *measurement, 1};
    void *mac = NULL;
    TEE_Result result = crypto_mac_alloc_ctx(&mac, TEE_ALG_HMAC_SHA256);

    if (!result && !(result = crypto_mac_init(mac, secret->bytes, sizeof(*secret))) &&
        !(result = crypto_mac_update(mac, (const uint8_t *)&info, sizeof(info))))
        result = crypto_mac_final(mac, compound->bytes, sizeof(*compound));
    crypto_mac_free_ctx(mac);
    return result;
}

static TEE_Result derive(const struct identity *identity, const struct cody_id *measurement,
                         void *callers)
{
    struct cody_pta_keys keys;
    TEE_Result result = digest_of(identity->public_key, sizeof(identity->public_key), &keys.device);

    if (!result && !(result = derive_compound(&identity->secret, measurement, &keys.compound)))
        result = copy_to_user(callers, &keys, sizeof(keys));
    memzero_explicit(&keys, sizeof(keys));
    return result;
}

static TEE_Result sign(const struct identity *identity, struct cody_pta_alias *alias)
{
    size_t size = sizeof(alias->signature);
    struct ecc_keypair pair;
    struct cody_id digest;
    TEE_Result result = digest_of(alias, offsetof(struct cody_pta_alias, signature), &digest);

    if (result || (result = new_pair(&pair)))
        return result;
    if (!(result = crypto_bignum_bin2bn(identity->private_key, KEY_BYTES, pair.d)))
        result = crypto_acipher_ecc_sign(TEE_ALG_ECDSA_SHA256, &pair, digest.bytes, sizeof(digest),
                                         alias->signature, &size);
    free_pair(&pair);
    return result;
}

/* The caller chooses the key to be certified, and nothing else of what is signed. */
static TEE_Result certify(const struct identity *identity, const struct cody_id *measurement,
                          struct cody_pta_alias *callers)
{
    struct cody_pta_alias alias = {.version = {CODY_STATEMENT_VERSION},
                                   .platform = CODY_PLATFORM_OPTEE,
                                   .measurement = *measurement};
    TEE_Result result = copy_from_user(&alias.key, &callers->key, sizeof(alias.key));

    memcpy(alias.label, CODY_ALIAS_LABEL, sizeof(alias.label));
    memcpy(alias.device_key, identity->public_key, sizeof(alias.device_key));
    if (result || (result = sign(identity, &alias)))
        return result;
    return copy_to_user(callers, &alias, sizeof(alias));
}

static TEE_Result open_session(uint32_t types __unused, TEE_Param params[TEE_NUM_PARAMS] __unused,
                               void **session __unused)
{
    return cody_caller_measure(&(struct cody_id){0}) ? TEE_SUCCESS : TEE_ERROR_ACCESS_DENIED;
}

static TEE_Result invoke(void *session __unused, uint32_t command, uint32_t types,
                         TEE_Param params[TEE_NUM_PARAMS])
{
    static const size_t sizes[] = {[CODY_PTA_MEASURE] = sizeof(struct cody_id),
                                   [CODY_PTA_DERIVE] = sizeof(struct cody_pta_keys),
                                   [CODY_PTA_CERTIFY] = sizeof(struct cody_pta_alias)};
    struct cody_id measurement;
    struct identity identity;

    if (!cody_caller_measure(&measurement))
        return TEE_ERROR_ACCESS_DENIED;
    if (command >= CODY_COUNT(sizes) || !cody_caller_gives(types, params, sizes[command]))
        return TEE_ERROR_BAD_PARAMETERS;
    void *callers = params[0].memref.buffer;

    if (command == CODY_PTA_MEASURE)
        return copy_to_user(callers, &measurement, sizeof(measurement));
    TEE_Result result = load(&identity);

    if (!result)
        result = command == CODY_PTA_DERIVE ? derive(&identity, &measurement, callers)
                                            : certify(&identity, &measurement, callers);
    memzero_explicit(&identity, sizeof(identity));
    return result;
}

pseudo_ta_register(.uuid = CODY_IDENTITY_PTA_UUID, .name = "cody-identity.pta",
                   .flags = PTA_DEFAULT_FLAGS, .open_session_entry_point = open_session,
                   .invoke_command_entry_point = invoke);
