/*
 * A node's settings, and the few of them that a broker has too. deploy/cloud.conf and
 * deploy/broker.conf describe each and give its default.
 */
#ifndef CODY_CLOUD_NODE_CONFIG_H
#define CODY_CLOUD_NODE_CONFIG_H

#include <stddef.h>

#include "base/memory.h"
#include "cloud/pki/peer.h"
#include "proto/net/address.h"

#define CODY_MAX_MANUFACTURERS 32u
#define CODY_MAX_MANUFACTURER_NAME 31u /* half of a device's name */

struct cody_manufacturer {
    char name[CODY_NAME_SIZE];
    char tenant[CODY_NAME_SIZE];
    char *ca; /* a path */
};

struct cody_config {
    struct cody_address listen;
    struct cody_address monitor; /* no host: off */
    bool monitor_given;
    char family[8]; /* empty: any */
    char *keys;     /* NULL: the home's, made when missing */
    unsigned drain_seconds;

    char *database; /* a path or a PostgreSQL URI */
    unsigned histories, recordings_mib, outage_seconds;

    unsigned warm, gpus, snapshots;

    unsigned runs, queue, per_device, per_minute, connections;
    unsigned plan_mib, jobs, memory_mib;
    unsigned handshake_seconds, hello_seconds, queue_seconds, silence_seconds, guest_seconds;
    unsigned run_seconds, preempt_seconds;

    /* cody_ids. With any, a hello needs a report that both allow. */
    struct cody_buffer anchors, measurements;

    unsigned device_days;
    struct cody_manufacturer manufacturers[CODY_MAX_MANUFACTURERS];
    size_t manufacturer_count;
};

/* A NULL `path` means cloud.conf in $CODY_HOME, if that exists. Free the result even on failure. */
bool cody_config_load(const char *path, struct cody_config *config, struct cody_error *error);
/* The same for a broker, whose file is broker.conf. */
bool cody_config_load_broker(const char *path, struct cody_config *config,
                             struct cody_error *error);
void cody_config_free(struct cody_config *config);
/* Writes every setting in the file's own form. */
void cody_config_print(const struct cody_config *config);

/* A whole number as people write one: "100000", "100,000", "100_000". */
bool cody_number_parse(const char *text, unsigned min, unsigned max, unsigned *number,
                       struct cody_error *error);

#endif
