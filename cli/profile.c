/* cody profile: records a model, replays it once on a simulated GPU, and prints what that counted.
 */
#include <stdlib.h>
#include <strings.h>

#include "cli/batch.h"
#include "cli/counts.h"
#include "cli/model.h"
#include "cli/recording.h"
#include "client/host/describe.h"
#include "client/host/model.h"
#include "client/record/record.h"
#include "proto/core/weights.h"

#define SIMULATED "sim:"

struct arguments {
    const char *source, *gpu, *weights;
    bool json, has_cloud, of_prompt;
    struct cody_address cloud;
    struct cli_model_options model;
    struct cli_tensors tensors;
};

struct profile {
    const struct arguments *arguments;
    struct cody_workload workload;
    struct cli_replayer replayer;
    struct cody_model model;
    struct cli_counts counts;
    size_t jobs; /* so far; each dispatch is one */
};

static bool take_option(struct arguments *arguments, int option, struct cody_error *error)
{
    switch (option) {
    case 'g':
        return (arguments->gpu = optarg);
    case 'w':
        return (arguments->weights = optarg);
    case 'j':
        return (arguments->json = true);
    case 'p':
        return (arguments->of_prompt = true);
    case 'c':
        return (arguments->has_cloud = cody_address_parse(optarg, &arguments->cloud, error));
    case CLI_OPTION_INPUT:
        return !cli_tensors_option(&arguments->tensors, option, optarg, error);
    default:
        return !cli_model_option(&arguments->model, option, optarg, error);
    }
}

static enum cli_status parse(struct arguments *arguments, int argc, char **argv,
                             struct cody_error *error)
{
    static const struct option options[] = {
        {"gpu", required_argument, NULL, 'g'},
        {"json", no_argument, NULL, 'j'},
        {"chunk", no_argument, NULL, 'p'},
        {"weights", required_argument, NULL, 'w'},
        {"input", required_argument, NULL, CLI_OPTION_INPUT},
        {"cloud", required_argument, NULL, 'c'},
        CLI_MODEL_OPTIONS,
        {0},
    };

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;)
        if (!take_option(arguments, option, error))
            return CLI_USAGE;
    if (argc - optind != 1)
        return cli_usage(error, "give one model or plan");
    if (strncasecmp(arguments->gpu, SIMULATED, sizeof(SIMULATED) - 1) != 0)
        return cli_usage(error, "only a simulation counts, and %s is none; give one such as %s",
                         arguments->gpu, CODY_GPU_DEFAULT);
    arguments->source = argv[optind];
    arguments->model.gpu = arguments->gpu;
    return CLI_DONE;
}

static void count_job(void *user, const struct cody_gpu_counts *job)
{
    struct profile *profile = user;

    if (profile->jobs < profile->workload.plan.dispatch_count)
        profile->counts.dispatches[profile->jobs] = *job;
    profile->jobs++;
}

/* A dry run needs no shader to run, so it gets a GPU of its own, which runs none. */
static bool record(const struct profile *profile, struct cody_buffer *recording,
                   struct cody_error *error)
{
    const struct arguments *arguments = profile->arguments;
    const struct cody_record_options options = {
        .request = {.plan = profile->workload.bytes.data,
                    .plan_size = profile->workload.bytes.size},
        .gpu = cody_gpu_open(arguments->gpu, &(struct cody_gpu_options){.timing = true}, error),
        .cloud = arguments->has_cloud ? &arguments->cloud : NULL,
    };
    struct cody_record_stats stats = {0};
    bool recorded = options.gpu && cody_record(&options, recording, &stats, error);

    cody_gpu_close(options.gpu);
    if (recorded)
        cody_recording_set_annex(recording, cody_workload_annex(&profile->workload));
    return recorded;
}

/* One attempt, since another would count its jobs again. Simulated time has no limit. */
static bool load(struct profile *profile, struct cody_error *error)
{
    const struct cody_gpu_options options = {.counted = count_job, .user = profile};
    struct cli_replayer *replayer = &profile->replayer;
    struct cody_buffer recording = {0};

    replayer->config = (struct cody_replay_config){
        .attempts = 1, .job_timeout_us = UINT32_MAX, .run_timeout_us = UINT64_MAX};
    bool loaded = record(profile, &recording, error) &&
                  (replayer->gpu = cody_gpu_open(profile->arguments->gpu, &options, error)) &&
                  cli_replayer_start(replayer, error) &&
                  cody_model_add(&profile->model, &replayer->config, &recording,
                                 profile->arguments->source, profile->arguments->gpu, error);

    cody_buffer_free(&recording);
    return loaded;
}

/* Every input and weight starts as zeros, and the weights then get their values if there are any.
 */
