#include "client/service/recorder.h"

#include <stdlib.h>

#include "client/gpushim/gpushim.h"
#include "client/service/device.h"
#include "client/service/enrolment.h"
#include "proto/core/plan.h"

#define MAX_HOST 255u
#define MAX_TIMEOUT_S 86400u
#define LOCKED_TIMEOUT_MS 60000u /* with the GPU held, whatever the caller asks */
#define MAX_SIMULATED_WAIT_MS 1000u
#define MAX_COUNTS_SIZE 64u
/* The spool, and any one message, may each take this part of the working memory. */
#define MEMORY_PARTS 8u

struct cody_recorder {
    const struct cody_platform *platform;
    struct cody_gpushim_config config;
    struct cody_gpu_identity gpu;
    struct cody_cloud_root root;
    struct cody_id plan;
    struct cody_buffer report;
    struct cody_channel *channel;
    struct cody_gpushim *shim; /* once the handshake is over */
    enum cody_gpushim_state state;
    bool holding;
    bool has_progress; /* that the caller has not been told */
    uint32_t stage, count;
    uint64_t timeout_ms, heard_at, called_at, held_since, held_ms;
};

void cody_recorder_free(struct cody_recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->shim)
        cody_gpushim_close(recorder->shim);
    cody_channel_free(recorder->channel);
    cody_buffer_free(&recorder->report);
    free(recorder);
}

bool cody_recorder_holds_gpu(const struct cody_recorder *recorder)
{
    return recorder->holding;
}

static uint64_t now_ms(const struct cody_recorder *recorder)
{
    return recorder->platform->now_ms(recorder->platform->context);
}

static void on_send(void *user, const Cody__FromClient *message)
{
    cody_channel_send_message(((struct cody_recorder *)user)->channel, &message->base);
}

static void on_holding(void *user, bool held)
{
    struct cody_recorder *recorder = user;

    if (held)
        recorder->held_since = now_ms(recorder);
    else
        recorder->held_ms += now_ms(recorder) - recorder->held_since;
    recorder->holding = held;
}

static void on_progress(void *user, Cody__Stage stage, uint32_t count)
{
    struct cody_recorder *recorder = user;

    recorder->has_progress = true;
    recorder->stage = stage;
    recorder->count = count;
}

/* The plan's buffers alone. What the driver adds is held against the limit as it is mapped. */
static bool check_plan(struct cody_call_context *call)
{
    const struct cody_platform *platform = call->service->platform;
    const struct cody_buffer *bytes = &call->session->upload;
    size_t working = cody_plan_memory(bytes->data, bytes->size);
    struct cody_plan plan;
    uint64_t needed = 0;

    if (!cody_call_fits(call, "working", 2 * bytes->size + working, platform->max_host_bytes))
        return false;
    void *memory = cody_alloc(working, 1);
    const char *wrong = cody_plan_decode(&plan, bytes->data, bytes->size, memory);

    for (uint32_t i = 0; !wrong && i < plan.buffer_count; i++)
        needed += (cody_plan_buffer_size(&plan.buffers[i]) + CODY_PAGE_SIZE - 1) / CODY_PAGE_SIZE;
    free(memory);
    if (wrong)
        return cody_fail(call->error, "%s", wrong);
    if (plan.compile_only)
        return cody_fail(call->error, CODY_PLAN_ONLY_COMPILED);
    return cody_call_fits(call, "GPU", needed * CODY_PAGE_SIZE, platform->max_gpu_bytes);
}

static void configure(struct cody_recorder *recorder, const struct cody_call_context *call,
                      struct cody_record_request request)
{
    const struct cody_platform *platform = recorder->platform;
    uint64_t spool = platform->max_host_bytes / MEMORY_PARTS;

    request.plan = call->session->upload.data;
    request.plan_size = call->session->upload.size;
    request.spool = spool < CODY_GPUSHIM_DEFAULT_SPOOL ? (uint32_t)spool : 0;
    recorder->plan = cody_digest_of(request.plan, request.plan_size);
    recorder->config = (struct cody_gpushim_config){
        .request = request,
        .exec = {.port = call->service->gpu,
                 .host = platform->host,
                 .max_gpu_bytes = platform->max_gpu_bytes},
        .gpu = &recorder->gpu,
        .roots = {recorder->root.signing_key, 1},
        .user = recorder,
        .send = on_send,
        .holding = on_holding,
        .progress = on_progress,
    };
}

