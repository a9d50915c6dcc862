/* The operator's commands: `cody serve` and `cody fleet NAME`, which cody hands to this program. */
#ifndef CODY_CLOUD_FLEET_COMMAND_H
#define CODY_CLOUD_FLEET_COMMAND_H

#include "cloud/fleet/config.h"
#include "cloud/fleet/root.h"
#include "cloud/fleet/sql.h"

/* An option that was not given is NULL, 0 or empty. */
struct cody_command_line {
    struct cody_config config;
    struct cody_hosts hosts;  /* --name */
    struct cody_peer subject; /* --tenant, --device, --node */
    const char *root, *output, *approve;
    unsigned days, hours, count;
    bool undo, json;
    struct cody_sql *sql; /* open for the commands that use the database */
};

typedef bool cody_command(struct cody_command_line *line, struct cody_error *error);

/* command_keys.c */
cody_command cody_fleet_init, cody_fleet_certify, cody_fleet_rotate, cody_fleet_root;
/* command_devices.c */
cody_command cody_fleet_token, cody_fleet_revoke;
/* command_seed.c */
cody_command cody_fleet_seed;
/* command_status.c */
cody_command cody_fleet_status;

/* The keys that a node with this configuration would serve with. */
bool cody_command_keys(const struct cody_command_line *line, struct cody_keys *keys,
                       struct cody_error *error);

#endif