static bool bind(struct profile *profile, struct cody_error *error)
{
    struct cody_replay *replay = profile->model.layers->replay;
    const struct cody_replay_info *info = cody_replay_info(replay);
    const struct cody_buffer *weights = &profile->workload.weights;

    profile->counts.gpu_bytes = info->gpu_bytes;
    profile->counts.has_weights = weights->size;
    for (uint32_t i = 0; i < info->binding_count; i++) {
        const struct cody_binding *binding = &info->bindings[i];
        bool is_weight = cody_weights_cover(binding);
        void *zeros;

        profile->counts.weight_bytes += is_weight ? cody_binding_size(binding) : 0;
        profile->counts.cache_bytes +=
            binding->role == CODY_ROLE_CACHE ? cody_binding_size(binding) : 0;
        if ((is_weight ? !weights->size : binding->role == CODY_ROLE_INPUT) &&
            cody_replay_address(replay, i, &zeros))
            return cody_fail(error, "out of memory for %s", binding->name);
    }
    return !weights->size ||
           cody_model_bind_weights(&profile->model, weights->data, weights->size, error);
}

/* Every job runs even if a check fails, and zeros may well fail one that real data would pass. */
static bool replay(void *context, void *const *inputs, struct cody_error *error)
{
    struct profile *profile = context;
    uint32_t dispatches = profile->workload.plan.dispatch_count;

    if (inputs && !cody_model_bind_inputs(&profile->model, inputs, error))
        return false;
    enum cody_status status = cody_model_run(&profile->model, NULL, error);

    if (status == CODY_CHECK_FAILED) {
        cody_error_prefix(error, "the counts are of a run that failed a check");
        cli_notice(error->text);
    } else if (status) {
        cody_gpu_explain(profile->replayer.gpu, (struct cody_gpu_usage){0}, error);
        return false;
    }
    return profile->jobs == dispatches ||
           cody_fail(error, "cannot tell the layers apart: %u dispatches ran as %zu jobs",
                     dispatches, profile->jobs);
}

static bool replay_inputs(struct profile *profile, struct cody_error *error)
{
    struct cli_batch *batch = cli_batch_open(&profile->arguments->tensors, profile->model.bindings,
                                             profile->model.count, NULL, error);
    bool done = batch &&
                (!cli_batch_names(batch) ||
                 cody_fail(error, "a profile is of one run; give --input files, not folders")) &&
                cli_batch_run(batch, replay, profile, error);

    cli_batch_close(batch);
    return done;
}

static bool load_workload(struct cody_workload *workload, const struct arguments *arguments,
                          struct cody_error *error)
{
    struct cody_workload whole;

    if (!arguments->of_prompt)
        return cli_model_load_weighted(workload, arguments->source, arguments->weights,
                                       &arguments->model, error);
    if (!cli_model_load(&whole, arguments->source, &arguments->model, false, error))
        return false;
    bool loaded = cody_workload_is_language(&whole)
                      ? cody_workload_prompt(&whole, workload, error)
                      : cody_fail(error, "--chunk is for a language model; leave it out");

    cody_workload_free(&whole);
    if (!loaded)
        cody_workload_free(workload);
    return loaded;
}

static bool measure(const struct arguments *arguments, struct cody_error *error)
{
    struct profile profile = {.arguments = arguments};

    if (!load_workload(&profile.workload, arguments, error))
        return false;
    struct cli_counts *counts = &profile.counts;

    counts->workload = &profile.workload;
    counts->gpu = arguments->gpu;
    counts->has_inputs = arguments->tensors.input_count;
    counts->dispatches =
        cody_alloc(profile.workload.plan.dispatch_count, sizeof(*counts->dispatches));
    bool done = load(&profile, error) && bind(&profile, error);

    cody_buffer_wipe(&profile.workload.weights);
    done = done &&
           (counts->has_inputs ? replay_inputs(&profile, error) : replay(&profile, NULL, error));
    if (done && arguments->json)
        done = cli_counts_print_json(counts, error);
    else if (done)
        cli_counts_print(counts);
    cody_model_close(&profile.model);
    cody_gpu_close(profile.replayer.gpu);
    cody_workload_free(&profile.workload);
    free(counts->dispatches);
    return done;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments arguments = {.gpu = CODY_GPU_DEFAULT};
    enum cli_status status = parse(&arguments, argc, argv, error);

    if (!status && !measure(&arguments, error))
        status = CLI_FAILED;
    cli_model_options_free(&arguments.model);
    cli_tensors_free(&arguments.tensors);
    return status;
}

static const struct cli_command command = {
    .name = "profile",
    .summary = "count each layer's jobs, instructions and bytes on a simulated GPU",
    .usage =
        "MODEL|PLAN [OPTIONS]\n\n"
        "Records the model and replays it once. The counts are simulated, and are no times.\n\n"
        "  --gpu NAME           a simulation from `cody gpus`; by default " CODY_GPU_DEFAULT "\n"
        "  --json               prints JSON, which also has each dispatch\n"
        "  --chunk              of a language model: a chunk of a prompt, in place of a token\n"
        "  --input [NAME=]FILE  one for each input; without any, the inputs are zeros\n"
        "  --weights FILE       a model or a weights file; without it, a plan's are zeros\n"
        "  --cloud HOST:PORT    where to record; by default a private cloud on this "
        "machine\n" CLI_MODEL_USAGE,
    .run = run,
};
CLI_REGISTER(command);
