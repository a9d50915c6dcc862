#include "cloud/node/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* To close with input unread would reset the connection, and the peer might lose the last frame. */
#define LINGER_SECONDS 5u

struct cody_connection {
    uv_tcp_t socket;
    uv_timer_t deadline;
    unsigned open_handles;
    struct cody_listener *listener;
    struct cody_channel *channel;
    const struct cody_connection_events *events; /* NULL while nobody owns it */
    void *user;
    size_t frame_limit;
    enum {
        SHAKING,
        SERVED,
        FINISHED,
        CLOSED
    } state;
    bool kept;
    char from[CODY_ADDRESS_TEXT_SIZE];
    TAILQ_ENTRY(cody_connection) link;
};

struct writing {
    uv_write_t request;
    struct cody_buffer bytes;
};

static void *allocate_within(void *budget, size_t size)
{
    size_t *left = budget, cost = size + 32; /* with malloc's own */

    if (cost > *left)
        return NULL;
    *left -= cost;
    return malloc(size);
}

static void release(void *budget, void *data)
{
    (void)budget;
    free(data);
}

void *cody_frame_unpack(const ProtobufCMessageDescriptor *type, const struct cody_net_frame *frame)
{
    /* A packed number of one byte takes four; an unknown field of two would take a hundred. */
    size_t budget = 5 * frame->size + 65536;
    ProtobufCAllocator allocator = {allocate_within, release, &budget};

    return protobuf_c_message_unpack(type, &allocator, frame->size, frame->data);
}

static void handle_closed(uv_handle_t *handle)
{
    struct cody_connection *connection = handle->data;

    if (--connection->open_handles)
        return;
    cody_channel_free(connection->channel);
    free(connection);
}

static void drop(struct cody_connection *connection, const char *reason)
{
    struct cody_listener *listener = connection->listener;
    bool shaking = connection->state == SHAKING;

    if (connection->state == CLOSED)
        return;
    connection->state = CLOSED;
    TAILQ_REMOVE(&listener->connections, connection, link);
    listener->count--;
    uv_close((uv_handle_t *)&connection->socket, handle_closed);
    uv_close((uv_handle_t *)&connection->deadline, handle_closed);
    if (connection->events)
        connection->events->lost(connection->user, reason);
    else if (shaking && reason)
        listener->events->turned_away(listener->user, connection->from, reason);
    if (listener->stopped && !listener->count)
        listener->events->emptied(listener->user);
}

static void deadline_passed(uv_timer_t *timer)
{
    struct cody_connection *connection = timer->data;

    if (connection->events)
        connection->events->over_limit(connection->user, "the request took too long to arrive");
    else
        drop(connection, "the handshake took too long");
}

void cody_connection_expect(struct cody_connection *connection, size_t limit, unsigned seconds)
{
    connection->frame_limit = limit;
    uv_timer_stop(&connection->deadline);
    if (seconds)
        uv_timer_start(&connection->deadline, deadline_passed, seconds * 1000ull, 0);
}

static void written(uv_write_t *request, int status)
{
    struct writing *writing = request->data;
    struct cody_connection *connection = request->handle->data;

    cody_buffer_free(&writing->bytes);
    free(writing);
    if (status)
        drop(connection, uv_strerror(status));
    else if (connection->state == SERVED && connection->events->written)
        connection->events->written(connection->user);
    else if (connection->state == FINISHED && !cody_connection_backlog(connection))
        cody_connection_expect(connection, 0, LINGER_SECONDS);
}

static void flush(struct cody_connection *connection)
{
    struct cody_buffer *output = cody_channel_output(connection->channel);

    if (!output->size || connection->state == CLOSED)
        return;
    struct writing *writing = cody_alloc(1, sizeof(*writing));
    uv_buf_t bytes = {.base = (char *)output->data, .len = output->size};

    writing->request.data = writing;
    writing->bytes = *output;
    *output = (struct cody_buffer){0};
    /* It fails at once only on a socket whose reader reports the same. */
    if (uv_write(&writing->request, (uv_stream_t *)&connection->socket, &bytes, 1, written)) {
        cody_buffer_free(&writing->bytes);
        free(writing);
    }
}

