/* cody record: lends the GPU to a cloud for a dry run, and keeps the signed recording. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "base/signals.h"
#include "cli/library.h"
#include "client/gpushim/gpushim.h"

#define SECONDS_PER_DAY 86400u

struct arguments {
    const char *source, *output, *stats, *trace, *daemon;
    bool per_layer, in_tee, timing;
    bool has_gpu, has_cloud;
    bool chose_how;  /* by an option that gpushimd would not follow */
    bool needs_here; /* by one that the trusted client would not */
    struct cli_model_options model;
    struct cody_options *options;
};

static bool set_text(struct arguments *args, enum cody_option option, const char *value)
{
    cody_options_set_text(args->options, option, value);
    return true;
}

static bool parse_option(int option, char *value, struct arguments *args, struct cody_error *error)
{
    struct cody_options *options = args->options;

    if (cli_is_model_option(option))
        return cli_model_option(&args->model, option, value, error) == CLI_DONE;
    args->chose_how |= !strchr("ofDL", option);
    args->needs_here |= !!strchr("TwpLj", option);
    switch (option) {
    case 'D':
        return (args->daemon = value);
    case 'L':
        return (args->per_layer = true);
    case 'E':
        return (args->in_tee = true);
    case 'o':
        return (args->output = value);
    case 'S':
        return (args->stats = value);
    case 'T':
        cody_options_set_number(options, CODY_OPTION_TRACE, 1);
        return (args->trace = value);
    case 'f':
        cody_options_set_number(options, CODY_OPTION_FRESH, 1);
        return true;
    case 'g':
        return (args->has_gpu = set_text(args, CODY_OPTION_GPU, value));
    case 'c':
        return (args->has_cloud = set_text(args, CODY_OPTION_CLOUD, value));
    case 'm':
        return set_text(args, CODY_OPTION_MODE, value);
    case 'l':
        return set_text(args, CODY_OPTION_LINK, value);
    case 'k':
        return cli_options_number(options, CODY_OPTION_CONFIDENCE, "--confidence", value, 1,
                                  UINT8_MAX, 1, error);
    case 'p':
        return cli_options_number(options, CODY_OPTION_SPOOL, "--spool", value,
                                  CODY_ACTION_MAX_SIZE, CODY_GPUSHIM_MAX_BODY, 1, error);
    case 't':
        return cli_options_number(options, CODY_OPTION_CLOUD_TIMEOUT, "--timeout", value, 1,
                                  SECONDS_PER_DAY, 1, error);
    case 'j':
        return cli_options_job_timeout(options, value, error);
    case 'w':
        return cli_options_number(options, CODY_OPTION_MISPREDICT, "--mispredict", value, 1, ~0u, 1,
                                  error);
    case 'i':
        return cli_sim_option(value, &args->timing, error);
    default:
        return false;
    }
}

static bool parse(int argc, char **argv, struct arguments *args, struct cody_error *error)
{
    static const struct option options[] = {
        CLI_MODEL_OPTIONS,
        {"gpu", required_argument, NULL, 'g'},
        {"cloud", required_argument, NULL, 'c'},
        {"mode", required_argument, NULL, 'm'},
        {"link", required_argument, NULL, 'l'},
        {"sim", required_argument, NULL, 'i'},
        {"fresh", no_argument, NULL, 'f'},
        {"stats", required_argument, NULL, 'S'},
        {"trace", required_argument, NULL, 'T'},
        {"timeout", required_argument, NULL, 't'},
        {"job-timeout", required_argument, NULL, 'j'},
        {"spool", required_argument, NULL, 'p'},
        {"confidence", required_argument, NULL, 'k'},
        {"mispredict", required_argument, NULL, 'w'},
        {"per-layer", no_argument, NULL, 'L'},
        {"daemon", required_argument, NULL, 'D'},
        {"tee", no_argument, NULL, 'E'},
        {0},
    };

    for (int option; (option = cli_option(argc, argv, "o:", options, error)) != -1;)
        if (!parse_option(option, optarg, args, error))
            return false;
    if (optind != argc - 1)
        return cody_fail(error, "give one model or plan");
    if (args->in_tee && (!args->has_cloud || args->needs_here || args->timing))
        return cody_fail(error, "--tee needs --cloud, and goes without --trace, --mispredict, "
                                "--spool, --job-timeout, --per-layer and --sim timing");
    if (args->daemon && (args->in_tee ? args->has_gpu : args->chose_how))
        return cody_fail(
            error, "--daemon goes with --shape, --output, --fix, --precision, --target, --fresh "
                   "and --per-layer alone");
    if (args->per_layer && (args->stats || args->trace))
        return cody_fail(error, "--stats and --trace are for one recording, not --per-layer");
    args->source = argv[optind];
    if (!args->output)
        args->output = cli_model_output_as_path(&args->model);
    cli_options_place(args->options, args->daemon, args->in_tee);
    cli_options_add_model(args->options, &args->model);
    cody_options_set_number(args->options, CODY_OPTION_TIMING, args->timing);
    return cli_options_check(args->options, error) == CLI_DONE &&
           (args->output || cody_fail(error, "give the recording's file with -o"));
}

