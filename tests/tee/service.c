/* The trusted client against a caller who tries everything that the normal world could. */
#include "client/seal/release.h"
#include "proto/net/frame.h"
#include "tests/tee/device.h"
#include "tests/tee/refusal.h"

#define WORDS 40000u /* three frames */
#define RUNS 2u
#define SPACING 0x30000u
#define WEIGHT_TEXT "the weights' secret"
#define INPUT_TEXT "the inputs' secret"
#define ANSWER 0x5ec2e7a1u

enum {
    X,
    W,
    S,
    Y,
    Z
};
enum {
    OWNER,
    USER,
    PARTNER,
    PARTIES
};

static const struct cody_binding bindings[] = {
    [X] = {"x", CODY_ROLE_INPUT, CODY_TYPE_UINT32, 1, {WORDS}},
    [W] = {"w", CODY_ROLE_WEIGHT, CODY_TYPE_UINT32, 1, {WORDS}},
    [S] = {"s", CODY_ROLE_STATE, CODY_TYPE_UINT32, 1, {8}},
    [Y] = {"y", CODY_ROLE_OUTPUT, CODY_TYPE_UINT32, 1, {8}},
    [Z] = {"z", CODY_ROLE_OUTPUT, CODY_TYPE_UINT32, 1, {8}},
};

static struct device *device;
static struct cody_tee *tee;
static struct cody_party parties[PARTIES];
static struct cody_id users[2], device_id;
static struct cody_manifest manifest;
static struct cody_report report;
static struct cody_tee_receiver receiver;
static struct {
    struct cody_buffer recording, manifest, weights, inputs, releases[PARTIES], other;
} files;

static void seal(struct cody_buffer *file, const struct cody_id *key,
                 struct cody_stream_header header, unsigned first, const char *text)
{
    static uint8_t data[4 * WORDS];
    struct cody_stream stream;

    file->size = 0;
    memcpy(data, text, strlen(text) + 1);
    cody_sealed_begin(&stream, key, &header, file);
    while (!cody_stream_ended(&stream))
        cody_sealed_add(&stream, &bindings[first + stream.tensor], data, file);
    cody_stream_close(&stream);
}

/* Signs the manifest as it stands, and seals the weights for it. */
static void publish(void)
{
    struct cody_buffer bytes = {0};
    struct cody_id key;

    cody_manifest_sign(&manifest, &parties[OWNER], &bytes);
    cody_buffer_free(&files.manifest);
    files.manifest = bytes;
    assert_done(cody_manifest_open(bytes.data, bytes.size, &manifest, &error));
    cody_model_key(&parties[OWNER], &manifest.digest, &key);
    seal(&files.weights, &key,
         (struct cody_stream_header){CODY_STREAM_WEIGHTS, 1, 2, .context = manifest.digest}, W,
         WEIGHT_TEXT);
}

static int set_up(void **state)
{
    struct cody_reader bytes;

    (void)state;
    tee = &(device = device_open())->tee;
    script_probe(&device->rig.script);
    for (unsigned i = 0; i < CODY_COUNT(bindings); i++) {
        uint64_t va = SCRIPT_INPUT + i * SPACING;

        script_map(&device->rig.script, va, i < S ? SPACING : CODY_PAGE_SIZE);
        script_bind(&device->rig.script, va, bindings[i].name, bindings[i].role,
                    bindings[i].dims[0]);
    }
    script_store(&device->rig.script, SCRIPT_INPUT + Y * SPACING, ANSWER);
    device_record(device, "model", &files.recording);
    assert_done(cody_tee_send(tee, CODY_CALL_IDENTIFY, NULL, 0, &bytes, &error));
    assert_null(cody_report_open(&cody_primitives.checking, bytes.at, bytes.left, &report));
    for (unsigned i = 0; i < PARTIES; i++)
        cody_party_derive(&(struct cody_id){{(uint8_t)i}}, &parties[i]);
    receiver.party = users[0] = parties[USER].signer.id;
    users[1] = parties[PARTNER].signer.id;
    device_id = report.device;
    manifest = (struct cody_manifest){
        .flags = CODY_MANIFEST_SIMULATED,
        .policy = {{&device_id, 1}, {&device->platform.measurement, 1}},
        .data_owners = {users, 2},
        .tensor_count = 3,
        .tensors = {bindings[X], bindings[Y], bindings[Z]},
        .receivers = {CODY_TO_SUPPLIER, CODY_TO_SUPPLIER, CODY_TO_NOBODY},
    };
    memcpy(&manifest.plan, device->rig.script.plan_digest, sizeof(manifest.plan));
    manifest.cloud_root = cody_digest_of("", 1);
    publish();
    return 0;
}

