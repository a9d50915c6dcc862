#include "client/relay/lease.h"

#include <stdio.h>

#include "base/clock.h"

#define LAST_PART 3u
/* With a lease in hand, a broker that is away may hold a run up only briefly, and seldom. */
#define EARLY_TIMEOUT_S 2u
#define EARLY_PAUSE_S 60u
#define TIMEOUT_S 20u
#define PATIENCE_S 30u
/* A lease with less than this may end between the look at it and the run. */
#define MARGIN_MS 250u

static void read_status(struct cody_reader *results, struct cody_lease_status *status)
{
    status->runs = cody_read_varint(results, UINT64_MAX);
    status->runs_left = cody_read_varint(results, status->runs);
    status->length_ms = cody_read_varint(results, UINT64_MAX);
    status->left_ms = cody_read_varint(results, status->length_ms);
}

static bool call(struct cody_tee *tee, enum cody_call_kind kind, const struct cody_buffer *bytes,
                 struct cody_tee_lease *lease, struct cody_error *error)
{
    struct cody_reader results;

    lease->held = false;
    lease->status = (struct cody_lease_status){0};
    lease->told_at = cody_seconds();
    if (!cody_tee_send(tee, kind, bytes->data, bytes->size, &results, error))
        return false;
    if ((lease->held = cody_read_varint(&results, 1)))
        read_status(&results, &lease->status);
    return cody_tee_understood(&results, error);
}

bool cody_tee_lease_look(struct cody_tee *tee, struct cody_tee_lease *lease,
                         struct cody_error *error)
{
    return call(tee, CODY_CALL_LEASE, lease->manifest, lease, error);
}

/* Whether no more than a `part` of it is left, or with 0 nothing. */
static bool is_down_to(const struct cody_tee_lease *lease, unsigned part)
{
    const struct cody_lease_status *status = &lease->status;
    double left_ms = (double)status->left_ms - 1000 * (cody_seconds() - lease->told_at);

    return !lease->held ||
           (status->runs && status->runs_left <= (part ? status->runs / part : 0)) ||
           (status->length_ms && left_ms <= (part ? (double)status->length_ms / part : MARGIN_MS));
}

static bool attest(void *tee, const struct cody_id *nonce, struct cody_buffer *report,
                   struct cody_error *error)
{
    struct cody_reader results;

    if (!cody_tee_send(tee, CODY_CALL_ASK, nonce, sizeof(*nonce), &results, error))
        return false;
    cody_buffer_add(report, results.at, results.left);
    return true;
}

static bool renew(struct cody_tee *tee, struct cody_tee_lease *lease, bool early,
                  struct cody_error *error)
{
    struct cody_lease_request request = lease->brokers;
    struct cody_buffer grant = {0};

    request.timeout_s = early ? EARLY_TIMEOUT_S : TIMEOUT_S;
    request.patience_s = early ? 0 : PATIENCE_S;
    request.user = tee;
    request.attest = attest;
    bool renewed = cody_broker_ask(&request, &grant, error) &&
                   call(tee, CODY_CALL_GRANT, &grant, lease, error);

    cody_buffer_free(&grant);
    lease->next_attempt = renewed ? 0 : cody_seconds() + EARLY_PAUSE_S;
    return renewed;
}

bool cody_tee_lease_keep(struct cody_tee *tee, struct cody_tee_lease *lease,
                         struct cody_error *error)
{
    unsigned refusals = tee->refusals;

    if (!is_down_to(lease, 0) &&
        (!is_down_to(lease, LAST_PART) || cody_seconds() < lease->next_attempt))
        return true;
    if (!cody_tee_lease_look(tee, lease, error))
        return false;
    bool early = !is_down_to(lease, 0);

    if ((early && !is_down_to(lease, LAST_PART)) || renew(tee, lease, early, error))
        return true;
    enum cody_cause cause = cody_error_cause(error);

    if (tee->refusals != refusals || (cause != CODY_CAUSE_CLOUD && cause != CODY_CAUSE_REFUSED))
        return false;
    if (!early || is_down_to(lease, 0))
        return cody_fail_within(error, "this device has no lease on %s:%u, and gets none",
                                lease->name, lease->version);
    cody_error_prefix(error, "the lease on %s:%u will end soon, and is not renewed", lease->name,
                      lease->version);
    lease->notice(error->text);
    return true;
}

bool cody_tee_lease_use(struct cody_tee *tee, struct cody_tee_lease *lease,
                        struct cody_error *error)
{
    if (lease && !cody_tee_lease_keep(tee, lease, error))
        return false;
    if (lease && lease->status.runs)
        lease->status.runs_left--;
    return true;
}

bool cody_tee_keys(struct cody_tee *tee, struct cody_buffer *keys, struct cody_error *error)
{
    struct cody_reader results;

    if (!cody_tee_send(tee, CODY_CALL_KEYS, NULL, 0, &results, error))
        return false;
    while (results.left && !results.failed) {
        struct cody_kept_key key;

        cody_read_id(&results, &key.manifest);
        const char *name = cody_read_text(&results, CODY_MAX_BUNDLE_NAME);

        snprintf(key.name, sizeof(key.name), "%s", cody_is_bundle_name(name) ? name : "");
        key.version = (uint32_t)cody_read_varint(&results, UINT32_MAX);
        key.usable = cody_read_varint(&results, 1);
        read_status(&results, &key.status);
        cody_buffer_add(keys, &key, sizeof(key));
    }
    return cody_tee_understood(&results, error);
}
