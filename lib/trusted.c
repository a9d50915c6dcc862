/* The runtime that is the trusted client, in OP-TEE or in gpushimd. This side carries bytes. */
#include <unistd.h>

#include "base/file.h"
#include "client/daemon/call.h"
#include "client/host/host.h"
#include "client/host/weights_reader.h"
#include "client/seal/release.h"
#include "lib/call.h"
#include "lib/runtime.h"
#include "lib/weights.h"

struct trusted {
    struct lib_runtime runtime;
    struct cody_tee *tee;
    struct cody_replay *copy;           /* of the recording, loaded here too to know its buffers */
    struct cody_weights_reader weights; /* for plain ones */
    struct cody_error gpu;
    bool sealed;
    unsigned refusals; /* before this session; another ends it */
    /* What a sealed session does once. Having begun and not finished ends it too. */
    enum step {
        DUE,
        BEGUN,
        DONE
    } keys, resume;
};

static const struct cody_options *options_of(const struct trusted *trusted)
{
    return trusted->runtime.settings->options;
}

static bool trusted_open(struct lib_runtime *runtime, struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;
    const struct cody_options *options = options_of(trusted);
    const char *gpu = lib_text(options, CODY_OPTION_GPU), *socket = runtime->settings->socket;
    const char *which = socket ? socket : gpu;

    trusted->sealed =
        runtime->bundle || cody_path_is_sealed(lib_text(options, CODY_OPTION_WEIGHTS));
    if (!trusted->sealed &&
        (lib_text(options, CODY_OPTION_RELEASE) || lib_text(options, CODY_OPTION_RESUME)))
        return lib_needs_sealed_weights(error);
    cody_error_set(&trusted->gpu, "the trusted client's GPU%s%s", which ? " at " : "",
                   which ? which : "");
    runtime->gpu = trusted->gpu.text;
    return (trusted->tee = cody_tee_open(socket, gpu, error)) &&
           (!socket || cody_daemon_attend(trusted->tee->daemon, lib_cancelled, NULL, error));
}

/* A socket has many paths, and a trusted client replays only what it has recorded itself. */
static bool trusted_identify(struct lib_runtime *runtime, struct cody_buffer *identity,
                             struct cody_error *error)
{
    struct cody_report report;

    if (!cody_tee_identify(((struct trusted *)runtime)->tee, &report, error))
        return false;
    cody_buffer_add(identity, &report.device, sizeof(report.device));
    cody_gpu_identity_encode(
        &(struct cody_writer){cody_buffer_extend(identity, CODY_GPU_IDENTITY_SIZE),
                              CODY_GPU_IDENTITY_SIZE, 0},
        &report.claims.gpu);
    return true;
}

static bool trusted_record(struct lib_runtime *runtime, const struct cody_record_options *options,
                           struct cody_buffer *recording, struct cody_record_stats *stats,
                           struct cody_error *error)
{
    struct cody_tee *tee = ((struct trusted *)runtime)->tee;
    struct cody_record_options own = *options;
    struct cody_address enrolled;

    if (!own.cloud && !cody_tee_cloud(tee, &enrolled, error))
        return false;
    own.cloud = own.cloud ? own.cloud : &enrolled;
    if (!own.cloud->host[0])
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "--tee needs --cloud to record: give the one that it is enrolled with");
    return cody_tee_record(tee, &own, recording, stats, error);
}

static bool trusted_load(struct lib_runtime *runtime, const struct lib_files *recordings,
                         struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;
    const struct cody_options *options = options_of(trusted);
    struct cody_weights_request request;
    /* With keys, whether a simulation will do is the manifest's to say. */
    unsigned flags = trusted->sealed                                    ? CODY_LOAD_FLAGS
                     : lib_number(options, CODY_OPTION_ALLOW_SIMULATED) ? CODY_LOAD_ALLOW_SIMULATED
                                                                        : 0;

    if (recordings->count > 1 && !runtime->is_language)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "--tee replays one whole recording");
    if (!cody_tee_load_language(trusted->tee, recordings->contents,
                                runtime->is_language ? recordings->contents + 1 : NULL, flags,
                                (uint32_t)lib_number(options, CODY_OPTION_EPOCH), error) ||
        !(trusted->copy =
              lib_recording_describe(recordings->contents, *recordings->paths, &request, error)))
        return false;
    trusted->refusals = trusted->tee->refusals;
    runtime->bindings = request.bindings;
    runtime->count = request.binding_count;
    lib_runtime_stage(runtime);
    return true;
}

