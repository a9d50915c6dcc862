/* The requests that need the GPU or its memory. They run one at a time, on the worker thread. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "client/daemon/server.h"
#include "client/daemon/trusted.h"
#include "client/host/kept.h"
#include "proto/core/plan.h"
#include "proto/net/credentials.h"

#define KEPT_FOLDER "daemon"
#define MAX_PATH_LENGTH 4096u
#define MAX_HOST_BYTES (1u << 30) /* for one caller */
/* Room in a reply for what comes before its tensors. */
#define REPLY_OVERHEAD 16u
#define COPY_SIZE (128u << 10)

static bool should_yield(void *context)
{
    const struct cody_caller *caller = context;

    return caller->gone || caller->cancelled || caller->server->yields;
}

static bool is_well_formed(const struct cody_caller *caller, struct cody_error *error)
{
    return (!caller->fields.failed && !caller->fields.left) ||
           cody_fail(error, "the request to gpushimd is malformed");
}

/* The roots are read each time, so that enrolling needs no restart. */
static bool configure(struct cody_caller *caller, struct cody_pinned_roots *roots,
                      struct cody_replay_config *config, struct cody_error *error)
{
    const struct cody_server_options *options = &caller->server->options;

    if (!cody_roots_load(roots, error))
        return false;
    *config = (struct cody_replay_config){.host = &cody_process_host,
                                          .port = cody_gpu_port(options->gpu),
                                          .roots = cody_roots_of(roots),
                                          .max_host_bytes = MAX_HOST_BYTES,
                                          .job_timeout_us = options->job_timeout_us,
                                          .allow_simulated = options->allow_simulated,
                                          .checkpoint_jobs = (uint32_t)options->checkpoint_jobs,
                                          .should_yield = should_yield,
                                          .context = caller};
    return true;
}

/* A kept file may be damaged, of a cloud that is no longer trusted, or for another run's GPU. */
static bool find_kept(struct cody_caller *caller, const uint8_t *digest, struct cody_buffer *file)
{
    struct cody_pinned_roots roots;
    struct cody_replay_config config;
    struct cody_error ignored;

    if (!configure(caller, &roots, &config, &ignored) ||
        !cody_kept_get(KEPT_FOLDER, caller->uid, digest, file))
        return false;
    config.checkpoint_jobs = 0;
    struct cody_replay *replay = cody_replay_of(&config, file, "", "", &ignored);
    bool usable =
        replay && !memcmp(cody_replay_info(replay)->header.plan_digest, digest, CODY_DIGEST_SIZE);

    cody_replay_close(replay);
    if (!usable)
        cody_buffer_free(file);
    return usable;
}

/* A yield may be over before the recording has wound down, so its having come is noted. */
static bool cancels_recording(void *context)
{
    struct cody_caller *caller = context;

    return caller->interrupted |= should_yield(caller);
}

static bool record_anew(struct cody_caller *caller, const struct cody_record_request *wanted,
                        const uint8_t *digest, struct cody_buffer *file, struct cody_error *error)
{
    struct cody_server *server = caller->server;
    const struct cody_record_options options = {.request = *wanted,
                                                .gpu = server->options.gpu,
                                                .cloud = server->options.cloud,
                                                .job_timeout_us = server->options.job_timeout_us,
                                                .user = caller,
                                                .cancelled = cancels_recording};
    struct cody_record_stats stats;

    if (!cody_record(&options, file, &stats, error))
        return false;
    caller->interrupted = false;
    server->recordings++;
    if (!cody_kept_put(KEPT_FOLDER, caller->uid, digest, file, server->options.max_store_bytes,
                       error))
        cody_caller_log(caller, "a recording was not kept", error->text);
    return true;
}

