/* The options for the trusted client, and the runs whose inputs and outputs are sealed files. */
#ifndef CODY_CLI_SEALED_H
#define CODY_CLI_SEALED_H

#include "cli/library.h"
#include "cli/tensors.h"
#include "proto/core/report.h"

/* Above the values of a command's own options, and below the tensors'. */
enum cli_tee_option {
    CLI_OPTION_TEE = 0x800,
    CLI_OPTION_RELEASE,
    CLI_OPTION_FOR,
    CLI_OPTION_EPOCH,
    CLI_OPTION_RESUME,
    CLI_OPTION_CHECKPOINT,
    CLI_OPTION_TEE_END,
};

// clang-format off
#define CLI_TEE_OPTIONS                                         \
    {"tee", no_argument, NULL, CLI_OPTION_TEE},                 \
    {"release", required_argument, NULL, CLI_OPTION_RELEASE},   \
    {"for", required_argument, NULL, CLI_OPTION_FOR},           \
    {"epoch", required_argument, NULL, CLI_OPTION_EPOCH},       \
    {"resume", required_argument, NULL, CLI_OPTION_RESUME},     \
    {"checkpoint", required_argument, NULL, CLI_OPTION_CHECKPOINT}
// clang-format on
#define CLI_TEE_USAGE                                                                              \
    "\nIn the trusted client, where --weights and --input may be sealed (docs/trustzone.md):\n"    \
    "  --tee                in OP-TEE, or with --daemon in gpushimd\n"                             \
    "  --release FILE       a party's keys; sealed outputs go to DIR/outputs.sealed\n"             \
    "  --for ID             instead writes DIR/ID.sealed, with that party's outputs\n"             \
    "  --checkpoint FILE    seals the states after the last run, for the next epoch\n"             \
    "  --resume FILE --epoch N   starts from such a checkpoint, which has to be of epoch N\n"

/* Empty when zeroed. */
struct cli_sealed {
    bool in_tee;
    bool needs_sealing; /* an option was given that only sealed weights have a use for */
    const char *releases[CODY_MAX_PARTIES], *receivers[CODY_MAX_PARTIES];
    size_t release_count, receiver_count;
    const char *resume, *checkpoint;
};

bool cli_sealed_option(struct cli_sealed *sealed, struct cody_options *options, int option,
                       const char *value, struct cody_error *error);
bool cli_inputs_are_sealed(const struct cli_sealed *sealed, const struct cli_tensors *tensors);
/* Holds the options against the files, and claims them, before a release can be spent. */
bool cli_sealed_prepare(const struct cli_sealed *sealed, const char *model, const char *weights,
                        const struct cli_tensors *tensors, struct cody_error *error);
/* For sealed inputs. */
bool cli_sealed_run(const struct cli_sealed *sealed, struct cody_session *session,
                    const struct cli_tensors *tensors, struct cody_error *error);

#endif