static bool was_heard(const void *secret, size_t size)
{
    return memmem(device->heard.data, device->heard.size, secret, size);
}

/* Whatever a test has tried, no weight and no input has come out. */
static int tear_down(void **state)
{
    (void)state;
    assert_false(was_heard(WEIGHT_TEXT, strlen(WEIGHT_TEXT)));
    assert_false(was_heard(INPUT_TEXT, strlen(INPUT_TEXT)));
    assert_true(!manifest.data_owners.count || !was_heard(&(uint32_t){ANSWER}, 4));
    device_close(device);
    for (struct cody_buffer *file = &files.recording; file <= &files.other; file++)
        cody_buffer_free(file);
    cody_buffer_free(&receiver.file);
    return 0;
}

static bool load(const struct cody_buffer *recording, uint32_t epoch)
{
    return cody_tee_load(tee, recording, CODY_LOAD_SEALED, epoch, &error);
}

/* A report for the parties from `first` to `last`, their releases, and the user's inputs. */
static bool agree(unsigned first, unsigned last, uint32_t epoch)
{
    const struct cody_expectation expected = {
        .epoch = epoch, .policy = manifest.policy, .sharing = {users, 2}};
    struct cody_challenge challenges[PARTIES] = {0};
    struct cody_buffer bytes = {0};
    struct cody_id key;

    for (unsigned i = 0; i < PARTIES; i++)
        challenges[i].party = parties[i].signer.id;
    const struct cody_buffer asked = {(uint8_t *)&challenges[first],
                                      (last + 1 - first) * sizeof(*challenges), 0};

    if (!load(&files.recording, epoch) ||
        !cody_tee_report(tee, &files.manifest, &asked, &bytes, &error))
        return false;
    assert_null(cody_report_open(&cody_primitives.checking, bytes.data, bytes.size, &report));
    cody_buffer_free(&bytes);
    for (unsigned i = 0; i < PARTIES; i++) {
        files.releases[i].size = 0;
        if (i >= first && i <= last)
            assert_done(cody_release_make(&parties[i], &manifest, &report, &expected,
                                          &files.releases[i], &error));
    }
    cody_party_session_key(&parties[USER], &report.digest, &key);
    seal(&files.inputs, &key,
         (struct cody_stream_header){CODY_STREAM_INPUTS, RUNS, 1, .party = users[0],
                                     .context = report.digest},
         X, INPUT_TEXT);
    return true;
}

static bool start(uint32_t epoch)
{
    bool ok = load(&files.recording, epoch);

    for (const struct cody_buffer *at = files.releases; ok && at < files.releases + PARTIES; at++)
        ok = !at->size || cody_tee_send(tee, CODY_CALL_RELEASE, at->data, at->size, NULL, &error);
    return ok && cody_tee_give(tee, &files.weights, &error);
}

static bool run(const struct cody_buffer *resume)
{
    receiver.file.size = 0;
    return cody_tee_run_sealed(tee, &files.inputs, resume, NULL, &receiver, 1, &error);
}

static bool call(enum cody_call_kind which, const void *data, size_t size)
{
    return cody_tee_send(tee, which, data, size, NULL, &error);
}

static bool gpu_holds(const char *text)
{
    const struct cody_buffer *held = &device->rig.spy.held;
    const struct cody_dma *dma = (const struct cody_dma *)held->data;

    for (size_t i = 0; i < held->size / sizeof(*dma); i++)
        if (memmem(dma[i].cpu, dma[i].size, text, strlen(text)))
            return true;
    return false;
}

static void assert_answered(unsigned party, const char *output, uint32_t first_word)
{
    struct cody_unsealed unsealed;
    struct cody_id key;

    cody_party_session_key(&parties[party], &report.digest, &key);
    assert_done(cody_unseal(&receiver.file, &key, &unsealed, &error));
    assert_int_equal(unsealed.count, RUNS);
    assert_string_equal(unsealed.tensors[RUNS - 1].binding.name, output);
    assert_memory_equal(unsealed.tensors[RUNS - 1].data, &first_word, sizeof(first_word));
    cody_unsealed_free(&unsealed);
}

