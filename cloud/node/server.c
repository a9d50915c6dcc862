#include "cloud/node/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cloud/node/enrolment.h"
#include "cloud/node/log.h"
#include "cloud/node/loop.h"
#include "cloud/node/monitor.h"
#include "cloud/node/request.h"
#include "cloud/node/timers.h"

struct server {
    struct cody_node node;
    struct cody_monitored monitored;
    struct cody_timers timers;
    struct cody_loop_signals signals;
    uv_poll_t parent;
    uv_timer_t drain_deadline;
    bool stopped;
};

static struct cody_channel *new_channel(void *server)
{
    return cody_tls_server_accept(&((struct server *)server)->node.tls);
}

static void arrived(void *user, struct cody_connection *connection,
                    const struct cody_channel *channel)
{
    struct cody_node *node = &((struct server *)user)->node;
    struct cody_tls_client caller;
    struct cody_error error;

    if (!cody_tls_server_identify(&node->tls, channel, &caller, &error))
        cody_connection_turn_away(connection, error.text);
    else if (caller.enrols)
        cody_enrolment_start(node, connection, &caller);
    else
        cody_request_start(node, connection, &caller.peer);
}

static void turned_away(void *user, const char *from, const char *reason)
{
    struct server *server = user;

    server->node.metrics.turned_away++;
    cody_log("warning", "turned_away", LOG_TEXT("from", from), LOG_TEXT("reason", reason));
}

/* The loop ends once the worker has also saved what it holds, and the VMs are gone. */
static void emptied(void *user)
{
    struct server *server = user;

    if (server->stopped)
        return;
    server->stopped = true;
    cody_timers_stop(&server->timers);
    cody_monitor_stop(&server->monitored);
    uv_timer_stop(&server->drain_deadline);
    if (server->parent.data)
        uv_poll_stop(&server->parent);
}

static void stop(struct server *server, bool at_once)
{
    struct cody_node *node = &server->node;

    node->draining = true;
    cody_pools_close(node->pools);
    cody_images_stop(&node->images);
    cody_requests_cancel(node, at_once);
    cody_listener_stop(&node->listener, at_once);
}

static void drain_overdue(uv_timer_t *timer)
{
    stop(timer->data, true);
}

static void signalled(uv_signal_t *handle, int number)
{
    struct server *server = handle->data;
    const struct cody_node *node = &server->node;

    if (number == SIGHUP && !node->private) {
        cody_timers_reload(&server->timers);
    } else if (number == SIGTERM && !node->private && !node->draining) {
        cody_log("info", "draining", LOG_NUMBER("running", node->queue.running));
        uv_timer_start(&server->drain_deadline, drain_overdue,
                       node->config->drain_seconds * 1000ull, 0);
        stop(server, false);
    } else {
        stop(server, true);
    }
}

static void parent_spoke(uv_poll_t *handle, int status, int events)
{
    char ignored[256];
    ssize_t got = status ? 0 : read(STDIN_FILENO, ignored, sizeof(ignored));

    (void)events;
    if (!got || (got < 0 && errno != EAGAIN && errno != EINTR))
        stop(handle->data, true);
}

static bool watch_parent(struct server *server, struct cody_error *error)
{
    if (uv_poll_init(&server->node.loop, &server->parent, STDIN_FILENO))
        return cody_fail(error, "a private cloud's standard input must be a pipe");
    server->parent.data = server;
    uv_poll_start(&server->parent, UV_READABLE, parent_spoke);
    return true;
}

static const char *unavailable(void *node)
{
    return cody_node_unavailable(node);
}

static void write_metrics(void *node, struct cody_buffer *text)
{
    cody_node_write_metrics(node, text);
}

/* A node that listens on every address is reached by the machine's name. */
static bool name_hosts(struct cody_node *node, struct cody_error *error)
{
    const char *host = node->config->listen.host;
    char own[sizeof(node->config->listen.host)] = "";
    struct cody_error ignored;

    if (strcmp(host, "0.0.0.0") != 0 && strcmp(host, "::") != 0)
        return cody_hosts_add(&node->hosts, host, error);
    if (!gethostname(own, sizeof(own) - 1))
        cody_hosts_add(&node->hosts, own, &ignored);
    return true;
}

static void announce(const struct server *server)
{
    const struct cody_node *node = &server->node;
    const struct cody_config *config = node->config;
    char listen[CODY_ADDRESS_TEXT_SIZE], monitor[CODY_ADDRESS_TEXT_SIZE] = "";

    if (server->monitored.monitor)
        cody_address_format(&config->monitor, monitor);
    cody_log("info", "listening", LOG_TEXT("address", cody_address_format(&config->listen, listen)),
             LOG_TEXT("monitor", monitor), LOG_TEXT("node", node->keys.name),
             LOG_TEXT("image", node->image->versions), LOG_TEXT("version", CODY_VERSION));
    if (node->private)
        printf("%u\n", config->listen.port);
    else
        printf("listening on %s\n", listen);
    fflush(stdout);
}

static bool start(struct server *server, struct cody_error *error)
{
    static const struct cody_listener_events events = {new_channel, arrived, turned_away, emptied};
    struct cody_node *node = &server->node;
    struct cody_config *config = node->config;

    node->listener = (struct cody_listener){.config = config, .events = &events, .user = server};
    server->monitored =
        (struct cody_monitored){&node->loop, node, unavailable, write_metrics, NULL};
    node->rate_limit.per_minute = config->per_minute;
    cody_run_queue_init(&node->queue, config->runs, config->queue);
    uv_timer_init(&node->loop, &server->drain_deadline);
    server->drain_deadline.data = server;
    cody_loop_watch_signals(&node->loop, &server->signals, signalled, server);
    if (!(node->image = cody_image_open(NULL, error)))
        return false;
    node->images.loop = &node->loop;
    node->pools = cody_pools_new(&node->loop, config);
    return cody_listener_start(&node->listener, &node->loop, &config->listen, error) &&
           name_hosts(node, error) && cody_node_load_keys(node, error) &&
           cody_worker_open(&node->worker, &node->loop, config->database, config->outage_seconds,
                            error) &&
           cody_registry_claim(node->worker.sql, &node->keys, error) &&
           (node->private ? watch_parent(server, error)
                          : cody_monitor_start(&server->monitored, config, error) &&
                                cody_timers_start(&server->timers, node, error));
}

bool cody_node_serve(struct cody_config *config, bool private, struct cody_error *error)
{
    struct server server = {.node = {.config = config, .private = private, .typical_seconds = 2}};
    struct cody_node *node = &server.node;

    if (!cody_loop_open(&node->loop, error))
        return false;
    bool started = start(&server, error);

    if (started) {
        announce(&server);
        uv_run(&node->loop, UV_RUN_DEFAULT);
        cody_log("info", "stopped", LOG_TEXT("node", node->keys.name));
    } else {
        cody_monitor_stop(&server.monitored);
    }
    cody_loop_close(&node->loop);
    cody_worker_close(&node->worker);
    cody_rate_limit_free(&node->rate_limit);
    cody_pools_free(node->pools);
    cody_tls_server_free(&node->tls);
    cody_keys_free(&node->keys);
    cody_images_free(&node->images);
    cody_image_close(node->image);
    return started;
}
