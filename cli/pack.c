/* cody pack: compiles a model to a plan, which may travel, and weights, which stay. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/output.h"
#include "cli/library.h"
#include "client/gpu/gpu.h"

struct arguments {
    const char *model, *plan, *weights, *layers, *gpu;
    bool print_graph;
    struct cli_model_options options;
};

/* Claims each layer's files, or else writes them. */
static bool handle_layers(struct cody_pack *whole, const char *folder, bool claim,
                          struct cody_error *error)
{
    struct cody_pack *layer;
    bool ok = true;

    for (size_t i = 0; ok && (layer = cody_pack_layer(whole, i)); i++) {
        for (enum cody_file_kind kind = CODY_FILE_PLAN; ok && kind <= CODY_FILE_WEIGHTS; kind++) {
            char *path =
                cody_format("%s/%05zu.%s", folder, i, kind == CODY_FILE_PLAN ? "plan" : "weights");

            ok = !cody_pack_has(layer, kind) ||
                 (claim ? cody_output_claim(path, CODY_OUTPUT_NEW_FOLDERS, error)
                        : cli_save(layer, kind, path, error));
            free(path);
        }
    }
    return ok;
}

/* All files are claimed before the first is written. */
static bool save(const struct arguments *arguments, struct cody_pack *pack,
                 struct cody_error *error)
{
    struct cody_failure failure;

    if (arguments->weights && !cody_pack_has(pack, CODY_FILE_WEIGHTS))
        return cody_fail(error, "%s is a plan, which holds no weights; give the model",
                         arguments->model);
    if (arguments->layers && !(cli_done(cody_pack_split(pack, &failure), &failure, error) &&
                               handle_layers(pack, arguments->layers, true, error) &&
                               cody_folder_make(arguments->layers, 0777, error)))
        return false;
    return (!arguments->weights || cli_save(pack, CODY_FILE_WEIGHTS, arguments->weights, error)) &&
           (!arguments->plan || cli_save(pack, CODY_FILE_PLAN, arguments->plan, error)) &&
           handle_layers(pack, arguments->layers, false, error);
}

static void print_graph(void *user, const char *pass, const char *graph)
{
    size_t length = strlen(graph);

    (void)user;
    printf("# %s\n%s%s", pass, graph, length && graph[length - 1] == '\n' ? "" : "\n");
}

static bool pack(const struct arguments *arguments, struct cody_error *error)
{
    unsigned flags = arguments->weights || arguments->layers ? CODY_PACK_WEIGHTS : 0;
    struct cody_failure failure;

    if ((arguments->gpu && !cody_gpu_check_prefix(arguments->gpu, error)) ||
        !cody_output_claim(arguments->plan, 0, error) ||
        !cody_output_claim(arguments->weights, 0, error))
        return false;
    struct cody_options *options = cli_options_new();

    cli_options_add_model(options, &arguments->options);
    if (arguments->gpu)
        cody_options_set_text(options, CODY_OPTION_GPU, arguments->gpu);
    cody_options_on_graph(options, arguments->print_graph ? print_graph : NULL, NULL);
    struct cody_pack *packed = cody_pack_open(arguments->model, flags, options, &failure);
    bool done = cli_done(packed, &failure, error) && save(arguments, packed, error);

    cody_pack_close(packed);
    cody_options_free(options);
    return done;
}

static bool names_a_plan(const struct cli_model_options *options)
{
    const char *dot = options->given.output_count ? strrchr(*options->given.outputs, '.') : NULL;

    return dot && !strcasecmp(dot, ".plan");
}

static enum cli_status parse(struct arguments *arguments, int argc, char **argv,
                             struct cody_error *error)
{
    static const struct option options[] = {
        {"weights-out", required_argument, NULL, 'w'},
        {"layers", required_argument, NULL, 'l'},
        {"gpu", required_argument, NULL, 'G'},
        {"print-graph", no_argument, NULL, 'g'},
        CLI_MODEL_OPTIONS,
        {0},
    };

    for (int option; (option = cli_option(argc, argv, "o:", options, error)) != -1;) {
        if (option == 'o')
            arguments->plan = optarg;
        else if (option == 'w')
            arguments->weights = optarg;
        else if (option == 'l')
            arguments->layers = optarg;
        else if (option == 'G')
            arguments->gpu = optarg;
        else if (option == 'g')
            arguments->print_graph = true;
        else if (cli_model_option(&arguments->options, option, optarg, error))
            return CLI_USAGE;
    }
    if (argc - optind != 1)
        return cli_usage(error, "give one model or JSON plan");
    arguments->model = argv[optind];
    if (arguments->layers && !*arguments->layers)
        return cli_usage(error, "--layers needs a folder's name");
    bool has_result = arguments->weights || arguments->layers || arguments->print_graph;

    if (!arguments->plan && (!has_result || names_a_plan(&arguments->options)))
        arguments->plan = cli_model_output_as_path(&arguments->options);
    if (!arguments->plan && !has_result)
        return cli_usage(error, "give the plan's file with -o");
    return CLI_DONE;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments arguments = {0};
    enum cli_status status = parse(&arguments, argc, argv, error);

    if (!status && !pack(&arguments, error))
        status = CLI_FAILED;
    cli_model_options_free(&arguments.options);
    return status;
}

static const struct cli_command command = {
    .name = "pack",
    .summary = "compile a model or a JSON plan to a plan and a weights file",
    .usage = "MODEL|PLAN.json -o PLAN\n\n"
             "  --weights-out FILE   writes the weights, bound to this plan\n"
             "  --layers DIR         writes a plan and weights per layer, which chain by "
             "name\n"
             "  --gpu NAME           the GPU to pack for; by default this machine's. With drm:,\n"
             "                       long dispatches are split\n"
             "  --print-graph        prints the model's graph after each of the compiler's "
             "passes\n" CLI_MODEL_USAGE,
    .run = run,
};
CLI_REGISTER(command);