void cody_connection_send(struct cody_connection *connection, const ProtobufCMessage *message)
{
    cody_channel_send_message(connection->channel, message);
    flush(connection);
}

size_t cody_connection_backlog(const struct cody_connection *connection)
{
    return uv_stream_get_write_queue_size((const uv_stream_t *)&connection->socket);
}

bool cody_connection_binding(struct cody_connection *connection, uint8_t binding[CODY_DIGEST_SIZE])
{
    return cody_channel_binding(connection->channel, binding);
}

const char *cody_connection_from(const struct cody_connection *connection)
{
    return connection->from;
}

void cody_connection_serve(struct cody_connection *connection,
                           const struct cody_connection_events *events, void *user)
{
    connection->state = SERVED;
    connection->events = events;
    connection->user = user;
}

void cody_connection_keep(struct cody_connection *connection)
{
    connection->kept = true;
}

void cody_connection_finish(struct cody_connection *connection)
{
    connection->state = FINISHED;
    connection->events = NULL;
    cody_channel_close(connection->channel);
    flush(connection);
    bool sending = cody_connection_backlog(connection);

    connection->kept = connection->kept && sending;
    cody_connection_expect(
        connection, 0, sending ? connection->listener->config->silence_seconds : LINGER_SECONDS);
}

void cody_connection_turn_away(struct cody_connection *connection, const char *reason)
{
    const struct cody_listener *listener = connection->listener;

    listener->events->turned_away(listener->user, connection->from, reason);
    cody_connection_finish(connection);
}

static void deliver(struct cody_connection *connection)
{
    const struct cody_listener *listener = connection->listener;
    struct cody_error error;
    struct cody_net_frame frame;

    if (connection->state == SHAKING && cody_channel_ready(connection->channel))
        listener->events->arrived(listener->user, connection, connection->channel);
    while (connection->state == SERVED) {
        switch (cody_channel_next(connection->channel, connection->frame_limit, &frame)) {
        case CODY_FRAME_WHOLE:
            connection->events->frame(connection->user, &frame);
            break;
        case CODY_FRAME_OVERSIZED:
            cody_error_set(&error, "a message of %zu bytes is over this cloud's limit of %zu",
                           frame.size, connection->frame_limit);
            connection->events->over_limit(connection->user, error.text);
            return;
        default:
            return;
        }
    }
}

static void lend_buffer(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    static char shared[1 << 16];

    (void)handle, (void)wanted;
    *buffer = uv_buf_init(shared, sizeof(shared));
}

static void received(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct cody_connection *connection = stream->data;
    struct cody_error error;

    if (size < 0) {
        /* A load balancer's probe connects and leaves, which is not worth a line in the log. */
        drop(connection, connection->state == SHAKING ? NULL : "the client went away");
        return;
    }
    if (!size || connection->state == FINISHED)
        return;
    if (!cody_channel_receive(connection->channel, buffer->base, (size_t)size, &error)) {
        if (connection->state == SHAKING)
            cody_connection_turn_away(connection, error.text);
        else
            drop(connection, error.text);
        return;
    }
    flush(connection);
    deliver(connection);
    if (cody_channel_ended(connection->channel))
        drop(connection, "the client went away");
}

static void describe(const struct sockaddr_storage *socket, struct cody_address *address)
{
    uv_ip_name((const struct sockaddr *)socket, address->host, sizeof(address->host));
    address->port =
        ntohs(socket->ss_family == AF_INET ? ((const struct sockaddr_in *)socket)->sin_port
                                           : ((const struct sockaddr_in6 *)socket)->sin6_port);
}