static bool carry_weights(void *tee, uint32_t buffer, uint64_t offset, const uint8_t *data,
                          size_t size, struct cody_error *error)
{
    return cody_tee_bind_piece(tee, buffer, (size_t)offset, data, size, error);
}

static bool trusted_begin_weights(struct lib_runtime *runtime, uint64_t size,
                                  struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;

    cody_weights_reader_free(&trusted->weights);
    trusted->weights = (struct cody_weights_reader){.carry = carry_weights, .user = trusted->tee};
    cody_weights_reader_add(&trusted->weights, trusted->copy);
    return cody_weights_reader_begin(&trusted->weights, size, error);
}

static bool trusted_write_weights(struct lib_runtime *runtime, const void *data, size_t size,
                                  struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;

    return cody_weights_reader_write(&trusted->weights, data, size, error) &&
           cody_tee_flush(trusted->tee, error);
}

static bool give_release(struct cody_tee *tee, const char *path, struct cody_error *error)
{
    struct cody_buffer file = {0};
    bool given = cody_file_read(path, CODY_MAX_RELEASE_SIZE, &file, error) &&
                 (cody_tee_send(tee, CODY_CALL_RELEASE, file.data, file.size, NULL, error) ||
                  cody_fail_within(error, "%s", path));

    cody_buffer_free(&file);
    return given;
}

static struct cody_tee_lease *lease_of(const struct trusted *trusted)
{
    return trusted->runtime.bundle ? &trusted->runtime.bundle->lease : NULL;
}

static bool give_releases(const struct trusted *trusted, struct cody_error *error)
{
    for (const struct lib_value *release = NULL;
         (release = lib_next(options_of(trusted), CODY_OPTION_RELEASE, release));)
        if (!give_release(trusted->tee, release->text, error))
            return false;
    return true;
}

static bool give_weights(struct cody_tee *tee, int file, const char *path, struct cody_error *error)
{
    return cody_tee_give_from(tee, file, error) || cody_fail_within(error, "%s", path);
}

/* A bundle's weights came with its lease, as the session opened. */
static bool give_keys_and_weights(struct trusted *trusted, struct cody_error *error)
{
    const char *path = lib_text(options_of(trusted), CODY_OPTION_WEIGHTS);

    if (!trusted->sealed || trusted->keys == DONE)
        return true;
    int weights = path ? cody_file_open(path, error) : -1;

    if (path && weights < 0)
        return false;
    CODY_UNDO(opened, cody_file_undo_open, &weights);

    trusted->keys = BEGUN;
    if (give_releases(trusted, error) &&
        (!path || give_weights(trusted->tee, weights, path, error)))
        trusted->keys = DONE;
    cody_file_undo_open(&weights);
    return trusted->keys == DONE;
}

/* A release serves once, so it waits for the first run: whatever else can fail does so before. */
static bool trusted_bind_sealed_weights(struct lib_runtime *runtime, struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;
    struct lib_bundle *bundle = runtime->bundle;

    if (bundle)
        return cody_tee_lease_keep(trusted->tee, &bundle->lease, error) &&
               give_weights(trusted->tee, bundle->file->file, bundle->path, error);
    return lib_text(options_of(trusted), CODY_OPTION_RELEASE) ||
           give_keys_and_weights(trusted, error);
}

static bool is_alive(const struct trusted *trusted, struct cody_error *error)
{
    return (trusted->tee->refusals == trusted->refusals && trusted->keys != BEGUN &&
            trusted->resume != BEGUN) ||
           cody_fail_as(error, CODY_CAUSE_RUNTIME,
                        "the trusted client has ended this session after a failure; open another");
}

/* Leaves `checkpoint` empty unless there is one to resume from now. */
static bool begin_run(struct trusted *trusted, struct cody_buffer *checkpoint,
                      struct cody_error *error)
{
    const char *path = lib_text(options_of(trusted), CODY_OPTION_RESUME);

    if (!is_alive(trusted, error) ||
        (lease_of(trusted) && !cody_tee_lease_keep(trusted->tee, lease_of(trusted), error)))
        return false;
    if (!path || trusted->resume == DONE)
        return give_keys_and_weights(trusted, error);
    if (!cody_file_read(path, CODY_MAX_SEALED_FILE, checkpoint, error))
        return false;
    trusted->resume = BEGUN;
    return give_keys_and_weights(trusted, error);
}

