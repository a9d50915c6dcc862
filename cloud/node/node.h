/* The state that a node's requests, timers and monitor share, and whether it takes requests. */
#ifndef CODY_CLOUD_NODE_NODE_H
#define CODY_CLOUD_NODE_NODE_H

#include "cloud/node/images.h"
#include "cloud/node/listener.h"
#include "cloud/node/made.h"
#include "cloud/node/metrics.h"
#include "cloud/node/pools.h"
#include "cloud/node/queue.h"
#include "cloud/node/rate_limit.h"
#include "cloud/node/tls_server.h"
#include "cloud/node/worker.h"
#include "cloud/pki/root.h"

/* As of the last report to the database. Good when zeroed, as in a private cloud. */
struct cody_health {
    bool store_away, store_lost;
    enum cody_cert_status cert_status; /* of the node's own keys */
};

struct cody_node {
    uv_loop_t loop;
    struct cody_config *config;
    bool private;             /* serves one `cody record`, until standard input closes */
    struct cody_image *image; /* for GLSL plans */
    struct cody_images images;
    struct cody_hosts hosts; /* that the keys should name */
    struct cody_keys keys;
    struct cody_tls_server tls;
    struct cody_listener listener;
    struct cody_worker worker;
    struct cody_pools *pools;
    struct cody_made made;
    struct cody_rate_limit rate_limit;
    struct cody_run_queue queue;
    struct cody_metrics metrics;
    struct cody_health health;
    LIST_HEAD(, cody_request) requests;
    double typical_seconds; /* for which a recording holds its slot */
    bool draining;
};

/* Reads the keys, at the start or again. A failure leaves the present ones in use. */
bool cody_node_load_keys(struct cody_node *node, struct cody_error *error);
/* Why the node takes no requests, or NULL. */
const char *cody_node_unavailable(const struct cody_node *node);
/* In Prometheus's text format. */
void cody_node_write_metrics(const struct cody_node *node, struct cody_buffer *text);
/* Counts a device's request and returns 0, or says why not and returns the milliseconds to wait. */
uint32_t cody_node_admit(struct cody_node *node, const struct cody_peer *peer,
                         struct cody_error *error);

#endif