static bool record(struct cody_caller *caller, struct cody_error *error)
{
    bool fresh = cody_read_varint(&caller->fields, 1);
    struct cody_buffer plan = cody_message_read_bytes(&caller->fields), file = {0};
    /* A plan's file may end in an annex, which is not for the cloud. */
    const struct cody_record_request wanted = {
        .plan = plan.data, .plan_size = cody_plan_extent(plan.data, plan.size), .fresh = fresh};
    uint8_t digest[CODY_DIGEST_SIZE];

    if (!is_well_formed(caller, error))
        return false;
    if (wanted.plan_size > CODY_PLAN_MAX_SIZE ||
        plan.size - wanted.plan_size > CODY_ANNEX_MAX_SIZE || !cody_is_plan(plan.data, plan.size))
        return cody_fail(error, "what gpushimd was asked to record is not a plan");
    if (cody_plan_is_compile_only(wanted.plan, wanted.plan_size))
        return cody_fail(error, CODY_PLAN_ONLY_COMPILED);
    cody_sha256(wanted.plan, wanted.plan_size, digest);
    bool kept = !fresh && find_kept(caller, digest, &file);

    if (!kept && !record_anew(caller, &wanted, digest, &file, error))
        return false;
    cody_recording_set_annex(
        &file, cody_reader_of(plan.data + wanted.plan_size, plan.size - wanted.plan_size));
    cody_message_number(&caller->reply, !kept);
    cody_message_bytes(&caller->reply, file.data, file.size);
    cody_buffer_free(&file);
    return true;
}

static void unload(struct cody_caller *caller)
{
    cody_model_close(&caller->model);
    caller->server->gpu_bytes -= caller->gpu_bytes;
    caller->gpu_bytes = 0;
}

/* A cap of zero would be none, and no recording fits in a byte. */
static uint64_t cap_of(uint64_t room)
{
    return room ? room : 1;
}

static bool load_layers(struct cody_caller *caller, struct cody_error *error)
{
    struct cody_server *server = caller->server;
    uint64_t layers = cody_read_varint(&caller->fields, UINT64_MAX);
    uint64_t host_bytes = 0;
    struct cody_pinned_roots roots;
    struct cody_replay_config config;

    if (layers > CODY_DAEMON_MAX_LAYERS)
        return cody_fail(error,
                         "the model is past gpushimd's limit of %u layers; replay without it",
                         CODY_DAEMON_MAX_LAYERS);
    if (!configure(caller, &roots, &config, error))
        return false;
    while (layers--) {
        const char *path = cody_read_text(&caller->fields, MAX_PATH_LENGTH);
        struct cody_buffer file = cody_message_read_bytes(&caller->fields);
        struct cody_model *model = &caller->model;

        if (caller->fields.failed)
            break;
        config.max_gpu_bytes = cap_of(server->options.max_gpu_bytes - server->gpu_bytes);
        config.max_host_bytes = cap_of(MAX_HOST_BYTES - host_bytes);
        if (!cody_model_add(model, &config, &file, path, cody_gpu_name(server->options.gpu), error))
            return false;
        const struct cody_replay_info *info =
            cody_replay_info(model->layers[model->layer_count - 1].replay);

        host_bytes += info->host_bytes;
        caller->gpu_bytes += info->gpu_bytes;
        server->gpu_bytes += info->gpu_bytes;
    }
    return is_well_formed(caller, error);
}

static bool load_language(struct cody_caller *caller, struct cody_error *error)
{
    struct cody_server *server = caller->server;
    const char *path = cody_read_text(&caller->fields, MAX_PATH_LENGTH);
    struct cody_buffer files[2];
    struct cody_pinned_roots roots;
    struct cody_replay_config config;

    for (size_t i = 0; i < CODY_COUNT(files); i++)
        files[i] = cody_message_read_bytes(&caller->fields);
    if (!is_well_formed(caller, error) || !configure(caller, &roots, &config, error))
        return false;
    config.max_gpu_bytes = cap_of(server->options.max_gpu_bytes - server->gpu_bytes);
    config.max_host_bytes /= CODY_COUNT(files);
    if (!cody_model_add_language(&caller->model, &config, files, path,
                                 cody_gpu_name(server->options.gpu), error))
        return false;
    server->gpu_bytes += caller->gpu_bytes = caller->model.decoder.gpu_bytes;
    return true;
}

