/* cody exec: becomes a program that has cody as its only OpenCL platform. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/opencl.h"

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    static const struct option options[] = {CLI_OPENCL_OPTIONS, {0}};
    struct cli_opencl opencl = {0};
    int dashes = 1, option;

    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    while ((option = cli_option(dashes, argv, "", options, error)) != -1)
        if (!cli_opencl_option(&opencl, option, optarg, error))
            return CLI_USAGE;
    if (optind < dashes)
        return cli_usage(error, "put -- before the program %s", argv[optind]);
    if (dashes + 1 >= argc)
        return cli_usage(error, "no program given");
    if (!cli_opencl_export(&opencl, error))
        return CLI_FAILED;
    char **program = argv + dashes + 1;

    /* main ignores these two, which the program would inherit. */
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(program[0], program);
    cody_error_set(error, "cannot start %s: %s", program[0], strerror(errno));
    return CLI_FAILED;
}

static const struct cli_command command = {
    .name = "exec",
    .summary = "run an OpenCL program on cody",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
             "Runs PROGRAM with cody as its only OpenCL platform. Each batch of its kernels is\n"
             "recorded on first use, and needs no cloud from then on. The exit status is\n"
             "PROGRAM's.\n\n" CLI_OPENCL_USAGE,
    .run = run,
};
CLI_REGISTER(command);