static bool exchange_tensors(struct trusted *trusted, enum cody_role role, struct cody_error *error)
{
    const struct lib_runtime *runtime = &trusted->runtime;

    for (uint32_t i = 0; i < runtime->count; i++) {
        size_t size = cody_binding_size(&runtime->bindings[i]);

        if (runtime->bindings[i].role == role &&
            !(role == CODY_ROLE_INPUT
                  ? cody_tee_bind(trusted->tee, i, runtime->data[i], size, error)
                  : cody_tee_read(trusted->tee, i, runtime->data[i], size, error)))
            return false;
    }
    return true;
}

static bool run_frame(struct trusted *trusted, struct cody_error *error)
{
    struct cody_tee *tee = trusted->tee;

    if (!cody_tee_lease_use(tee, lease_of(trusted), error) ||
        !exchange_tensors(trusted, CODY_ROLE_INPUT, error))
        return false;
    cody_tee_begin(tee, CODY_CALL_RUN);
    return cody_tee_post(tee, NULL, 0, error) &&
           exchange_tensors(trusted, CODY_ROLE_OUTPUT, error) && cody_tee_flush(tee, error);
}

static bool trusted_run(struct lib_runtime *runtime, struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;
    struct cody_buffer checkpoint = {0};
    bool ready = begin_run(trusted, &checkpoint, error) &&
                 (!checkpoint.data || cody_tee_give(trusted->tee, &checkpoint, error));

    cody_buffer_free(&checkpoint);
    if (!ready)
        return false;
    trusted->resume = DONE;
    return run_frame(trusted, error);
}

static bool trusted_step(struct lib_runtime *runtime, const struct cody_step *step, uint32_t *id,
                         struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;

    return is_alive(trusted, error) && give_keys_and_weights(trusted, error) &&
           cody_tee_step(trusted->tee, step, lease_of(trusted), id, error);
}

static bool trusted_run_sealed(struct lib_runtime *runtime, const struct cody_buffer *release,
                               const struct cody_buffer *inputs,
                               struct cody_tee_receiver *receivers, size_t count,
                               struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;
    struct cody_buffer checkpoint = {0};
    bool done = (trusted->sealed || lib_needs_sealed_weights(error)) &&
                begin_run(trusted, &checkpoint, error) &&
                (!release->size || cody_tee_send(trusted->tee, CODY_CALL_RELEASE, release->data,
                                                 release->size, NULL, error)) &&
                cody_tee_run_sealed(trusted->tee, inputs, checkpoint.data ? &checkpoint : NULL,
                                    lease_of(trusted), receivers, count, error);

    cody_buffer_free(&checkpoint);
    if (done)
        trusted->resume = DONE;
    return done;
}

static bool trusted_checkpoint(struct lib_runtime *runtime, struct cody_buffer *file,
                               struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;

    return (trusted->sealed || lib_needs_sealed_weights(error)) && is_alive(trusted, error) &&
           cody_tee_checkpoint(trusted->tee, file, error);
}

static bool trusted_report(struct lib_runtime *runtime, struct cody_buffer *file,
                           struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;

    return is_alive(trusted, error) && cody_tee_report(trusted->tee, lease_of(trusted)->manifest,
                                                       &(struct cody_buffer){0}, file, error);
}

static bool trusted_look_at_lease(struct lib_runtime *runtime, struct cody_error *error)
{
    struct trusted *trusted = (struct trusted *)runtime;

    return is_alive(trusted, error) && cody_tee_lease_look(trusted->tee, lease_of(trusted), error);
}

static void trusted_close(struct lib_runtime *runtime)
{
    struct trusted *trusted = (struct trusted *)runtime;

    lib_runtime_unstage(runtime);
    cody_tee_close(trusted->tee);
    cody_weights_reader_free(&trusted->weights);
    cody_replay_close(trusted->copy);
}

const struct lib_runtime_ops lib_trusted_ops = {
    .size = sizeof(struct trusted),
    .open = trusted_open,
    .record = trusted_record,
    .load = trusted_load,
    .begin_weights = trusted_begin_weights,
    .write_weights = trusted_write_weights,
    .run = trusted_run,
    .step = trusted_step,
    .close = trusted_close,
    .identify = trusted_identify,
    .bind_sealed_weights = trusted_bind_sealed_weights,
    .run_sealed = trusted_run_sealed,
    .checkpoint = trusted_checkpoint,
    .report = trusted_report,
    .look_at_lease = trusted_look_at_lease,
};
