/* cody capture: makes a plan and weights of an OpenCL program, by comparing several of its runs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/output.h"
#include "base/signals.h"
#include "cli/capture/cases.h"
#include "cli/capture/device.h"
#include "cli/capture/result.h"
#include "cli/opencl.h"

struct arguments {
    struct cli_opencl opencl;
    struct cli_cases cases;
    struct cody_capture_options capture;
    struct cody_capture_edit *edits;
    const char *plan;
    char *weights;
    char **program;
};

/* It holds the user's data, so it also goes when a lack of memory ends the process. */
static char *folder;

static void remove_folder(void)
{
    if (folder)
        cody_folder_remove(folder);
    free(folder);
    folder = NULL;
}

/* Its path is absolute, since the program may change its working folder. */
static bool make_folder(struct cody_error *error)
{
    const char *parent = getenv("TMPDIR");

    parent = parent && *parent == '/' ? parent : "/tmp";
    char *path = cody_format("%s/cody-capture.XXXXXX", parent);

    atexit(remove_folder);
    if ((folder = mkdtemp(path)))
        return true;
    cody_error_set(error, "cannot make a folder in %s: %s", parent, strerror(errno));
    free(path);
    return false;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* The same GPU and cloud as the program's driver takes from the environment. */
static bool follow_environment(struct cody_options *options, struct cody_error *error)
{
    const char *job = variable("CODY_JOB_TIMEOUT"), *cloud = variable("CODY_CLOUD_TIMEOUT");

    cli_options_place(options, NULL, false);
    cody_options_set_text(options, CODY_OPTION_GPU, variable("CODY_GPU"));
    cody_options_set_text(options, CODY_OPTION_CLOUD, variable("CODY_CLOUD"));
    return (!job || cli_options_job_timeout(options, job, error)) &&
           (!cloud || cli_options_number(options, CODY_OPTION_CLOUD_TIMEOUT, "--timeout", cloud, 1,
                                         24 * 60 * 60, 1, error));
}

static bool claim_outputs(const struct arguments *arguments, struct cody_error *error)
{
    for (size_t i = 0; i < arguments->cases.count; i++)
        if (!cli_case_spare(arguments->program, arguments->cases.runs[i].text, error))
            return false;
    return cody_output_claim(arguments->plan, 0, error) &&
           cody_output_claim(arguments->weights, 0, error);
}

static bool analyse(struct arguments *arguments, const struct cody_options *options,
                    struct cody_capture *capture, struct cody_error *error)
{
    struct cli_capture_device device = cli_capture_device_of(options);
    struct cody_capture_options given = arguments->capture;

    given.device = &device.device;
    given.edits = arguments->edits;
    bool done =
        cody_capture_make(capture, arguments->cases.runs, arguments->cases.count, &given, error);

    cli_capture_device_close(&device);
    return done;
}

static bool capture_program(struct arguments *arguments, struct cody_error *error)
{
    if (!claim_outputs(arguments, error) || !cli_opencl_export(&arguments->opencl, error))
        return false;
    struct cody_options *options = cli_options_new();
    struct cody_capture capture = {0};

    cody_signals_defer();
    bool done = follow_environment(options, error) && make_folder(error) &&
                cli_cases_run(&arguments->cases, arguments->program, folder, error) &&
                analyse(arguments, options, &capture, error) &&
                cli_capture_check(&capture, options, folder, error) &&
                cli_capture_save(&capture, arguments->plan, arguments->weights, error);

    if (done)
        cli_capture_print(&capture);
    remove_folder();
    cody_capture_free(&capture);
    cody_options_free(options);
    cody_signals_deliver();
    return done;
}

static bool parse_type(const char *text, struct cody_binding *binding, struct cody_error *error)
{
    for (unsigned type = 1; type <= CODY_TYPE_UINT64; type++) {
        binding->type = (uint8_t)type;
        if (cody_type_size(type) && !strcmp(cody_type_name(type), text))
            return true;
    }
    return cody_fail(error, "--type: %s is no type; give NumPy's name, such as float32", text);
}

/* A name's first character may give it a meaning, and --input NAME=FILE ends one at a '='. */
static bool parse_name(const char *text, struct cody_binding *binding, struct cody_error *error)
{
    binding->name = text;
    return (strlen(text) <= CODY_MAX_NAME && !strchr(text, '=') &&
            !strchr(CODY_LAYER_TENSOR_MARK "#", *text)) ||
           cody_fail(error, "--name: a name has up to %u bytes and no =, nor ~ or # at its start",
                     CODY_MAX_NAME);
}

static bool add_edit(struct arguments *arguments, enum cody_capture_edit_kind kind, char *text,
                     struct cody_error *error)
{
    static const char *const forms[] = {[CODY_CAPTURE_RENAME] = "--name OLD=NEW",
                                        [CODY_CAPTURE_TYPE] = "--type NAME=TYPE",
                                        [CODY_CAPTURE_SHAPE] = "--shape NAME=1x3x224x224"};
    struct cody_capture_edit *edit = &arguments->edits[arguments->capture.edit_count++];
    char *equals = strchr(text, '=');

    *edit = (struct cody_capture_edit){.kind = kind, .name = text};
    if (kind == CODY_CAPTURE_DROP)
        return true;
    if (!equals || equals == text || !equals[1])
        return cody_fail(error, "%s: expected %s", text, forms[kind]);
    if (kind == CODY_CAPTURE_SHAPE)
        return cody_shape_parse(text, &edit->new, error);
    *equals = 0;
    return (kind == CODY_CAPTURE_TYPE ? parse_type : parse_name)(equals + 1, &edit->new, error);
}

static bool take_option(struct arguments *arguments, int option, struct cody_error *error)
{
    struct cody_capture_options *capture = &arguments->capture;

    if (option >= 0 && option <= CODY_CAPTURE_DROP)
        return add_edit(arguments, option, optarg, error);
    if (option == 'p')
        return cli_number("--period", optarg, 1, CODY_PLAN_MAX_DISPATCHES, &capture->period, error);
    if (option == 'c') {
        arguments->cases.runs[arguments->cases.count++].text = optarg;
    } else if (option == 'o') {
        arguments->plan = optarg;
    } else if (option == 'w') {
        free(arguments->weights);
        arguments->weights = cody_format("%s", optarg);
    } else if (option == 'n') {
        capture->no_loop = true;
    } else if (option == 'a') {
        capture->allow_read_backs = true;
    } else {
        return cli_opencl_option(&arguments->opencl, option, optarg, error);
    }
    return true;
}

static char *weights_beside(const char *plan)
{
    const char *dot = strrchr(plan, '.');
    size_t length = dot && !strcmp(dot, ".plan") ? (size_t)(dot - plan) : strlen(plan);

    return cody_format("%.*s.weights", (int)length, plan);
}

static enum cli_status check(struct arguments *arguments, struct cody_error *error)
{
    bool has_mark = false;

    for (char **word = arguments->program; *word; word++)
        has_mark |= strstr(*word, CLI_CASE_MARK) != NULL;
    if (arguments->cases.count < CODY_CAPTURE_MIN_RUNS)
        return cli_usage(error, "give --case at least three times: two to compare, and one to "
                                "check the plan on");
    if (!has_mark)
        return cli_usage(error, "no argument of the program has a {}, where a case's text goes");
    if (!arguments->plan)
        return cli_usage(error, "give the plan's file with -o");
    if (arguments->capture.no_loop && arguments->capture.period)
        return cli_usage(error, "give --period or --no-loop, not both");
    if (!arguments->weights)
        arguments->weights = weights_beside(arguments->plan);
    return CLI_DONE;
}

static enum cli_status parse(struct arguments *arguments, int argc, char **argv,
                             struct cody_error *error)
{
    static const struct option options[] = {
        {"case", required_argument, NULL, 'c'},
        {"weights-out", required_argument, NULL, 'w'},
        {"name", required_argument, NULL, CODY_CAPTURE_RENAME},
        {"type", required_argument, NULL, CODY_CAPTURE_TYPE},
        {"shape", required_argument, NULL, CODY_CAPTURE_SHAPE},
        {"drop", required_argument, NULL, CODY_CAPTURE_DROP},
        {"period", required_argument, NULL, 'p'},
        {"no-loop", no_argument, NULL, 'n'},
        {"allow-read-backs", no_argument, NULL, 'a'},
        CLI_OPENCL_OPTIONS,
        {0},
    };
    int dashes = 1, option;

    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    while ((option = cli_option(dashes, argv, "o:", options, error)) != -1)
        if (!take_option(arguments, option, error))
            return CLI_USAGE;
    if (optind < dashes)
        return cli_usage(error, "put -- before the program %s", argv[optind]);
    if (dashes + 1 >= argc)
        return cli_usage(error, "no program given");
    arguments->program = argv + dashes + 1;
    return check(arguments, error);
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments arguments = {.cases.runs =
                                      cody_alloc((size_t)argc, sizeof(*arguments.cases.runs)),
                                  .edits = cody_alloc((size_t)argc, sizeof(*arguments.edits))};
    enum cli_status status = parse(&arguments, argc, argv, error);

    if (!status && !capture_program(&arguments, error))
        status = CLI_FAILED;
    cli_cases_free(&arguments.cases);
    free(arguments.edits);
    free(arguments.weights);
    return status;
}

static const struct cli_command command = {
    .name = "capture",
    .summary = "make a plan and weights of an OpenCL program",
    .usage =
        "--case TEXT --case TEXT --case TEXT ... -o PLAN -- PROGRAM [ARGUMENTS]\n\n"
        "Runs PROGRAM once for each case, with the case's text in place of {}. Data that\n"
        "differ between the runs become inputs, and the rest weights. The last case is held\n"
        "out, and the plan has to give on it what PROGRAM read back.\n\n"
        "  --weights-out FILE   by default PLAN, with .weights in place of .plan\n"
        "  --name OLD=NEW       renames an input or an output\n"
        "  --type NAME=TYPE     gives it a type, such as float32\n"
        "  --shape NAME=2x3     gives it a shape; a smaller one keeps an output's start\n"
        "  --drop PATTERN       leaves out the outputs of that name; * and ? work. An input that\n"
        "                       is memory which the program never set becomes zeros\n"
        "  --period N           the program loops over inputs, with N launches in each iteration\n"
        "  --no-loop            makes the whole run the plan, even if it has such a loop\n"
        "  --allow-read-backs   the program decides nothing by what it reads between "
        "kernels\n" CLI_OPENCL_USAGE,
    .run = run,
};
CLI_REGISTER(command);
