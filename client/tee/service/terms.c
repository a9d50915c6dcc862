/* How a session comes by its keys: a report and the releases that answer it, or secure storage. */
#include <string.h>

#include "client/seal/hpke.h"
#include "client/tee/service/state.h"

void cody_offer_free(struct cody_offer *offer)
{
    cody_buffer_free(&offer->manifest);
    CODY_WIPE(*offer);
    *offer = (struct cody_offer){0};
}

static const char *breach_of(const struct cody_visit *visit, const struct cody_manifest *manifest)
{
    const struct cody_session *session = visit->session;
    const struct cody_replay_info *info = cody_replay_info(session->replay);
    struct cody_ids allowed = manifest->policy.measurements;

    if (!cody_id_equal(cody_session_plan(session), &manifest->plan))
        return "the recording is of another plan than the manifest's";
    if (!cody_id_equal(&session->root.digest, &manifest->cloud_root))
        return "the recording is from another cloud than the manifest's";
    if (cody_ids_find(allowed, &visit->service->platform->measurement) == allowed.count)
        return "the trusted client's measurement is not one that the manifest allows";
    if ((visit->service->gpu->simulated || info->header.gpu.simulated) &&
        !(manifest->flags & CODY_MANIFEST_SIMULATED))
        return "the GPU is a simulation, which the manifest does not allow";
    return NULL;
}

/* Every key is used under a manifest that has passed here, for the recording that is loaded. */
static bool adopt(struct cody_visit *visit, struct cody_reader bytes)
{
    struct cody_terms *terms = &visit->session->terms;

    if (terms->manifest_bytes.size)
        return cody_fail(visit->error, "the session has its manifest already");
    cody_buffer_add(&terms->manifest_bytes, bytes.at, bytes.left);
    if (!cody_manifest_open(terms->manifest_bytes.data, bytes.left, &terms->manifest, visit->error))
        return false;
    const char *breach = breach_of(visit, &terms->manifest);

    return !breach || cody_fail(visit->error, "%s", breach);
}

static bool read_challenges(struct cody_visit *visit, struct cody_reader bytes,
                            struct cody_claims *claims)
{
    const struct cody_manifest *manifest = &visit->session->terms.manifest;

    if (!bytes.left || bytes.left > sizeof(claims->challenges) ||
        bytes.left % sizeof(*claims->challenges))
        return cody_fail(visit->error, "a report takes 1 to %u challenges", CODY_MAX_PARTIES);
    memcpy(claims->challenges, bytes.at, bytes.left);
    for (size_t i = 0; i < bytes.left / sizeof(*claims->challenges); i++) {
        const struct cody_id *party = &claims->challenges[i].party;

        if (!cody_id_equal(party, &manifest->owner) &&
            !cody_manifest_is_data_owner(manifest, party))
            return cody_fail(visit->error, "a challenge is from none of the manifest's parties");
        if (cody_claims_nonce(claims, party))
            return cody_fail(visit->error, "two challenges are from the same party");
        claims->challenge_count++;
    }
    return true;
}

bool cody_serve_report(struct cody_visit *visit)
{
    struct cody_session *session = visit->session;
    struct cody_offer *offer = &visit->service->offer;
    struct cody_reader manifest = cody_read_part(&visit->arguments), challenges;
    struct cody_claims claims = {
        .purpose = CODY_PURPOSE_RELEASE,
        .gpu = cody_replay_info(session->replay)->header.gpu, /* loading found it to be this one */
        .plan = *cody_session_plan(session),
        .recording = session->recording,
        .epoch = session->epoch,
    };
    struct cody_buffer report = {0};

    if (!cody_visit_parsed(visit, &challenges) || !adopt(visit, manifest) ||
        !read_challenges(visit, challenges, &claims))
        return false;
    cody_offer_free(offer);
    claims.gpu.simulated |= visit->service->gpu->simulated;
    claims.manifest = session->terms.manifest.digest;
    cody_primitives.random(&offer->share_secret, sizeof(offer->share_secret));
    cody_hpke_public(&offer->share_secret, claims.share);
    if (!cody_device_attest(visit, &claims, &report, &offer->report))
        return false;
    offer->claims = claims;
    offer->manifest = session->terms.manifest_bytes;
    session->terms.manifest_bytes = (struct cody_buffer){0};
    cody_write_bytes(&visit->results, report.data, report.size);
    cody_buffer_free(&report);
    return true;
}

