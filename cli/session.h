/* What `cody run`, `replay` and `generate` share: their options, and a session of cody.h that runs
 * them.
 */
#ifndef CODY_CLI_SESSION_H
#define CODY_CLI_SESSION_H

#include "cli/library.h"
#include "cli/sealed.h"
#include "cli/tensors.h"

/* Entries for a command's table of options, and lines for its usage. */
// clang-format off
#define CLI_SESSION_OPTIONS                             \
    {"weights", required_argument, NULL, 'w'},          \
    {"gpu", required_argument, NULL, 'g'},              \
    {"allow-simulated", no_argument, NULL, 'a'},        \
    {"max-memory", required_argument, NULL, 'm'},       \
    {"job-timeout", required_argument, NULL, 't'},      \
    {"daemon", required_argument, NULL, 'd'},           \
    CLI_TENSOR_OPTIONS,                                 \
    CLI_TEE_OPTIONS
// clang-format on
#define CLI_RECORDING_USAGE                                                                        \
    "  --cloud HOST:PORT    where to record; by default a private cloud on this machine,\n"        \
    "                       or with --tee the one that the device is enrolled with\n"              \
    "  --broker HOST:PORT   where to get a bundle's lease; by default where it says\n"             \
    "  --fresh              records again, whatever has been kept\n"
#define CLI_SESSION_USAGE                                                                          \
    CLI_GPU_USAGE                                                                                  \
    "  --allow-simulated    runs a recording made on a simulation on a physical GPU\n"             \
    "  --max-memory MIB     refuses a recording that needs more GPU "                              \
    "memory\n" CLI_JOB_TIMEOUT_USAGE

/* Zeroed, but for `options`, which are from cli_options_new. */
struct cli_session {
    struct cody_options *options;
    struct cli_model_options model;
    struct cli_tensors tensors;
    struct cli_sealed sealed;
    const char *socket, *weights;
    const char *local_option; /* the last that only a GPU of this process takes */
};

/* Takes any result of cli_option that is not the command's own, a model's included. */
bool cli_session_option(struct cli_session *request, int option, char *value,
                        struct cody_error *error);
/* After the last option: one of these. The second is for a model that takes tensors. */
enum cli_status cli_session_place(struct cli_session *request, struct cody_error *error);
enum cli_status cli_session_check(struct cli_session *request, struct cody_error *error);
bool cli_session_run(const struct cli_session *request, const char *path, struct cody_error *error);
/* Ends the process if a signal has come meanwhile. */
void cli_session_free(struct cli_session *request);

#endif
