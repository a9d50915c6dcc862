#include "cloud/node/request.h"

#include "base/clock.h"
#include "cloud/node/models.h"
#include "cloud/node/request_state.h"
#include "proto/net/evidence.h"

#define ANSWER_LIMIT ((size_t)4 << 20)
/* For the hello's other fields, and zlib's growth on a plan that does not shrink. */
#define HELLO_SLACK 65536u

static void refuse(void *request, const char *reason)
{
    cody_request_refuse(request, CODY_RESULT_REFUSED, reason, 0);
}

static void deliver_stored(struct cody_request *request)
{
    const struct cody_stored *stored = &request->lookup->stored;
    Cody__Counts counts = stored->counts;

    counts.commits = counts.blocking_round_trips = !stored->own;
    counts.mispredictions = 0;
    cody_request_deliver(request, stored->own ? CODY_RESULT_STORED : CODY_RESULT_SHARED,
                         &stored->body, stored->digest, counts);
}

static void looked_up(void *user)
{
    struct cody_request *request = user;
    const struct cody_lookup *lookup = request->lookup;

    if (lookup->cert_status == CODY_CERT_REVOKED)
        refuse(request, lookup->why.text);
    else if (lookup->cert_status == CODY_CERT_UNKNOWN)
        cody_request_fail(request, lookup->why.text);
    else if (lookup->stored.own)
        deliver_stored(request);
    else if (lookup->stored.body.size &&
             (request->rerun =
                  cody_rerun_start(request->connection, &lookup->stored, request->hello.spool)))
        cody_request_enter(request, RUNS);
    else
        cody_request_join_queue(request);
}

static bool is_attested(struct cody_request *request, const Cody__Hello *hello,
                        struct cody_error *error)
{
    const struct cody_config *config = request->node->config;
    const struct cody_policy policy = {cody_ids_of(&config->anchors),
                                       cody_ids_of(&config->measurements)};
    struct cody_id binding;

    if (!policy.measurements.count)
        return true;
    if (!cody_connection_binding(request->connection, binding.bytes))
        return cody_fail(error, "the secure connection has failed");
    return cody_evidence_check(cody_reader_of(hello->report.data, hello->report.len), &policy,
                               &binding, cody_reader_of(hello->gpu.data, hello->gpu.len), error);
}

static void take_hello(struct cody_request *request, const Cody__Hello *hello)
{
    const struct cody_config *config = request->node->config;
    struct cody_error error;

    if (!is_attested(request, hello, &error) ||
        !cody_hello_parse(hello, (size_t)config->plan_mib << 20, &request->hello, &error) ||
        !cody_gpu_check(&request->hello.gpu, config->family, &error)) {
        refuse(request, error.text);
        return;
    }
    bool building;

    request->image = cody_images_choose(&request->node->images, request->node->image,
                                        &request->hello, &building, &error);
    if (!request->image) {
        if (building)
            cody_request_busy(request, error.text);
        else
            refuse(request, error.text);
        return;
    }
    cody_request_enter(request, LOOKS_UP);
    cody_connection_expect(request->connection, ANSWER_LIMIT, 0);
    request->lookup = cody_lookup_start(request->node, request->image, &request->peer,
                                        &request->hello, looked_up, request);
}

static void take_answer(struct cody_request *request, const Cody__Answer *answer)
{
    request->progressed = cody_seconds();
    if (request->session)
        cody_cloud_session_answer(request->session, answer);
    else if (cody_rerun_confirmed(request->rerun, answer))
        deliver_stored(request);
    else
        cody_request_fail(request,
                          "the stored recording does not fit this GPU, so it is recorded afresh");
}

static void received(void *user, const struct cody_net_frame *frame)
{
    struct cody_request *request = user;
    Cody__FromClient *message = cody_frame_unpack(&cody__from_client__descriptor, frame);
    Cody__FromClient__KindCase kind =
        message ? message->kind_case : CODY__FROM_CLIENT__KIND__NOT_SET;

    request->heard = cody_seconds();
    if (request->stage == AWAITS_HELLO && kind == CODY__FROM_CLIENT__KIND_HELLO)
        take_hello(request, message->hello);
    else if (request->stage == RUNS && kind == CODY__FROM_CLIENT__KIND_ANSWER)
        take_answer(request, message->answer);
    else if (request->stage != RUNS || kind != CODY__FROM_CLIENT__KIND_HEARTBEAT)
        refuse(request, "the client sent a malformed message, or one out of turn");
    cody__from_client__free_unpacked(message, NULL);
}

static void written(void *user)
{
    struct cody_request *request = user;

    request->progressed = request->heard = cody_seconds();
    if (request->session)
        cody_cloud_session_drained(request->session);
    else if (request->rerun)
        cody_rerun_drained(request->rerun);
}

static void lost(void *request, const char *reason)
{
    cody_request_end(request, CODY_RESULT_LOST, reason);
}

static unsigned requests_of(const struct cody_node *node, const struct cody_peer *peer)
{
    unsigned count = 0;

    for (const struct cody_request *at = LIST_FIRST(&node->requests); at; at = LIST_NEXT(at, link))
        count += cody_same_device(&at->peer, peer);
    return count;
}

void cody_request_start(struct cody_node *node, struct cody_connection *connection,
                        const struct cody_peer *peer)
{
    static const struct cody_connection_events events = {received, written, refuse, lost};
    const struct cody_config *config = node->config;
    struct cody_request *request = cody_alloc(1, sizeof(*request));
    const char *unavailable = cody_node_unavailable(node);
    struct cody_error error;
    uint32_t wait_ms = cody_node_admit(node, peer, &error);

    *request = (struct cody_request){.node = node,
                                     .connection = connection,
                                     .peer = *peer,
                                     .ticket.user = request,
                                     .counted = cody_metrics_tenant(&node->metrics, peer->tenant),
                                     .arrived = cody_seconds()};
    LIST_INSERT_HEAD(&node->requests, request, link);
    cody_request_watch(request);
    cody_connection_serve(connection, &events, request);
    cody_connection_expect(connection, ((size_t)config->plan_mib << 20) + HELLO_SLACK,
                           config->hello_seconds);
    if (unavailable)
        cody_request_fail(request, unavailable);
    else if (wait_ms)
        cody_request_refuse(request, CODY_RESULT_BUSY, error.text, wait_ms);
    else if (requests_of(node, peer) > config->per_device)
        cody_request_busy(request, "the node is busy with this device's other requests");
}

void cody_requests_cancel(struct cody_node *node, bool all)
{
    struct cody_request *next;

    for (struct cody_request *at = LIST_FIRST(&node->requests); at; at = next) {
        next = LIST_NEXT(at, link);
        if (all || at->stage != RUNS)
            cody_request_refuse(at, CODY_RESULT_BUSY, "the node is stopping",
                                CODY_REQUEST_RETRY_MS);
    }
}
