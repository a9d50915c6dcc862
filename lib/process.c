/* The runtime that is this process: it drives a GPU itself, and tensors lie in the GPU's pages. */
#include <stdlib.h>
#include <string.h>

#include "client/host/describe.h"
#include "client/host/model.h"
#include "lib/call.h"
#include "lib/runtime.h"
#include "lib/shared_gpu.h"
#include "proto/net/credentials.h"

struct process {
    struct lib_runtime runtime;
    struct lib_gpu *gpu;
    struct cody_pinned_roots roots;
    struct cody_model model;
    struct cody_replay *stepped; /* last, of a language model's two */
};

/* The replay that may keep the GPU. Layers take turns, so none of them does. */
static struct cody_replay *whole_replay(const struct process *process)
{
    return process->model.layer_count == 1 ? process->model.layers->replay : process->stepped;
}

static bool process_open(struct lib_runtime *runtime, struct cody_error *error)
{
    struct process *process = (struct process *)runtime;

    if ((process->gpu = lib_gpu_open(runtime->settings->options, error)))
        runtime->gpu = cody_gpu_name(lib_gpu_device(process->gpu));
    return process->gpu;
}

static bool process_record(struct lib_runtime *runtime, const struct cody_record_options *options,
                           struct cody_buffer *recording, struct cody_record_stats *stats,
                           struct cody_error *error)
{
    struct process *process = (struct process *)runtime;
    struct cody_record_options here = *options;
    struct lib_turn turn;

    here.gpu = lib_gpu_device(process->gpu);
    if (!lib_turn_begin(&turn, process->gpu, error))
        return false;
    bool done = cody_status_check(lib_turn_hand_over(&turn, NULL), error) &&
                cody_record(&here, recording, stats, error);

    lib_turn_end(&turn);
    return done;
}

static bool add_layers(struct process *process, const struct lib_files *recordings,
                       struct cody_error *error)
{
    const struct cody_options *options = process->runtime.settings->options;
    struct cody_replay_config config = {
        .host = &cody_process_host,
        .port = cody_gpu_port(lib_gpu_device(process->gpu)),
        .roots = cody_roots_of(&process->roots),
        .max_gpu_bytes = lib_number(options, CODY_OPTION_MAX_MEMORY),
        .allow_simulated = lib_number(options, CODY_OPTION_ALLOW_SIMULATED),
        .keep_gpu = recordings->count == 1 && lib_number(options, CODY_OPTION_KEEP_GPU),
        .attempts = (uint32_t)lib_number(options, CODY_OPTION_ATTEMPTS),
        .job_timeout_us = process->runtime.settings->record.job_timeout_us,
        .should_yield = lib_cancelled,
    };

    if (process->runtime.is_language)
        return cody_model_add_language(&process->model, &config, recordings->contents,
                                       *recordings->paths, process->runtime.gpu, error);
    for (size_t i = 0; i < recordings->count; i++) {
        if (!cody_model_add(&process->model, &config, &recordings->contents[i],
                            recordings->paths[i], process->runtime.gpu, error))
            return false;
        if (!config.max_gpu_bytes)
            continue;
        config.max_gpu_bytes -= cody_replay_info(process->model.layers[i].replay)->gpu_bytes;
        config.max_gpu_bytes += !config.max_gpu_bytes; /* zero would be no cap */
    }
    return true;
}

static bool find_tensors(struct process *process, struct cody_error *error)
{
    const struct cody_model *model = &process->model;
    struct lib_runtime *runtime = &process->runtime;
    enum cody_status status = CODY_OK;

    runtime->bindings = model->bindings;
    runtime->count = model->count;
    runtime->data = cody_resize(runtime->data, model->count, sizeof(*runtime->data));
    for (size_t i = 0; i < model->count && !status; i++)
        status = cody_replay_address(model->buffers[i].replay, model->buffers[i].index,
                                     &runtime->data[i]);
    return cody_status_check(status, error);
}

static bool process_load(struct lib_runtime *runtime, const struct lib_files *recordings,
                         struct cody_error *error)
{
    struct process *process = (struct process *)runtime;
    struct lib_turn turn;

    if (!cody_roots_load(&process->roots, error) || !lib_turn_begin(&turn, process->gpu, error))
        return false;
    bool loaded = cody_status_check(lib_turn_hand_over(&turn, NULL), error) &&
                  add_layers(process, recordings, error) && find_tensors(process, error);

