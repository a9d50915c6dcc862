#include "proto/net/evidence.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <string.h>

#include "base/digest.h"
#include "proto/net/x509.h"

#define HALF (CODY_P256_SIGNATURE_SIZE / 2)
#define SPACE " \t\r\n"

EVP_PKEY *cody_p256_import(const uint8_t key[CODY_P256_KEY_SIZE], const struct cody_id *secret)
{
    EVP_PKEY_CTX *context = cody_need(EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL));
    OSSL_PARAM_BLD *builder = cody_need(OSSL_PARAM_BLD_new());
    BIGNUM *scalar = cody_need(BN_secure_new());
    EVP_PKEY *made = NULL;

    OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, SN_X9_62_prime256v1, 0);
    OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, key, CODY_P256_KEY_SIZE);
    if (secret)
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY,
                               BN_bin2bn(secret->bytes, sizeof(*secret), scalar));
    OSSL_PARAM *fields = cody_need(OSSL_PARAM_BLD_to_param(builder));

    EVP_PKEY_fromdata_init(context);
    EVP_PKEY_fromdata(context, &made, secret ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY, fields);
    OSSL_PARAM_free(fields);
    BN_clear_free(scalar);
    OSSL_PARAM_BLD_free(builder);
    EVP_PKEY_CTX_free(context);
    return made;
}

void cody_p256_signature_der(const uint8_t signature[CODY_P256_SIGNATURE_SIZE],
                             struct cody_buffer *der)
{
    ECDSA_SIG *pair = cody_need(ECDSA_SIG_new());
    uint8_t bytes[CODY_P256_MAX_DER_SIZE];

    ECDSA_SIG_set0(pair, cody_need(BN_bin2bn(signature, HALF, NULL)),
                   cody_need(BN_bin2bn(signature + HALF, HALF, NULL)));
    int size = i2d_ECDSA_SIG(pair, &(uint8_t *){bytes});

    ECDSA_SIG_free(pair);
    cody_buffer_add(der, bytes, (size_t)size);
}

bool cody_p256_verify(const uint8_t key[CODY_P256_KEY_SIZE], const void *message, size_t size,
                      const uint8_t signature[CODY_P256_SIGNATURE_SIZE])
{
    struct cody_buffer der = {0};

    cody_p256_signature_der(signature, &der);
    EVP_PKEY *signer = cody_p256_import(key, NULL);
    EVP_MD_CTX *check = cody_need(EVP_MD_CTX_new());
    bool valid = signer && EVP_DigestVerifyInit(check, NULL, EVP_sha256(), NULL, signer) == 1 &&
                 EVP_DigestVerify(check, der.data, der.size, message, size) == 1;

    cody_buffer_free(&der);
    EVP_MD_CTX_free(check);
    EVP_PKEY_free(signer);
    ERR_clear_error();
    return valid;
}

bool cody_id_parse(const char *text, struct cody_id *id)
{
    text += strspn(text, SPACE);
    for (size_t i = 0; i < sizeof(*id); i++, text += 2) {
        int high = OPENSSL_hexchar2int((unsigned char)text[0]);
        int low = high < 0 ? -1 : OPENSSL_hexchar2int((unsigned char)text[1]);

        if (low < 0)
            return false;
        id->bytes[i] = (uint8_t)(high << 4 | low);
    }
    return !text[strspn(text, SPACE)];
}

static const char *judge_claims(const struct cody_claims *claims, const struct cody_id *binding,
                                struct cody_reader gpu)
{
    uint8_t claimed[CODY_GPU_IDENTITY_SIZE];

    if (claims->purpose != CODY_PURPOSE_RECORD || claims->challenge_count != 1 ||
        !cody_id_equal(&claims->challenges[0].nonce, binding))
        return "it is stale: it was not made for this connection";
    cody_gpu_identity_encode(&(struct cody_writer){claimed, sizeof(claimed), 0}, &claims->gpu);
    if (gpu.left != sizeof(claimed) || memcmp(gpu.at, claimed, sizeof(claimed)) != 0)
        return "it is for another GPU than the hello names";
    return NULL;
}

bool cody_evidence_check(struct cody_reader report, const struct cody_policy *policy,
                         const struct cody_id *binding, struct cody_reader gpu,
                         struct cody_error *error)
{
    static const struct cody_checking checking = {cody_sha256, cody_p256_verify};
    struct cody_report opened;

    if (!report.left)
        return cody_fail(error, "this cloud requires an attestation report: record with --tee");
    const char *wrong = cody_report_open(&checking, report.at, report.left, &opened);

    if (wrong || (wrong = cody_report_judge(&opened, policy)) ||
        (wrong = judge_claims(&opened.claims, binding, gpu)))
        return cody_fail(error, "the attestation report is refused: %s", wrong);
    return true;
}
