#include "client/seal/keys.h"

#define MAX_LABEL 32u

void cody_derive(const struct cody_id *secret, const char *label, const struct cody_id *context,
                 struct cody_id *key)
{
    uint8_t info[MAX_LABEL + sizeof(*context) + 1];
    struct cody_writer writer = {info, sizeof(info), 0};

    cody_write_text(&writer, label);
    if (context)
        cody_write_bytes(&writer, context, sizeof(*context));
    cody_write_fixed(&writer, 1, 1); /* the first block, which is all that is needed */
    if (!cody_writer_fits(&writer))
        __builtin_trap();
    cody_primitives.hmac(secret, info, writer.used, key);
}

void cody_signer_derive(const struct cody_id *secret, const char *label, struct cody_signer *signer)
{
    struct cody_id attempt = {0};

    /* Rejection sampling, as in FIPS 186-5 A.2.2: one candidate in 2^32 is too large. */
    do {
        cody_derive(secret, label, &attempt, &signer->secret);
        attempt.bytes[0]++;
    } while (!cody_primitives.p256_public(&signer->secret, signer->key));
    signer->id = cody_digest_of(signer->key, sizeof(signer->key));
}

void cody_party_derive(const struct cody_id *seed, struct cody_party *party)
{
    party->seed = *seed;
    cody_signer_derive(seed, "cody party", &party->signer);
}

void cody_sign(const struct cody_signer *signer, const char *label, cody_body_encode *encode,
               const void *body, struct cody_buffer *out)
{
    struct cody_writer writer = {0};

    cody_statement_begin(&writer, label, signer->key);
    encode(&writer, body);
    size_t size = writer.used;
    uint8_t *bytes = cody_buffer_extend(out, size + CODY_P256_SIGNATURE_SIZE);

    writer = (struct cody_writer){bytes, size, 0};
    cody_statement_begin(&writer, label, signer->key);
    encode(&writer, body);
    cody_primitives.p256_sign(&signer->secret, bytes, size, bytes + size);
}
