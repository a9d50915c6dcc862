#include "cloud/node/monitor.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "cloud/node/listener.h"

#define MAX_CONNECTIONS 64u
#define IDLE_SECONDS 10u

struct cody_monitor {
    struct MHD_Daemon *daemon;
    uv_poll_t events;
    uv_timer_t timeout;
    unsigned open_handles;
};

static unsigned compose(const struct cody_monitored *server, const char *method, const char *path,
                        struct cody_buffer *text)
{
    const char *unavailable = server->unavailable(server->user);

    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        cody_buffer_printf(text, "only GET is served\n");
        return MHD_HTTP_NOT_IMPLEMENTED;
    }
    if (!strcmp(path, "/metrics")) {
        server->write_metrics(server->user, text);
        return MHD_HTTP_OK;
    }
    if (!strcmp(path, "/healthz")) {
        cody_buffer_printf(text, "%s\n", unavailable ? unavailable : "ok");
        return unavailable ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
    }
    cody_buffer_printf(text, "there are /healthz and /metrics\n");
    return MHD_HTTP_NOT_FOUND;
}

static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *body_size, void **state)
{
    struct cody_buffer text = {0};
    unsigned status = compose(server, method, path, &text);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(text.size, text.data, MHD_RESPMEM_MUST_COPY);

    (void)version, (void)body, (void)body_size, (void)state;
    cody_buffer_free(&text);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4");
    enum MHD_Result result = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return result;
}

static void timed_out(uv_timer_t *timer)
{
    struct cody_monitor *monitor = timer->data;
    MHD_UNSIGNED_LONG_LONG wait;

    MHD_run(monitor->daemon);
    uv_timer_stop(timer);
    /* At 0, libuv would run the timer again without polling. */
    if (MHD_get_timeout(monitor->daemon, &wait) == MHD_YES)
        uv_timer_start(timer, timed_out, wait + 1, 0);
}

static void polled(uv_poll_t *events, int status, int ready)
{
    struct cody_monitor *monitor = events->data;

    (void)status, (void)ready;
    timed_out(&monitor->timeout);
}

static struct cody_monitor *start(struct cody_monitored *server, struct cody_address *address,
                                  struct cody_error *error)
{
    int fd = cody_socket_listen(address, error);

    if (fd < 0)
        return NULL;
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, fd,
                         MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);

    if (!daemon) {
        cody_error_set(error, "cannot start the HTTP server");
        return NULL;
    }
    struct cody_monitor *monitor = cody_alloc(1, sizeof(*monitor));

    *monitor = (struct cody_monitor){.daemon = daemon, .open_handles = 2};
    uv_poll_init(server->loop, &monitor->events,
                 MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(server->loop, &monitor->timeout);
    monitor->events.data = monitor->timeout.data = monitor;
    uv_poll_start(&monitor->events, UV_READABLE, polled);
    return monitor;
}

/* A second server on one machine finds the usual port taken, and needs no set-up either. */
bool cody_monitor_start(struct cody_monitored *server, struct cody_config *config,
                        struct cody_error *error)
{
    if (!config->monitor.host[0])
        return true;
    server->monitor = start(server, &config->monitor, error);
    if (!server->monitor && !config->monitor_given) {
        config->monitor.port = 0;
        server->monitor = start(server, &config->monitor, error);
    }
    return server->monitor;
}

static void handle_closed(uv_handle_t *handle)
{
    struct cody_monitor *monitor = handle->data;

    if (--monitor->open_handles)
        return;
    MHD_stop_daemon(monitor->daemon);
    free(monitor);
}

void cody_monitor_stop(struct cody_monitored *server)
{
    struct cody_monitor *monitor = server->monitor;

    server->monitor = NULL;
    if (!monitor)
        return;
    uv_close((uv_handle_t *)&monitor->events, handle_closed);
    uv_close((uv_handle_t *)&monitor->timeout, handle_closed);
}
