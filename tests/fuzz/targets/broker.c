/* A device's request, through a broker's checks, its policy and its ledger. */
#include "broker/policy.h"
#include "broker/release.h"
#include "client/seal/dice.h"
#include "client/seal/publish.h"
#include "proto/net/broker.pb-c.h"
#include "tests/fuzz/fuzz.h"

static const struct cody_id secret, binding = {{1}};
static struct cody_broker_store store;
static struct cody_manifest manifest = {
    .bundle = {.name = "model", .version = 1, .broker_count = 1, .brokers = {"host:1"}}};

/* The owner is the devices' maker too. */
static void open_store(void)
{
    static struct cody_buffer bytes;
    struct cody_error error;

    if (store.sql)
        return;
    bool done = cody_broker_store_open(&store, &(struct cody_config){.database = CODY_SQL_MEMORY},
                                       true, &error) &&
                cody_manifest_finish(&manifest, &store.owner, &bytes, &error);
    struct cody_id_text digest = cody_id_text(&manifest.digest);

    assert(done &&
           cody_sql_run(store.sql, "INSERT INTO broker_versions VALUES ($1, '', 1, $2, 3, 9, 0, 0)",
                        SQL_VALUES(SQL_TEXT(digest.text), SQL_BYTES(bytes.data, bytes.size)), NULL,
                        &error) &&
           cody_broker_allow(&store, CODY_REFERENCE_ANCHOR, &store.owner.signer.id, "", &error) &&
           cody_broker_allow(&store, CODY_REFERENCE_MEASUREMENT, &secret, "model", &error));
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_release release = {0};
    const struct cody_report *report = &release.report;

    open_store();
    bool granted = cody_evidence_read(&(struct cody_net_frame){data, size}, &binding,
                                      &release.report, &release.refusal) &&
                   cody_broker_release(&store, &release) == CODY_VERDICT_GRANTED;

    assert(!release.store_error.text[0] && granted == !!release.grant.size);
    assert(!granted || (cody_id_equal(&report->measurement, &secret) &&
                        cody_id_equal(&report->maker, &store.owner.signer.id) &&
                        cody_id_equal(&report->claims.manifest, &manifest.digest) &&
                        !report->claims.gpu.simulated));
    cody_buffer_free(&release.grant);
    return fuzz_explained(granted, &release.refusal);
}

void fuzz_seeds(void)
{
    Cody__LeaseRequest request = CODY__LEASE_REQUEST__INIT;
    struct cody_buffer report = {0}, seed = {0};
    struct cody_attester attester;

    open_store();
    cody_attester_open(&attester, &secret, CODY_PLATFORM_OPTEE, &secret);
    cody_endorse(&store.owner, &attester.device, &attester.endorsement);
    cody_attester_report(&attester,
                         &(struct cody_claims){.purpose = CODY_PURPOSE_LEASE,
                                               .gpu = {.soc = "mt8192"},
                                               .manifest = manifest.digest,
                                               .challenge_count = 1,
                                               .challenges = {{.nonce = binding}}},
                         &report);
    request.report = (ProtobufCBinaryData){report.size, report.data};
    cody__lease_request__pack(
        &request, cody_buffer_extend(&seed, cody__lease_request__get_packed_size(&request)));
    fuzz_seed(&seed);
    cody_buffer_free(&report);
    cody_attester_close(&attester);
}
