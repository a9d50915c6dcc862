/* One cody-cloud process: its parts, and its life from start to drain. */
#ifndef CODY_CLOUD_FLEET_NODE_H
#define CODY_CLOUD_FLEET_NODE_H

#include "cloud/fleet/images.h"
#include "cloud/fleet/listener.h"
#include "cloud/fleet/metrics.h"
#include "cloud/fleet/monitor.h"
#include "cloud/fleet/pace.h"
#include "cloud/fleet/pools.h"
#include "cloud/fleet/queue.h"
#include "cloud/fleet/root.h"
#include "cloud/fleet/upkeep.h"

struct cody_node {
    uv_loop_t loop;
    struct cody_config *config;
    bool private;             /* serves one `cody record`, until standard input closes */
    struct cody_image *image; /* for GLSL plans */
    struct cody_images images;
    struct cody_hosts hosts; /* that the keys should name */
    struct cody_keys keys;
    struct cody_gate gate;
    struct cody_listener listener;
    struct cody_worker worker;
    struct cody_pools *pools;
    struct cody_pace pace;
    struct cody_queue queue;
    struct cody_metrics metrics;
    struct cody_monitor *monitor;
    struct cody_upkeep upkeep;
    LIST_HEAD(, cody_node_order) orders;
    double typical_seconds; /* for which a recording holds its slot */

    uv_signal_t signals[3];
    uv_poll_t parent;
    uv_timer_t drain_deadline;
    bool draining, stopped;
};

/* Serves until it is told to stop. It says on standard output where it listens. */
bool cody_node_run(struct cody_config *config, bool private, struct cody_error *error);
/* Reads the keys, at the start or again. A failure leaves the present ones in use. */
bool cody_node_load_keys(struct cody_node *node, struct cody_error *error);
/* Why the node takes no requests, or NULL. */
const char *cody_node_trouble(const struct cody_node *node);
/* Counts a device's request and returns 0, or says why not and returns the milliseconds to wait. */
uint32_t cody_node_admit(struct cody_node *node, const struct cody_peer *peer,
                         struct cody_error *error);

#endif
