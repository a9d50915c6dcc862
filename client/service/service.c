#include "client/service/service.h"

#include <stdlib.h>
#include <string.h>

#include "client/service/device.h"
#include "client/service/enrolment.h"
#include "client/service/kept_keys.h"
#include "client/service/language.h"
#include "client/service/leasing.h"
#include "client/service/policy.h"
#include "client/service/recorder.h"
#include "client/service/replay.h"
#include "client/service/sealed_inputs.h"
#include "client/service/sealed_outputs.h"
#include "client/service/steps.h"

enum need {
    ANY_TIME,
    RECORDING,
    LOADED,
    SEALED,
    TENSORS, /* loaded, and no language model */
    LANGUAGE,
};

static cody_handler serve_identify, serve_upload, serve_forget;

static const struct {
    cody_handler *serve;
    enum need need;
} calls[CODY_CALL_COUNT] = {
    [CODY_CALL_IDENTIFY] = {serve_identify, ANY_TIME},
    [CODY_CALL_ENDORSE] = {cody_serve_endorse, ANY_TIME},
    [CODY_CALL_CERTIFY] = {cody_serve_certify, ANY_TIME},
    [CODY_CALL_ENROLL] = {cody_serve_enroll, ANY_TIME},
    [CODY_CALL_ENROLMENT] = {cody_serve_enrolment, ANY_TIME},
    [CODY_CALL_UPLOAD] = {serve_upload, ANY_TIME},
    [CODY_CALL_RECORD] = {cody_serve_record, ANY_TIME},
    [CODY_CALL_EXCHANGE] = {cody_serve_exchange, RECORDING},
    [CODY_CALL_DOWNLOAD] = {cody_serve_download, RECORDING},
    [CODY_CALL_LOAD] = {cody_serve_load, ANY_TIME},
    [CODY_CALL_REPORT] = {cody_serve_report, SEALED},
    [CODY_CALL_RELEASE] = {cody_serve_release, SEALED},
    [CODY_CALL_STREAM] = {cody_serve_stream, SEALED},
    [CODY_CALL_FRAME] = {cody_serve_frame, SEALED},
    [CODY_CALL_BIND] = {cody_serve_bind, LOADED},
    [CODY_CALL_RUN] = {cody_serve_run, TENSORS},
    [CODY_CALL_READ] = {cody_serve_read, TENSORS},
    [CODY_CALL_SEAL] = {cody_serve_seal, SEALED},
    [CODY_CALL_DRAW] = {cody_serve_draw, SEALED},
    [CODY_CALL_ADDRESS] = {cody_serve_address, ANY_TIME},
    [CODY_CALL_LEASE] = {cody_serve_lease, SEALED},
    [CODY_CALL_ASK] = {cody_serve_ask, SEALED},
    [CODY_CALL_GRANT] = {cody_serve_grant, SEALED},
    [CODY_CALL_KEYS] = {cody_serve_keys, ANY_TIME},
    [CODY_CALL_FORGET] = {serve_forget, ANY_TIME},
    [CODY_CALL_STEP] = {cody_serve_step, LANGUAGE},
};

struct cody_service *cody_service_create(const struct cody_platform *platform)
{
    struct cody_service *service = cody_alloc(1, sizeof(*service));

    service->platform = platform;
    cody_primitives.random(&service->boot, sizeof(service->boot));
    service->booted_at = platform->now_ms(platform->context);
    return service;
}

void cody_service_end_session(struct cody_service *service)
{
    struct cody_service_session *session = &service->session;

    cody_leasing_settle(service);
    cody_recorder_free(session->recorder);
    cody_language_end(&session->language);
    cody_replay_close(session->replay);
    cody_buffer_free(&session->upload);
    cody_buffer_free(&session->checks);
    cody_pending_report_free(&session->policy.pending);
    cody_buffer_free(&session->policy.manifest_bytes);
    cody_stream_close(&session->model);
    cody_stream_close(&session->inputs);
    for (size_t i = 0; i < CODY_COUNT(session->outputs); i++)
        cody_stream_close(&session->outputs[i].stream);
    free(session->stamps);
    CODY_WIPE(*session);
    *session = (struct cody_service_session){0};
}