TEST(two_parties_get_their_run_and_only_once)
{
    assert_done(agree(OWNER, USER, 0) && start(0) && run(NULL));
    assert_true(gpu_holds(WEIGHT_TEXT) && gpu_holds(INPUT_TEXT));
    assert_answered(USER, "y", ANSWER);
    assert_refused(call(CODY_CALL_RUN, NULL, 0), "inputs for this run are missing");
    assert_int_equal(device->rig.spy.gpu_bytes, 0);
    assert_refused(start(0), "stale");

    struct cody_buffer old_inputs = files.inputs, old_release = files.releases[USER];

    files.inputs = files.releases[USER] = (struct cody_buffer){0};
    assert_done(agree(OWNER, USER, 0) && load(&files.recording, 0));
    assert_refused(call(CODY_CALL_RELEASE, old_release.data, old_release.size), "stale");
    assert_done(start(0));
    assert_refused(call(CODY_CALL_STREAM, old_inputs.data, CODY_STREAM_HEADER_SIZE), "stale");
    cody_buffer_free(&old_inputs);
    cody_buffer_free(&old_release);
}

TEST(keys_serve_only_the_manifests_plan_cloud_code_and_gpu)
{
    device_record(device, "thief", &files.other);
    assert_done(agree(OWNER, USER, 0) && load(&files.other, 0));
    assert_refused(call(CODY_CALL_RELEASE, files.releases[OWNER].data, files.releases[OWNER].size),
                   "another recording");
    struct cody_buffer genuine = files.recording;

    files.recording = files.other;
    assert_refused(agree(OWNER, USER, 0), "another plan");
    files.recording = genuine;
    files.manifest.data[100] ^= 1;
    assert_refused(agree(OWNER, USER, 0), "changed after it was signed");
    files.manifest.data[100] ^= 1;
    device->platform.measurement.bytes[0]++;
    assert_refused(agree(OWNER, USER, 0), "measurement");
    device->platform.measurement.bytes[0]--;
    manifest.flags = 0;
    publish();
    assert_refused(agree(OWNER, USER, 0), "simulation");
    manifest.cloud_root = cody_digest_of("\0the same signing key, and another for TLS", 42);
    publish();
    assert_refused(agree(OWNER, USER, 0), "another cloud");
}

TEST(a_manifest_of_the_callers_own_opens_no_weights)
{
    struct cody_buffer genuine = files.weights;

    files.weights = (struct cody_buffer){0};
    cody_party_derive(&(struct cody_id){{9}}, &parties[OWNER]);
    publish();
    files.other = files.weights;
    files.weights = genuine;
    assert_done(agree(OWNER, USER, 0));
    assert_refused(start(0), "sealed for another manifest");
}

TEST(a_recording_from_outside_and_another_root_are_refused)
{
    script_write(&device->rig.script, MALI_JOB_INT_MASK, 0);
    script_file(&device->rig.script, &files.other);
    assert_refused(load(&files.other, 0), "did not make this recording");
    assert_done(device_start_recording(device, "model", 4, &error));
    assert_refused(device_sign(device, &error), "signed before the dry run had ended");
    assert_refused(load(&files.other, 0), "did not make this recording");
    assert_refused(call(CODY_CALL_ENROLL, "\1\1\0", 3), "pinned another cloud");
    const uint8_t unsigned_successor[3 + CODY_SIGNATURE_SIZE] = {1, 1, 0, 9};

    assert_refused(call(CODY_CALL_ENROLL, unsigned_successor, sizeof(unsigned_successor)),
                   "pinned another cloud");
}

static struct cody_reader frame_of(const struct cody_buffer *file, unsigned number)
{
    struct cody_stream_header header;
    struct cody_reader frames, frame;

    assert_done(cody_sealed_peek(file, &header, &frames, &error));
    for (unsigned i = 0; i <= number; i++)
        assert_done(cody_sealed_next(&frames, &frame, &error));
    return frame;
}

