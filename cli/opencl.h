/* What the commands that start an OpenCL program share: their options, and its environment. */
#ifndef CODY_CLI_OPENCL_H
#define CODY_CLI_OPENCL_H

#include "cli/library.h"

/* What is not given stays as the environment has it. */
struct cli_opencl {
    const char *cloud, *gpu, *job_timeout, *timeout;
};

/* Past every letter, which a command keeps for its own options. */
enum cli_opencl_flag {
    CLI_OPENCL_CLOUD = 0x200,
    CLI_OPENCL_GPU,
    CLI_OPENCL_JOB_TIMEOUT,
    CLI_OPENCL_TIMEOUT,
};

/* clang-format off */
#define CLI_OPENCL_OPTIONS                                                                         \
    {"cloud", required_argument, NULL, CLI_OPENCL_CLOUD},                                          \
    {"gpu", required_argument, NULL, CLI_OPENCL_GPU},                                              \
    {"job-timeout", required_argument, NULL, CLI_OPENCL_JOB_TIMEOUT},                              \
    {"timeout", required_argument, NULL, CLI_OPENCL_TIMEOUT}

#define CLI_OPENCL_USAGE                                                                           \
    "  --cloud HOST:PORT    compiles and records there; by default in a private cloud\n"           \
    CLI_GPU_USAGE                                                                                  \
    CLI_JOB_TIMEOUT_USAGE                                                                          \
    "  --timeout S          the seconds to wait for a silent or busy cloud; by default 300\n"
/* clang-format on */

/* Takes what cli_option returned. False is a usage error, as it is for that function's '?'. */
bool cli_opencl_option(struct cli_opencl *opencl, int option, const char *value,
                       struct cody_error *error);
/* Checks that the GPU opens, and makes cody the only OpenCL platform of what we then start. */
bool cli_opencl_export(const struct cli_opencl *opencl, struct cody_error *error);

#endif