void cody_service_destroy(struct cody_service *service)
{
    cody_service_end_session(service);
    cody_pending_report_free(&service->pending);
    free(service);
}

struct cody_service_use cody_service_use(const struct cody_service *service)
{
    const struct cody_service_session *session = &service->session;

    return (struct cody_service_use){
        session->recorder && cody_recorder_holds_gpu(session->recorder),
        session->language.prompt ? session->language.decoder.gpu_bytes
        : session->replay        ? cody_replay_info(session->replay)->gpu_bytes
                                 : 0};
}

/* A GPU that is stuck fails whoever takes it next. */
void cody_service_let_go(struct cody_service *service)
{
    cody_decoder_release(&service->session.language.decoder);
}

static bool serve_identify(struct cody_call_context *call)
{
    cody_service_end_session(call->service); /* which may hold the GPU */
    return cody_serve_identify(call);
}

static bool serve_forget(struct cody_call_context *call)
{
    cody_service_end_session(call->service); /* which may hold that key */
    return cody_serve_forget(call);
}

static bool serve_upload(struct cody_call_context *call)
{
    struct cody_service_session *session = call->session;
    uint64_t size = cody_read_varint(&call->arguments, UINT64_MAX / 2);
    uint64_t offset = cody_read_varint(&call->arguments, size);
    struct cody_reader piece;

    /* Twice the size, for what is made of it. */
    if (!cody_call_parsed(call, &piece) ||
        !cody_call_fits(call, "working", 2 * size, call->service->platform->max_host_bytes))
        return false;
    if (!offset) {
        cody_service_end_session(call->service);
        session->upload_size = (size_t)size;
    }
    if (size != session->upload_size || offset != session->upload.size ||
        piece.left > size - offset)
        return cody_fail(call->error, "the upload's pieces do not fit together");
    cody_buffer_add(&session->upload, piece.at, piece.left);
    return true;
}

static bool is_due(const struct cody_service_session *session, enum need need)
{
    if (need == ANY_TIME)
        return true;
    if (need == RECORDING)
        return session->recorder;
    if (need == TENSORS || need == LANGUAGE)
        return session->replay && (need == LANGUAGE) == (session->language.prompt != NULL);
    return session->replay && (need == LOADED || session->sealed);
}

static bool dispatch(struct cody_call_context *call)
{
    uint64_t version = cody_read_fixed(&call->arguments, 1);
    uint64_t kind = cody_read_fixed(&call->arguments, 1);

    if (version != CODY_CALLS_VERSION || kind >= CODY_CALL_COUNT || !calls[kind].serve)
        return cody_fail(call->error, "the trusted client does not know this call: cody and it "
                                      "have to be of the same version");
    if (!is_due(call->session, calls[kind].need))
        return cody_fail(call->error, "the call is out of turn");
    if (kind != CODY_CALL_STEP)
        cody_service_let_go(call->service);
    return calls[kind].serve(call) &&
           (cody_writer_fits(&call->results) || cody_fail(call->error, "the reply is too long"));
}

size_t cody_service_call(struct cody_service *service, const struct cody_port *gpu,
                         const void *request, size_t size, void *reply)
{
    struct cody_error error;
    struct cody_call_context call = {
        .service = service,
        .session = &service->session,
        .arguments = cody_reader_of(service->request, size <= CODY_MAX_CALL ? size : 0),
        .results = {service->reply, sizeof(service->reply), 0},
        .error = &error,
    };

    if (call.arguments.left)
        memcpy(service->request, request, size);
    /* Or the compiler could read the caller's memory again in place of the copy. */
    __asm__ volatile("" ::: "memory");
    service->gpu = gpu;
    cody_write_fixed(&call.results, CODY_REPLY_DONE, 1);
    if (!dispatch(&call)) {
        if (cody_error_cause(&error) != CODY_CAUSE_CHECK)
            cody_service_end_session(service);
        call.results.used = 0;
        cody_write_fixed(&call.results, CODY_REPLY_REFUSED, 1);
        cody_write_text(&call.results, error.text);
        cody_write_varint(&call.results, cody_error_cause(&error));
    }
    memcpy(reply, service->reply, call.results.used);
    return call.results.used;
}
