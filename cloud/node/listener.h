/*
 * A server's connections: accepting, the handshake, frames with limits, deadlines, and a close that
 * lets the last frame arrive. At its limit it drops the oldest connection that holds no work, so
 * that silent strangers cannot keep devices out.
 */
#ifndef CODY_CLOUD_NODE_LISTENER_H
#define CODY_CLOUD_NODE_LISTENER_H

#include <sys/queue.h>
#include <uv.h>

#include "cloud/node/config.h"
#include "proto/net/channel.h"

struct cody_connection;

/* Each is called from the loop, and may finish the connection. */
struct cody_connection_events {
    void (*frame)(void *user, const struct cody_net_frame *frame);
    void (*written)(void *user); /* optional */
    /* The peer is late or has sent too much. The owner says so and finishes the connection. */
    void (*over_limit)(void *user, const char *reason);
    /* The connection is gone. */
    void (*lost)(void *user, const char *reason);
};

struct cody_listener_events {
    struct cody_channel *(*new_channel)(void *user);
    /* A handshake has succeeded. The callee serves the connection, finishes it or turns it away. */
    void (*arrived)(void *user, struct cody_connection *connection,
                    const struct cody_channel *channel);
    void (*turned_away)(void *user, const char *from, const char *reason);
    /* After cody_listener_stop, when no connection is left. */
    void (*emptied)(void *user);
};

/* The caller sets the first group. */
struct cody_listener {
    const struct cody_config *config; /* for its limits */
    const struct cody_listener_events *events;
    void *user;

    uv_tcp_t socket;
    bool listening, stopped;
    TAILQ_HEAD(, cody_connection) connections;
    unsigned count;
};

/* A listening socket, or -1. Port 0 in `address` becomes the port that was chosen. */
int cody_socket_listen(struct cody_address *address, struct cody_error *error);

bool cody_listener_start(struct cody_listener *listener, uv_loop_t *loop,
                         struct cody_address *address, struct cody_error *error);
/* Accepts no more, and drops the handshakes under way, or with `all` every connection. */
void cody_listener_stop(struct cody_listener *listener, bool all);

void cody_connection_serve(struct cody_connection *connection,
                           const struct cody_connection_events *events, void *user);
/* From now on it holds work, and is not dropped to make room. */
void cody_connection_keep(struct cody_connection *connection);
/* Sets the largest frame, and a deadline that no trickle of bytes extends; 0 seconds is none. */
void cody_connection_expect(struct cody_connection *connection, size_t limit, unsigned seconds);
void cody_connection_send(struct cody_connection *connection, const ProtobufCMessage *message);
size_t cody_connection_backlog(const struct cody_connection *connection);
/* As cody_channel_binding. */
bool cody_connection_binding(struct cody_connection *connection, uint8_t binding[CODY_DIGEST_SIZE]);
const char *cody_connection_from(const struct cody_connection *connection);
/* Gives the connection up: what was sent still leaves, and no event follows. */
void cody_connection_finish(struct cody_connection *connection);
/* The same for a peer that its handshake has not shown to be welcome. */
void cody_connection_turn_away(struct cody_connection *connection, const char *reason);

/* Unpacks within memory proportional to the frame. Free with protobuf_c_message_free_unpacked. */
void *cody_frame_unpack(const ProtobufCMessageDescriptor *type, const struct cody_net_frame *frame);

#endif
