/* A client's channel over a blocking socket, for a protocol of one request and one reply. */
#ifndef CODY_PROTO_NET_BLOCKING_H
#define CODY_PROTO_NET_BLOCKING_H

#include "proto/net/channel.h"

struct cody_blocking {
    int socket; /* from cody_address_connect, whose timeout bounds each wait */
    struct cody_channel *channel;
    const char *peer; /* as in "the cloud" */
    bool tls_failed;  /* rather than the network */
};

bool cody_blocking_handshake(struct cody_blocking *link, struct cody_error *error);
/*
 * Sends what the channel holds, and waits for a message of at most `limit` bytes. Free it with
 * protobuf_c_message_free_unpacked. Returns NULL on failure.
 */
void *cody_blocking_reply(struct cody_blocking *link, const ProtobufCMessageDescriptor *type,
                          size_t limit, struct cody_error *error);

#endif
