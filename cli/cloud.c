#include "cli/cloud.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"

static enum cli_status become(const char *name, int argc, char **argv, struct cody_error *error)
{
    char *program = cody_program_path(name, error);

    if (!program)
        return CLI_FAILED;
    char **arguments = cody_alloc((size_t)argc + 2, sizeof(*arguments));

    arguments[0] = program;
    memcpy(arguments + 1, argv, (size_t)argc * sizeof(*arguments));
    execv(program, arguments);
    cody_error_set(error, "cannot start %s: %s", program, strerror(errno));
    free(arguments);
    free(program);
    return CLI_FAILED;
}

enum cli_status cli_become_cloud(int argc, char **argv, struct cody_error *error)
{
    return become("cody-cloud", argc, argv, error);
}

enum cli_status cli_become_broker(int argc, char **argv, struct cody_error *error)
{
    return become("cody-broker", argc, argv, error);
}

/* Returns a stream of all that it prints, or NULL. */
static FILE *ask(char *program, char *question, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC))
        return NULL;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    int cause =
        posix_spawn(pid, program, &actions, NULL, (char *[]){program, question, NULL}, environ);

    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!cause)
        return fdopen(ends[0], "r");
    close(ends[0]);
    errno = cause;
    return NULL;
}

bool cli_check_cloud_keys(struct cody_error *line)
{
    static const char prefix[] = "cody: ";
    char *program = cody_program_path("cody-cloud", line),
         text[sizeof(line->text) + sizeof(prefix)];
    int status = 1;
    pid_t pid;
    FILE *answer = program ? ask(program, "keys", &pid) : NULL;

    if (answer) {
        const char *said = fgets(text, sizeof(text), answer) ? text : "cody-cloud says nothing";

        said += strncmp(said, prefix, strlen(prefix)) ? 0 : strlen(prefix);
        cody_error_set(line, "%.*s", (int)strcspn(said, "\n"), said);
        fclose(answer);
        waitpid(pid, &status, 0);
    } else if (program) {
        cody_error_set(line, "cannot start %s: %s", program, strerror(errno));
    }
    free(program);
    return !status;
}
