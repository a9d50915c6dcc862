#include "broker/request.h"

#include <stdlib.h>

#include "base/digest.h"
#include "cloud/node/log.h"
#include "proto/net/broker.h"
#include "proto/net/broker.pb-c.h"

#define STORE_RETRY_MS 3000u /* as long as a database that has failed is left to rest */

struct request {
    struct cody_task task;
    struct cody_broker *broker;
    struct cody_connection *connection; /* NULL once it is gone */
    char from[CODY_ADDRESS_TEXT_SIZE];
    struct cody_peer peer; /* its device's id, once a report has shown that */
    bool at_worker;
    struct cody_release release;
    enum cody_verdict verdict;
};

const char *cody_verdict_name(enum cody_verdict verdict)
{
    static const char *const names[CODY_VERDICTS] = {"granted", "refused", "busy", "failed"};

    return names[verdict];
}

static void log_verdict(const struct request *request, enum cody_verdict verdict)
{
    const struct cody_release *release = &request->release;
    struct cody_id_text build = cody_id_text(&release->report.measurement);

    if (verdict == CODY_VERDICT_FAILED)
        cody_log("error", "store_failed", LOG_TEXT("reason", release->store_error.text));
    cody_log(verdict == CODY_VERDICT_GRANTED ? "info" : "warning", cody_verdict_name(verdict),
             LOG_TEXT("from", request->from), LOG_TEXT("device", request->peer.device),
             LOG_TEXT("measurement", request->peer.device[0] ? build.text : ""),
             LOG_TEXT("name", release->name), LOG_NUMBER("version", release->version),
             LOG_TEXT("reason", release->refusal.text));
}

static void finish(struct request *request, enum cody_verdict verdict, uint32_t retry_after_ms)
{
    struct cody_release *release = &request->release;
    Cody__LeaseReply reply = CODY__LEASE_REPLY__INIT;

    request->broker->verdicts[verdict]++;
    log_verdict(request, verdict);
    reply.refusal = release->refusal.text;
    reply.grant = (ProtobufCBinaryData){release->grant.size, release->grant.data};
    reply.retry_after_ms = retry_after_ms;
    if (request->connection) {
        cody_connection_send(request->connection, &reply.base);
        cody_connection_finish(request->connection);
    }
    cody_buffer_free(&release->grant);
    free(request);
}

static void work(struct cody_task *task, struct cody_worker *worker)
{
    struct request *request = (struct request *)task;

    (void)worker;
    request->verdict = cody_broker_release(request->broker->store, &request->release);
}

static void worked(struct cody_task *task)
{
    static const uint32_t waits_ms[CODY_VERDICTS] = {
        [CODY_VERDICT_BUSY] = 1, [CODY_VERDICT_FAILED] = STORE_RETRY_MS};
    struct request *request = (struct request *)task;

    request->broker->store_away = request->verdict == CODY_VERDICT_FAILED;
    finish(request, request->verdict, waits_ms[request->verdict]);
}

/* While the worker has the request, it is freed when that is done. */
static void lost(void *user, const char *reason)
{
    struct request *request = user;

    (void)reason;
    request->connection = NULL;
    request->broker->lost++;
    if (!request->at_worker)
        free(request);
}

static void over_limit(void *user, const char *reason)
{
    struct request *request = user;

    if (request->at_worker) {
        cody_connection_finish(request->connection);
        lost(request, reason);
        return;
    }
    cody_error_set(&request->release.refusal, "the request is too long, or took too long to come");
    finish(request, CODY_VERDICT_REFUSED, 0);
}

static void received(void *user, const struct cody_net_frame *frame)
{
    struct request *request = user;
    struct cody_broker *broker = request->broker;
    struct cody_release *release = &request->release;
    struct cody_id binding;

    if (request->at_worker || !cody_connection_binding(request->connection, binding.bytes)) {
        over_limit(request, "");
        return;
    }
    if (!cody_evidence_read(frame, &binding, &release->report, &release->refusal)) {
        finish(request, CODY_VERDICT_REFUSED, 0);
        return;
    }
    cody_hex(release->report.device.bytes, sizeof(struct cody_id), request->peer.device);
    uint32_t wait_ms =
        cody_rate_limit_admit(&broker->rate_limit, &request->peer, uv_now(&broker->loop));

    if (wait_ms) {
        cody_error_set(&release->refusal,
                       "this device is past the broker's limit of %u requests a minute",
                       broker->rate_limit.per_minute);
        finish(request, CODY_VERDICT_BUSY, wait_ms);
        return;
    }
    request->at_worker = true;
    cody_connection_keep(request->connection);
    cody_connection_expect(request->connection, 0, 0);
    cody_worker_add(&broker->worker, &request->task);
}

void cody_broker_request_start(struct cody_broker *broker, struct cody_connection *connection)
{
    static const struct cody_connection_events events = {received, NULL, over_limit, lost};
    struct request *request = cody_alloc(1, sizeof(*request));

    request->task = (struct cody_task){.work = work, .done = worked};
    request->broker = broker;
    request->connection = connection;
    snprintf(request->from, sizeof(request->from), "%s", cody_connection_from(connection));
    cody_connection_serve(connection, &events, request);
    cody_connection_expect(connection, CODY_BROKER_FRAME_LIMIT, broker->config->hello_seconds);
}
