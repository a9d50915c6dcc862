/* cody run: runs a model, which is recorded on its first use, or with --host runs it as it is. */
#include "cli/host.h"
#include "cli/session.h"

struct arguments {
    struct cli_session request;
    bool on_host;
    const char *gpu_option; /* the last that --host has no use for */
};

static const struct option options[] = {
    {"host", no_argument, NULL, 'H'},
    {"cloud", required_argument, NULL, 'c'},
    {"broker", required_argument, NULL, 'b'},
    {"fresh", no_argument, NULL, 'f'},
    CLI_SESSION_OPTIONS,
    CLI_MODEL_OPTIONS,
    {0},
};

static bool suits_host(int option)
{
    return option == 'H' || option == 'w' || cli_is_model_option(option) ||
           option >= CLI_OPTION_INPUT;
}

static bool take_option(struct arguments *arguments, int option, struct cody_error *error)
{
    struct cli_session *request = &arguments->request;

    for (const struct option *known = options; known->name; known++)
        if (known->val == option && !suits_host(option))
            arguments->gpu_option = known->name;
    if (option == 'H')
        arguments->on_host = true;
    else
        return cli_session_option(request, option, optarg, error);
    return true;
}

static enum cli_status parse(struct arguments *arguments, int argc, char **argv,
                             struct cody_error *error)
{
    struct cli_session *request = &arguments->request;
    struct cli_tensors *tensors = &request->tensors;

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;)
        if (!take_option(arguments, option, error))
            return CLI_USAGE;
    if (argc - optind != 1)
        return cli_usage(error, "give one model, plan or bundle");
    if (arguments->on_host && arguments->gpu_option)
        return cli_usage(error, "--host records nothing and uses no GPU of cody's; leave --%s out",
                         arguments->gpu_option);
    if (!tensors->output_dir && !tensors->top && !tensors->labels)
        tensors->output_dir = cli_model_output_as_path(&request->model);
    return cli_session_check(request, error);
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments arguments = {.request.options = cli_options_new()};
    struct cli_session *request = &arguments.request;
    enum cli_status status = parse(&arguments, argc, argv, error);

    if (!status && !(arguments.on_host ? cli_host_run(argv[optind], request->weights,
                                                      &request->model, &request->tensors, error)
                                       : cli_session_run(request, argv[optind], error)))
        status = CLI_FAILED;
    cli_session_free(request);
    return status;
}

static const struct cli_command command = {
    .name = "run",
    .summary = "run a model on your inputs; it is recorded on its first use",
    .usage =
        "MODEL|PLAN|BUNDLE --input [NAME=]FILE ... --output-dir DIR|--top K\n\n"
        "MODEL is an ONNX or a TFLite file. A BUNDLE, from `cody broker publish`, needs --tee.\n"
        "The recording is kept, so later runs need no cloud. The cloud gets the model's\n"
        "structure, never its weights or your inputs.\n\n" CLI_TENSOR_USAGE CLI_MODEL_USAGE
        "  --weights FILE       a model or a weights file; a plan needs "
        "it\n" CLI_RECORDING_USAGE CLI_SESSION_USAGE
        "  --daemon SOCKET      records and runs through gpushimd\n"
        "  --host               runs on this machine's GLES or OpenCL, with no "
        "recording\n" CLI_TEE_USAGE,
    .run = run,
};
CLI_REGISTER(command);
