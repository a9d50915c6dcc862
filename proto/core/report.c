#include "proto/core/report.h"

#define MALFORMED "it is damaged or cut short"

bool cody_id_equal(const struct cody_id *one, const struct cody_id *other)
{
    return !__builtin_memcmp(one->bytes, other->bytes, sizeof(one->bytes));
}

size_t cody_ids_find(struct cody_ids ids, const struct cody_id *id)
{
    size_t at = 0;

    while (at < ids.count && !cody_id_equal(&ids.at[at], id))
        at++;
    return at;
}

static void read_into(struct cody_reader *reader, void *to, size_t size)
{
    const uint8_t *bytes = cody_read_bytes(reader, size);

    if (bytes)
        __builtin_memcpy(to, bytes, size);
    else
        __builtin_memset(to, 0, size);
}

void cody_read_id(struct cody_reader *reader, struct cody_id *id)
{
    read_into(reader, id, sizeof(*id));
}

void cody_write_part(struct cody_writer *writer, const void *data, size_t size)
{
    cody_write_varint(writer, size);
    cody_write_bytes(writer, data, size);
}

struct cody_reader cody_read_part(struct cody_reader *reader)
{
    size_t size = (size_t)cody_read_varint(reader, reader->left);
    const uint8_t *bytes = cody_read_bytes(reader, size);

    return reader->failed ? (struct cody_reader){.failed = true} : cody_reader_of(bytes, size);
}

void cody_statement_begin(struct cody_writer *writer, const char *label,
                          const uint8_t signer[CODY_P256_KEY_SIZE])
{
    cody_write_bytes(writer, label, CODY_LABEL_SIZE);
    cody_write_fixed(writer, CODY_STATEMENT_VERSION, 4);
    cody_write_bytes(writer, signer, CODY_P256_KEY_SIZE);
}

const char *cody_statement_open(const struct cody_checking *checking, const char *label,
                                struct cody_reader whole, struct cody_reader *body,
                                struct cody_id *signer)
{
    struct cody_reader reader = whole;
    const uint8_t *found = cody_read_bytes(&reader, CODY_LABEL_SIZE);

    if (!found || __builtin_memcmp(found, label, CODY_LABEL_SIZE) != 0)
        return "it is another kind of file";
    if (cody_read_fixed(&reader, 4) != CODY_STATEMENT_VERSION && !reader.failed)
        return "it has a newer format; update cody";
    const uint8_t *key = cody_read_bytes(&reader, CODY_P256_KEY_SIZE);

    if (!key || reader.left < CODY_P256_SIGNATURE_SIZE)
        return MALFORMED;
    size_t signed_size = whole.left - CODY_P256_SIGNATURE_SIZE;

    if (!checking->p256_verify(key, whole.at, signed_size, whole.at + signed_size))
        return "it was changed after it was signed";
    checking->sha256(key, CODY_P256_KEY_SIZE, signer->bytes);
    *body = cody_reader_of(reader.at, reader.left - CODY_P256_SIGNATURE_SIZE);
    return NULL;
}

void cody_claims_encode(struct cody_writer *writer, const struct cody_claims *claims)
{
    cody_write_fixed(writer, claims->purpose, 1);
    cody_gpu_identity_encode(writer, &claims->gpu);
    cody_write_bytes(writer, &claims->plan, sizeof(claims->plan));
    cody_write_bytes(writer, &claims->recording, sizeof(claims->recording));
    cody_write_bytes(writer, &claims->manifest, sizeof(claims->manifest));
    cody_write_fixed(writer, claims->epoch, 4);
    cody_write_bytes(writer, claims->share, sizeof(claims->share));
    cody_write_varint(writer, claims->challenge_count);
    cody_write_bytes(writer, claims->challenges,
                     claims->challenge_count * sizeof(*claims->challenges));
}

static bool decode_claims(struct cody_reader *reader, struct cody_claims *claims)
{
    claims->purpose = (uint8_t)cody_read_fixed(reader, 1);
    if (!cody_gpu_identity_decode(reader, &claims->gpu))
        return false;
    cody_read_id(reader, &claims->plan);
    cody_read_id(reader, &claims->recording);
    cody_read_id(reader, &claims->manifest);
    claims->epoch = (uint32_t)cody_read_fixed(reader, 4);
    read_into(reader, claims->share, sizeof(claims->share));
    claims->challenge_count = (uint32_t)cody_read_varint(reader, CODY_MAX_PARTIES);
    read_into(reader, claims->challenges, claims->challenge_count * sizeof(*claims->challenges));
    return !reader->failed && !reader->left;
}

/* Whether all that is left of a body is this id. */
static bool names(struct cody_reader *body, const struct cody_id *id)
{
    struct cody_id named;

    cody_read_id(body, &named);
    return !body->failed && !body->left && cody_id_equal(&named, id);
}

const char *cody_endorsement_open(const struct cody_checking *checking, struct cody_reader bytes,
                                  const struct cody_id *device, struct cody_id *maker)
{
    struct cody_reader body;
    const char *wrong = cody_statement_open(checking, CODY_ENDORSEMENT_LABEL, bytes, &body, maker);

    return wrong || names(&body, device) ? wrong : "it is for another device";
}

static bool open_alias(const struct cody_checking *checking, struct cody_reader bytes,
                       const struct cody_id *attestation_key, struct cody_report *report)
{
    struct cody_reader body;

    if (cody_statement_open(checking, CODY_ALIAS_LABEL, bytes, &body, &report->device))
        return false;
    report->platform = (uint8_t)cody_read_fixed(&body, 1);
    cody_read_id(&body, &report->measurement);
    return names(&body, attestation_key);
}

const char *cody_report_open(const struct cody_checking *checking, const void *data, size_t size,
                             struct cody_report *report)
{
    struct cody_reader body;
    struct cody_id signer;
    const char *wrong = cody_statement_open(checking, CODY_REPORT_LABEL, cody_reader_of(data, size),
                                            &body, &signer);

    if (wrong)
        return wrong;
    struct cody_reader alias = cody_read_part(&body);
    struct cody_reader endorsement = cody_read_part(&body);

    *report = (struct cody_report){0};
    if (!decode_claims(&body, &report->claims))
        return MALFORMED;
    if (!open_alias(checking, alias, &signer, report))
        return "no device key vouches for its signer";
    report->maker = report->device;
    if (endorsement.left &&
        cody_endorsement_open(checking, endorsement, &report->device, &report->maker))
        return "its endorsement is not for its device";
    /* Without the signature, of which ECDSA allows two forms. */
    checking->sha256(data, size - CODY_P256_SIGNATURE_SIZE, report->digest.bytes);
    return NULL;
}

const char *cody_report_judge(const struct cody_report *report, const struct cody_policy *policy)
{
    if (cody_ids_find(policy->anchors, &report->device) == policy->anchors.count &&
        cody_ids_find(policy->anchors, &report->maker) == policy->anchors.count)
        return "neither its device nor that device's maker is a trusted anchor";
    if (cody_ids_find(policy->measurements, &report->measurement) == policy->measurements.count)
        return "its measurement is not an allowed one";
    return NULL;
}