/* Digits are frames of the inputs, 'w' is one of the weights, 't' a tampered one, and 'R' a run. */
static bool feed(const char *steps)
{
    bool ok = agree(OWNER, USER, 0) && start(0) &&
              call(CODY_CALL_STREAM, files.inputs.data, CODY_STREAM_HEADER_SIZE);

    assert_done(ok);
    for (; ok && *steps; steps++) {
        struct cody_reader frame = frame_of(*steps == 'w' ? &files.weights : &files.inputs,
                                            *steps <= '9' ? (unsigned)(*steps - '0') : 0);

        ((uint8_t *)frame.at)[500] ^= *steps == 't';
        ok = *steps == 'R' ? call(CODY_CALL_RUN, NULL, 0)
                           : call(CODY_CALL_FRAME, frame.at, frame.left);
    }
    assert_int_equal(*steps, 0); /* only the last step may fail */
    assert_true(ok || !device->rig.spy.gpu_bytes);
    return ok;
}

TEST(frames_cannot_be_changed_moved_dropped_or_repeated)
{
    assert_done(feed("012R345R"));
    assert_refused(feed("t"), "changed, moved or replaced");
    assert_refused(feed("1"), "changed, moved or replaced");
    assert_refused(feed("00"), "changed, moved or replaced");
    assert_refused(feed("02"), "changed, moved or replaced");
    assert_refused(feed("3"), "changed, moved or replaced");
    assert_refused(feed("w"), "changed, moved or replaced");
    assert_refused(feed("012R0"), "changed, moved or replaced");
    assert_refused(feed("0123"), "none is due");
    assert_refused(feed("01R"), "cut short");
    assert_refused(feed("012RR"), "missing");
    files.weights.size -= frame_of(&files.weights, 3).left + CODY_FRAME_PREFIX_SIZE;
    assert_done(agree(OWNER, USER, 0));
    assert_refused(start(0), "cut short");
    assert_refused(call(CODY_CALL_RUN, NULL, 0), "weights or checkpoint are missing or cut short");
}

TEST(an_output_goes_to_its_receiver_and_to_no_other)
{
    const struct cody_id wrong[] = {parties[OWNER].signer.id, users[1], {{7}}};

    for (size_t i = 0; i < CODY_COUNT(wrong); i++) {
        receiver.party = wrong[i];
        assert_done(agree(OWNER, PARTNER, 0) && start(0));
        assert_refused(run(NULL), "gives this party no output");
        assert_int_equal(receiver.file.size, 0);
    }
    manifest.receivers[2] = 1;
    publish();
    receiver.party = users[1];
    assert_done(agree(OWNER, USER, 0) && start(0));
    assert_refused(run(NULL), "released no key");
    assert_done(agree(OWNER, PARTNER, 0) && start(0) && run(NULL));
    assert_answered(PARTNER, "z", 0);
}

TEST(with_keys_nothing_is_plain_and_a_failure_has_no_details)
{
    uint8_t data[32] = {0};

    for (uint32_t buffer = X; buffer <= Z; buffer++) {
        assert_done(agree(OWNER, USER, 0) && start(0) && run(NULL));
        assert_refused(cody_tee_read(tee, buffer, data, sizeof(data), &error), "in plain");
        assert_done(agree(OWNER, USER, 0) && start(0));
        assert_refused(cody_tee_bind(tee, buffer, data, sizeof(data), &error), "in plain");
    }
    spy_configure(&device->rig.spy, "offline");
    assert_done(agree(OWNER, USER, 0) && start(0));
    assert_false(run(NULL));
    assert_string_equal(error.text, cody_status_text(CODY_RUN_FAILED));
    assert_done(cody_tee_load(tee, &files.recording, 0, 0, &error));
    for (uint32_t buffer = X; buffer <= S; buffer++)
        assert_done(cody_tee_bind(tee, buffer, data, sizeof(data), &error));
    assert_refused(call(CODY_CALL_RUN, NULL, 0), "panfrost_job.c");
}

static unsigned meddlings;

static void scribble(struct device *meddled)
{
    memset(meddled->request, 0x5a, sizeof(meddled->request));
    meddlings++;
}

TEST(a_buffer_that_changes_during_a_call_changes_nothing)
{
    manifest.flags |= CODY_MANIFEST_OFFLINE;
    publish();
    assert_done(agree(OWNER, OWNER, 0) && start(0));
    /* Each stream's header and each tensor's first frame is overwritten before it is decrypted. */
    device->meddle = scribble;
    assert_done(agree(USER, USER, 0) && start(0) && run(NULL));
    assert_true(meddlings > 10 && gpu_holds(WEIGHT_TEXT) && gpu_holds(INPUT_TEXT));
    assert_answered(USER, "y", ANSWER);
}

