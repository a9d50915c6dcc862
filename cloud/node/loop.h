/* A server's event loop, with its signals. */
#ifndef CODY_CLOUD_NODE_LOOP_H
#define CODY_CLOUD_NODE_LOOP_H

#include <uv.h>

#include "base/error.h"

struct cody_loop_signals {
    uv_signal_t handles[3];
};

/* Also raises the limit on descriptors as far as it goes. */
bool cody_loop_open(uv_loop_t *loop, struct cody_error *error);
/* SIGTERM, SIGINT and SIGHUP. They do not keep the loop running. `user` is each handle's data. */
void cody_loop_watch_signals(uv_loop_t *loop, struct cody_loop_signals *signals,
                             uv_signal_cb signalled, void *user);
/* Closes every handle that is still open. */
void cody_loop_close(uv_loop_t *loop);

#endif
