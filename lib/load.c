#include "lib/load.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "client/host/describe.h"
#include "client/host/host.h"
#include "client/host/kept.h"
#include "lib/call.h"
#include "lib/target.h"
#include "lib/weights.h"
#include "proto/core/weights.h"

#define KEPT_FOLDER "recordings"
#define KEPT_BYTES (256u << 20)

/* A workload has one plan, or as a language model two. */
struct loading {
    const char *path;
    const struct lib_settings *settings;
    struct lib_runtime *runtime;
    struct lib_files recordings;
    struct cody_workload workload, prompt;
    struct lib_conversation *conversation;
    struct cody_buffer gpu; /* what tells it from others */
};

static const struct cody_workload *plan_at(const struct loading *loading, size_t index)
{
    return index ? &loading->prompt : &loading->workload;
}

static bool identify_gpu(struct loading *loading, struct cody_error *error)
{
    struct lib_runtime *runtime = loading->runtime;

    if (!runtime->ops->identify)
        cody_buffer_printf(&loading->gpu, "%s", runtime->gpu);
    else if (!runtime->ops->identify(runtime, &loading->gpu, error))
        return false;
    /* A bundle runs only on a recording of its own cloud. */
    if (runtime->bundle)
        cody_buffer_add(&loading->gpu, &runtime->bundle->file->manifest.cloud_root,
                        sizeof(struct cody_id));
    return true;
}

static struct cody_id key_of(const struct loading *loading, size_t index)
{
    struct cody_sha256 hash;
    struct cody_id key;

    cody_sha256_begin(&hash);
    cody_sha256_add(&hash, plan_at(loading, index)->digest, CODY_DIGEST_SIZE);
    cody_sha256_add(&hash, loading->gpu.data, loading->gpu.size);
    cody_sha256_end(&hash, key.bytes);
    return key;
}

static bool find_kept(struct loading *loading, size_t index)
{
    const struct cody_workload *workload = plan_at(loading, index);
    struct cody_buffer *file = &loading->recordings.contents[index];
    struct cody_id key = key_of(loading, index);

    if (!cody_kept_get(KEPT_FOLDER, geteuid(), key.bytes, file) ||
        memcmp(cody_recording_peek(file).header.plan_digest, workload->digest, CODY_DIGEST_SIZE) !=
            0)
        return false;
    cody_recording_set_annex(file, cody_workload_annex(workload));
    return true;
}

static bool record_and_keep(struct loading *loading, size_t index, struct cody_error *error)
{
    struct cody_buffer *file = &loading->recordings.contents[index];
    struct cody_id key = key_of(loading, index);
    struct cody_record_stats stats;
    struct cody_error line;

    cody_buffer_free(file);
    if (!index)
        lib_check_target(loading->settings, &loading->workload);
    if (!lib_runtime_record(loading->runtime, plan_at(loading, index), file, &stats, NULL, error))
        return false;
    if (stats.attempts && index + 1 == loading->recordings.count)
        lib_progress("Recorded %s on its first use", loading->path);
    if (loading->runtime->gpu &&
        !cody_kept_put(KEPT_FOLDER, geteuid(), key.bytes, file, KEPT_BYTES, &line)) {
        cody_error_prefix(&line, "the recording is not kept, so the next start needs the cloud");
        lib_notice(line.text);
    }
    return true;
}

/* A kept file may be damaged, or of a cloud that is no longer trusted. */
static bool may_be_stale(const struct cody_error *error)
{
    enum cody_cause cause = cody_error_cause(error);

    return cause == CODY_CAUSE_FILE || cause == CODY_CAUSE_REFUSED || cause == CODY_CAUSE_GPU;
}

static bool find_or_record(struct loading *loading, struct cody_error *error)
{
    struct lib_runtime *runtime = loading->runtime;
    struct lib_files *recordings = &loading->recordings;
    bool may_find = runtime->gpu && !loading->settings->record.request.fresh;
    bool is_kept[2] = {false, false};

    runtime->is_language = cody_workload_is_language(&loading->workload);
    if ((runtime->gpu && !identify_gpu(loading, error)) ||
        (runtime->is_language &&
         !cody_workload_prompt(&loading->workload, &loading->prompt, error)))
        return false;
    for (size_t i = 0; i <= runtime->is_language; i++)
        lib_files_add(recordings, cody_format("%s", loading->path));
    for (size_t i = 0; i <= runtime->is_language; i++)
        if (!(is_kept[i] = may_find && find_kept(loading, i)) &&
            !record_and_keep(loading, i, error))
            return false;
    if (runtime->ops->load(runtime, recordings, error))
        return true;
    if (!(is_kept[0] || is_kept[1]) || !may_be_stale(error))
        return false;
    for (size_t i = 0; i < CODY_COUNT(is_kept); i++)
        if (is_kept[i] && !record_and_keep(loading, i, error))
            return false;
    return runtime->ops->load(runtime, recordings, error);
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

/* Likewise. */
static bool open_conversation(struct loading *loading, struct cody_error *error)
{
    return !cody_workload_is_language(&loading->workload) ||
           (loading->conversation = lib_conversation_open(&loading->workload, error)) ||
           cody_fail_within(error, "%s", loading->path);
}

static bool load_workload(struct loading *loading, const char *weights, struct cody_error *error)
{
    struct cody_workload_options options = lib_compile_options(loading->settings);
    struct cody_workload *workload = &loading->workload;

    options.keep_model = !weights;
    return cody_workload_load(workload, loading->path, &options, error) &&
           (weights || workload->model || check_needs_no_weights(loading, error)) &&
           open_conversation(loading, error) &&
           (loading->runtime = lib_runtime_open(loading->settings, NULL, error)) &&
           find_or_record(loading, error) &&
           (!workload->model || lib_weights_bind_own(loading->runtime, workload, error));
}

static bool load_bundle(struct loading *loading, struct cody_error *error)
{
    const struct lib_settings *settings = loading->settings;
    struct lib_bundle *bundle =
        cody_workload_load(&loading->workload, loading->path, &settings->compile, error) &&
                open_conversation(loading, error)
            ? lib_bundle_open(loading->path, &loading->workload, settings, error)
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

/* A language model's weights go to its token's recording. */
static bool bind_weights(const struct loading *loading, const char *path, struct cody_error *error)
{
    struct lib_files takers = loading->recordings;

    takers.count -= loading->runtime->is_language;
    return lib_weights_bind(loading->runtime, &takers, path, error);
}

struct lib_runtime *lib_load(const char *path, const struct lib_settings *settings,
                             struct lib_conversation **conversation, struct cody_error *error)
{
    const char *weights = lib_text(settings->options, CODY_OPTION_WEIGHTS);
    struct loading loading = {.path = path, .settings = settings};
    bool loaded = (lib_holds_recordings(path, settings) ? load_recordings(&loading, error)
                   : cody_path_is_bundle(path)          ? load_bundle(&loading, error)
                                               : load_workload(&loading, weights, error)) &&
                  (!weights || bind_weights(&loading, weights, error));

    *conversation = loading.conversation;
    cody_buffer_free(&loading.gpu);
    cody_workload_free(&loading.prompt);
    cody_workload_free(&loading.workload);
    lib_files_free(&loading.recordings);
    if (loaded)
        return loading.runtime;
    lib_runtime_close(loading.runtime);
    return NULL;
}
