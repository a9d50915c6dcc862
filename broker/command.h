/* The owner's commands: `cody broker NAME`, which cody hands to this program. */
#ifndef CODY_BROKER_COMMAND_H
#define CODY_BROKER_COMMAND_H

#include "broker/store.h"
#include "client/seal/lease.h"
#include "workload/options.h"

/* An option that was not given is NULL, 0 or empty. */
struct cody_broker_line {
    const char *operand, *config_path, *name, *cloud_root, *output, *weights;
    struct cody_address listen;
    char brokers[CODY_MAX_BROKERS][CODY_ADDRESS_TEXT_SIZE];
    uint32_t broker_count;
    struct cody_buffer anchors, measurements, data_owners; /* cody_ids. --device adds an anchor. */
    const char *rules[CODY_MANIFEST_MAX_TENSORS];          /* of --give */
    size_t rule_count;
    struct cody_workload_options compile;
    struct cody_lease lease; /* with the default, if neither limit is given */
    bool has_lease, simulated, undo, json;
    unsigned version; /* of --version, or after the operand's colon */

    struct cody_config config;
    struct cody_broker_store store;
};

typedef bool cody_broker_command(struct cody_broker_line *line, struct cody_error *error);

/* command_publish.c */
cody_broker_command cody_broker_command_publish;
/* command_policy.c */
cody_broker_command cody_broker_command_allow, cody_broker_command_withdraw;
cody_broker_command cody_broker_command_lease;
/* command_list.c */
cody_broker_command cody_broker_command_list;

#endif
