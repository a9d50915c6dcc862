#include "tests/tee/bundled.h"

#include "client/seal/publish.h"
#include "tests/tee/refusal.h"

static const struct cody_binding x = {"x", CODY_ROLE_INPUT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}},
                                 w = {"w", CODY_ROLE_WEIGHT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}},
                                 y = {"y", CODY_ROLE_OUTPUT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}};
static uint8_t tensor[4 * SCRIPT_WORDS];

void bundled_open(struct bundled *bundled, struct device *device)
{
    *bundled = (struct bundled){.device = device, .lease.manifest = &bundled->manifest_bytes};
    cody_party_derive(&(struct cody_id){0}, &bundled->owner);
    script_workload(&device->rig.script, 1);
    device_record(device, "model", &bundled->recording);
    bundled_publish(bundled, 1);
}

void bundled_publish(struct bundled *bundled, uint32_t version)
{
    struct cody_manifest *manifest = &bundled->manifest;
    const struct cody_unsealed weights = {.tensors = &(struct cody_unsealed_tensor){w, tensor},
                                          .count = 1};

    *manifest = (struct cody_manifest){
        .cloud_root = cody_digest_of("", 1), /* the root that device_open enrols with */
        .flags = CODY_MANIFEST_SIMULATED,
        .bundle = {.name = "model", .version = version, .broker_count = 1, .brokers = {"host:1"}},
        .tensor_count = 2,
        .tensors = {x, y},
        .receivers = {CODY_TO_SUPPLIER, CODY_TO_SUPPLIER}};
    memcpy(&manifest->plan, bundled->device->rig.script.plan_digest, sizeof(manifest->plan));
    bundled->manifest_bytes.size = bundled->weights.size = 0;
    assert_done(cody_manifest_finish(manifest, &bundled->owner, &bundled->manifest_bytes, &error));
    cody_weights_seal(&bundled->owner, &manifest->digest, &weights, &bundled->weights);
}

void bundled_close(struct bundled *bundled)
{
    cody_buffer_free(&bundled->recording);
    cody_buffer_free(&bundled->manifest_bytes);
    cody_buffer_free(&bundled->weights);
    cody_buffer_free(&bundled->grant);
}

bool bundled_begin(struct bundled *bundled, struct cody_error *why)
{
    struct cody_tee *tee = &bundled->device->tee;

    return cody_tee_load(tee, &bundled->recording, CODY_LOAD_SEALED, 0, why) &&
           cody_tee_lease_look(tee, &bundled->lease, why);
}

bool bundled_ask(struct bundled *bundled, struct cody_lease lease, struct cody_error *why)
{
    const struct cody_id nonce = {{1}};
    struct cody_report report;
    struct cody_reader bytes;

    if (!cody_tee_send(&bundled->device->tee, CODY_CALL_ASK, &nonce, sizeof(nonce), &bytes, why))
        return false;
    assert_null(cody_report_open(&cody_primitives.checking, bytes.at, bytes.left, &report));
    bundled->grant.size = 0;
    return cody_grant_make(&bundled->owner, &report, &lease, &bundled->grant);
}

bool bundled_fill(struct bundled *bundled, struct cody_error *why)
{
    struct cody_tee *tee = &bundled->device->tee;

    return cody_tee_give(tee, &bundled->weights, why) &&
           cody_tee_bind(tee, RIG_INPUT, tensor, sizeof(tensor), why);
}
