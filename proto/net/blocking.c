#include "proto/net/blocking.h"

#include <errno.h>
#include <sys/socket.h>

/* A failure to send shows again on receiving, after any alert that explains it. */
static void flush(const struct cody_blocking *link)
{
    struct cody_buffer *output = cody_channel_output(link->channel);
    ssize_t sent;

    while (output->size &&
           (sent = send(link->socket, output->data, output->size, MSG_NOSIGNAL)) > 0)
        cody_buffer_consume(output, (size_t)sent);
}

static bool step(struct cody_blocking *link, struct cody_error *error)
{
    uint8_t data[4096];

    flush(link);
    ssize_t got = recv(link->socket, data, sizeof(data), 0);

    if (got < 0 && errno == EINTR)
        return true;
    if (got <= 0)
        return cody_fail(error, "%s %s: try again", link->peer,
                         got && errno == EAGAIN ? "does not answer" : "closed the connection");
    if ((link->tls_failed = !cody_channel_receive(link->channel, data, (size_t)got, error)))
        flush(link);
    return !link->tls_failed;
}

bool cody_blocking_handshake(struct cody_blocking *link, struct cody_error *error)
{
    while (!cody_channel_ready(link->channel))
        if (!step(link, error))
            return false;
    return true;
}

void *cody_blocking_reply(struct cody_blocking *link, const ProtobufCMessageDescriptor *type,
                          size_t limit, struct cody_error *error)
{
    enum cody_frame_status status;
    struct cody_net_frame frame;

    while ((status = cody_channel_next(link->channel, limit, &frame)) == CODY_FRAME_PARTIAL)
        if (!step(link, error))
            return NULL;
    void *reply = status == CODY_FRAME_WHOLE
                      ? protobuf_c_message_unpack(type, NULL, frame.size, frame.data)
                      : NULL;

    if (!reply)
        cody_error_set(error, "%s's reply is malformed", link->peer);
    return reply;
}
