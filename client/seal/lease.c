#include "client/seal/lease.h"

#define LABEL "CODYLEAS"

struct grant {
    const struct cody_lease *lease;
    struct cody_wrapped wrapped;
};

static void encode(struct cody_writer *writer, const void *body)
{
    const struct grant *grant = body;

    cody_write_varint(writer, grant->lease->issued_ms);
    cody_write_varint(writer, grant->lease->length_ms);
    cody_write_varint(writer, grant->lease->runs);
    cody_write_bytes(writer, &grant->wrapped, sizeof(grant->wrapped));
}

bool cody_grant_make(const struct cody_party *owner, const struct cody_report *report,
                     const struct cody_lease *lease, struct cody_buffer *out)
{
    struct grant grant = {.lease = lease};
    struct cody_released keys = {0};

    cody_model_key(owner, &report->claims.manifest, &keys.model);
    bool sound = cody_release_wrap(owner, report, &keys, &grant.wrapped);

    CODY_WIPE(keys);
    if (sound)
        cody_sign(&owner->signer, LABEL, encode, &grant, out);
    return sound;
}

static const char *unwrap(struct cody_reader body, const struct cody_id *owner,
                          const struct cody_id *report, const struct cody_id *share_secret,
                          struct cody_id *model_key)
{
    const struct cody_wrapped *wrapped = (const struct cody_wrapped *)body.at;
    struct cody_released keys;

    if (body.failed || body.left != sizeof(*wrapped))
        return "it is malformed";
    if (!cody_id_equal(&wrapped->report, report))
        return "it answers another report than this session's latest";
    if (!cody_release_unwrap(wrapped, share_secret, owner, &keys))
        return "its key does not unwrap";
    *model_key = keys.model;
    CODY_WIPE(keys);
    return NULL;
}

bool cody_grant_open(struct cody_reader grant, const struct cody_id *owner,
                     const struct cody_id *report, const struct cody_id *share_secret,
                     struct cody_lease *lease, struct cody_id *model_key, struct cody_error *error)
{
    struct cody_reader body;
    struct cody_id signer;
    const char *wrong =
        cody_statement_open(&cody_primitives.checking, LABEL, grant, &body, &signer);

    if (!wrong && !cody_id_equal(&signer, owner))
        wrong = "the model's owner did not sign it";
    if (!wrong) {
        lease->issued_ms = cody_read_varint(&body, CODY_MAX_LEASE_NUMBER);
        lease->length_ms = cody_read_varint(&body, CODY_MAX_LEASE_NUMBER);
        lease->runs = cody_read_varint(&body, CODY_MAX_LEASE_NUMBER);
        wrong = unwrap(body, owner, report, share_secret, model_key);
    }
    return !wrong || cody_fail(error, "the lease is refused: %s", wrong);
}
