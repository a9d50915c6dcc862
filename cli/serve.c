#include "cli/cloud.h"

static const struct cli_command serve = {
    .name = "serve",
    .summary = "run a node of the recording cloud",
    .usage =
        "[--listen HOST:PORT] [--config FILE]\n\n"
        "Makes its keys and store in $CODY_HOME on first use, prints where it listens, and logs\n"
        "JSON lines on standard error. SIGTERM finishes the recordings under way, then stops.\n\n"
        "  --listen HOST:PORT  default 127.0.0.1:7443; port 0 takes a free one\n"
        "  --config FILE       default cloud.conf in $CODY_HOME, if there is one\n",
    .run = cli_become_cloud,
};
CLI_REGISTER(serve);
