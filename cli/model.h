/* What the commands that take a model share: the compiler's options, and its notices. */
#ifndef CODY_CLI_MODEL_H
#define CODY_CLI_MODEL_H

#include "cli/cli.h"
#include "workload/options.h"

/* Above the values of a command's own options, and below those of --tee. */
enum cli_model_option {
    CLI_OPTION_SHAPE = 0x400,
    CLI_OPTION_OUTPUT = CLI_OPTION_SHAPE + CODY_COMPILE_OUTPUT,
    CLI_OPTION_FIX = CLI_OPTION_SHAPE + CODY_COMPILE_FIX,
    CLI_OPTION_PRECISION = CLI_OPTION_SHAPE + CODY_COMPILE_PRECISION,
    CLI_OPTION_TARGET = CLI_OPTION_SHAPE + CODY_COMPILE_TARGET,
    CLI_OPTION_CONTEXT = CLI_OPTION_SHAPE + CODY_COMPILE_CONTEXT,
};

/* Entries for a command's table of options, and lines for its usage. */
// clang-format off
#define CLI_MODEL_OPTIONS                                           \
    {"shape", required_argument, NULL, CLI_OPTION_SHAPE},           \
    {"output", required_argument, NULL, CLI_OPTION_OUTPUT},         \
    {"fix", required_argument, NULL, CLI_OPTION_FIX},               \
    {"precision", required_argument, NULL, CLI_OPTION_PRECISION},   \
    {"target", required_argument, NULL, CLI_OPTION_TARGET},         \
    {"context", required_argument, NULL, CLI_OPTION_CONTEXT}
// clang-format on
#define CLI_CONTEXT_USAGE                                                                          \
    "  --context TOKENS     of a language model; by default its own, up to 2048\n"
#define CLI_MODEL_USAGE                                                                            \
    "  --shape [NAME=]DIMS  fixes an input's symbolic sizes, as in 1x3x224x224\n"                  \
    "  --output TENSOR      gives this tensor in place of the model's outputs; may be repeated\n"  \
    "  --fix INPUT=VALUE    makes an input a constant\n"                                           \
    "  --precision TYPE     fp16 halves the memory; fp32 computes a float64 model in "             \
    "float32\n"                                                                                    \
    "  --target NAME        " CODY_TARGET_NAMES "; by default that of the GPU\n" CLI_CONTEXT_USAGE

/* Empty when zeroed. */
struct cli_model_options {
    struct cody_workload_options given;
    const char *precision;
    const char *gpu; /* what cli_model_load packs for; NULL is this machine's */
};

static inline bool cli_is_model_option(int option)
{
    return option >= CLI_OPTION_SHAPE && option <= CLI_OPTION_CONTEXT;
}

/* Takes one of those options. It keeps `value`, and may cut it. */
enum cli_status cli_model_option(struct cli_model_options *options, int option, char *value,
                                 struct cody_error *error);
/*
 * For a command that was given no place for its result: takes a lone --output as that place, which
 * is what it means to other tools. Returns NULL without one.
 */
const char *cli_model_output_as_path(struct cli_model_options *options);
void cli_model_options_free(struct cli_model_options *options);

/* For what cody.h does not do: cody_workload_load, with its notices on standard error. */
bool cli_model_load(struct cody_workload *workload, const char *path,
                    const struct cli_model_options *options, bool with_weights,
                    struct cody_error *error);
/* Likewise for cody_workload_load_weighted. */
bool cli_model_load_weighted(struct cody_workload *workload, const char *path, const char *apart,
                             const struct cli_model_options *options, struct cody_error *error);

#endif
