/* The calls that the normal world makes to the trusted client, on an enrolled device. */
#include "base/digest.h"
#include "client/seal/release.h"
#include "tests/fuzz/fuzz.h"
#include "tests/tee/bundled.h"
#include "tests/tee/refusal.h"

static const struct cody_binding x = {"x", CODY_ROLE_INPUT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}},
                                 w = {"w", CODY_ROLE_WEIGHT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}},
                                 y = {"y", CODY_ROLE_OUTPUT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}};
static uint8_t tensor[4 * SCRIPT_WORDS];
static const struct {
    struct cody_answer_terms terms;
    uint32_t ids[3];
} prompt = {{{1, .9f, 4, {0}}, .tokens = 2}, {1, 2, 3}};
static const struct cody_binding sealed_prompt = {
    CODY_SEALED_PROMPT, CODY_ROLE_INPUT, CODY_TYPE_UINT32, 1, {sizeof(prompt) / 4}};
/* While seeds are made for a language model, whose one recording serves as both. */
static const struct cody_buffer *prompt_recording;

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_reader input = cody_reader_of(data, size);
    struct device *device = device_open();
    bool served = true;

    for (struct cody_buffer call = {0}; fuzz_next_part(&input, &call);) {
        size_t length = cody_service_call(device->service, &device->rig.spy.port, call.data,
                                          call.size, device->reply);

        assert(length && length <= CODY_MAX_CALL);
        served &= device->reply[0] == CODY_REPLY_DONE;
    }
    device_close(device);
    return served;
}

/* The seeds are the calls of the real client, overheard. */
static struct cody_buffer overheard;
static bool (*carry)(struct cody_tee *tee, size_t *size, struct cody_error *why);

static bool overhear(struct cody_tee *tee, size_t *size, struct cody_error *why)
{
    fuzz_add_part(&overheard, tee->request.data, tee->request.used);
    return carry(tee, size, why);
}

static void run_plainly(struct device *device, const struct cody_buffer *recording)
{
    struct cody_tee *tee = &device->tee;

    assert_done(cody_tee_send(tee, CODY_CALL_CERTIFY, NULL, 0, NULL, &error) &&
                cody_tee_load(tee, recording, 0, 0, &error) &&
                cody_tee_bind(tee, RIG_INPUT, tensor, sizeof(tensor), &error) &&
                cody_tee_bind(tee, RIG_WEIGHT, tensor, sizeof(tensor), &error) &&
                cody_tee_send(tee, CODY_CALL_RUN, NULL, 0, NULL, &error) &&
                cody_tee_read(tee, RIG_OUTPUT, tensor, sizeof(tensor), &error));
}

static void step_plainly(struct device *device, const struct cody_buffer *recording)
{
    struct cody_step step = {.count = 2, .sampling = prompt.terms.sampling};
    struct cody_tee *tee = &device->tee;
    uint32_t id;

    assert_done(cody_tee_load_language(tee, recording, recording, 0, 0, &error) &&
                cody_tee_bind(tee, RIG_WEIGHT, tensor, sizeof(tensor), &error) &&
                cody_tee_step(tee, &step, NULL, &id, &error));
    step.count = step.samples = 1;
    assert_done(cody_tee_step(tee, &step, NULL, &id, &error));
}

static struct cody_buffer sealed(struct cody_stream_header header, const struct cody_id *key,
                                 const struct cody_binding *binding)
{
    struct cody_buffer file = {0};
    struct cody_stream stream;

    header.runs = header.tensors = 1;
    cody_sealed_begin(&stream, key, &header, &file);
    cody_sealed_add(&stream, binding, binding == &sealed_prompt ? (const void *)&prompt : tensor,
                    &file);
    cody_stream_close(&stream);
    return file;
}

static struct cody_buffer publish(struct device *device, const struct cody_party *party)
{
    struct cody_buffer bytes = {0};
    struct cody_reader identity;
    struct cody_report report;

    assert_done(cody_tee_send(&device->tee, CODY_CALL_IDENTIFY, NULL, 0, &identity, &error));
    assert_null(cody_report_open(&cody_primitives.checking, identity.at, identity.left, &report));
    struct cody_manifest manifest = {.flags = CODY_MANIFEST_FLAGS,
                                     .policy = {{&report.device, 1}, {&report.measurement, 1}},
                                     .data_owners = {&party->signer.id, 1},
                                     .tensor_count = 2,
                                     .tensors = {x, y},
                                     .receivers = {CODY_TO_SUPPLIER, CODY_TO_SUPPLIER}};