TEST(a_kept_key_outlasts_a_reboot_for_its_own_plan_and_code)
{
    uint32_t data[8] = {0};

    manifest.data_owners.count = 0;
    publish();
    assert_done(agree(OWNER, OWNER, 0) && start(0));
    files.releases[OWNER].size = 0;
    assert_refused(start(0), "has no key");
    manifest.flags |= CODY_MANIFEST_OFFLINE;
    publish();
    assert_done(agree(OWNER, OWNER, 0) && start(0));
    files.releases[OWNER].size = 0;
    device_reboot(device);
    for (uint32_t buffer = X; buffer <= Z; buffer++) {
        assert_done(start(0) && cody_tee_bind(tee, X, (uint8_t *)data, sizeof(data), &error) &&
                    call(CODY_CALL_RUN, NULL, 0));
        assert_int_equal(cody_tee_read(tee, buffer, (uint8_t *)data, sizeof(data), &error),
                         buffer == Y);
    }
    assert_int_equal(data[0], ANSWER);
    device_record(device, "thief", &files.other);
    assert_done(load(&files.other, 0));
    assert_refused(cody_tee_give(tee, &files.weights, &error), "has no key");
    device->platform.measurement.bytes[0]++;
    assert_refused(start(0), "measurement");
}

TEST(a_checkpoint_resumes_only_the_epoch_that_the_parties_agreed)
{
    assert_done(feed("012R"));
    assert_refused(cody_tee_checkpoint(tee, &files.other, &error), "after the last run");
    assert_done(feed("012R345R") && cody_tee_checkpoint(tee, &files.other, &error));
    assert_done(agree(OWNER, USER, 2));
    assert_refused(start(1), "made for epoch 2");
    assert_done(start(2));
    assert_refused(run(&files.other), "epoch 1, not 2");
    assert_done(agree(OWNER, USER, 1) && start(1));
    assert_refused(run(NULL), "checkpoint of epoch 1 is missing");
    assert_done(agree(OWNER, USER, 1) && start(1) && run(&files.other));
}

TEST(a_model_too_large_is_refused_with_the_sizes_before_it_starts)
{
    device->rig.spy.peak_gpu_bytes = 0;
    assert_refused(device_start_recording(device, "large", 1u << 20, &error),
                   "needs 4194304 bytes of GPU memory, and there are 1048576");
    device->platform.max_gpu_bytes = 65536;
    assert_refused(load(&files.recording, 0), "bytes of GPU memory, and there are 65536");
    assert_int_equal(device->rig.spy.peak_gpu_bytes, 0);
}

TEST(a_compile_only_plan_is_not_recorded)
{
    struct cody_kernel kernel = {.language = CODY_LANGUAGE_OPENCL, .source = ""};
    struct cody_plan plan = {.kernel_count = 1, .kernels = &kernel, .compile_only = true};

    assert_refused(device_start_plan(device, &plan, &error), "only a request to compile");
}

TEST(a_stalled_cloud_times_out_and_frees_the_gpu)
{
    assert_done(device_start_recording(device, "model", 4, &error));
    device_execute(device, CODY__DUE__EXECUTE);
    device->now_ms += 60000;
    assert_done(call(CODY_CALL_EXCHANGE, NULL, 0));
    assert_true(device->rig.spy.taken && device->rig.spy.gpu_bytes);
    device->now_ms++;
    assert_refused(call(CODY_CALL_EXCHANGE, NULL, 0), "silent for 60 s");
    assert_false(device->rig.spy.taken || device->rig.spy.gpu_bytes);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(two_parties_get_their_run_and_only_once),
        CASE(keys_serve_only_the_manifests_plan_cloud_code_and_gpu),
        CASE(a_manifest_of_the_callers_own_opens_no_weights),
        CASE(a_recording_from_outside_and_another_root_are_refused),
        CASE(frames_cannot_be_changed_moved_dropped_or_repeated),
        CASE(an_output_goes_to_its_receiver_and_to_no_other),
        CASE(with_keys_nothing_is_plain_and_a_failure_has_no_details),
        CASE(a_buffer_that_changes_during_a_call_changes_nothing),
        CASE(a_kept_key_outlasts_a_reboot_for_its_own_plan_and_code),
        CASE(a_checkpoint_resumes_only_the_epoch_that_the_parties_agreed),
        CASE(a_model_too_large_is_refused_with_the_sizes_before_it_starts),
        CASE(a_compile_only_plan_is_not_recorded),
        CASE(a_stalled_cloud_times_out_and_frees_the_gpu),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
