/*
 * The secure channel: TLS 1.3 with both sides authenticated, as a state machine without I/O.
 *
 * The owner moves ciphertext: what arrives goes to cody_channel_receive, and after any call here,
 * even one that failed, it sends what cody_channel_output holds. The handshake takes one round
 * trip. Frames sent before its end wait, and leave with the client's last handshake flight.
 */
#ifndef CODY_PROTO_NET_CHANNEL_H
#define CODY_PROTO_NET_CHANNEL_H

#include <protobuf-c/protobuf-c.h>

#include "proto/core/identity.h"
#include "proto/net/credentials.h"
#include "proto/net/frame.h"

/* The protocols, by their ALPN names. Only recording needs a client certificate. */
#define CODY_PROTOCOL_RECORD "cody/1"
#define CODY_PROTOCOL_ENROLL "cody-enroll/1"
#define CODY_PROTOCOL_BROKER "cody-broker/1"
#define CODY_BINDING_LABEL "EXPORTER-Channel-Binding"

struct cody_channel;
struct ssl_st;

/*
 * A client's channel for recording. The cloud's certificate must name `host`. The server name that
 * is sent starts with the family of `gpu`, by which a load balancer chooses a node.
 */
struct cody_channel *cody_channel_connect(const struct cody_credentials *credentials,
                                          const char *host, const struct cody_gpu_identity *gpu,
                                          struct cody_error *error);
/*
 * A client's channel for enrolment. `device` is as in cody_credentials, or empty. `pin` is the
 * SHA-256 of the root certificate, which the cloud sends.
 */
struct cody_channel *cody_channel_connect_to_enroll(const struct cody_buffer *device,
                                                    const uint8_t pin[CODY_DIGEST_SIZE],
                                                    const char *host, struct cody_error *error);
/* A client's channel to whichever broker has the P-256 key of that id, by any name and date. */
struct cody_channel *cody_channel_connect_to_broker(const uint8_t key[CODY_DIGEST_SIZE],
                                                    const char *host);
/* A server's channel. It takes `ssl`, which is set up with the server's keys and trust. */
struct cody_channel *cody_channel_accept(struct ssl_st *ssl);
void cody_channel_free(struct cody_channel *channel);

/* Takes ciphertext. After a failure the channel is dead, but frames from before can be read. */
bool cody_channel_receive(struct cody_channel *channel, const void *data, size_t size,
                          struct cody_error *error);
/* The next frame received, which stays valid until the next cody_channel_receive. */
enum cody_frame_status cody_channel_next(struct cody_channel *channel, size_t limit,
                                         struct cody_net_frame *frame);
/* Each adds one frame. Frames are encrypted together, when the output is next asked for. */
void cody_channel_send(struct cody_channel *channel, const void *data, size_t size);
void cody_channel_send_message(struct cody_channel *channel, const ProtobufCMessage *message);
/* Ends this side's frames with TLS's close_notify. */
void cody_channel_close(struct cody_channel *channel);
/* Ciphertext to send. The caller removes what it has sent (cody_buffer_consume). */
struct cody_buffer *cody_channel_output(struct cody_channel *channel);

/* Whether the handshake is over, and whether the peer has closed its side. */
bool cody_channel_ready(const struct cody_channel *channel);
bool cody_channel_ended(const struct cody_channel *channel);
/* A value that both ends of this connection have, and no other (RFC 9266). Once it is ready. */
bool cody_channel_binding(struct cody_channel *channel, uint8_t binding[CODY_DIGEST_SIZE]);
/* For a look at the peer's certificates. */
struct ssl_st *cody_channel_ssl(const struct cody_channel *channel);

#endif
