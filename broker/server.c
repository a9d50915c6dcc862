#include "broker/server.h"

#include <stdio.h>
#include <string.h>

#include "broker/request.h"
#include "cloud/node/log.h"
#include "cloud/node/loop.h"
#include "cloud/node/metrics.h"
#include "cloud/node/monitor.h"
#include "cloud/pki/certificates.h"
#include "proto/net/evidence.h"
#include "proto/net/tls.h"

#define CHECK_EVERY_MS 2000u
#define DRAIN_MS 10000u

struct server {
    struct cody_task check; /* of the database, for /healthz */
    bool checking, answered;
    struct cody_broker broker;
    SSL_CTX *tls;
    struct cody_listener listener;
    struct cody_monitored monitored;
    struct cody_loop_signals signals;
    uv_timer_t timer; /* for those checks, and then for the end of the drain */
    uint64_t turned_away;
    bool draining;
};

static int choose_protocol(SSL *ssl, const uint8_t **chosen, uint8_t *chosen_size,
                           const uint8_t *offers, unsigned size, void *unused)
{
    uint8_t own[sizeof(CODY_PROTOCOL_BROKER)] = {sizeof(own) - 1};
    uint8_t *match;

    (void)ssl, (void)unused;
    memcpy(own + 1, CODY_PROTOCOL_BROKER, own[0]);
    /* The match leads into the first list, which has to outlive this call. */
    if (SSL_select_next_proto(&match, chosen_size, offers, size, own, sizeof(own)) !=
        OPENSSL_NPN_NEGOTIATED)
        return SSL_TLSEXT_ERR_ALERT_FATAL;
    *chosen = match;
    return SSL_TLSEXT_ERR_OK;
}

/* Devices pin the key, so the certificate needs no name, no issuer and no renewal. */
static SSL_CTX *make_tls(const struct cody_party *owner)
{
    SSL_CTX *context = cody_tls_context();
    struct cody_certified_key keyed;
    struct cody_signer key;

    cody_broker_tls_key(owner, &key);
    keyed.key = cody_need(cody_p256_import(key.key, &key.secret));
    CODY_WIPE(key);
    keyed.certificate = cody_certificate_issue(
        NULL, &(struct cody_subject){.kind = CODY_X509_NODE, .key = keyed.key, .name = "broker"});
    if (!SSL_CTX_use_cert_and_key(context, keyed.certificate, keyed.key, NULL, 1))
        cody_need(NULL);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    cody_certified_key_free(&keyed);
    return context;
}

static struct cody_channel *new_channel(void *server)
{
    return cody_channel_accept(cody_need(SSL_new(((struct server *)server)->tls)));
}

static void arrived(void *server, struct cody_connection *connection,
                    const struct cody_channel *channel)
{
    (void)channel;
    cody_broker_request_start(&((struct server *)server)->broker, connection);
}

static void turned_away(void *server, const char *from, const char *reason)
{
    ((struct server *)server)->turned_away++;
    cody_log("warning", "turned_away", LOG_TEXT("from", from), LOG_TEXT("reason", reason));
}

/* The loop ends once the worker has finished too. */
static void emptied(void *user)
{
    struct server *server = user;

    cody_monitor_stop(&server->monitored);
    uv_timer_stop(&server->timer);
}

static const char *unavailable(void *user)
{
    const struct server *server = user;

    if (server->draining)
        return "the broker is stopping";
    return server->broker.store_away ? "the broker's database is away" : NULL;
}

