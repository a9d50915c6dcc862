#include "broker/release.h"

#include <stdio.h>

#include "broker/policy.h"
#include "cloud/node/listener.h"
#include "proto/net/broker.pb-c.h"

bool cody_evidence_read(const struct cody_net_frame *frame, const struct cody_id *binding,
                        struct cody_report *report, struct cody_error *error)
{
    Cody__LeaseRequest *request = cody_frame_unpack(&cody__lease_request__descriptor, frame);
    const struct cody_claims *claims = &report->claims;

    if (!request)
        return cody_fail(error, "the request is malformed");
    const char *wrong = cody_report_open(&cody_primitives.checking, request->report.data,
                                         request->report.len, report);

    cody__lease_request__free_unpacked(request, NULL);
    if (!wrong && (claims->purpose != CODY_PURPOSE_LEASE || claims->challenge_count != 1 ||
                   !cody_id_equal(&claims->challenges[0].nonce, binding)))
        wrong = "it is stale: it was not made for this connection";
    return !wrong || cody_fail(error, "the attestation report is refused: %s", wrong);
}

/* The row's columns are signed, runs, length and withdrawn. */
static bool read_version(const struct cody_party *owner, const struct cody_rows *rows,
                         struct cody_release *release)
{
    const struct cody_claims *claims = &release->report.claims;
    struct cody_error *refusal = &release->refusal;
    const struct cody_buffer *bytes = rows->count ? cody_rows_cell(rows, 0, 0) : NULL;
    struct cody_manifest manifest;

    if (!bytes || !cody_manifest_open(bytes->data, bytes->size, &manifest, refusal) ||
        !manifest.bundle.name || !cody_id_equal(&manifest.owner, &owner->signer.id) ||
        !cody_id_equal(&manifest.digest, &claims->manifest))
        return cody_fail(refusal, "the broker does not know this bundle");
    snprintf(release->name, sizeof(release->name), "%s", manifest.bundle.name);
    release->version = manifest.bundle.version;
    release->lease = (struct cody_lease){.issued_ms = (uint64_t)cody_now_ms(),
                                         .runs = (uint64_t)cody_rows_number(rows, 0, 1),
                                         .length_ms = (uint64_t)cody_rows_number(rows, 0, 2)};
    if (cody_rows_number(rows, 0, 3))
        return cody_fail(refusal, "the model's owner has withdrawn this version");
    if (!cody_id_equal(&claims->plan, &manifest.plan))
        return cody_fail(refusal, "the recording is of another plan than the bundle's");
    return !claims->gpu.simulated || manifest.flags & CODY_MANIFEST_SIMULATED ||
           cody_fail(refusal, "the GPU is a simulation, which the bundle does not allow");
}

/* Only reads, so that strangers cannot make the database write or wait. */
static bool appraise(const struct cody_broker_store *store, struct cody_release *release)
{
    struct cody_id_text manifest = cody_id_text(&release->report.claims.manifest);
    struct cody_rows rows = {0};
    bool done = cody_sql_run(
        store->sql,
        "SELECT signed, runs, length, withdrawn FROM broker_versions WHERE manifest = $1",
        SQL_VALUES(SQL_TEXT(manifest.text)), &rows, &release->store_error);

    if (done && read_version(&store->owner, &rows, release))
        done = cody_broker_appraise(store, &release->report, release->name, &release->refusal,
                                    &release->store_error);
    cody_rows_free(&rows);
    return done;
}

/*
 * A withdrawal is an exclusive transaction too. So either it comes first, and nothing is entered,
 * or the ledger has the lease by the time that it returns.
 */
static bool enter(struct cody_sql *sql, struct cody_release *release, int64_t *entered)
{
    const struct cody_report *report = &release->report;
    const struct cody_lease *lease = &release->lease;
    struct cody_id_text manifest = cody_id_text(&report->claims.manifest);
    struct cody_id_text device = cody_id_text(&report->device),
                        maker = cody_id_text(&report->maker);
    struct cody_id_text build = cody_id_text(&report->measurement);
    struct cody_error *error = &release->store_error;
    bool done =
        cody_sql_begin(sql, error) &&
        cody_sql_number(
            sql,
            "INSERT INTO broker_leases SELECT $1, $2, $3, $5, $6, $7, 1 FROM broker_versions"
            " WHERE manifest = $1 AND withdrawn = 0 AND NOT EXISTS (SELECT id FROM broker_withdrawn"
            " WHERE kind = 'anchor' AND id IN ($2, $4) OR kind = 'measurement' AND id = $3)"
            " ON CONFLICT (manifest, device, measurement) DO UPDATE SET granted = excluded.granted,"
            " runs = excluded.runs, grants = broker_leases.grants + 1, ends = CASE"
            " WHEN broker_leases.ends = 0 OR excluded.ends = 0 THEN 0"
            " WHEN broker_leases.ends > excluded.ends THEN broker_leases.ends"
            " ELSE excluded.ends END RETURNING 1",
            SQL_VALUES(SQL_TEXT(manifest.text), SQL_TEXT(device.text), SQL_TEXT(build.text),
                       SQL_TEXT(maker.text), SQL_NUMBER(lease->issued_ms),
                       SQL_NUMBER(lease->length_ms ? lease->issued_ms + lease->length_ms : 0),
                       SQL_NUMBER(lease->runs)),
            entered, error);

    return cody_sql_end(sql, done, error);
}

enum cody_verdict cody_broker_release(const struct cody_broker_store *store,
                                      struct cody_release *release)
{
    struct cody_error *refusal = &release->refusal;
    int64_t entered = 0;

    /* A device hears only that the database failed; the log has the cause. */
    if (!appraise(store, release) || (!refusal->text[0] && !enter(store->sql, release, &entered))) {
        cody_error_set(refusal, "the broker's database is away: try again later");
        return CODY_VERDICT_FAILED;
    }
    if (refusal->text[0])
        return CODY_VERDICT_REFUSED;
    if (!entered) {
        cody_error_set(refusal, "the broker's policy has just changed: try again");
        return CODY_VERDICT_BUSY;
    }
    if (cody_grant_make(&store->owner, &release->report, &release->lease, &release->grant))
        return CODY_VERDICT_GRANTED;
    cody_error_set(refusal, "the attestation report is refused: its key share is not valid");
    return CODY_VERDICT_REFUSED;
}