static void make_room(struct cody_listener *listener)
{
    struct cody_connection *oldest = TAILQ_FIRST(&listener->connections);

    if (listener->count <= listener->config->connections)
        return;
    while (oldest->kept)
        oldest = TAILQ_NEXT(oldest, link); /* the newcomer is not kept, so this ends */
    drop(oldest, "too many connections");
}

static void accepted(uv_stream_t *server, int status)
{
    struct cody_listener *listener = server->data;
    struct sockaddr_storage peer = {0};
    struct cody_address from = {0};
    int size = sizeof(peer);

    if (status)
        return;
    struct cody_connection *connection = cody_alloc(1, sizeof(*connection));

    *connection =
        (struct cody_connection){.listener = listener,
                                 .open_handles = 2,
                                 .channel = listener->events->new_channel(listener->user)};
    uv_tcp_init(server->loop, &connection->socket);
    uv_timer_init(server->loop, &connection->deadline);
    connection->socket.data = connection->deadline.data = connection;
    TAILQ_INSERT_TAIL(&listener->connections, connection, link);
    listener->count++;
    if (uv_accept(server, (uv_stream_t *)&connection->socket) ||
        uv_tcp_getpeername(&connection->socket, (struct sockaddr *)&peer, &size) ||
        uv_read_start((uv_stream_t *)&connection->socket, lend_buffer, received)) {
        drop(connection, NULL);
        return;
    }
    describe(&peer, &from);
    cody_address_format(&from, connection->from);
    uv_tcp_nodelay(&connection->socket, 1);
    cody_connection_expect(connection, 0, listener->config->handshake_seconds);
    make_room(listener);
}

int cody_socket_listen(struct cody_address *address, struct cody_error *error)
{
    struct addrinfo *found = cody_address_resolve(address, error), *chosen = found;
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof(bound);
    char text[CODY_ADDRESS_TEXT_SIZE];
    const int on = 1;

    if (!found)
        return -1;
    /* For a name with both kinds of address, IPv4 is the one that every client can reach. */
    for (struct addrinfo *at = found; at && chosen->ai_family != AF_INET; at = at->ai_next)
        if (at->ai_family == AF_INET)
            chosen = at;
    int fd = socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool done = fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
                !bind(fd, chosen->ai_addr, chosen->ai_addrlen) && !listen(fd, SOMAXCONN) &&
                !getsockname(fd, (struct sockaddr *)&bound, &size);
    int cause = errno;

    freeaddrinfo(found);
    if (done) {
        struct cody_address numeric;

        describe(&bound, &numeric);
        address->port = numeric.port;
        return fd;
    }
    if (fd >= 0)
        close(fd);
    cody_error_set(error, "cannot listen on %s: %s", cody_address_format(address, text),
                   strerror(cause));
    return -1;
}

bool cody_listener_start(struct cody_listener *listener, uv_loop_t *loop,
                         struct cody_address *address, struct cody_error *error)
{
    int fd = cody_socket_listen(address, error);

    TAILQ_INIT(&listener->connections);
    if (fd < 0)
        return false;
    uv_tcp_init(loop, &listener->socket);
    listener->socket.data = listener;
    listener->listening = true;
    int cause = uv_tcp_open(&listener->socket, fd);

    if (!cause)
        cause = uv_listen((uv_stream_t *)&listener->socket, SOMAXCONN, accepted);
    return !cause || cody_fail(error, "cannot listen: %s", uv_strerror(cause));
}

void cody_listener_stop(struct cody_listener *listener, bool all)
{
    struct cody_connection *next;

    if (listener->listening)
        uv_close((uv_handle_t *)&listener->socket, NULL);
    listener->listening = listener->stopped = false;
    for (struct cody_connection *at = TAILQ_FIRST(&listener->connections); at; at = next) {
        next = TAILQ_NEXT(at, link);
        if (all || at->state == SHAKING)
            drop(at, "the node is stopping");
    }
    listener->stopped = true;
    if (!listener->count)
        listener->events->emptied(listener->user);
}
