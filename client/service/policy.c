#include "client/service/policy.h"

#include <string.h>

#include "client/seal/hpke.h"
#include "client/service/device.h"

void cody_pending_report_free(struct cody_pending_report *pending)
{
    cody_buffer_free(&pending->manifest);
    CODY_WIPE(*pending);
    *pending = (struct cody_pending_report){0};
}

static const char *breach_of(const struct cody_call_context *call,
                             const struct cody_manifest *manifest)
{
    const struct cody_service_session *session = call->session;
    const struct cody_replay_info *info = cody_replay_info(session->replay);
    const struct cody_replay *prompt = session->language.prompt;
    struct cody_ids allowed = manifest->policy.measurements;

    if (!cody_id_equal(cody_service_plan(session), &manifest->plan))
        return "the recording is of another plan than the manifest's";
    if (manifest->is_language != (prompt != NULL) ||
        (prompt && memcmp(cody_replay_info(prompt)->header.plan_digest, &manifest->prompt_plan,
                          CODY_DIGEST_SIZE) != 0))
        return "the prompt's recording is missing, or of another plan than the manifest's";
    if (!cody_id_equal(&session->root.digest, &manifest->cloud_root))
        return "the recording is from another cloud than the manifest's";
    /* For a bundle that is the broker's to judge, and its leases open in no other build. */
    if (!manifest->bundle.name &&
        cody_ids_find(allowed, &call->service->platform->measurement) == allowed.count)
        return "the trusted client's measurement is not one that the manifest allows";
    if ((call->service->gpu->simulated || info->header.gpu.simulated) &&
        !(manifest->flags & CODY_MANIFEST_SIMULATED))
        return "the GPU is a simulation, which the manifest does not allow";
    return NULL;
}

bool cody_policy_adopt(struct cody_call_context *call, struct cody_reader bytes)
{
    struct cody_policy_state *policy = &call->session->policy;

    if (policy->manifest_bytes.size)
        return (bytes.left == policy->manifest_bytes.size &&
                !memcmp(bytes.at, policy->manifest_bytes.data, bytes.left)) ||
               cody_fail(call->error, "the session has its manifest already");
    cody_buffer_add(&policy->manifest_bytes, bytes.at, bytes.left);
    if (!cody_manifest_open(policy->manifest_bytes.data, bytes.left, &policy->manifest,
                            call->error))
        return false;
    const char *breach = breach_of(call, &policy->manifest);

    return !breach || cody_fail(call->error, "%s", breach);
}

static bool read_challenges(struct cody_call_context *call, struct cody_reader bytes,
                            struct cody_claims *claims)
{
    const struct cody_manifest *manifest = &call->session->policy.manifest;

    if (bytes.left > sizeof(claims->challenges) || bytes.left % sizeof(*claims->challenges))
        return cody_fail(call->error, "a report takes up to %u challenges", CODY_MAX_PARTIES);
    memcpy(claims->challenges, bytes.at, bytes.left);
    for (size_t i = 0; i < bytes.left / sizeof(*claims->challenges); i++) {
        const struct cody_id *party = &claims->challenges[i].party;

        if (!cody_manifest_is_model_owner(manifest, party) &&
            !cody_manifest_is_data_owner(manifest, party))
            return cody_fail(call->error, "a challenge is from none of the manifest's parties");
        if (cody_claims_nonce(claims, party))
            return cody_fail(call->error, "two challenges are from the same party");
        claims->challenge_count++;
    }
    return true;
}

struct cody_claims cody_policy_claims(const struct cody_call_context *call,
                                      enum cody_purpose purpose, struct cody_id *share_secret)
{
    const struct cody_service_session *session = call->session;
    struct cody_claims claims = {
        .purpose = purpose,
        .gpu = cody_replay_info(session->replay)->header.gpu, /* loading found it to be this one */
        .plan = *cody_service_plan(session),
        .recording = session->recording,
        .manifest = session->policy.manifest.digest,
        .epoch = session->epoch,
    };

    claims.gpu.simulated |= call->service->gpu->simulated;
    cody_primitives.random(share_secret, sizeof(*share_secret));
    cody_hpke_public(share_secret, claims.share);
    return claims;
}

bool cody_serve_report(struct cody_call_context *call)
{
    struct cody_reader manifest = cody_read_part(&call->arguments), challenges;
    struct cody_pending_report made = {0};
    struct cody_buffer report = {0};

    if (!cody_call_parsed(call, &challenges) || !cody_policy_adopt(call, manifest))
        return false;
    made.claims = cody_policy_claims(call, CODY_PURPOSE_RELEASE, &made.share_secret);
    bool ok = read_challenges(call, challenges, &made.claims) &&
              cody_device_attest(call, &made.claims, &report, &made.report);

    if (ok) {
        cody_buffer_add(&made.manifest, manifest.at, manifest.left);
        cody_pending_report_free(&call->service->pending);
        call->service->pending = made;
        cody_write_bytes(&call->results, report.data, report.size);
    }
    CODY_WIPE(made);
    cody_buffer_free(&report);
    return ok;
}