/* Found out before the dry run rather than after it. */
static bool check_outputs(const struct arguments *args, struct cody_error *error)
{
    return cody_output_claim(args->output, 0, error) && cody_output_claim(args->stats, 0, error) &&
           cody_output_claim(args->trace, 0, error);
}

static bool record(struct cody_pack *pack, struct cody_error *error)
{
    struct cody_failure failure;

    return cli_done(cody_pack_record(pack, &failure), &failure, error);
}

static bool record_whole(const struct arguments *args, struct cody_pack *pack,
                         struct cody_error *error)
{
    struct cody_error later;
    bool ok = record(pack, error) &&
              (!args->stats || cli_save(pack, CODY_FILE_STATS, args->stats, error));

    /* A failed run's trace is the one most wanted. */
    if (args->trace && !cli_save(pack, CODY_FILE_TRACE, args->trace, ok ? error : &later))
        return false;
    return ok && cli_save(pack, CODY_FILE_RECORDING, args->output, error);
}

static char *layer_path(const struct arguments *args, size_t layer)
{
    return cody_format("%s/%05zu.cody", args->output, layer);
}

/* No file is written until every layer is recorded. */
static bool record_layers(const struct arguments *args, struct cody_pack *pack,
                          struct cody_error *error)
{
    struct cody_failure failure;
    size_t count = cody_pack_split(pack, &failure);

    if (!cli_done(count, &failure, error))
        return false;
    char *path = layer_path(args, count);
    bool ok = access(path, F_OK) != 0 ||
              cody_fail(error, "%s is a layer of a longer model; give another folder", path);

    free(path);
    for (size_t i = 0; ok && i < count; i++) {
        ok = cody_output_claim(path = layer_path(args, i), CODY_OUTPUT_NEW_FOLDERS, error);
        free(path);
    }
    ok = ok && cody_folder_make(args->output, 0777, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = record(cody_pack_layer(pack, i), error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = cli_save(cody_pack_layer(pack, i), CODY_FILE_RECORDING, path = layer_path(args, i),
                      error);
        free(path);
    }
    return ok;
}

static bool record_model(const struct arguments *args, struct cody_error *error)
{
    struct cody_failure failure;

    if (!args->per_layer && !check_outputs(args, error))
        return false;
    struct cody_pack *pack = cody_pack_open(args->source, 0, args->options, &failure);
    bool ok = cli_done(pack, &failure, error) &&
              (args->per_layer ? record_layers : record_whole)(args, pack, error);

    cody_pack_close(pack);
    return ok;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments args = {.options = cli_options_new()};
    enum cli_status status = CLI_USAGE;

    if (parse(argc, argv, &args, error))
        status = record_model(&args, error) ? CLI_DONE : CLI_FAILED;
    cli_model_options_free(&args.model);
    cody_options_free(args.options);
    cody_signals_deliver();
    return status;
}

static const struct cli_command command = {
    .name = "record",
    .summary = "lend the GPU to a cloud for a dry run, and get a signed recording",
    .usage =
        "MODEL|PLAN -o FILE.cody [OPTIONS]\n\n"
        "The cloud gets the model's structure, never its weights.\n\n" CLI_GPU_USAGE
        "  --cloud HOST:PORT    default: a private cloud on this machine\n" CLI_MODEL_USAGE
        "  --fresh              bypass the cloud's store of finished recordings\n"
        "  --per-layer          -o names a folder, for one recording of each layer\n"
        "  --daemon SOCKET      records through gpushimd, or takes the one that it keeps\n"
        "  --tee                records in OP-TEE, or with --daemon in gpushimd's trusted client\n"
        "  --timeout SECONDS    for a silent or busy cloud (default 300)\n" CLI_JOB_TIMEOUT_USAGE
        "  --spool BYTES        actions kept before the GPU is taken (default 16 MiB)\n\n"
        "For measurements:\n"
        "  --mode MODE          naive, m, md, mds or stream (default)\n"
        "  --link LINK          simulates wifi, cellular or RTT_MS,MBIT\n"
        "  --sim full|timing    with timing, the simulated GPU runs no shader\n"
        "  --stats FILE.json    round trips, bytes and times\n"
        "  --trace FILE         each action as it ran, with its commit\n"
        "  --confidence K       mds predicts after K equal results (default 3)\n"
        "  --mispredict N       predicts the trace's result N wrongly, to force a rollback\n",
    .run = run,
};
CLI_REGISTER(command);
