/* A server's HTTP endpoints, /healthz and /metrics. */
#ifndef CODY_CLOUD_NODE_MONITOR_H
#define CODY_CLOUD_NODE_MONITOR_H

#include <uv.h>

#include "cloud/node/config.h"

/* The caller sets all but the last, and keeps it in place. */
struct cody_monitored {
    uv_loop_t *loop;
    void *user;
    const char *(*unavailable)(void *user); /* why it takes no requests, or NULL */
    void (*write_metrics)(void *user, struct cody_buffer *text);
    struct cody_monitor *monitor; /* NULL while it is off */
};

/* At the configured address, if there is one. Its port becomes the one that was chosen. */
bool cody_monitor_start(struct cody_monitored *server, struct cody_config *config,
                        struct cody_error *error);
void cody_monitor_stop(struct cody_monitored *server);

#endif
