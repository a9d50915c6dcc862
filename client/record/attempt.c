#include "client/record/attempt.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/unwind.h"
#include "client/host/host.h"
#include "proto/net/channel.h"

#define CONNECT_TIMEOUT_S 10u
#define CANCEL_CHECK_MS 100
#define HEARTBEAT_S 1.0

struct connection {
    struct cody_attempt *attempt;
    int socket;
    struct cody_link *link;
    struct cody_channel *channel;
    struct cody_gpushim *shim;
    bool holding;
    double held_since, heard_at;
    double heartbeat_due; /* 0 until the cloud has reported that the run is under way */
    bool over;
    enum cody_attempt_end end;
};

static void finish(struct connection *connection, enum cody_attempt_end end)
{
    connection->over = true;
    connection->end = end;
}

static void on_send(void *user, const Cody__FromClient *message)
{
    struct connection *connection = user;

    cody_channel_send_message(connection->channel, &message->base);
    if (connection->heartbeat_due)
        connection->heartbeat_due = cody_seconds() + HEARTBEAT_S;
}

static void on_progress(void *user, Cody__Stage stage, uint32_t count)
{
    struct connection *connection = user;

    if (stage != CODY__STAGE__QUEUED)
        connection->heartbeat_due = cody_seconds() + HEARTBEAT_S;
    cody_attempt_progress(connection->attempt, stage, count);
}

static void on_holding(void *user, bool held)
{
    struct connection *connection = user;
    struct cody_record_stats *stats = connection->attempt->stats;
    double now = cody_seconds();

    if (held) {
        connection->held_since = now;
    } else {
        stats->gpu_locked_seconds += now - connection->held_since;
        stats->gpu_busy_seconds += now - connection->held_since;
    }
    connection->holding = held;
}

/* A send that fails is left to show as the end of the input, after the cloud's last words. */
static void write_output(struct connection *connection)
{
    struct cody_buffer *output = cody_channel_output(connection->channel);
    ssize_t put = output->size ? send(connection->socket, output->data, output->size,
                                      MSG_DONTWAIT | MSG_NOSIGNAL)
                               : 0;

    if (put >= 0) {
        connection->attempt->stats->bytes_to_cloud += (size_t)put;
        cody_buffer_consume(output, (size_t)put);
    } else if (errno != EAGAIN && errno != EINTR) {
        cody_buffer_consume(output, output->size);
    }
}

/* A busy node takes the VM of a client that has stalled, so one that is only slow says so. */
static void send_heartbeat(struct connection *connection)
{
    Cody__FromClient message = CODY__FROM_CLIENT__INIT;
    Cody__Heartbeat heartbeat = CODY__HEARTBEAT__INIT;

    if (!connection->heartbeat_due || cody_seconds() < connection->heartbeat_due)
        return;
    message.kind_case = CODY__FROM_CLIENT__KIND_HEARTBEAT;
    message.heartbeat = &heartbeat;
    on_send(connection, &message);
    write_output(connection);
}

static void on_executed(void *user, const struct cody_action *action, uint32_t result)
{
    const struct cody_record_options *options = &((struct connection *)user)->attempt->options;

    send_heartbeat(user);
    if (options->executed)
        options->executed(options->user, action, result);
}

static bool should_yield(void *user)
{
    send_heartbeat(user);
    return cody_attempt_cancelled(((struct connection *)user)->attempt);
}

static void take_state(struct connection *connection, enum cody_gpushim_state state)
{
    const struct cody_gpushim_result *result = cody_gpushim_result(connection->shim);
    struct cody_attempt *attempt = connection->attempt;

    if (state == CODY_GPUSHIM_RECORDED) {
        cody_recording_assemble(result->header.data, result->header.size, result->body.data,
                                result->body.size, attempt->recording);
        attempt->stats->counts = result->counts;
        finish(connection, CODY_ATTEMPT_RECORDED);
    } else if (state == CODY_GPUSHIM_COMPILED) {
        cody_buffer_add(attempt->recording, result->compiled.data, result->compiled.size);
        finish(connection, CODY_ATTEMPT_RECORDED);
    } else if (state == CODY_GPUSHIM_TRY_AGAIN) {
        attempt->retry_after_ms = result->retry_after_ms;
        attempt->options.request.fresh |= result->retry_fresh;
        finish(connection, cody_attempt_invited(result->busy, result->preempted));
    } else if (state == CODY_GPUSHIM_FAILED) {
        finish(connection, CODY_ATTEMPT_FAILED);
    }
}

static void take_frames(struct connection *connection, struct cody_error *error)
{
    struct cody_net_frame frame;

    while (!connection->over) {
        enum cody_frame_status status =
            cody_channel_next(connection->channel, CODY_GPUSHIM_MAX_BODY, &frame);

        if (status == CODY_FRAME_PARTIAL)
            return;
        if (status == CODY_FRAME_OVERSIZED) {
            cody_error_set(error, "the cloud sent a message of %zu bytes, past the limit",
                           frame.size);
            finish(connection, CODY_ATTEMPT_FAILED);
            return;
        }
        take_state(connection,
                   cody_gpushim_receive(connection->shim, frame.data, frame.size, error));
        write_output(connection);
    }
}

