#include <stdlib.h>
#include <string.h>

#include "base/unwind.h"
#include "client/gpushim/state.h"
#include "proto/core/compiled.h"
#include "proto/core/plan.h"
#include "proto/net/packed.h"
#include "proto/net/version.h"

#define MAX_PROGRESS_MS 2000u

static uint32_t progress_interval_ms(uint32_t timeout_s)
{
    uint64_t quarter = 250ull * timeout_s;

    return quarter < MAX_PROGRESS_MS ? (uint32_t)quarter : MAX_PROGRESS_MS;
}

static void send_hello(const struct cody_gpushim_config *config)
{
    const struct cody_record_request *request = &config->request;
    Cody__FromClient message = CODY__FROM_CLIENT__INIT;
    Cody__Hello hello = CODY__HELLO__INIT;
    uint8_t gpu[CODY_GPU_IDENTITY_SIZE];
    struct cody_buffer plan = {0};

    cody_gpu_identity_encode(&(struct cody_writer){gpu, sizeof(gpu), 0}, config->gpu);
    cody_deflate(request->plan, request->plan_size, Z_BEST_COMPRESSION, &plan);
    hello.version = CODY_WIRE_VERSION;
    hello.gpu = (ProtobufCBinaryData){sizeof(gpu), gpu};
    hello.plan = (ProtobufCBinaryData){plan.size, plan.data};
    hello.mode = request->mode;
    hello.spool = request->spool;
    hello.fresh = request->fresh;
    hello.may_rerun = request->may_rerun;
    hello.progress_ms = progress_interval_ms(request->timeout_s);
    hello.confidence = request->confidence;
    hello.mispredict = request->mispredict;
    hello.n_mispredict = request->mispredict_count;
    hello.report = (ProtobufCBinaryData){request->report_size, (uint8_t *)request->report};
    message.kind_case = CODY__FROM_CLIENT__KIND_HELLO;
    message.hello = &hello;
    config->send(config->user, &message);
    cody_buffer_free(&plan);
}

static void undo_open(void *shim)
{
    cody_gpushim_close(shim);
}

struct cody_gpushim *cody_gpushim_open(const struct cody_gpushim_config *config)
{
    struct cody_gpushim *shim = cody_alloc(1, sizeof(*shim));
    struct cody_record_request *request = &shim->config.request;

    shim->config = *config;
    shim->config.exec.live = shim->config.exec.guard_idle = true;
    if (!request->spool)
        request->spool = CODY_GPUSHIM_DEFAULT_SPOOL;
    shim->compile_only = cody_plan_is_compile_only(request->plan, request->plan_size);
    shim->shadow.all_pages = request->mode == CODY__MODE__NAIVE;
    cody__counts__init(&shim->result.counts);
    cody_spool_open(&shim->spool, request->spool);
    CODY_UNDO(opened, undo_open, shim);

    send_hello(&shim->config);
    return shim;
}

static bool digest_is(const struct cody_crypto *crypto, const void *data, size_t size,
                      const uint8_t expected[CODY_DIGEST_SIZE])
{
    uint8_t digest[CODY_DIGEST_SIZE];

    crypto->sha256(data, size, digest);
    return !memcmp(digest, expected, sizeof(digest));
}

static bool same_gpu(const struct cody_gpu_identity *a, const struct cody_gpu_identity *b)
{
    return !memcmp(a->features, b->features, sizeof(a->features)) && !strcmp(a->soc, b->soc) &&
           a->simulated == b->simulated && a->family == b->family;
}

static bool is_of_plan(const struct cody_recording_header *header,
                       const struct cody_record_request *request, const struct cody_crypto *crypto)
{
    struct cody_plan plan;

    cody_plan_peek(&plan, request->plan, request->plan_size);
    return digest_is(crypto, request->plan, request->plan_size, header->plan_digest) &&
           (plan.recipe_digest && header->recipe_digest
                ? !memcmp(plan.recipe_digest, header->recipe_digest, CODY_DIGEST_SIZE)
                : plan.recipe_digest == header->recipe_digest);
}

/* A recording that could never be replayed, or is of something else, is refused now. */
static bool check_header(const struct cody_gpushim *shim, const ProtobufCBinaryData *bytes,
                         struct cody_error *error)
{
    const struct cody_gpushim_config *config = &shim->config;
    const struct cody_crypto *crypto = &config->exec.host->crypto;
    const struct cody_buffer *body = &shim->log.body;
    struct cody_recording_header header;
    struct cody_certificate signer;
    enum cody_status status = cody_recording_header_open(bytes->data, bytes->len, crypto,
                                                         config->roots, &header, &signer);

    if (status != CODY_OK)
        return cody_fail(error, "%s", cody_status_text(status));
    if (header.body_size != body->size ||
        !digest_is(crypto, body->data, body->size, header.body_digest))
        return cody_fail(error, "the cloud signed other actions than those that ran");
    if (!is_of_plan(&header, &config->request, crypto) || !same_gpu(&header.gpu, config->gpu))
        return cody_fail(error, "the cloud signed for another plan or GPU than was asked for");
    return true;
}