static bool load(struct cody_caller *caller, struct cody_error *error)
{
    const struct cody_model *model = &caller->model;

    unload(caller);
    if (!(caller->kind == CODY_DAEMON_LOAD ? load_layers : load_language)(caller, error)) {
        unload(caller);
        return false;
    }
    cody_message_number(&caller->reply, model->count);
    for (size_t i = 0; i < model->count; i++)
        cody_message_binding(&caller->reply, &model->bindings[i]);
    return true;
}

static bool bind_weights(struct cody_caller *caller, struct cody_error *error)
{
    struct cody_buffer file = cody_message_read_bytes(&caller->fields);

    return is_well_formed(caller, error) &&
           cody_model_bind_weights(&caller->model, file.data, file.size, error);
}

/* Until the weights have been read up to `end`. `offset` is the descriptor's for the next byte. */
static bool copy_weights(struct cody_caller *caller, uint64_t end, uint64_t offset, uint8_t *room,
                         struct cody_error *error)
{
    struct cody_weights_reader *weights = &caller->model.weights;

    for (uint64_t left; (left = end - weights->position);) {
        if ((caller->interrupted = should_yield(caller)))
            return cody_fail(error, "binding the weights was interrupted");
        ssize_t got =
            pread(caller->descriptor, room, left < COPY_SIZE ? left : COPY_SIZE, (off_t)offset);

        if (got <= 0)
            return cody_fail_as(error, CODY_CAUSE_FILE,
                                "the weights' descriptor is cut short, or cannot be read");
        if (!cody_weights_reader_write(weights, room, (size_t)got, error))
            return false;
        offset += (uint64_t)got;
    }
    return true;
}

/* After an interruption it goes on from where it was. */
static bool bind_piece(struct cody_caller *caller, bool again, struct cody_error *error)
{
    struct cody_weights_reader *weights = &caller->model.weights;
    uint64_t size = cody_read_varint(&caller->fields, INT64_MAX);
    uint64_t position = cody_read_varint(&caller->fields, size);
    uint64_t length = cody_read_varint(&caller->fields, size - position);
    uint64_t offset = cody_read_varint(&caller->fields, INT64_MAX - length);
    struct cody_buffer room = {0};

    if (!is_well_formed(caller, error))
        return false;
    if (caller->descriptor < 0)
        return cody_fail(error, "a piece of weights needs a descriptor of shared memory, such as "
                                "memfd_create gives");
    if (!again && !position && !cody_weights_reader_begin(weights, size, error))
        return false;
    if (!again && (size != weights->size || position != weights->position || position == size))
        return cody_fail(error, "this piece of weights does not follow the last one");
    bool copied = copy_weights(caller, position + length, offset + weights->position - position,
                               cody_buffer_extend(&room, COPY_SIZE), error);

    cody_buffer_wipe(&room);
    return copied;
}

/* Inputs are read from the request, and outputs written to the reply, where they lie. */
static bool run(struct cody_caller *caller, bool again, struct cody_error *error)
{
    struct cody_model *model = &caller->model;
    uint64_t size = cody_daemon_tensor_bytes(model->bindings, model->count, CODY_ROLE_OUTPUT);

    if (size > CODY_DAEMON_MAX_MESSAGE - REPLY_OVERHEAD)
        return cody_fail(error, "the outputs are past gpushimd's limit; replay without it");
    uint8_t *output = cody_buffer_extend(&caller->reply, (size_t)size);
    void **data = cody_alloc(model->count + 1, sizeof(*data));

    for (size_t i = 0; i < model->count; i++) {
        size = cody_binding_size(&model->bindings[i]);
        if (model->bindings[i].role == CODY_ROLE_INPUT) {
            data[i] = (void *)cody_read_bytes(&caller->fields, size);
        } else {
            data[i] = output;
            output += size;
        }
    }
    enum cody_status status = CODY_MISUSE;

    if (is_well_formed(caller, error) && (again || cody_model_bind_inputs(model, data, error)))
        status = cody_model_run(model, data, error);
    free(data);
    caller->interrupted = status == CODY_PREEMPTED;
    caller->server->replays += status == CODY_OK;
    return status == CODY_OK;
}

