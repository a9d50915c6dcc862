/* A request that needs a VM: its place in the queue, and the hosting of its session. */
#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "cloud/node/request_state.h"

static struct cody_vm *take_vm(void *user, struct cody_error *error)
{
    struct cody_request *request = user;
    struct cody_node *node = request->node;
    bool warm;
    struct cody_vm *vm =
        cody_pools_take(node->pools, request->image, &request->hello.gpu, &warm, error);

    if (vm)
        ++*(warm ? &node->metrics.warm_vms_taken : &node->metrics.new_vms_taken);
    return vm;
}

static void send_message(void *user, const Cody__FromCloud *message)
{
    struct cody_request *request = user;

    cody_connection_send(request->connection, &message->base);
    request->reporter.spoke_at = cody_seconds();
}

static size_t backlog(void *user)
{
    return cody_connection_backlog(((struct cody_request *)user)->connection);
}

static void deliver(struct cody_request *request, const struct cody_outcome *outcome)
{
    if (request->hello.compile_only) {
        cody_request_deliver_compiled(request, &outcome->compiled);
        return;
    }
    cody_metrics_time(&request->node->metrics, cody_seconds() - request->arrived);
    cody_lookup_save(request->lookup, outcome);
    cody_request_deliver(request, CODY_RESULT_RECORDED, &outcome->body, outcome->body_digest,
                         outcome->counts);
}

static void session_ended(void *user, const struct cody_outcome *outcome,
                          const struct cody_error *error)
{
    static const enum cody_result failures[] = {[CODY_BLAME_CLIENT] = CODY_RESULT_REFUSED,
                                                [CODY_BLAME_GPU] = CODY_RESULT_GPU_FAILED,
                                                [CODY_BLAME_PLAN] = CODY_RESULT_PLAN_FAILED};
    struct cody_request *request = user;
    struct cody_node *node = request->node;

    if (outcome) {
        node->typical_seconds +=
            (cody_seconds() - request->stage_began - node->typical_seconds) / 8;
        cody_pools_keep(node->pools, request->image, &request->hello.gpu, request->peer.tenant);
        deliver(request, outcome);
    } else if (cody_cloud_session_blame(request->session) == CODY_BLAME_CLOUD) {
        cody_request_fail(request, error->text);
    } else {
        cody_request_refuse(request, failures[cody_cloud_session_blame(request->session)],
                            error->text, 0);
    }
    cody_pools_fill(node->pools);
}

void cody_request_run(struct cody_request *request)
{
    static const struct cody_cloud_session_host host = {take_vm, send_message, backlog,
                                                        session_ended};
    const struct cody_histories *known = &request->lookup->known;
    const struct cody_cloud_session_setup setup = {.loop = &request->node->loop,
                                                   .hello = &request->hello,
                                                   .history = &known->history,
                                                   .seed = &known->seed,
                                                   .host = &host,
                                                   .user = request};

    cody_request_enter(request, RUNS);
    request->session = cody_cloud_session_start(&setup);
    cody_report_progress(&request->reporter, cody_cloud_session_progress(request->session));
}

void cody_requests_run_waiting(struct cody_node *node)
{
    for (struct cody_ticket *next; !node->draining && (next = cody_run_queue_next(&node->queue));)
        cody_request_run(next->user);
}

/* The same for the same plan from the same device. */
static uint64_t request_id(const struct cody_request *request)
{
    struct cody_buffer text = {0};
    uint8_t digest[CODY_DIGEST_SIZE];
    uint64_t id;

    cody_buffer_printf(&text, "%s/%s/", request->peer.tenant, request->peer.device);
    cody_buffer_add(&text, request->hello.plan_digest, CODY_DIGEST_SIZE);
    cody_sha256(text.data, text.size, digest);
    cody_buffer_free(&text);
    memcpy(&id, digest, sizeof(id));
    return id;
}

void cody_request_join_queue(struct cody_request *request)
{
    struct cody_node *node = request->node;

    request->ticket.request = request_id(request);
    struct cody_ticket *shed = cody_run_queue_join(&node->queue, &request->ticket, &request->peer);

    cody_request_enter(request, WAITS);
    request->reporter = (struct cody_reporter){.connection = request->connection,
                                               .interval_ms = request->hello.progress_ms,
                                               .spoke_at = request->arrived};
    cody_connection_keep(request->connection);
    if (shed)
        cody_request_busy(shed->user, "the node is busy: its queue is full");
    cody_requests_run_waiting(node);
}
