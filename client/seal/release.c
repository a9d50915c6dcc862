#include "client/seal/release.h"

#include "client/seal/hpke.h"

void cody_model_key(const struct cody_party *owner, const struct cody_id *manifest,
                    struct cody_id *key)
{
    cody_derive(&owner->seed, "cody model", manifest, key);
}

void cody_party_session_key(const struct cody_party *party, const struct cody_id *report,
                            struct cody_id *key)
{
    cody_derive(&party->seed, "cody session", report, key);
}

const struct cody_id *cody_claims_nonce(const struct cody_claims *claims,
                                        const struct cody_id *party)
{
    for (uint32_t i = 0; i < claims->challenge_count; i++)
        if (cody_id_equal(&claims->challenges[i].party, party))
            return &claims->challenges[i].nonce;
    return NULL;
}

static const char *judge_report(const struct cody_id *party, const struct cody_manifest *manifest,
                                const struct cody_report *report,
                                const struct cody_expectation *expected)
{
    const struct cody_claims *claims = &report->claims;
    const struct cody_id *nonce = cody_claims_nonce(claims, party);
    bool answers = expected->unchallenged || (nonce && cody_id_equal(nonce, &expected->nonce));

    if (claims->purpose != CODY_PURPOSE_RELEASE || !answers)
        return "it is stale: it does not answer this party's challenge";
    if (!cody_id_equal(&claims->manifest, &manifest->digest))
        return "the device holds another manifest than this one";
    if (!cody_id_equal(&claims->plan, &manifest->plan))
        return "its recording is of another plan than the manifest's";
    if (claims->gpu.simulated && !(manifest->flags & CODY_MANIFEST_SIMULATED))
        return "its GPU is a simulation, which the manifest does not allow";
    if (claims->epoch != expected->epoch)
        return "it resumes from another epoch than this party expects";
    return manifest->bundle.name ? NULL : cody_report_judge(report, &manifest->policy);
}

static bool check_receivers(const struct cody_id *party, const struct cody_manifest *manifest,
                            const struct cody_expectation *expected, struct cody_error *error)
{
    for (uint32_t i = 0; i < manifest->tensor_count; i++) {
        const char *name = manifest->tensors[i].name;
        const struct cody_id *receiver = cody_manifest_receiver(manifest, name, party);

        if (receiver && !cody_id_equal(receiver, party) &&
            cody_ids_find(expected->sharing, receiver) == expected->sharing.count)
            return cody_fail(error,
                             "the manifest gives the output %s to another party; agree to that "
                             "with --share-with",
                             name);
    }
    return true;
}

static void encode(struct cody_writer *writer, const void *body)
{
    cody_write_bytes(writer, body, sizeof(struct cody_wrapped));
}

bool cody_release_wrap(const struct cody_party *party, const struct cody_report *report,
                       const struct cody_released *keys, struct cody_wrapped *wrapped)
{
    const struct cody_id info[] = {report->digest, party->signer.id};
    struct cody_hpke_key key;
    struct cody_id secret;

    cody_primitives.random(&secret, sizeof(secret));
    wrapped->report = report->digest;
    cody_hpke_public(&secret, wrapped->share);
    bool sound =
        cody_hpke_sender(&secret, report->claims.share, cody_reader_of(info, sizeof(info)), &key);

    CODY_WIPE(secret);
    if (!sound)
        return false;
    struct cody_gcm *gcm = cody_primitives.gcm_new(&key.key);
    const struct cody_gcm_message message = {
        .nonce = key.nonce.bytes, .from = (const uint8_t *)keys, wrapped->keys, sizeof(*keys)};

    cody_primitives.gcm_seal(gcm, &message, wrapped->tag);
    cody_primitives.gcm_free(gcm);
    CODY_WIPE(key);
    return true;
}

bool cody_release_make(const struct cody_party *party, const struct cody_manifest *manifest,
                       const struct cody_report *report, const struct cody_expectation *expected,
                       struct cody_buffer *out, struct cody_error *error)
{
    const struct cody_id *id = &party->signer.id;
    bool owns_model = cody_manifest_is_model_owner(manifest, id);
    bool owns_data = cody_manifest_is_data_owner(manifest, id);
    const char *wrong = judge_report(id, manifest, report, expected);
    struct cody_released keys = {0};
    struct cody_wrapped wrapped;

    if (!owns_model && !owns_data)
        return cody_fail(error, "this key is not one of the manifest's parties");
    if (wrong)
        return cody_fail(error, "the report is refused: %s", wrong);
    if (owns_model && expected->unchallenged)
        return cody_fail(error, "a model's key is released only in answer to a challenge");
    /* The model's owner wrote the manifest, so nothing in it is a data owner's reason to trust. */
    if ((!owns_model || expected->policy.anchors.count) &&
        (wrong = cody_report_judge(report, &expected->policy)))
        return cody_fail(error, "the report is refused by this party's own list: %s", wrong);
    if (!owns_model && !check_receivers(id, manifest, expected, error))
        return false;
    if (owns_model)
        cody_model_key(party, &manifest->digest, &keys.model);
    if (owns_data) {
        cody_party_session_key(party, &report->digest, &keys.session);
        cody_derive(&party->seed, "cody checkpoint part", &manifest->digest, &keys.checkpoint);
    }
    bool sound = cody_release_wrap(party, report, &keys, &wrapped);

    CODY_WIPE(keys);
    if (sound)
        cody_sign(&party->signer, CODY_RELEASE_LABEL, encode, &wrapped, out);
    return sound || cody_fail(error, "the report is refused: its key share is not valid");
}

bool cody_release_unwrap(const struct cody_wrapped *wrapped, const struct cody_id *share_secret,
                         const struct cody_id *party, struct cody_released *keys)
{
    const struct cody_id info[] = {wrapped->report, *party};
    struct cody_hpke_key key;

    if (!cody_hpke_recipient(share_secret, wrapped->share, cody_reader_of(info, sizeof(info)),
                             &key))
        return false;
    struct cody_gcm *gcm = cody_primitives.gcm_new(&key.key);
    const struct cody_gcm_message message = {
        .nonce = key.nonce.bytes, .from = wrapped->keys, (uint8_t *)keys, sizeof(*keys)};
    bool opened = cody_primitives.gcm_open(gcm, &message, wrapped->tag);

    cody_primitives.gcm_free(gcm);
    CODY_WIPE(key);
    if (!opened)
        CODY_WIPE(*keys);
    return opened;
}

bool cody_release_open(struct cody_reader release, const struct cody_id *report,
                       const struct cody_id *share_secret, struct cody_id *party,
                       struct cody_released *keys, struct cody_error *error)
{
    struct cody_reader body;
    const char *wrong =
        cody_statement_open(&cody_primitives.checking, CODY_RELEASE_LABEL, release, &body, party);

    if (wrong || body.left != sizeof(struct cody_wrapped))
        return cody_fail(error, "the release is refused: %s", wrong ? wrong : "it is malformed");
    const struct cody_wrapped *wrapped = (const struct cody_wrapped *)body.at;

    if (!cody_id_equal(&wrapped->report, report))
        return cody_fail(error, "the release is stale: it answers another report than the latest");
    return cody_release_unwrap(wrapped, share_secret, party, keys) ||
           cody_fail(error, "the release is refused: its keys do not unwrap");
}
