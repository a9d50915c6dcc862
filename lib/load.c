#include "lib/load.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "client/host/describe.h"
#include "client/host/host.h"
#include "client/host/kept.h"
#include "lib/call.h"
#include "lib/weights.h"
#include "proto/core/weights.h"

#define KEPT_FOLDER "recordings"
#define KEPT_BYTES (256u << 20)

struct loading {
    const char *path;
    const struct lib_settings *settings;
    struct lib_runtime *runtime;
    struct lib_files recordings;
    struct cody_workload workload;
    uint8_t key[CODY_DIGEST_SIZE]; /* of the plan and the GPU */
};

static bool make_key(struct loading *loading, struct cody_error *error)
{
    struct lib_runtime *runtime = loading->runtime;
    struct cody_buffer all = {0};

    cody_buffer_add(&all, loading->workload.digest, CODY_DIGEST_SIZE);
    bool made = !runtime->ops->identify || runtime->ops->identify(runtime, &all, error);

    if (!runtime->ops->identify)
        cody_buffer_printf(&all, "%s", runtime->gpu);
    /* A bundle runs only on a recording of its own cloud. */
    if (runtime->bundle)
        cody_buffer_add(&all, &runtime->bundle->file->manifest.cloud_root, sizeof(struct cody_id));
    cody_sha256(all.data, all.size, loading->key);
    cody_buffer_free(&all);
    return made;
}

/*
 * A kept file may be damaged, or of a cloud that is no longer trusted. Returns false only for a
 * failure that recording again would not mend.
 */
static bool load_kept(struct loading *loading, bool *loaded, struct cody_error *error)
{
    struct cody_buffer *file = loading->recordings.contents;

    if (!cody_kept_get(KEPT_FOLDER, geteuid(), loading->key, file) ||
        memcmp(cody_recording_peek(file).header.plan_digest, loading->workload.digest,
               CODY_DIGEST_SIZE) != 0)
        return true;
    cody_recording_set_annex(file, cody_workload_annex(&loading->workload));
    if ((*loaded = loading->runtime->ops->load(loading->runtime, &loading->recordings, error)))
        return true;
    enum cody_cause cause = cody_error_cause(error);

    return cause == CODY_CAUSE_FILE || cause == CODY_CAUSE_REFUSED || cause == CODY_CAUSE_GPU;
}

static bool record_and_keep(struct loading *loading, struct cody_error *error)
{
    struct cody_buffer *file = loading->recordings.contents;
    struct cody_record_stats stats;
    struct cody_error line;

    cody_buffer_free(file);
    if (!lib_runtime_record(loading->runtime, &loading->workload, file, &stats, NULL, error))
        return false;
    if (stats.attempts)
        lib_progress("Recorded %s on its first use", loading->path);
    if (loading->runtime->gpu &&
        !cody_kept_put(KEPT_FOLDER, geteuid(), loading->key, file, KEPT_BYTES, &line)) {
        cody_error_prefix(&line, "the recording is not kept, so the next start needs the cloud");
        lib_notice(line.text);
    }
    return true;
}

static bool find_or_record(struct loading *loading, struct cody_error *error)
{
    struct lib_runtime *runtime = loading->runtime;
    bool loaded = false;

    lib_files_add(&loading->recordings, cody_format("%s", loading->path));
    if (runtime->gpu && !make_key(loading, error))
        return false;
    if (runtime->gpu && !loading->settings->record.request.fresh &&
        !load_kept(loading, &loaded, error))
        return false;
    return loaded || (record_and_keep(loading, error) &&
                      runtime->ops->load(runtime, &loading->recordings, error));
}

/* Found out before the dry run rather than after it. */
static bool check_needs_no_weights(const struct loading *loading, struct cody_error *error)
{
    const struct cody_workload *workload = &loading->workload;

    for (uint32_t i = 0; i < workload->plan.buffer_count; i++)
        if (cody_weights_cover(&workload->bindings[i]))
            return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                                "%s is a plan, which holds no weights; give the model or its "
                                "weights file with --weights",
                                loading->path);
    return true;
}

static bool load_workload(struct loading *loading, const char *weights, struct cody_error *error)
{
    struct cody_workload_options options = loading->settings->compile;
    struct cody_workload *workload = &loading->workload;

    options.keep_model = !weights;
    return cody_workload_load(workload, loading->path, &options, error) &&
           (weights || workload->model || check_needs_no_weights(loading, error)) &&
           (loading->runtime = lib_runtime_open(loading->settings, NULL, error)) &&
           find_or_record(loading, error) &&
           (!workload->model || lib_weights_bind_own(loading->runtime, workload, error));
}

static bool load_bundle(struct loading *loading, struct cody_error *error)
{
    const struct lib_settings *settings = loading->settings;
    struct lib_bundle *bundle =
        cody_workload_load(&loading->workload, loading->path, &settings->compile, error)
            ? lib_bundle_open(loading->path, loading->workload.digest, settings, error)
            : NULL;

    return bundle && (loading->runtime = lib_runtime_open(settings, bundle, error)) &&
           find_or_record(loading, error) &&
           loading->runtime->ops->bind_sealed_weights(loading->runtime, error);
}

static bool load_recordings(struct loading *loading, struct cody_error *error)
{
    return lib_recordings_read(&loading->recordings, loading->path, loading->settings, error) &&
           (loading->runtime = lib_runtime_open(loading->settings, NULL, error)) &&
           loading->runtime->ops->load(loading->runtime, &loading->recordings, error);
}

struct lib_runtime *lib_load(const char *path, const struct lib_settings *settings,
                             struct cody_error *error)
{
    const char *weights = lib_text(settings->options, CODY_OPTION_WEIGHTS);
    struct loading loading = {.path = path, .settings = settings};
    bool loaded =
        (lib_holds_recordings(path, settings) ? load_recordings(&loading, error)
         : cody_path_is_bundle(path)          ? load_bundle(&loading, error)
                                              : load_workload(&loading, weights, error)) &&
        (!weights || lib_weights_bind(loading.runtime, &loading.recordings, weights, error));

    cody_workload_free(&loading.workload);
    lib_files_free(&loading.recordings);
    if (loaded)
        return loading.runtime;
    lib_runtime_close(loading.runtime);
    return NULL;
}