    if (!loaded)
        cody_model_close(&process->model);
    lib_turn_end(&turn);
    return loaded;
}

static bool process_begin_weights(struct lib_runtime *runtime, uint64_t size,
                                  struct cody_error *error)
{
    return cody_weights_reader_begin(&((struct process *)runtime)->model.weights, size, error);
}

static bool process_write_weights(struct lib_runtime *runtime, const void *data, size_t size,
                                  struct cody_error *error)
{
    struct process *process = (struct process *)runtime;
    struct lib_turn turn;

    if (!lib_turn_begin(&turn, process->gpu, error))
        return false;
    bool written = cody_weights_reader_write(&process->model.weights, data, size, error);

    lib_turn_end(&turn);
    return written;
}

static void tell_of_retries(const struct cody_model *model)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        unsigned attempts = cody_replay_report(model->layers[i].replay)->attempts;
        struct cody_error line;

        if (attempts == 1)
            continue;
        cody_error_set(&line, "%s ran at attempt %u, after a reset", model->layers[i].path,
                       attempts);
        lib_notice(line.text);
    }
}

static bool run_layers(struct process *process, struct cody_error *error)
{
    const struct cody_gpu *gpu = lib_gpu_device(process->gpu);
    struct cody_gpu_usage before = cody_gpu_usage(gpu);

    cody_model_rewind(&process->model);
    enum cody_status status = cody_model_run(&process->model, NULL, error);

    if (status == CODY_OK)
        tell_of_retries(&process->model);
    else if (status != CODY_CHECK_FAILED)
        cody_gpu_explain(gpu, before, error);
    return status == CODY_OK;
}

static bool process_run(struct lib_runtime *runtime, struct cody_error *error)
{
    struct process *process = (struct process *)runtime;
    struct lib_turn turn;

    if (!lib_turn_begin(&turn, process->gpu, error))
        return false;
    bool done = cody_status_check(lib_turn_hand_over(&turn, whole_replay(process)), error) &&
                run_layers(process, error);

    lib_turn_end(&turn);
    return done;
}

static bool take_step(struct process *process, const struct cody_step *step, uint32_t *id,
                      struct cody_error *error)
{
    const struct cody_gpu *gpu = lib_gpu_device(process->gpu);
    struct cody_gpu_usage before = cody_gpu_usage(gpu);
    enum cody_status status = cody_decoder_step(&process->model.decoder, step, id, error);

    if (status && status != CODY_CHECK_FAILED && status != CODY_MISUSE)
        cody_gpu_explain(gpu, before, error);
    return !status;
}

static bool process_step(struct lib_runtime *runtime, const struct cody_step *step, uint32_t *id,
                         struct cody_error *error)
{
    struct process *process = (struct process *)runtime;
    struct lib_turn turn;

    if (!step->count)
        return runtime->ops->release_gpu(runtime, error);
    if (!lib_turn_begin(&turn, process->gpu, error))
        return false;
    process->stepped = cody_decoder_replay(&process->model.decoder, step);
    bool done = cody_status_check(lib_turn_hand_over(&turn, process->stepped), error) &&
                take_step(process, step, id, error);

    lib_turn_end(&turn);
    return done;
}

static bool process_release_gpu(struct lib_runtime *runtime, struct cody_error *error)
{
    struct process *process = (struct process *)runtime;
    struct lib_turn turn;

    lib_turn_begin(&turn, process->gpu, NULL);
    bool released = cody_status_check(lib_turn_give_up(&turn, whole_replay(process)), error);

    lib_turn_end(&turn);
    return released;
}

static void process_close(struct lib_runtime *runtime)
{
    struct process *process = (struct process *)runtime;
    struct lib_turn turn;

    if (!process->gpu)
        return;
    lib_turn_begin(&turn, process->gpu, NULL);
    lib_turn_give_up(&turn, whole_replay(process));
    cody_model_close(&process->model);
    lib_turn_end(&turn);
    lib_gpu_close(process->gpu);
    free(runtime->data);
}

const struct lib_runtime_ops lib_process_ops = {
    .size = sizeof(struct process),
    .open = process_open,
    .record = process_record,
    .load = process_load,
    .begin_weights = process_begin_weights,
    .write_weights = process_write_weights,
    .run = process_run,
    .step = process_step,
    .close = process_close,
    .release_gpu = process_release_gpu,
};