bool cody_serve_record(struct cody_call_context *call)
{
    const char *host = cody_read_text(&call->arguments, MAX_HOST);
    /* Always a dry run: the store goes by a device's name, under which the caller may record too.
     */
    struct cody_record_request request = {.fresh = true};
    struct cody_enrolment enrolment;

    request.mode = (Cody__Mode)cody_read_varint(&call->arguments, CODY__MODE__MDS);
    request.confidence = (uint32_t)cody_read_varint(&call->arguments, UINT32_MAX);
    request.timeout_s = (uint32_t)cody_read_varint(&call->arguments, MAX_TIMEOUT_S);
    request.may_rerun = !cody_read_varint(&call->arguments, 1);
    if (!cody_call_parsed(call, NULL) || !cody_call_uploaded(call) || !check_plan(call))
        return false;
    struct cody_recorder *recorder = call->session->recorder = cody_alloc(1, sizeof(*recorder));
    enum cody_status status = cody_exec_identify(call->service->gpu, &recorder->gpu);

    if (status)
        return cody_fail(call->error, "%s", cody_status_text(status));
    recorder->platform = call->service->platform;
    configure(recorder, call, request);
    if (cody_device_enrolment(call, &enrolment, &recorder->root))
        recorder->channel =
            recorder->platform->connect(&enrolment, host, &recorder->gpu, call->error);
    cody_enrolment_free(&enrolment);
    recorder->timeout_ms = 1000ull * request.timeout_s;
    recorder->heard_at = recorder->called_at = now_ms(recorder);
    return recorder->channel;
}

/* The report's nonce is this connection's own, so it is fresh without another round trip. */
static bool greet(struct cody_call_context *call, struct cody_recorder *recorder)
{
    struct cody_claims claims = {.purpose = CODY_PURPOSE_RECORD,
                                 .gpu = recorder->gpu,
                                 .plan = recorder->plan,
                                 .challenge_count = 1};
    struct cody_id digest;

    if (!cody_channel_binding(recorder->channel, claims.challenges[0].nonce.bytes))
        return cody_fail(call->error, "the secure connection has failed");
    if (!cody_device_attest(call, &claims, &recorder->report, &digest))
        return false;
    recorder->config.request.report = recorder->report.data;
    recorder->config.request.report_size = recorder->report.size;
    recorder->shim = cody_gpushim_open(&recorder->config);
    return true;
}

static bool take_frames(struct cody_call_context *call, struct cody_recorder *recorder)
{
    size_t limit = (size_t)(recorder->platform->max_host_bytes / MEMORY_PARTS);
    struct cody_net_frame frame;

    while (recorder->shim && recorder->state == CODY_GPUSHIM_RUNNING) {
        enum cody_frame_status status = cody_channel_next(recorder->channel, limit, &frame);

        if (status == CODY_FRAME_PARTIAL)
            break;
        if (status == CODY_FRAME_OVERSIZED)
            return cody_fail(call->error,
                             "the cloud sent a message of %zu bytes, and secure memory has room "
                             "for %zu",
                             frame.size, limit);
        recorder->state = cody_gpushim_receive(recorder->shim, frame.data, frame.size, call->error);
    }
    return recorder->state != CODY_GPUSHIM_FAILED;
}

static bool hear(struct cody_call_context *call, struct cody_recorder *recorder)
{
    struct cody_error broken;
    bool sound =
        cody_channel_receive(recorder->channel, call->arguments.at, call->arguments.left, &broken);

    if (sound && !recorder->shim && cody_channel_ready(recorder->channel) && !greet(call, recorder))
        return false;
    if (!take_frames(call, recorder))
        return false;
    recorder->heard_at = now_ms(recorder);
    if (!sound && recorder->state == CODY_GPUSHIM_RUNNING)
        return cody_fail(call->error, "%s", broken.text);
    return true;
}