/* The report moves into the session and ends with it, so no release and no input serves twice. */
static bool take_pending_report(struct cody_call_context *call)
{
    struct cody_service_session *session = call->session;
    struct cody_pending_report *pending = &call->service->pending;

    if (!cody_id_equal(&pending->claims.recording, &session->recording))
        return cody_fail(call->error, "the report was made for another recording");
    if (session->runs)
        return cody_fail(call->error, "a release comes before a session's first run");
    if (pending->claims.epoch != session->epoch)
        return cody_fail(call->error, "the report was made for epoch %u", pending->claims.epoch);
    if (!cody_policy_adopt(call, cody_reader_of(pending->manifest.data, pending->manifest.size)))
        return false;
    session->policy.pending = *pending;
    pending->manifest = (struct cody_buffer){0};
    cody_pending_report_free(pending);
    return true;
}

/* A kept key is found only through its plan's digest. */
static struct cody_id kept_name(const struct cody_service_session *session,
                                const struct cody_id *manifest)
{
    const struct cody_id both[] = {*cody_service_plan(session), *manifest};

    return cody_digest_of(both, sizeof(both));
}

static bool take_keys(struct cody_call_context *call, const struct cody_id *party,
                      const struct cody_released *keys)
{
    struct cody_policy_state *policy = &call->session->policy;
    struct cody_manifest *manifest = &policy->manifest;
    bool owns_model = cody_manifest_is_model_owner(manifest, party);
    bool keeps = owns_model && manifest->flags & CODY_MANIFEST_OFFLINE;

    /* The model's owner has to have challenged. A data owner need not. */
    if (owns_model ? !cody_claims_nonce(&policy->pending.claims, party)
                   : !cody_manifest_is_data_owner(manifest, party))
        return cody_fail(call->error, "the release is from none of the report's parties");
    /* From here on the session is that party's alone, and nothing in it is plain. */
    if (!owns_model && !manifest->data_owners.count) {
        policy->guest = *party;
        manifest->data_owners = (struct cody_ids){&policy->guest, 1};
    }
    size_t place = cody_ids_find(manifest->data_owners, party);

    cody_write_varint(&call->results, keeps);
    if (place < manifest->data_owners.count) {
        policy->has_released[place] = true;
        policy->released[place] = *keys;
    }
    if (!owns_model)
        return true;
    struct cody_id name = kept_name(call->session, &manifest->digest);

    policy->has_model_key = true;
    policy->model_key = keys->model;
    return !keeps ||
           cody_device_store(
               call, CODY_PROVISIONED, &name, cody_reader_of(&keys->model, sizeof(keys->model)),
               cody_reader_of(policy->manifest_bytes.data, policy->manifest_bytes.size));
}

bool cody_serve_release(struct cody_call_context *call)
{
    const struct cody_pending_report *taken = &call->session->policy.pending;
    const struct cody_pending_report *pending =
        taken->manifest.size ? taken : &call->service->pending;
    struct cody_released keys;
    struct cody_id party;

    if (!pending->manifest.size)
        return cody_fail(call->error, "the release is stale: its report has been used, or the "
                                      "device has restarted; make a new report");
    if (!cody_release_open(call->arguments, &pending->report, &pending->share_secret, &party, &keys,
                           call->error))
        return false;
    bool ok = (pending == taken || take_pending_report(call)) && take_keys(call, &party, &keys);

    CODY_WIPE(keys);
    return ok;
}

static bool take_kept(struct cody_call_context *call, const struct cody_id *manifest)
{
    struct cody_policy_state *policy = &call->session->policy;
    struct cody_id name = kept_name(call->session, manifest);
    struct cody_buffer value = {0};

    if (!cody_device_load(call, CODY_PROVISIONED, &name, &value))
        return false;
    struct cody_reader kept = cody_reader_of(value.data, value.size);

    cody_read_id(&kept, &policy->model_key);
    if (kept.failed)
        cody_error_set(call->error, "the device has no key for these weights with this "
                                    "recording's plan: give the model owner's release");
    else
        policy->has_model_key = policy->manifest_bytes.size || cody_policy_adopt(call, kept);
    cody_buffer_wipe(&value);
    return policy->has_model_key;
}

bool cody_policy_find_model(struct cody_call_context *call, const struct cody_id *manifest)
{
    const struct cody_policy_state *policy = &call->session->policy;

    if (!policy->manifest_bytes.size && !take_kept(call, manifest))
        return false;
    if (!cody_id_equal(manifest, &policy->manifest.digest))
        return cody_fail(call->error, "the weights were sealed for another manifest");
    return policy->has_model_key || take_kept(call, manifest);
}

bool cody_policy_checkpoint_key(struct cody_call_context *call, struct cody_id *key)
{
    const struct cody_service_session *session = call->session;
    struct cody_ids owners = session->policy.manifest.data_owners;
    const struct cody_id *part = NULL;

    if (!session->policy.has_model_key || (owners.count && !session->inputs.gcm))
        return cody_fail(call->error, "a checkpoint comes after the weights and the inputs");
    if (owners.count)
        part = &session->policy.released[cody_ids_find(owners, &session->inputs.header.party)]
                    .checkpoint;
    cody_derive(&session->policy.model_key, "cody device checkpoint", part, key);
    return true;
}