/* The offer moves into the session and ends with it, so no release and no input serves twice. */
static bool take_offer(struct cody_visit *visit)
{
    struct cody_session *session = visit->session;
    struct cody_offer *offer = &visit->service->offer;

    if (!cody_id_equal(&offer->claims.recording, &session->recording))
        return cody_fail(visit->error, "the report was made for another recording");
    if (offer->claims.epoch != session->epoch)
        return cody_fail(visit->error, "the report was made for epoch %u", offer->claims.epoch);
    if (!adopt(visit, cody_reader_of(offer->manifest.data, offer->manifest.size)))
        return false;
    session->terms.offer = *offer;
    offer->manifest = (struct cody_buffer){0};
    cody_offer_free(offer);
    return true;
}

/* A kept key is found only through its plan's digest. */
static struct cody_id kept_name(const struct cody_session *session, const struct cody_id *manifest)
{
    const struct cody_id both[] = {*cody_session_plan(session), *manifest};

    return cody_digest_of(both, sizeof(both));
}

static bool take_keys(struct cody_visit *visit, const struct cody_id *party,
                      const struct cody_released *keys)
{
    struct cody_terms *terms = &visit->session->terms;
    const struct cody_manifest *manifest = &terms->manifest;
    size_t place = cody_ids_find(manifest->data_owners, party);
    bool owns_model = cody_id_equal(party, &manifest->owner);
    bool keeps = owns_model && manifest->flags & CODY_MANIFEST_OFFLINE;

    cody_write_varint(&visit->results, keeps);
    if (place < manifest->data_owners.count) {
        terms->has_released[place] = true;
        terms->released[place] = *keys;
    }
    if (!owns_model)
        return true;
    struct cody_id name = kept_name(visit->session, &manifest->digest);

    terms->has_model_key = true;
    terms->model_key = keys->model;
    return !keeps || cody_device_store(
                         visit, "model", &name, cody_reader_of(&keys->model, sizeof(keys->model)),
                         cody_reader_of(terms->manifest_bytes.data, terms->manifest_bytes.size));
}

bool cody_serve_release(struct cody_visit *visit)
{
    const struct cody_offer *taken = &visit->session->terms.offer;
    const struct cody_offer *offer = taken->manifest.size ? taken : &visit->service->offer;
    struct cody_released keys;
    struct cody_id party;

    if (!offer->manifest.size)
        return cody_fail(visit->error, "the release is stale: its report has been used, or the "
                                       "device has restarted; make a new report");
    if (!cody_release_open(visit->arguments, &offer->report, &offer->share_secret, &party, &keys,
                           visit->error))
        return false;
    bool ok = (cody_claims_nonce(&offer->claims, &party) ||
               cody_fail(visit->error, "the release is from none of the report's parties")) &&
              (offer == taken || take_offer(visit)) && take_keys(visit, &party, &keys);

    CODY_WIPE(keys);
    return ok;
}

static bool take_kept(struct cody_visit *visit, const struct cody_id *manifest)
{
    struct cody_terms *terms = &visit->session->terms;
    struct cody_id name = kept_name(visit->session, manifest);
    struct cody_buffer value = {0};

    if (!cody_device_load(visit, "model", &name, &value))
        return false;
    struct cody_reader kept = cody_reader_of(value.data, value.size);

    cody_read_id(&kept, &terms->model_key);
    if (kept.failed)
        cody_error_set(visit->error, "the device has no key for these weights with this "
                                     "recording's plan: give the model owner's release");
    else
        terms->has_model_key = terms->manifest_bytes.size || adopt(visit, kept);
    cody_buffer_wipe(&value);
    return terms->has_model_key;
}

bool cody_terms_find_model(struct cody_visit *visit, const struct cody_id *manifest)
{
    const struct cody_terms *terms = &visit->session->terms;

    if (!terms->manifest_bytes.size && !take_kept(visit, manifest))
        return false;
    if (!cody_id_equal(manifest, &terms->manifest.digest))
        return cody_fail(visit->error, "the weights were sealed for another manifest");
    return terms->has_model_key || take_kept(visit, manifest);
}
