/* One caller's requests to gpushimd's worker, each a kind and its fields. */
#include <sys/mman.h>
#include <unistd.h>

#include "client/daemon/platform.h"
#include "client/daemon/server.h"
#include "client/daemon/trusted.h"
#include "client/service/service.h"
#include "proto/core/weights.h"
#include "tests/fuzz/credulous.h"
#include "tests/fuzz/fuzz.h"
#include "tests/replay/script.h"

/* The cloud and the trusted client have targets of their own, and stand-ins here. */
bool cody_record(const struct cody_record_options *options, struct cody_buffer *recording,
                 struct cody_record_stats *stats, struct cody_error *error)
{
    (void)options, (void)recording, (void)stats;
    return cody_fail(error, "no cloud");
}

bool cody_linux_platform(struct cody_platform *platform, struct cody_error *error)
{
    (void)platform, (void)error;
    return true;
}

struct cody_service *cody_service_create(const struct cody_platform *platform)
{
    (void)platform;
    return NULL;
}

/* Echoes a call of the right version, and refuses any other. */
size_t cody_service_call(struct cody_service *service, const struct cody_port *gpu,
                         const void *request, size_t size, void *reply)
{
    struct cody_writer writer = {reply, CODY_MAX_CALL, 0};
    bool known = size && *(const uint8_t *)request == CODY_CALLS_VERSION;

    (void)service, (void)gpu;
    cody_write_fixed(&writer, known ? CODY_REPLY_DONE : CODY_REPLY_REFUSED, 1);
    cody_write_bytes(&writer, known ? request : "", known ? size : 1);
    return writer.used;
}

void cody_service_let_go(struct cody_service *service)
{
    (void)service;
}

struct cody_service_use cody_service_use(const struct cody_service *service)
{
    (void)service;
    return (struct cody_service_use){0};
}

void cody_service_end_session(struct cody_service *service)
{
    (void)service;
}

void cody_service_destroy(struct cody_service *service)
{
    (void)service;
}

void cody_caller_log(const struct cody_caller *caller, const char *event, const char *reason)
{
    (void)caller;
    assert(event && reason);
}

bool __real_cody_model_add(struct cody_model *model, const struct cody_replay_config *config,
                           const struct cody_buffer *file, const char *path, const char *gpu,
                           struct cody_error *error);
__typeof__(__real_cody_model_add) __wrap_cody_model_add;

bool __wrap_cody_model_add(struct cody_model *model, const struct cody_replay_config *config,
                           const struct cody_buffer *file, const char *path, const char *gpu,
                           struct cody_error *error)
{
    struct cody_replay_config credulous = credulous_config();

    credulous.port = config->port;
    credulous.max_gpu_bytes = config->max_gpu_bytes;
    credulous.attempts = 1;
    credulous.run_timeout_us = 20000;
    return __real_cody_model_add(model, &credulous, file, path, gpu, error);
}

static struct cody_gpu *open_gpu(void)
{
    return cody_gpu_open(NULL, &(struct cody_gpu_options){.timing = true}, &(struct cody_error){0});
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_server server = {.options = {.gpu = open_gpu(), .max_gpu_bytes = 8u << 20}};
    struct cody_caller caller = {.server = &server, .descriptor = memfd_create("input", 0)};
    struct cody_reader input = cody_reader_of(data, size);
    bool served = true;

    /* Pieces of weights are parts of the input itself. */
    assert(write(caller.descriptor, data, size) == (ssize_t)size);
    for (struct cody_buffer request = {0}; fuzz_next_part(&input, &request);) {
        caller.fields = cody_reader_of(request.data, request.size);
        caller.kind = cody_read_varint(&caller.fields, UINT32_MAX);
        cody_server_work(&caller);
        served &= caller.reply.data[CODY_FRAME_PREFIX_SIZE + 1] == CODY_DAEMON_DONE;
    }
    close(caller.descriptor);
    caller.gone = true;
    cody_server_work(&caller);
    assert(!server.gpu_bytes && !cody_gpu_usage(server.options.gpu).memory);
    cody_trusted_free(&server);
    cody_buffer_wipe(&caller.reply);
    cody_gpu_close(server.options.gpu);
    return served;
}

/* Without the frame's length and the version. */
static void add_request(struct cody_buffer *seed, const struct cody_buffer *message)
{
    const size_t skipped = CODY_FRAME_PREFIX_SIZE + 1;

    fuzz_add_part(seed, message->data + skipped, message->size - skipped);
}

static void seed_trusted_calls(void)
{
    const uint8_t calls[][2] = {{CODY_CALLS_VERSION, CODY_CALL_RUN},
                                {CODY_CALLS_VERSION, CODY_CALL_EXCHANGE}};
    struct cody_buffer message = {0}, seed = {0};

    cody_message_begin(&message, CODY_DAEMON_TRUSTED);
    cody_message_add(&message, *calls, sizeof(*calls));
    add_request(&seed, &message);
    cody_message_begin(&message, CODY_DAEMON_TRUSTED_BATCH);
    for (size_t i = 0; i < CODY_COUNT(calls); i++)
        cody_message_bytes(&message, calls[i], sizeof(*calls));
    add_request(&seed, &message);
    fuzz_seed(&seed);
    cody_buffer_wipe(&message);
}

/* Two layers, which chain by their input's name. */
static void seed_replay(void)
{
    const struct cody_binding weight = {"w", CODY_ROLE_WEIGHT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}};
    struct cody_gpu *gpu = open_gpu();
    struct script script = {.gpu = *cody_gpu_identity(gpu)};
    struct cody_buffer file = {0}, message = {0}, seed = {0};
    uint8_t zeros[4 * SCRIPT_WORDS] = {0}, weights[256] = {0};
    struct cody_writer writer = {weights, sizeof(weights), 0};

    script_buffers(&script);
    credulous_recording(&script.gpu, cody_reader_of(script.body.data, script.body.size), &file);
    cody_message_begin(&message, CODY_DAEMON_LOAD);
    cody_message_number(&message, 2);
    for (unsigned i = 0; i < 2; i++) {
        cody_message_text(&message, "layer");
        cody_message_bytes(&message, file.data, file.size);
    }
    add_request(&seed, &message);
    cody_weights_encode_header(&writer, zeros, 1);
    cody_weights_encode_entry(&writer, &weight);
    cody_weights_encode_checksum(&writer, credulous_config().host->crypto.sha256);
    cody_message_begin(&message, CODY_DAEMON_WEIGHTS);
    cody_message_bytes(&message, weights, writer.used);
    add_request(&seed, &message);
    for (size_t start = seed.size - writer.used, at = 0, end = 50; at < writer.used;
         at = end, end = writer.used) {
        cody_message_begin(&message, CODY_DAEMON_WEIGHTS_PIECE);
        cody_message_number(&message, writer.used);
        cody_message_number(&message, at);
        cody_message_number(&message, end - at);
        cody_message_number(&message, start + at);
        add_request(&seed, &message);
    }
    cody_message_begin(&message, CODY_DAEMON_RUN);
    cody_buffer_add(&message, zeros, sizeof(zeros));
    add_request(&seed, &message);
    fuzz_seed(&seed);
    cody_buffer_wipe(&message);
    cody_buffer_free(&file);
    cody_buffer_free(&script.body);
    cody_gpu_close(gpu);
}

void fuzz_seeds(void)
{
    seed_replay();
    seed_trusted_calls();
}
