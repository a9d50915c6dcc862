/* How a request ends: with an answer or a refusal, an entry in the log, and its counts. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "cloud/node/log.h"
#include "cloud/node/models.h"
#include "cloud/node/request_state.h"
#include "proto/core/plan.h"

#define MAX_BUSY_SECONDS 15.0

void cody_request_enter(struct cody_request *request, enum cody_request_stage stage)
{
    struct cody_tenant_metrics *counted = request->counted;
    double now = cody_seconds();

    if (request->stage == WAITS) {
        counted->waiting--;
        counted->queue_seconds += now - request->stage_began;
    } else if (request->session) {
        counted->running--;
        counted->run_seconds += now - request->stage_began;
    }
    counted->waiting += stage == WAITS;
    counted->running += stage == RUNS && !request->rerun;
    request->stage = stage;
    request->stage_began = request->booted = request->progressed = request->heard = now;
}

static void watch_closed(uv_handle_t *handle)
{
    free(handle->data);
}

void cody_request_end(struct cody_request *request, enum cody_result result, const char *reason)
{
    struct cody_node *node = request->node;
    char gpu[CODY_GPU_LABEL_SIZE] = "", plan[2 * CODY_DIGEST_SIZE + 1] = "";

    if (request->lookup) {
        cody_gpu_label(&request->hello.gpu, gpu);
        cody_hex(request->hello.plan_digest, CODY_DIGEST_SIZE, plan);
    }
    cody_request_enter(request, ENDED);
    node->metrics.results[result]++;
    request->counted->results[result]++;
    cody_log(result <= CODY_RESULT_PREEMPTED ? "info" : "warning", cody_result_name(result),
             LOG_TEXT("tenant", request->peer.tenant), LOG_TEXT("device", request->peer.device),
             LOG_TEXT("from", cody_connection_from(request->connection)), LOG_TEXT("gpu", gpu),
             LOG_TEXT("plan", plan), LOG_TEXT("reason", reason),
             LOG_NUMBER("ms", (int64_t)(1000 * (cody_seconds() - request->arrived))));
    if (result != CODY_RESULT_LOST)
        cody_connection_finish(request->connection);
    if (request->session)
        cody_cloud_session_destroy(request->session);
    cody_rerun_free(request->rerun);
    cody_lookup_free(request->lookup);
    cody_hello_free(&request->hello);
    cody_run_queue_leave(&node->queue, &request->ticket);
    LIST_REMOVE(request, link);
    uv_close((uv_handle_t *)&request->watch, watch_closed);
    cody_requests_run_waiting(node);
}

void cody_request_refuse(struct cody_request *request, enum cody_result result, const char *reason,
                         uint32_t retry_after_ms)
{
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Refusal refusal = CODY__REFUSAL__INIT;

    refusal.reason = (char *)reason;
    refusal.retry_after_ms = retry_after_ms;
    refusal.preempted = result == CODY_RESULT_PREEMPTED;
    refusal.busy = result == CODY_RESULT_BUSY || refusal.preempted;
    refusal.fresh = request->rerun && result == CODY_RESULT_FAILED;
    message.kind_case = CODY__FROM_CLOUD__KIND_REFUSAL;
    message.refusal = &refusal;
    cody_connection_send(request->connection, &message.base);
    cody_request_end(request, result, reason);
}

void cody_request_fail(struct cody_request *request, const char *reason)
{
    cody_request_refuse(request, CODY_RESULT_FAILED, reason, CODY_REQUEST_RETRY_MS);
}

/* The wait is about what the queue takes to clear, spread so that a crowd returns in parts. */
void cody_request_busy(struct cody_request *request, const char *reason)
{
    const struct cody_run_queue *queue = &request->node->queue;
    double seconds = request->node->typical_seconds * (queue->waiting + 1) / queue->slots;
    uint8_t jitter;

    cody_random(&jitter, sizeof(jitter));
    seconds = (seconds < MAX_BUSY_SECONDS ? seconds : MAX_BUSY_SECONDS) * (0.5 + jitter / 512.0);
    cody_request_refuse(request, CODY_RESULT_BUSY, reason,
                        CODY_REQUEST_RETRY_MS + (uint32_t)(1000 * seconds));
}

static void sign(const struct cody_request *request, const struct cody_buffer *body,
                 const uint8_t digest[CODY_DIGEST_SIZE], struct cody_buffer *bytes)
{
    const struct cody_image *image = request->image;
    struct cody_recording_header header = {.body_size = body->size, .gpu = request->hello.gpu};
    char *requester = cody_format("%s/%s", request->peer.tenant, request->peer.device);
    struct cody_buffer stack = {0}, sources = {0};
    struct cody_plan plan;

    for (const char *at = image->versions; *at; at += strspn(at, ", ")) {
        cody_buffer_printf(&stack, "%.*s\n", (int)strcspn(at, ","), at);
        at += strcspn(at, ",");
    }
    cody_buffer_printf(&stack, "cody " CODY_VERSION "\n");
    for (unsigned i = 0; i < image->sources[header.gpu.family].count; i++)
        cody_buffer_printf(&sources, "%s\n", image->sources[header.gpu.family].names[i]);
    memcpy(header.body_digest, digest, CODY_DIGEST_SIZE);
    memcpy(header.plan_digest, request->hello.plan_digest, CODY_DIGEST_SIZE);
    memcpy(header.image_digest, image->digest, CODY_DIGEST_SIZE);
    /* Whoever sends a plan of some version reads recordings of that version. */
    cody_plan_peek(&plan, request->hello.plan.data, request->hello.plan.size);
    header.version = plan.version;
    header.recipe_digest = plan.recipe_digest;
    header.requester = requester;
    header.stack = (char *)stack.data;
    header.sources = sources.size ? (char *)sources.data : "";
    cody_keys_sign(&request->node->keys, &header, bytes);
    cody_buffer_free(&sources);
    cody_buffer_free(&stack);
    free(requester);
}

void cody_request_deliver(struct cody_request *request, enum cody_result result,
                          const struct cody_buffer *body, const uint8_t digest[CODY_DIGEST_SIZE],
                          Cody__Counts counts)
{
    const struct cody_buffer *deflated = &request->lookup->stored.deflated;
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Signed answer = CODY__SIGNED__INIT;
    struct cody_buffer header = {0};

    sign(request, body, digest, &header);
    answer.header = (ProtobufCBinaryData){header.size, header.data};
    answer.counts = &counts;
    if (result == CODY_RESULT_STORED)
        answer.body = (ProtobufCBinaryData){deflated->size, deflated->data};
    message.kind_case = CODY__FROM_CLOUD__KIND_RESULT;
    message.result = &answer;
    cody_connection_send(request->connection, &message.base);
    cody_buffer_free(&header);
    request->node->metrics.round_trips += counts.blocking_round_trips;
    request->node->metrics.mispredictions += counts.mispredictions;
    cody_request_end(request, result, "");
}

void cody_request_deliver_compiled(struct cody_request *request, const struct cody_buffer *answer)
{
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Compiled compiled = CODY__COMPILED__INIT;

    compiled.answer = (ProtobufCBinaryData){answer->size, answer->data};
    message.kind_case = CODY__FROM_CLOUD__KIND_COMPILED;
    message.compiled = &compiled;
    cody_connection_send(request->connection, &message.base);
    cody_request_end(request, CODY_RESULT_COMPILED, "");
}
