/* cody daemon: asks gpushimd how it is, or for the GPU. */
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "client/daemon/call.h"

static bool print_status(struct cody_daemon *daemon, struct cody_error *error)
{
    struct cody_buffer text = {0};
    bool answered = cody_daemon_status(daemon, &text, error);

    if (answered)
        fputs((const char *)text.data, stdout);
    cody_buffer_free(&text);
    return answered;
}

static bool run_with_the_gpu(struct cody_daemon *daemon, char **command, struct cody_error *error)
{
    pid_t child;
    int status;

    if (!cody_daemon_yield(daemon, error))
        return false;
    signal(SIGPIPE, SIG_DFL); /* the command would inherit that these are ignored */
    signal(SIGXFSZ, SIG_DFL);
    int failure = posix_spawnp(&child, command[0], NULL, NULL, command, environ);

    if (failure)
        return cody_fail(error, "cannot run %s: %s", command[0], strerror(failure));
    if (waitpid(child, &status, 0) < 0)
        return cody_fail(error, "cannot wait for %s: %s", command[0], strerror(errno));
    if (WIFSIGNALED(status))
        return cody_fail(error, "%s was ended by signal %d", command[0], WTERMSIG(status));
    return !status || cody_fail(error, "%s ended with status %d", command[0], WEXITSTATUS(status));
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    static const struct option options[] = {{"daemon", required_argument, NULL, 'd'}, {0}};
    const char *socket = CODY_DAEMON_SOCKET;
    struct cody_daemon daemon;

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;) {
        if (option != 'd')
            return CLI_USAGE;
        socket = optarg;
    }
    bool status = optind + 1 == argc && !strcmp(argv[optind], "status");

    if (!status && (optind + 2 > argc || strcmp(argv[optind], "yield") != 0))
        return cli_usage(error, "give `status`, or `yield` and a command");
    bool done = cody_daemon_connect(&daemon, socket, error) &&
                (status ? print_status(&daemon, error)
                        : run_with_the_gpu(&daemon, argv + optind + 1, error));

    cody_daemon_close(&daemon);
    return done ? CLI_DONE : CLI_FAILED;
}

static const struct cli_command command = {
    .name = "daemon",
    .summary = "show gpushimd's state, or have it yield the GPU while a command runs",
    .usage = "status [--daemon SOCKET]\n"
             "       cody daemon yield [--daemon SOCKET] -- COMMAND [ARGUMENTS]\n\n"
             "  --daemon SOCKET  by default " CODY_DAEMON_SOCKET "\n",
    .run = run,
};
CLI_REGISTER(command);
