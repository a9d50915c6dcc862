/* The subcommands that are the cloud's program. */
#ifndef CODY_CLI_CLOUD_H
#define CODY_CLI_CLOUD_H

#include "cli/cli.h"

/* Becomes cody-cloud, so that signals and the exit status are its own. Returns only on failure. */
enum cli_status cli_become_cloud(int argc, char **argv, struct cody_error *error);

#endif
