/* The subcommands that are the cloud's program, or the broker's. */
#ifndef CODY_CLI_CLOUD_H
#define CODY_CLI_CLOUD_H

#include "cli/cli.h"

/* Becomes cody-cloud, so that signals and the exit status are its own. Returns only on failure. */
enum cli_status cli_become_cloud(int argc, char **argv, struct cody_error *error);
/* The same with cody-broker. */
enum cli_status cli_become_broker(int argc, char **argv, struct cody_error *error);
/* Has cody-cloud look at the home's keys. Whatever it finds, `line` says so. */
bool cli_check_cloud_keys(struct cody_error *line);

#endif
