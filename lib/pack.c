/* cody_pack: a compiled model, its layers and their recordings, to be saved as files. */
#include <stdlib.h>

#include "base/file.h"
#include "lib/call.h"
#include "lib/report.h"
#include "lib/runtime.h"
#include "lib/target.h"
#include "workload/layers.h"

struct dry_run {
    struct cody_buffer recording, trace;
    struct cody_record_stats stats;
    bool has_stats, has_trace;
};

struct cody_pack {
    struct lib_settings *settings; /* a layer borrows the whole's */
    struct cody_workload workload;
    struct dry_run dry_run;
    struct cody_pack *layers;
    size_t layer_count;
    bool is_layer;
};

#define TRY_PACK(call, pack)                                                                       \
    LIB_TRY (call, (pack) ? (pack)->settings->options : NULL)                                      \
        if (lib_given(pack, "pack", &(call)->error))

static struct cody_pack *open_pack(const char *path, unsigned flags,
                                   const struct cody_options *given, struct cody_error *error)
{
    struct cody_pack *pack = cody_alloc(1, sizeof(*pack));

    if (lib_path_given(path, error) &&
        (!(flags & ~CODY_PACK_WEIGHTS) ||
         cody_fail_as(error, CODY_CAUSE_ARGUMENT, "unknown flags 0x%x", flags)) &&
        (pack->settings = lib_settings_read(given, error))) {
        struct cody_workload_options options = lib_compile_options(pack->settings);
        const struct cody_plan *plan = &pack->workload.plan;

        options.with_weights = flags & CODY_PACK_WEIGHTS;
        if (cody_workload_load(&pack->workload, path, &options, error)) {
            lib_progress("Packed %u dispatches of %u kernels into a plan of %zu bytes",
                         plan->dispatch_count, plan->kernel_count, pack->workload.bytes.size);
            return pack;
        }
    }
    cody_pack_close(pack);
    return NULL;
}

struct cody_pack *cody_pack_open(const char *path, unsigned flags,
                                 const struct cody_options *options, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY (&call, options)
        call.done = (call.result = open_pack(path, flags, options, &call.error));
    lib_leave(&call, CODY_CAUSE_FILE, failure);
    return call.result;
}

static void free_dry_run(struct dry_run *dry_run)
{
    cody_buffer_free(&dry_run->recording);
    cody_buffer_free(&dry_run->trace);
    *dry_run = (struct dry_run){0};
}

/* The pack gets the results only at the end, since running out of memory would free them. */
static bool record(struct cody_pack *pack, struct cody_error *error)
{
    struct dry_run run = {.has_trace = lib_number(pack->settings->options, CODY_OPTION_TRACE)};

    free_dry_run(&pack->dry_run);
    struct lib_runtime *runtime = lib_runtime_open(pack->settings, NULL, error);

    if (!runtime)
        return false;
    if (!pack->workload.annex.place.index)
        lib_check_target(pack->settings, &pack->workload);
    bool recorded = lib_runtime_record(runtime, &pack->workload, &run.recording, &run.stats,
                                       run.has_trace ? &run.trace : NULL, error);

    run.has_stats = recorded && runtime->gpu;
    if (!recorded)
        cody_buffer_free(&run.recording);
    lib_runtime_close(runtime);
    pack->dry_run = run;
    return recorded;
}

bool cody_pack_record(struct cody_pack *pack, struct cody_failure *failure)
{
    struct lib_call call;

    TRY_PACK (&call, pack)
        call.done = record(pack, &call.error);
    return lib_leave(&call, CODY_CAUSE_CLOUD, failure);
}

bool cody_pack_has(const struct cody_pack *pack, enum cody_file_kind kind)
{
    if (!pack)
        return false;
    switch (kind) {
    case CODY_FILE_PLAN:
        return true;
    case CODY_FILE_WEIGHTS:
        return pack->workload.weights.size;
    case CODY_FILE_RECORDING:
        return pack->dry_run.recording.size;
    case CODY_FILE_STATS:
        return pack->dry_run.has_stats;
    case CODY_FILE_TRACE:
        return pack->dry_run.has_trace;
    default:
        return false;
    }
}

static bool save_plan(const struct cody_pack *pack, const char *path, struct cody_error *error)
{
    struct cody_buffer file = {0};

    cody_workload_file(&pack->workload, &file);
    bool saved = cody_file_write(path, file.data, file.size, 0666, error);

    cody_buffer_free(&file);
    return saved;
}

static bool save(const struct cody_pack *pack, enum cody_file_kind kind, const char *path,
                 struct cody_error *error)
{
    const struct cody_buffer *weights = &pack->workload.weights;
    const struct dry_run *run = &pack->dry_run;

    if (!cody_pack_has(pack, kind))
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "the pack has no such file to write to %s: it has not been made", path);
    switch (kind) {
    case CODY_FILE_PLAN:
        return save_plan(pack, path, error);
    case CODY_FILE_WEIGHTS:
        return cody_file_write(path, weights->data, weights->size, 0600, error);
    case CODY_FILE_RECORDING:
        return cody_file_write(path, run->recording.data, run->recording.size, 0666, error);
    case CODY_FILE_STATS:
        return lib_write_stats(path, &run->stats, run->recording.size, error);
    default:
        return lib_write_trace(path, &run->trace, &run->recording, error);
    }
}

bool cody_pack_save(const struct cody_pack *pack, enum cody_file_kind kind, const char *path,
                    struct cody_failure *failure)
{
    struct lib_call call;

    TRY_PACK (&call, pack)
        call.done = lib_path_given(path, &call.error) && save(pack, kind, path, &call.error);
    return lib_leave(&call, CODY_CAUSE_FILE, failure);
}

static bool split(struct cody_pack *pack, struct cody_error *error)
{
    struct cody_workload *workloads;
    size_t count;

    if (pack->is_layer)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "a layer cannot be split again");
    if (!cody_workload_split(&pack->workload, &workloads, &count, error))
        return false;
    pack->layers = cody_alloc(count, sizeof(*pack->layers));
    pack->layer_count = count;
    for (size_t i = 0; i < count; i++)
        pack->layers[i] = (struct cody_pack){
            .settings = pack->settings, .workload = workloads[i], .is_layer = true};
    free(workloads);
    return true;
}

size_t cody_pack_split(struct cody_pack *pack, struct cody_failure *failure)
{
    struct lib_call call;

    TRY_PACK (&call, pack)
        call.done = pack->layers || split(pack, &call.error);
    return lib_leave(&call, CODY_CAUSE_UNSUPPORTED, failure) && pack ? pack->layer_count : 0;
}

struct cody_pack *cody_pack_layer(struct cody_pack *pack, size_t index)
{
    return pack && index < pack->layer_count ? &pack->layers[index] : NULL;
}

static void empty(struct cody_pack *pack)
{
    cody_buffer_wipe(&pack->workload.weights);
    cody_workload_free(&pack->workload);
    free_dry_run(&pack->dry_run);
}

void cody_pack_close(struct cody_pack *pack)
{
    if (!pack || pack->is_layer)
        return;
    for (size_t i = 0; i < pack->layer_count; i++)
        empty(&pack->layers[i]);
    free(pack->layers);
    empty(pack);
    lib_settings_free(pack->settings);
    free(pack);
}