static void write_metrics(void *user, struct cody_buffer *text)
{
    const struct server *server = user;
    const struct cody_broker *broker = &server->broker;

    cody_metrics_declare(text, "counter", "broker_requests_total",
                         "Requests for a lease, by how they ended.");
    for (unsigned i = 0; i < CODY_VERDICTS; i++)
        cody_buffer_printf(text, "cody_broker_requests_total{result=\"%s\"} %llu\n",
                           cody_verdict_name(i), (unsigned long long)broker->verdicts[i]);
    cody_metrics_counter(text, "broker_lost_total", "Devices that left before their reply.",
                         broker->lost);
    cody_metrics_counter(text, "handshakes_refused_total", "Peers turned away in TLS.",
                         server->turned_away);
    cody_metrics_gauge(text, "connections", "Open connections.", server->listener.count);
    cody_metrics_gauge(text, "healthy", "1 while the broker takes requests.", !unavailable(user));
    cody_metrics_gauge(text, "store_up", "1 while the database answers.", !broker->store_away);
}

static void check_store(struct cody_task *task, struct cody_worker *worker)
{
    struct server *server = (struct server *)task;

    (void)worker;
    server->answered = cody_broker_store_check(server->broker.store, &(struct cody_error){""});
}

static void store_checked(struct cody_task *task)
{
    struct server *server = (struct server *)task;

    server->checking = false;
    server->broker.store_away = !server->answered;
}

static void check_due(uv_timer_t *timer)
{
    struct server *server = timer->data;

    if (!server->checking)
        cody_worker_add(&server->broker.worker, &server->check);
    server->checking = true;
}

static void drain_overdue(uv_timer_t *timer)
{
    cody_listener_stop(&((struct server *)timer->data)->listener, true);
}

/* The policy is read for each request, so there is nothing for SIGHUP to reload. */
static void signalled(uv_signal_t *handle, int number)
{
    struct server *server = handle->data;
    bool at_once = number == SIGINT || server->draining;

    if (number == SIGHUP)
        return;
    server->draining = true;
    uv_timer_start(&server->timer, drain_overdue, DRAIN_MS, 0);
    cody_listener_stop(&server->listener, at_once);
}

static void announce(const struct server *server)
{
    const struct cody_broker *broker = &server->broker;
    struct cody_id_text owner = cody_id_text(&broker->store->owner.signer.id);
    char listen[CODY_ADDRESS_TEXT_SIZE], monitor[CODY_ADDRESS_TEXT_SIZE] = "";

    if (server->monitored.monitor)
        cody_address_format(&broker->config->monitor, monitor);
    cody_address_format(&broker->config->listen, listen);
    cody_log("info", "listening", LOG_TEXT("address", listen), LOG_TEXT("monitor", monitor),
             LOG_TEXT("owner", owner.text), LOG_TEXT("version", CODY_VERSION));
    printf("listening on %s\n", listen);
    fflush(stdout);
}

bool cody_broker_serve(struct cody_config *config, const struct cody_broker_store *store,
                       struct cody_error *error)
{
    static const struct cody_listener_events events = {new_channel, arrived, turned_away, emptied};
    struct server server = {
        .check = {.work = check_store, .done = store_checked},
        .broker = {.config = config, .store = store, .rate_limit.per_minute = config->per_minute},
        .listener = {.config = config, .events = &events, .user = &server},
        .monitored = {&server.broker.loop, &server, unavailable, write_metrics, NULL},
    };
    uv_loop_t *loop = &server.broker.loop;

    if (!cody_clock_check(error) || !cody_loop_open(loop, error))
        return false;
    cody_log_enable();
    server.tls = make_tls(&store->owner);
    cody_worker_init(&server.broker.worker, loop);
    cody_loop_watch_signals(loop, &server.signals, signalled, &server);
    uv_timer_init(loop, &server.timer);
    server.timer.data = &server;
    bool started = cody_listener_start(&server.listener, loop, &config->listen, error) &&
                   cody_monitor_start(&server.monitored, config, error);

    if (started) {
        announce(&server);
        uv_timer_start(&server.timer, check_due, CHECK_EVERY_MS, CHECK_EVERY_MS);
        uv_run(loop, UV_RUN_DEFAULT);
        cody_log("info", "stopped", LOG_TEXT("version", CODY_VERSION));
    }
    cody_loop_close(loop);
    cody_rate_limit_free(&server.broker.rate_limit);
    SSL_CTX_free(server.tls);
    return started;
}
