#include "client/seal/dice.h"

struct alias {
    enum cody_platform_kind platform;
    const struct cody_id *measurement;
    const struct cody_id *key;
};

struct report {
    const struct cody_attester *attester;
    const struct cody_claims *claims;
};

static void encode_id(struct cody_writer *writer, const void *id)
{
    cody_write_bytes(writer, id, sizeof(struct cody_id));
}

static void encode_alias(struct cody_writer *writer, const void *body)
{
    const struct alias *alias = body;

    cody_write_fixed(writer, alias->platform, 1);
    encode_id(writer, alias->measurement);
    encode_id(writer, alias->key);
}

static void encode_report(struct cody_writer *writer, const void *body)
{
    const struct report *report = body;
    const struct cody_attester *attester = report->attester;

    cody_write_part(writer, attester->alias.data, attester->alias.size);
    cody_write_part(writer, attester->endorsement.data, attester->endorsement.size);
    cody_claims_encode(writer, report->claims);
}

void cody_attester_derive(struct cody_attester *attester, const struct cody_id *device,
                          const struct cody_id *compound)
{
    *attester = (struct cody_attester){.device = *device};
    cody_signer_derive(compound, "cody attestation", &attester->signer);
    cody_derive(compound, "cody sealing", NULL, &attester->sealing);
}

void cody_attester_open(struct cody_attester *attester, const struct cody_id *device_secret,
                        enum cody_platform_kind platform, const struct cody_id *measurement)
{
    struct cody_signer device;
    struct cody_id compound;

    cody_signer_derive(device_secret, "cody device", &device);
    cody_derive(device_secret, "cody compound", measurement, &compound);
    cody_attester_derive(attester, &device.id, &compound);
    cody_sign(&device, CODY_ALIAS_LABEL, encode_alias,
              &(struct alias){platform, measurement, &attester->signer.id}, &attester->alias);
    CODY_WIPE(device);
    CODY_WIPE(compound);
}

struct cody_id cody_attester_report(const struct cody_attester *attester,
                                    const struct cody_claims *claims, struct cody_buffer *out)
{
    size_t start = out->size;

    cody_sign(&attester->signer, CODY_REPORT_LABEL, encode_report,
              &(struct report){attester, claims}, out);
    return cody_digest_of(out->data + start, out->size - start - CODY_P256_SIGNATURE_SIZE);
}

void cody_attester_close(struct cody_attester *attester)
{
    cody_buffer_free(&attester->alias);
    cody_buffer_free(&attester->endorsement);
    CODY_WIPE(*attester);
}

void cody_endorse(const struct cody_party *maker, const struct cody_id *device,
                  struct cody_buffer *out)
{
    cody_sign(&maker->signer, CODY_ENDORSEMENT_LABEL, encode_id, device, out);
}
