/* The node's HTTP endpoints, /healthz and /metrics. */
#ifndef CODY_CLOUD_FLEET_MONITOR_H
#define CODY_CLOUD_FLEET_MONITOR_H

#include "proto/net/address.h"

struct cody_monitor;
struct cody_node;

/* Port 0 in `address` becomes the port that was chosen. */
struct cody_monitor *cody_monitor_start(struct cody_node *node, struct cody_address *address,
                                        struct cody_error *error);
/* Takes NULL too. */
void cody_monitor_stop(struct cody_monitor *monitor);

#endif
