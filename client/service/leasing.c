#include "client/service/leasing.h"

#include <string.h>

#include "client/service/device.h"
#include "client/service/leases.h"
#include "client/service/policy.h"

/* A session draws at most this part of a lease ahead, which is what a power cut can cost. */
#define DRAWN_PART 16u
#define MAX_DRAWN_RUNS 1024u
#define MAX_DRAWN_MS 60000u

static uint64_t least(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static uint64_t now_ms(const struct cody_call_context *call)
{
    return call->service->platform->now_ms(call->service->platform->context);
}

static uint64_t date_ms(const struct cody_call_context *call)
{
    return call->service->platform->date_ms(call->service->platform->context);
}

/* A manifest has one key for ever, so its mask hides nothing else. It unmasks too. */
static bool mask(struct cody_call_context *call, const struct cody_id *key, struct cody_id *masked)
{
    struct cody_id sealing, pad;

    if (!cody_device_sealing_key(call, &sealing))
        return false;
    cody_derive(&sealing, "cody lease", &call->session->policy.manifest.digest, &pad);
    for (size_t i = 0; i < sizeof(pad); i++)
        masked->bytes[i] = key->bytes[i] ^ pad.bytes[i];
    CODY_WIPE(sealing);
    CODY_WIPE(pad);
    return true;
}

/* The session's lease with what it has drawn put back, though not yet in storage; or NULL. */
static struct cody_held_lease *find_own(struct cody_call_context *call, struct cody_leases *leases)
{
    const struct cody_policy_state *policy = &call->session->policy;
    struct cody_held_lease *lease = cody_leases_find(leases, &policy->manifest.digest);

    if (!lease || !cody_id_equal(&lease->build, &call->service->platform->measurement))
        return NULL;
    lease->runs_left = least(lease->runs_left + policy->lease.runs, lease->granted.runs);
    return lease;
}

static void tell(struct cody_call_context *call, const struct cody_held_lease *lease)
{
    cody_write_varint(&call->results, lease != NULL);
    if (lease)
        cody_lease_tell(&call->results, lease);
}

bool cody_serve_lease(struct cody_call_context *call)
{
    struct cody_policy_state *policy = &call->session->policy;
    struct cody_leases leases;

    if (!cody_policy_adopt(call, call->arguments))
        return false;
    if (!policy->manifest.bundle.name)
        return cody_fail(call->error, "only a bundle's key is leased");
    bool ok = cody_leases_load(call, &leases);
    const struct cody_held_lease *lease = ok ? find_own(call, &leases) : NULL;

    if (lease && !policy->has_model_key)
        ok = policy->has_model_key = mask(call, &lease->masked_key, &policy->model_key);
    tell(call, lease);
    cody_leases_free(&leases);
    return ok;
}

bool cody_serve_ask(struct cody_call_context *call)
{
    struct cody_policy_state *policy = &call->session->policy;
    struct cody_lease_state *state = &policy->lease;
    struct cody_buffer report = {0};

    if (!policy->manifest.bundle.name)
        return cody_fail(call->error, "the call is out of turn");
    struct cody_claims claims = cody_policy_claims(call, CODY_PURPOSE_LEASE, &state->share_secret);

    claims.challenge_count = 1;
    claims.challenges[0].party = policy->manifest.owner;
    cody_read_id(&call->arguments, &claims.challenges[0].nonce);
    state->asked_at = now_ms(call);
    state->asked =
        cody_call_parsed(call, NULL) && cody_device_attest(call, &claims, &report, &state->report);
    cody_write_bytes(&call->results, report.data, report.size);
    cody_buffer_free(&report);
    return state->asked;
}

/* Its time runs from the report, so a grant that the OS has held back is none the longer. */
static void start_lease(const struct cody_call_context *call, const struct cody_lease *granted,
                        struct cody_held_lease *lease)
{
    const struct cody_policy_state *policy = &call->session->policy;
    const struct cody_publication *bundle = &policy->manifest.bundle;
    uint64_t now = now_ms(call), date = date_ms(call);

    *lease = (struct cody_held_lease){
        .manifest = policy->manifest.digest,
        .build = call->service->platform->measurement,
        .version = bundle->version,
        .granted = *granted,
        .runs_left = granted->runs,
        .time_ms = granted->issued_ms + (now - policy->lease.asked_at),
        .boot = call->service->boot,
        .stamp_ms = now,
    };
    lease->date_ahead_ms = date > lease->time_ms ? date - lease->time_ms : 0;
    memcpy(lease->name, bundle->name, strlen(bundle->name) + 1);
}

/* The new lease takes the old one's place, so the two never add up. */
static bool keep(struct cody_call_context *call, const struct cody_lease *granted)
{
    const struct cody_policy_state *policy = &call->session->policy;
    struct cody_leases leases;
    bool ok = cody_leases_load(call, &leases);

    if (ok) {
        struct cody_held_lease *lease = cody_leases_find(&leases, &policy->manifest.digest);

        lease = lease ? lease : cody_leases_add(&leases);
        start_lease(call, granted, lease);
        ok = (!granted->length_ms || lease->time_ms - granted->issued_ms < granted->length_ms ||
              cody_fail(call->error, "the lease has ended before it arrived")) &&
             mask(call, &policy->model_key, &lease->masked_key) && cody_leases_store(call, &leases);
        tell(call, lease);
    }
    cody_leases_free(&leases);
    return ok;
}

bool cody_serve_grant(struct cody_call_context *call)
{
    struct cody_policy_state *policy = &call->session->policy;
    struct cody_lease_state *state = &policy->lease;
    struct cody_lease granted;

    if (!state->asked)
        return cody_fail(call->error, "the lease is refused: this session has not asked for one");
    if (!cody_grant_open(call->arguments, &policy->manifest.owner, &state->report,
                         &state->share_secret, &granted, &policy->model_key, call->error))
        return false;
    *state = (struct cody_lease_state){.asked_at = state->asked_at};
    return policy->has_model_key = keep(call, &granted);
}

/* The longer a session has run, the more runs it draws at once. */
static bool draw(struct cody_call_context *call, struct cody_leases *leases)
{
    struct cody_lease_state *state = &call->session->policy.lease;
    const struct cody_publication *bundle = &call->session->policy.manifest.bundle;
    struct cody_held_lease *lease = find_own(call, leases);

    *state = (struct cody_lease_state){0};
    if (!lease)
        return cody_fail(call->error, "the lease on %s:%u has ended", bundle->name,
                         bundle->version);
    struct cody_lease_state drawn = {
        .held = true, .counts_runs = lease->granted.runs, .counts_time = lease->granted.length_ms};

    if (drawn.counts_runs) {
        drawn.runs =
            least(least(call->session->runs, lease->runs_left / DRAWN_PART), MAX_DRAWN_RUNS);
        drawn.runs += !drawn.runs;
        lease->runs_left -= drawn.runs;
    }
    if (drawn.counts_time) {
        uint64_t left = cody_lease_left_ms(lease);

        lease->forfeit_ms = least(least(left, lease->granted.length_ms / DRAWN_PART), MAX_DRAWN_MS);
        drawn.paid_until = lease->stamp_ms + lease->forfeit_ms;
        drawn.ends_at_date = lease->time_ms + left + lease->date_ahead_ms;
    }
    if ((drawn.counts_runs || drawn.counts_time) && !cody_leases_store(call, leases))
        return false;
    *state = drawn;
    return true;
}

static bool is_paid(const struct cody_call_context *call, const struct cody_lease_state *state)
{
    return state->held && (!state->counts_runs || state->runs) &&
           (!state->counts_time ||
            (now_ms(call) < state->paid_until && date_ms(call) < state->ends_at_date));
}

bool cody_leasing_spend(struct cody_call_context *call)
{
    struct cody_lease_state *state = &call->session->policy.lease;

    if (!call->session->policy.manifest.bundle.name)
        return true;
    /* Or the OS could keep a grant in hand, and use up the old lease first. */
    state->asked = false;
    if (!is_paid(call, state)) {
        struct cody_leases leases;
        bool drawn = cody_leases_load(call, &leases) && draw(call, &leases);

        cody_leases_free(&leases);
        if (!drawn)
            return false;
    }
    state->runs -= state->counts_runs;
    return true;
}

/* A failure costs only what was drawn. */
void cody_leasing_settle(struct cody_service *service)
{
    const struct cody_lease_state *state = &service->session.policy.lease;
    struct cody_error ignored;
    struct cody_call_context call = {
        .service = service, .session = &service->session, .error = &ignored};
    struct cody_leases leases;

    if (!state->runs && !state->counts_time)
        return;
    struct cody_held_lease *lease =
        cody_leases_load(&call, &leases) ? find_own(&call, &leases) : NULL;

    if (lease) {
        lease->forfeit_ms = 0;
        cody_leases_store(&call, &leases);
    }
    cody_leases_free(&leases);
}
