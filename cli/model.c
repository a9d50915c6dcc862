#include "cli/model.h"
#include "client/gpu/gpu.h"

enum cli_status cli_model_option(struct cli_model_options *options, int option, char *value,
                                 struct cody_error *error)
{
    if (option == CLI_OPTION_PRECISION)
        options->precision = value;
    return cli_is_model_option(option) &&
                   cody_compile_option(&options->given, option - CLI_OPTION_SHAPE, value, error)
               ? CLI_DONE
               : CLI_USAGE;
}

const char *cli_model_output_as_path(struct cli_model_options *options)
{
    struct cody_workload_options *given = &options->given;

    return given->output_count == 1 ? given->outputs[--given->output_count] : NULL;
}

void cli_model_options_free(struct cli_model_options *options)
{
    cody_compile_options_free(&options->given);
}

static struct cody_workload_options options_of(const struct cli_model_options *options)
{
    struct cody_workload_options all = options->given;

    all.job_instructions = cody_gpu_job_instructions(options->gpu);
    all.gpu_target = cody_gpu_target(options->gpu);
    all.notice = cli_notice;
    return all;
}

bool cli_model_load(struct cody_workload *workload, const char *path,
                    const struct cli_model_options *options, bool with_weights,
                    struct cody_error *error)
{
    struct cody_workload_options all = options_of(options);

    all.with_weights = with_weights;
    return cody_workload_load(workload, path, &all, error);
}

bool cli_model_load_weighted(struct cody_workload *workload, const char *path, const char *apart,
                             const struct cli_model_options *options, struct cody_error *error)
{
    struct cody_workload_options all = options_of(options);

    return cody_workload_load_weighted(workload, path, apart, &all, error);
}