static bool keep_waiting(struct cody_call_context *call, const struct cody_recorder *recorder)
{
    uint64_t timeout = recorder->holding && recorder->timeout_ms > LOCKED_TIMEOUT_MS
                           ? LOCKED_TIMEOUT_MS
                           : recorder->timeout_ms;

    return now_ms(recorder) - recorder->heard_at <= timeout ||
           cody_fail(call->error, "the cloud has been silent for %u s, so the GPU is free again",
                     (unsigned)(timeout / 1000));
}

/* A simulated GPU's own clock has to pass between calls, as a real one's does. */
static void let_time_pass(const struct cody_recorder *recorder)
{
    const struct cody_port *port = recorder->config.exec.port;
    uint64_t ms = now_ms(recorder) - recorder->called_at;

    if (recorder->holding && port->simulated)
        port->delay(port->context,
                    1000 * (uint32_t)(ms < MAX_SIMULATED_WAIT_MS ? ms : MAX_SIMULATED_WAIT_MS));
}

static void tell_running(struct cody_writer *results, struct cody_recorder *recorder)
{
    cody_write_varint(results,
                      recorder->has_progress ? CODY_EXCHANGE_PROGRESS : CODY_EXCHANGE_RUNNING);
    if (recorder->has_progress) {
        cody_write_varint(results, recorder->stage);
        cody_write_varint(results, recorder->count);
    }
    recorder->has_progress = false;
}

static bool tell_end(struct cody_call_context *call, struct cody_recorder *recorder)
{
    const struct cody_gpushim_result *result = cody_gpushim_result(recorder->shim);
    struct cody_writer *results = &call->results;
    uint8_t counts[MAX_COUNTS_SIZE];

    if (recorder->state == CODY_GPUSHIM_TRY_AGAIN) {
        cody_write_varint(results, CODY_EXCHANGE_TRY_AGAIN);
        cody_write_varint(results, result->retry_after_ms);
        cody_write_varint(results, result->preempted ? 2 : result->busy);
        cody_write_text(results, call->error->text);
        return true;
    }
    struct cody_id digest = cody_digest_of(result->header.data, result->header.size);

    cody_write_varint(results, CODY_EXCHANGE_RECORDED);
    cody_write_part(results, result->header.data, result->header.size);
    cody_write_part(results, counts,
                    cody__counts__get_packed_size(&result->counts) <= sizeof(counts)
                        ? cody__counts__pack(&result->counts, counts)
                        : 0);
    cody_write_varint(results, result->body.size);
    cody_write_varint(results, recorder->held_ms);
    return cody_device_note_recording(call, &recorder->plan, &digest);
}

bool cody_serve_exchange(struct cody_call_context *call)
{
    struct cody_recorder *recorder = call->session->recorder;

    if (recorder->state != CODY_GPUSHIM_RUNNING)
        return cody_fail(call->error, "the dry run is over");
    let_time_pass(recorder);
    if (!(call->arguments.left ? hear(call, recorder) : keep_waiting(call, recorder)))
        return false;
    if (recorder->state == CODY_GPUSHIM_RUNNING)
        tell_running(&call->results, recorder);
    else if (tell_end(call, recorder))
        cody_channel_close(recorder->channel);
    else
        return false;
    struct cody_buffer *output = cody_channel_output(recorder->channel);
    size_t room = CODY_CALL_PIECE - call->results.used;
    size_t size = output->size < room ? output->size : room;

    cody_write_bytes(&call->results, output->data, size);
    cody_buffer_consume(output, size);
    recorder->called_at = now_ms(recorder);
    if (size)
        recorder->heard_at = recorder->called_at;
    return true;
}

bool cody_serve_download(struct cody_call_context *call)
{
    const struct cody_recorder *recorder = call->session->recorder;

    if (recorder->state != CODY_GPUSHIM_RECORDED)
        return cody_fail(call->error, "nothing has been recorded");
    const struct cody_buffer *body = &cody_gpushim_result(recorder->shim)->body;
    size_t offset = (size_t)cody_read_varint(&call->arguments, body->size);
    size_t left = body->size - offset;

    cody_write_bytes(&call->results, body->data + offset,
                     left < CODY_CALL_PIECE ? left : CODY_CALL_PIECE);
    return cody_call_parsed(call, NULL);
}
