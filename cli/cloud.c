#include "cli/cloud.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"

enum cli_status cli_become_cloud(int argc, char **argv, struct cody_error *error)
{
    char *program = cody_program_path("cody-cloud", error);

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