static bool step(struct cody_caller *caller, struct cody_error *error)
{
    const uint8_t *bytes = cody_read_bytes(&caller->fields, sizeof(struct cody_step));
    struct cody_step wanted;
    uint32_t id;

    if (!is_well_formed(caller, error))
        return false;
    memcpy(&wanted, bytes, sizeof(wanted));
    enum cody_status status = cody_decoder_step(&caller->model.decoder, &wanted, &id, error);

    caller->interrupted = status == CODY_PREEMPTED;
    caller->server->replays += status == CODY_OK && wanted.count;
    cody_message_number(&caller->reply, id);
    return status == CODY_OK;
}

static bool answer(struct cody_caller *caller, bool again, struct cody_error *error)
{
    if (caller->kind == CODY_DAEMON_RECORD)
        return record(caller, error);
    if (caller->kind == CODY_DAEMON_TRUSTED || caller->kind == CODY_DAEMON_TRUSTED_BATCH)
        return cody_trusted_answer(caller, error);
    if (caller->kind == CODY_DAEMON_LOAD || caller->kind == CODY_DAEMON_LOAD_LANGUAGE)
        return load(caller, error);
    if (caller->kind != CODY_DAEMON_WEIGHTS && caller->kind != CODY_DAEMON_RUN &&
        caller->kind != CODY_DAEMON_WEIGHTS_PIECE && caller->kind != CODY_DAEMON_STEP)
        return cody_fail(error, "gpushimd does not know request %" PRIu64 "; update and restart it",
                         caller->kind);
    if (!caller->model.layer_count)
        return cody_fail(error, "no recording is loaded");
    if (caller->kind == CODY_DAEMON_WEIGHTS_PIECE)
        return bind_piece(caller, again, error);
    if (caller->kind == CODY_DAEMON_WEIGHTS)
        return bind_weights(caller, error);
    if ((caller->kind == CODY_DAEMON_STEP) != (caller->model.decoder.token != NULL))
        return cody_fail(error, "a language model takes steps, and any other model runs");
    return caller->kind == CODY_DAEMON_RUN ? run(caller, again, error) : step(caller, error);
}

static const char *failure_of(uint64_t kind)
{
    static const char *const events[] = {
        [CODY_DAEMON_RECORD] = "recording failed",
        [CODY_DAEMON_LOAD] = "loading failed",
        [CODY_DAEMON_WEIGHTS] = "binding weights failed",
        [CODY_DAEMON_RUN] = "replay failed",
        [CODY_DAEMON_WEIGHTS_PIECE] = "binding weights failed",
        [CODY_DAEMON_LOAD_LANGUAGE] = "loading failed",
        [CODY_DAEMON_STEP] = "replay failed",
    };

    return kind < CODY_COUNT(events) && events[kind] ? events[kind] : "a request failed";
}

void cody_caller_fail(struct cody_caller *caller, enum cody_cause cause, const char *reason)
{
    cody_message_begin(&caller->reply, CODY_DAEMON_FAILED);
    cody_message_text(&caller->reply, reason);
    if (caller->wants_causes)
        cody_message_number(&caller->reply, cause);
}

void cody_server_let_go(struct cody_server *server)
{
    if (server->keeper)
        cody_decoder_release(&server->keeper->model.decoder);
    cody_trusted_let_go(server);
    server->keeper = NULL;
}

void cody_server_work(struct cody_caller *caller)
{
    struct cody_server *server = caller->server;
    const struct cody_reader fields = caller->fields;
    bool again = caller->interrupted;
    struct cody_error error;

    if (caller->gone || server->keeper != caller || server->kept_for != caller->kind)
        cody_server_let_go(server);
    if (caller->gone) {
        unload(caller);
        cody_trusted_leave(caller);
        caller->scrubbed = true;
        return;
    }
    server->keeper = caller;
    server->kept_for = caller->kind;
    caller->interrupted = false;
    cody_message_begin(&caller->reply, CODY_DAEMON_DONE);
    if (answer(caller, again, &error))
        return;
    if (!caller->interrupted)
        cody_caller_log(caller, failure_of(caller->kind), error.text);
    caller->fields = fields;
    caller->server->preemptions += caller->interrupted && !caller->gone && !caller->cancelled;
    cody_caller_fail(caller, cody_error_cause(&error), error.text);
}