static bool take_signed(struct cody_gpushim *shim, const Cody__Signed *message,
                        struct cody_error *error)
{
    struct cody_gpushim_result *result = &shim->result;

    /* A cloud that has this device's recording in store sends it in place of a dry run. */
    bool stored = !shim->started && !shim->config.request.fresh &&
                  cody_inflate(message->body.data, message->body.len, CODY_GPUSHIM_MAX_BODY,
                               &shim->log.body) == CODY_INFLATED;

    if (!stored && !shim->finished)
        return cody_fail(error, "the cloud signed before the dry run had ended");
    if (!check_header(shim, &message->header, error))
        return false;
    cody_buffer_add(&result->header, message->header.data, message->header.len);
    result->body = shim->log.body;
    shim->log.body = (struct cody_buffer){0};
    if (message->counts) {
        result->counts = *message->counts;
        result->counts.base.n_unknown_fields = 0;
        result->counts.base.unknown_fields = NULL;
    }
    return true;
}

static bool take_compiled(struct cody_gpushim *shim, const ProtobufCBinaryData *answer,
                          struct cody_error *error)
{
    if (!shim->compile_only)
        return cody_fail(error, "the cloud only compiled a plan that it had to record");
    if (!answer->len || answer->len > CODY_COMPILED_MAX_SIZE)
        return cody_fail(error, "the cloud's compiler gave an answer of an impossible size");
    cody_buffer_add(&shim->result.compiled, answer->data, answer->len);
    return true;
}

static enum cody_gpushim_state take_refusal(struct cody_gpushim *shim, const Cody__Refusal *refusal,
                                            struct cody_error *error)
{
    cody_error_set(error, "the cloud says: %s", refusal->reason);
    shim->result.retry_after_ms = refusal->retry_after_ms;
    shim->result.busy = refusal->busy;
    shim->result.preempted = refusal->preempted;
    shim->result.retry_fresh = refusal->fresh;
    return refusal->retry_after_ms ? CODY_GPUSHIM_TRY_AGAIN : CODY_GPUSHIM_FAILED;
}

static enum cody_gpushim_state dispatch(struct cody_gpushim *shim, const Cody__FromCloud *message,
                                        struct cody_error *error)
{
    Cody__FromCloud__KindCase kind = message ? message->kind_case : CODY__FROM_CLOUD__KIND__NOT_SET;

    if (shim->compile_only &&
        (kind == CODY__FROM_CLOUD__KIND_BATCH || kind == CODY__FROM_CLOUD__KIND_RESULT)) {
        cody_error_set(error, "the cloud sent a dry run for a plan that it had only to compile");
        return CODY_GPUSHIM_FAILED;
    }
    switch (kind) {
    case CODY__FROM_CLOUD__KIND_BATCH:
        return cody_gpushim_batch(shim, message->batch, error) ? CODY_GPUSHIM_RUNNING
                                                               : CODY_GPUSHIM_FAILED;
    case CODY__FROM_CLOUD__KIND_RESULT:
        return take_signed(shim, message->result, error) ? CODY_GPUSHIM_RECORDED
                                                         : CODY_GPUSHIM_FAILED;
    case CODY__FROM_CLOUD__KIND_COMPILED:
        return take_compiled(shim, &message->compiled->answer, error) ? CODY_GPUSHIM_COMPILED
                                                                      : CODY_GPUSHIM_FAILED;
    case CODY__FROM_CLOUD__KIND_REFUSAL:
        return take_refusal(shim, message->refusal, error);
    case CODY__FROM_CLOUD__KIND_PROGRESS:
        if (shim->config.progress)
            shim->config.progress(shim->config.user, message->progress->stage,
                                  message->progress->count);
        return CODY_GPUSHIM_RUNNING;
    default:
        cody_error_set(error, "the cloud sent a message that this client does not know");
        return CODY_GPUSHIM_FAILED;
    }
}

static void free_message(void *message)
{
    cody__from_cloud__free_unpacked(message, NULL);
}

enum cody_gpushim_state cody_gpushim_receive(struct cody_gpushim *shim, const uint8_t *frame,
                                             size_t size, struct cody_error *error)
{
    Cody__FromCloud *message = cody__from_cloud__unpack(NULL, size, frame);
    CODY_UNDO(unpacked, free_message, message);
    enum cody_gpushim_state state = dispatch(shim, message, error);

    free_message(message);
    if (state != CODY_GPUSHIM_RUNNING)
        cody_gpushim_release(shim);
    return state;
}

const struct cody_gpushim_result *cody_gpushim_result(const struct cody_gpushim *shim)
{
    return &shim->result;
}

void cody_gpushim_close(struct cody_gpushim *shim)
{
    cody_gpushim_release(shim);
    cody_spool_close(&shim->spool);
    cody_shadow_free(&shim->shadow);
    cody_buffer_free(&shim->log.body);
    cody_buffer_free(&shim->results);
    cody_buffer_free(&shim->written);
    cody_buffer_free(&shim->result.header);
    cody_buffer_free(&shim->result.body);
    cody_buffer_free(&shim->result.compiled);
    free(shim);
}