static void read_input(struct connection *connection, struct cody_error *error)
{
    uint8_t bytes[1 << 16];
    struct cody_error broken;
    ssize_t got = recv(connection->socket, bytes, sizeof(bytes), MSG_DONTWAIT);

    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (got <= 0) {
        cody_error_set(error, "the connection to the cloud was lost: %s",
                       got ? strerror(errno) : "it closed");
        finish(connection, CODY_ATTEMPT_LOST);
        return;
    }
    connection->attempt->stats->bytes_to_client += (size_t)got;
    bool sound = cody_channel_receive(connection->channel, bytes, (size_t)got, &broken);

    take_frames(connection, error);
    connection->heard_at = cody_seconds();
    if (!sound && !connection->over) {
        *error = broken;
        finish(connection, CODY_ATTEMPT_FAILED);
    }
    if (!connection->over)
        send_heartbeat(connection);
}

/* A simulated GPU has a clock of its own, which has to pass while we wait, as a real one's does. */
static void account_wait(struct connection *connection, double seconds)
{
    const struct cody_port *port = cody_gpu_port(connection->attempt->options.gpu);

    if (!connection->holding)
        return;
    connection->attempt->stats->gpu_busy_seconds -= seconds;
    if (port->simulated)
        port->delay(port->context, seconds < 1 ? (uint32_t)(seconds * 1e6) : 1000000);
}

static void wait_for_cloud(struct connection *connection, struct cody_error *error)
{
    unsigned timeout = connection->attempt->options.timeout_s;
    bool unsent = cody_channel_output(connection->channel)->size;
    struct pollfd watch = {connection->socket, POLLIN | (unsent ? POLLOUT : 0), 0};
    double before = cody_seconds();

    if (connection->holding && timeout > CODY_RECORD_LOCKED_TIMEOUT_S)
        timeout = CODY_RECORD_LOCKED_TIMEOUT_S;
    poll(&watch, 1, CANCEL_CHECK_MS);
    account_wait(connection, cody_seconds() - before);
    if (watch.revents & POLLOUT)
        connection->heard_at = cody_seconds();
    if (watch.revents & ~POLLOUT) {
        read_input(connection, error);
    } else if (cody_seconds() - connection->heard_at > timeout) {
        cody_error_set(error, "the cloud has been silent for %u s", timeout);
        finish(connection, CODY_ATTEMPT_FAILED);
    }
}

static void converse(struct connection *connection, struct cody_error *error)
{
    const struct cody_record_options *options = &connection->attempt->options;
    struct cody_gpushim_config config = {
        .request = options->request,
        .exec = {.port = cody_gpu_port(options->gpu),
                 .host = &cody_process_host,
                 .job_timeout_us = options->job_timeout_us,
                 .should_yield = should_yield,
                 .context = connection},
        .gpu = cody_gpu_identity(options->gpu),
        .roots = cody_roots_of(&connection->attempt->roots),
        .user = connection,
        .send = on_send,
        .holding = on_holding,
        .executed = on_executed,
        .progress = on_progress,
    };

    config.request.timeout_s = options->timeout_s;
    write_output(connection); /* the handshake travels while the plan is compressed */
    connection->shim = cody_gpushim_open(&config);
    connection->heard_at = cody_seconds();
    while (!connection->over && !cody_attempt_cancelled(connection->attempt)) {
        write_output(connection);
        wait_for_cloud(connection, error);
    }
    cody_gpushim_close(connection->shim);
    connection->shim = NULL;
    cody_channel_close(connection->channel);
    write_output(connection);
}

static void hang_up(void *user)
{
    struct connection *connection = user;

    if (connection->shim)
        cody_gpushim_close(connection->shim);
    if (connection->channel)
        cody_channel_free(connection->channel);
    cody_link_close(connection->link);
    close(connection->socket);
}

enum cody_attempt_end cody_attempt_run(struct cody_attempt *attempt, struct cody_error *error)
{
    const struct cody_record_options *options = &attempt->options;
    struct connection connection = {.attempt = attempt, .end = CODY_ATTEMPT_FAILED};

    attempt->retry_after_ms = 0;
    attempt->progress.since = 0;
    connection.socket = cody_address_connect(options->cloud, CONNECT_TIMEOUT_S, error);
    if (connection.socket < 0)
        return CODY_ATTEMPT_UNREACHABLE;
    CODY_UNDO(connected, hang_up, &connection);
    bool linked = !options->link.mbit ||
                  (connection.link = cody_link_open(&options->link, &connection.socket, error));

    if (linked && attempt->relay)
        connection.end = attempt->relay(attempt, connection.socket, error);
    else if (linked)
        connection.channel = cody_channel_connect(&attempt->credentials, options->cloud->host,
                                                  cody_gpu_identity(options->gpu), error);
    if (connection.channel)
        converse(&connection, error);
    hang_up(&connection);
    return connection.end;
}
