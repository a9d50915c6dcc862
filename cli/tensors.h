/*
 * What `cody replay` and `cody run` share: the options that name inputs and say what becomes of
 * outputs, and the loop that reads inputs, has them run, and writes and prints the results.
 */
#ifndef CODY_CLI_TENSORS_H
#define CODY_CLI_TENSORS_H

#include "base/memory.h"
#include "cli/cli.h"
#include "workload/files/input.h"

/* Above the values that a command gives its own options. */
enum cli_tensor_option {
    CLI_OPTION_INPUT = 0x1000,
    CLI_OPTION_OUTPUT_DIR,
    CLI_OPTION_TOP,
    CLI_OPTION_LABELS,
    CLI_OPTION_MEAN,
    CLI_OPTION_STD,
};

/* Entries for a command's table of options, and lines for its usage. */
// clang-format off
#define CLI_TENSOR_OPTIONS                                          \
    {"input", required_argument, NULL, CLI_OPTION_INPUT},           \
    {"output-dir", required_argument, NULL, CLI_OPTION_OUTPUT_DIR}, \
    {"top", required_argument, NULL, CLI_OPTION_TOP},               \
    {"labels", required_argument, NULL, CLI_OPTION_LABELS},         \
    {"mean", required_argument, NULL, CLI_OPTION_MEAN},             \
    {"std", required_argument, NULL, CLI_OPTION_STD}
// clang-format on
#define CLI_TENSOR_USAGE                                                                           \
    "  --input [NAME=]FILE  .npy, .pb, raw, PNG or JPEG, or a folder of them; one per input\n"     \
    "  --output-dir DIR     writes DIR/OUTPUT.npy; for a folder, DIR/INPUT/OUTPUT.npy\n"           \
    "  --top K              prints the K highest classes\n"                                        \
    "  --labels FILE        names the classes, one a line\n"                                       \
    "  --mean M[,M,M]       a pixel becomes (value / 255 - M) / S; by default M is 0\n"            \
    "  --std S[,S,S]        and S is 1\n"

/* Empty when zeroed. */
struct cli_tensors {
    const char **inputs;
    size_t input_count;
    const char *output_dir;
    const char *labels;
    unsigned top;
    struct cody_normalisation normalisation;
};

/* One run. data[i] is the tensor of binding i: an input's to read, an output's to fill, or NULL. */
typedef bool cli_run_once(void *context, void *const *data, struct cody_error *error);

/* Takes any result of cli_option that is not the command's own; for '?' it returns CLI_USAGE. */
enum cli_status cli_tensors_option(struct cli_tensors *tensors, int option, const char *value,
                                   struct cody_error *error);
/* After the last option: refuses a command line whose results would go nowhere. */
enum cli_status cli_tensors_check(const struct cli_tensors *tensors, struct cody_error *error);
/* Runs once, or once per file of a folder. Bindings of other roles are passed over. */
bool cli_tensors_run(const struct cli_tensors *tensors, const struct cody_binding *bindings,
                     size_t count, cli_run_once *run, void *context, struct cody_error *error);
void cli_tensors_free(struct cli_tensors *tensors);

#endif