    memcpy(&manifest.plan, device->rig.script.plan_digest, sizeof(manifest.plan));
    manifest.is_language = prompt_recording;
    manifest.prompt_plan = manifest.plan;
    manifest.cloud_root = cody_digest_of("", 1); /* the root that device_open enrols with */
    cody_manifest_sign(&manifest, party, &bytes);
    return bytes;
}

/* One party owns both the model and the data. */
static void run_sealed(struct device *device, const struct cody_buffer *recording)
{
    struct cody_tee *tee = &device->tee;
    struct cody_manifest manifest;
    struct cody_report report;
    struct cody_party party;

    cody_party_derive(&(struct cody_id){0}, &party);
    struct cody_buffer published = publish(device, &party), evidence = {0}, release = {0};
    struct cody_challenge challenge = {.party = party.signer.id};
    struct cody_tee_receiver receiver = {.party = party.signer.id};

    assert_done(
        cody_manifest_open(published.data, published.size, &manifest, &error) &&
        cody_tee_load_language(tee, recording, prompt_recording, CODY_LOAD_SEALED, 0, &error) &&
        cody_tee_report(tee, &published,
                        &(struct cody_buffer){(uint8_t *)&challenge, sizeof(challenge), 0},
                        &evidence, &error));
    assert_null(cody_report_open(&cody_primitives.checking, evidence.data, evidence.size, &report));
    struct cody_buffer weights =
        sealed((struct cody_stream_header){CODY_STREAM_WEIGHTS, .context = manifest.digest},
               &party.seed, &w);
    struct cody_buffer inputs =
        sealed((struct cody_stream_header){CODY_STREAM_INPUTS, .party = party.signer.id,
                                           .context = report.digest},
               &party.seed, prompt_recording ? &sealed_prompt : &x);

    assert_done(cody_release_make(&party, &manifest, &report,
                                  &(struct cody_expectation){.policy = manifest.policy}, &release,
                                  &error) &&
                cody_tee_send(tee, CODY_CALL_RELEASE, release.data, release.size, NULL, &error) &&
                cody_tee_give(tee, &weights, &error) &&
                cody_tee_run_sealed(tee, &inputs, NULL, NULL, &receiver, 1, &error));
    struct cody_buffer *all[] = {&published, &evidence, &release,
                                 &weights,   &inputs,   &receiver.file};

    for (size_t i = 0; i < CODY_COUNT(all); i++)
        cody_buffer_free(all[i]);
}

static void sow_leased(void)
{
    struct device *device = device_open();
    struct cody_tee *tee = &device->tee;
    struct bundled bundled;

    carry = tee->carry;
    tee->carry = overhear;
    bundled_open(&bundled, device);
    assert_done(
        bundled_begin(&bundled, &error) &&
        bundled_ask(&bundled, (struct cody_lease){1, 100000, 50}, &error) &&
        cody_tee_send(tee, CODY_CALL_GRANT, bundled.grant.data, bundled.grant.size, NULL, &error) &&
        bundled_fill(&bundled, &error) &&
        cody_tee_send(tee, CODY_CALL_RUN, NULL, 0, NULL, &error) &&
        cody_tee_send(tee, CODY_CALL_ADDRESS, "host:1", 6, NULL, &error) &&
        cody_tee_send(tee, CODY_CALL_KEYS, NULL, 0, NULL, &error) &&
        cody_tee_send(tee, CODY_CALL_FORGET, &bundled.manifest.digest, sizeof(struct cody_id), NULL,
                      &error));
    fuzz_seed(&overheard);
    bundled_close(&bundled);
    device_close(device);
}

void fuzz_seeds(void)
{
    sow_leased();
    for (unsigned kind = 0; kind < 4; kind++) {
        bool is_sealed = kind & 1, is_language = kind & 2;
        struct device *device = device_open();
        struct cody_buffer recording = {0};

        carry = device->tee.carry;
        device->tee.carry = overhear;
        prompt_recording = is_language ? &recording : NULL;
        if (is_language)
            script_language(&device->rig.script);
        else
            script_workload(&device->rig.script, 1);
        device_record(device, "model", &recording);
        (is_sealed ? run_sealed : is_language ? step_plainly : run_plainly)(device, &recording);
        fuzz_seed(&overheard);
        cody_buffer_free(&recording);
        device_close(device);
    }
}
