/* cody pack: compiles a model to a plan, which may travel, and weights, which stay. */
#include <stdlib.h>

#include "base/file.h"
#include "cli/model.h"
#include "workload/layers.h"

struct arguments {
    const char *model, *plan, *weights, *layers;
    struct cli_shapes shapes;
};

static bool save(const struct cody_workload *workload, const char *plan, const char *weights,
                 struct cody_error *error)
{
    return (!weights || cody_file_write(weights, workload->weights.data, workload->weights.size,
                                        0666, error)) &&
           (!plan ||
            cody_file_write(plan, workload->bytes.data, workload->bytes.size, 0666, error));
}

static bool save_layers(const struct cody_workload *whole, const char *folder,
                        struct cody_error *error)
{
    struct cody_workload *layers;
    size_t count;
    bool done =
        cody_workload_split(whole, &layers, &count, error) && cody_folder_make(folder, 0777, error);

    for (size_t i = 0; done && i < count; i++) {
        char *plan = cody_format("%s/%05zu.plan", folder, i);
        char *weights = cody_format("%s/%05zu.weights", folder, i);

        done = save(&layers[i], plan, layers[i].weights.size ? weights : NULL, error);
        free(plan);
        free(weights);
    }
    cody_layers_free(layers, count);
    return done;
}

static bool pack(const struct arguments *arguments, struct cody_error *error)
{
    const char *paths[] = {arguments->model, arguments->plan, arguments->weights};
    struct cody_workload workload;

    if (!cli_check_outputs(paths, CODY_COUNT(paths), 1, error) ||
        !cli_model_load(&workload, arguments->model, &arguments->shapes,
                        arguments->weights || arguments->layers, error))
        return false;
    bool done = arguments->weights && !workload.weights.size
                    ? cody_fail(error, "%s is a plan, which holds no weights; give the ONNX model",
                                arguments->model)
                    : save(&workload, arguments->plan, arguments->weights, error) &&
                          (!arguments->layers || save_layers(&workload, arguments->layers, error));

    if (done)
        cli_progress("Packed %u dispatches of %u kernels into a plan of %zu bytes",
                     workload.plan.dispatch_count, workload.plan.kernel_count, workload.bytes.size);
    cody_workload_free(&workload);
    return done;
}

static enum cli_status parse(struct arguments *arguments, int argc, char **argv,
                             struct cody_error *error)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"weights-out", required_argument, NULL, 'w'},
        {"layers", required_argument, NULL, 'l'},
        {"shape", required_argument, NULL, 's'},
        {0},
    };

    for (int option; (option = cli_option(argc, argv, "o:", options, error)) != -1;) {
        if (option == 'o')
            arguments->plan = optarg;
        else if (option == 'w')
            arguments->weights = optarg;
        else if (option == 'l')
            arguments->layers = optarg;
        else if (option != 's' || cli_shapes_add(&arguments->shapes, optarg, error))
            return CLI_USAGE;
    }
    if (argc - optind != 1)
        return cli_usage(error, "give one ONNX model or JSON plan");
    arguments->model = argv[optind];
    if (!arguments->plan && !arguments->weights && !arguments->layers)
        return cli_usage(error, "give the plan's file with -o");
    return CLI_DONE;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments arguments = {0};
    enum cli_status status = parse(&arguments, argc, argv, error);

    if (!status && !pack(&arguments, error))
        status = CLI_FAILED;
    cli_shapes_free(&arguments.shapes);
    return status;
}

static const struct cli_command command = {
    .name = "pack",
    .summary = "compile an ONNX model or a JSON plan to a plan and a weights file",
    .usage = "MODEL.onnx|PLAN.json -o PLAN\n\n"
             "  --weights-out FILE   writes the weights, bound to this plan\n"
             "  --layers DIR         writes a plan and weights per layer, which chain by "
             "name\n" CLI_SHAPE_USAGE,
    .run = run,
};
CLI_REGISTER(command);
