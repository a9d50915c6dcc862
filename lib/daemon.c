/* The runtime that is gpushimd: it has the GPU, the cloud's credentials and the kept recordings. */
#include "client/daemon/call.h"
#include "lib/call.h"
#include "lib/runtime.h"

struct remote {
    struct lib_runtime runtime;
    struct cody_daemon daemon;
};

static struct cody_daemon *daemon_of(struct lib_runtime *runtime)
{
    return &((struct remote *)runtime)->daemon;
}

static bool daemon_open(struct lib_runtime *runtime, struct cody_error *error)
{
    return cody_daemon_connect(daemon_of(runtime), runtime->settings->socket, error) &&
           cody_daemon_attend(daemon_of(runtime), lib_cancelled, NULL, error);
}

static bool daemon_record(struct lib_runtime *runtime, const struct cody_record_options *options,
                          struct cody_buffer *recording, struct cody_record_stats *stats,
                          struct cody_error *error)
{
    const struct cody_record_request *request = &options->request;
    const struct cody_buffer plan = {.data = (uint8_t *)request->plan, .size = request->plan_size};
    bool recorded = false;
    bool done =
        cody_daemon_record(daemon_of(runtime), &plan, request->fresh, recording, &recorded, error);

    stats->attempts = recorded;
    return done;
}

static bool daemon_load(struct lib_runtime *runtime, const struct lib_files *recordings,
                        struct cody_error *error)
{
    struct cody_daemon *daemon = daemon_of(runtime);

    if (!(runtime->is_language
              ? cody_daemon_load_language(daemon, recordings->contents, *recordings->paths, error)
              : cody_daemon_load(daemon, recordings->contents, recordings->paths, recordings->count,
                                 error)))
        return cody_error_blame(error, CODY_CAUSE_REFUSED);
    runtime->bindings = daemon->bindings;
    runtime->count = daemon->count;
    lib_runtime_stage(runtime);
    return true;
}

static bool daemon_begin_weights(struct lib_runtime *runtime, uint64_t size,
                                 struct cody_error *error)
{
    return cody_daemon_begin_weights(daemon_of(runtime), size, error);
}

static bool daemon_write_weights(struct lib_runtime *runtime, const void *data, size_t size,
                                 struct cody_error *error)
{
    return cody_daemon_write_weights(daemon_of(runtime), data, size, error);
}

static bool daemon_run(struct lib_runtime *runtime, struct cody_error *error)
{
    return cody_daemon_run(daemon_of(runtime), runtime->data, error);
}

static bool daemon_step(struct lib_runtime *runtime, const struct cody_step *step, uint32_t *id,
                        struct cody_error *error)
{
    return cody_daemon_step(daemon_of(runtime), step, id, error);
}

static void daemon_close(struct lib_runtime *runtime)
{
    lib_runtime_unstage(runtime);
    cody_daemon_close(daemon_of(runtime));
}

const struct lib_runtime_ops lib_daemon_ops = {
    .size = sizeof(struct remote),
    .open = daemon_open,
    .record = daemon_record,
    .load = daemon_load,
    .begin_weights = daemon_begin_weights,
    .write_weights = daemon_write_weights,
    .run = daemon_run,
    .step = daemon_step,
    .close = daemon_close,
};
