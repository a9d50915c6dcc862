#include "lib/runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/host/host.h"
#include "lib/call.h"
#include "lib/report.h"

static void undo_open(void *runtime)
{
    lib_runtime_close(runtime);
}

struct lib_runtime *lib_runtime_open(const struct lib_settings *settings, struct lib_bundle *bundle,
                                     struct cody_error *error)
{
    static const struct lib_runtime_ops *const tables[] = {
        [CODY_RUNTIME_PROCESS] = &lib_process_ops,
        [CODY_RUNTIME_DAEMON] = &lib_daemon_ops,
        [CODY_RUNTIME_TEE] = &lib_trusted_ops,
        [CODY_RUNTIME_DAEMON_TEE] = &lib_trusted_ops,
    };
    const struct lib_runtime_ops *ops = tables[settings->runtime];
    struct lib_runtime *runtime = cody_alloc(1, ops->size);

    runtime->ops = ops;
    runtime->settings = settings;
    runtime->bundle = bundle;
    cody_undo_add(&runtime->undo, undo_open, runtime);
    if (ops->open(runtime, error))
        return runtime;
    cody_error_blame(error, CODY_CAUSE_RUNTIME);
    lib_runtime_close(runtime);
    return NULL;
}

void lib_runtime_close(struct lib_runtime *runtime)
{
    if (!runtime)
        return;
    cody_undo_drop(&runtime->undo);
    runtime->ops->close(runtime);
    lib_bundle_close(runtime->bundle);
    free(runtime);
}

bool lib_runtime_record(struct lib_runtime *runtime, const struct cody_workload *workload,
                        struct cody_buffer *recording, struct cody_record_stats *stats,
                        struct cody_buffer *trace, struct cody_error *error)
{
    struct cody_record_options options = runtime->settings->record;

    options.request.plan = workload->bytes.data;
    options.request.plan_size = workload->bytes.size;
    options.user = trace;
    options.executed = trace ? lib_trace_action : NULL;
    *stats = (struct cody_record_stats){0};
    if (!runtime->ops->record(runtime, &options, recording, stats, error))
        return cody_error_blame(error, CODY_CAUSE_CLOUD);
    cody_recording_set_annex(recording, cody_workload_annex(workload));
    if (runtime->gpu)
        lib_progress(
            "Recorded %" PRIu64 " jobs on %s in %.1f s, blocking for %" PRIu64 " round trips",
            stats->counts.jobs, runtime->gpu, stats->seconds, stats->counts.blocking_round_trips);
    return true;
}

void lib_runtime_stage(struct lib_runtime *runtime)
{
    runtime->data = cody_alloc(runtime->count, sizeof(*runtime->data));
    for (size_t i = 0; i < runtime->count; i++) {
        const struct cody_binding *binding = &runtime->bindings[i];

        if (binding->role == CODY_ROLE_INPUT || binding->role == CODY_ROLE_OUTPUT)
            runtime->data[i] = cody_alloc(cody_binding_size(binding), 1);
    }
}

void lib_runtime_unstage(struct lib_runtime *runtime)
{
    for (size_t i = 0; runtime->data && i < runtime->count; i++) {
        if (runtime->data[i])
            explicit_bzero(runtime->data[i], cody_binding_size(&runtime->bindings[i]));
        free(runtime->data[i]);
    }
    free(runtime->data);
    runtime->data = NULL;
}
