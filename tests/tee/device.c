#include "tests/tee/device.h"

#include <stdlib.h>

#include "proto/core/plan.h"
#include "proto/net/packed.h"
#include "tests/tee/refusal.h"

struct stored {
    char name[CODY_STORED_NAME_SIZE];
    struct cody_buffer value;
};

/* These stand in for proto/net/channel.c. Each receive is one frame, and what is sent is lost. */
struct cody_channel {
    struct cody_net_frame frame;
    struct cody_buffer output;
};

static struct cody_channel *connect_to(const struct cody_enrolment *enrolment, const char *host,
                                       const struct cody_gpu_identity *gpu, struct cody_error *why)
{
    (void)enrolment, (void)host, (void)gpu, (void)why;
    return cody_alloc(1, sizeof(struct cody_channel));
}

struct cody_channel *cody_channel_connect_to_broker(const uint8_t key[CODY_DIGEST_SIZE],
                                                    const char *host)
{
    (void)key;
    return connect_to(NULL, host, NULL, NULL);
}

void cody_channel_free(struct cody_channel *channel)
{
    free(channel);
}

bool cody_channel_receive(struct cody_channel *channel, const void *data, size_t size,
                          struct cody_error *why)
{
    (void)why;
    channel->frame = (struct cody_net_frame){data, size};
    return true;
}

enum cody_frame_status cody_channel_next(struct cody_channel *channel, size_t limit,
                                         struct cody_net_frame *frame)
{
    (void)limit;
    *frame = channel->frame;
    channel->frame.size = 0;
    return frame->size ? CODY_FRAME_WHOLE : CODY_FRAME_PARTIAL;
}

void cody_channel_send_message(struct cody_channel *channel, const ProtobufCMessage *message)
{
    (void)channel, (void)message;
}

void cody_channel_close(struct cody_channel *channel)
{
    (void)channel;
}

struct cody_buffer *cody_channel_output(struct cody_channel *channel)
{
    return &channel->output;
}

bool cody_channel_ready(const struct cody_channel *channel)
{
    return channel;
}

bool cody_channel_binding(struct cody_channel *channel, uint8_t binding[CODY_DIGEST_SIZE])
{
    memset(binding, 1, CODY_DIGEST_SIZE);
    return channel;
}

struct cody_buffer *device_stored(struct device *device, const char *name)
{
    struct stored *at = (struct stored *)device->storage.data;

    if (device->meddle)
        device->meddle(device);
    for (size_t i = 0; i < device->storage.size / sizeof(*at); i++)
        if (!strcmp(at[i].name, name))
            return &at[i].value;
    at = memset(cody_buffer_extend(&device->storage, sizeof(*at)), 0, sizeof(*at));
    memcpy(at->name, name, strlen(name) + 1);
    return &at->value;
}

static bool load(void *device, const char *name, struct cody_buffer *value, struct cody_error *why)
{
    const struct cody_buffer *stored = device_stored(device, name);

    (void)why;
    cody_buffer_add(value, stored->data, stored->size);
    return true;
}

static bool store(void *context, const char *name, const void *value, size_t size,
                  struct cody_error *why)
{
    struct device *device = context;
    struct cody_buffer *stored = device_stored(device, name);
    bool is_cut = ++device->writes == device->cut_at_write;

    if (!device->is_off && (!is_cut || device->cut_write_lands)) {
        stored->size = 0;
        cody_buffer_add(stored, value, size);
    }
    device->is_off |= is_cut;
    return !device->is_off || cody_fail(why, "the power is off");
}

static bool erase(void *device, const char *name, struct cody_error *why)
{
    return store(device, name, "", 0, why);
}

static bool list(void *context, struct cody_buffer *names, struct cody_error *why)
{
    const struct cody_buffer *storage = &((struct device *)context)->storage;
    const struct stored *at = (const struct stored *)storage->data;

    (void)why;
    for (size_t i = 0; i < storage->size / sizeof(*at); i++)
        if (at[i].value.size)
            cody_buffer_add(names, at[i].name, strlen(at[i].name) + 1);
    return true;
}

static uint64_t date_ms(void *device)
{
    return ((struct device *)device)->date_ms;
}

static uint64_t now_ms(void *device)
{
    return ((struct device *)device)->now_ms;
}

/* A root's text starts with the number of the cloud whose signing key it holds. */
static bool read_root(const struct cody_buffer *pem, struct cody_cloud_root *root)
{
    script_root(pem->data[0], root->signing_key);
    root->digest = cody_digest_of(pem->data, pem->size);
    return true;
}

static void *host_alloc(void *context, size_t size)
{
    struct device *device = context;

    if (device->meddle)
        device->meddle(device);
    return calloc(1, size);
}

static bool carry(struct cody_tee *tee, size_t *size, struct cody_error *why)
{
    struct device *device = (struct device *)tee;

    (void)why;
    *size = cody_service_call(device->service, &device->rig.spy.port, device->request,
                              tee->request.used, device->reply);
    cody_buffer_add(&device->heard, device->reply, *size);
    return true;
}

struct device *device_open(void)
{
    struct device *device = cody_alloc(1, sizeof(*device));

    rig_open(&device->rig, NULL);
    device->host =
        (struct cody_host){device, host_alloc, cody_process_host.free, cody_process_host.crypto};
    device->tee = (struct cody_tee){
        .request = {device->request, CODY_MAX_CALL, 0}, .reply = device->reply, .carry = carry};
    device->platform = (struct cody_platform){
        .kind = CODY_PLATFORM_LINUX,
        .measurement = {{0xc0}},
        .host = &device->host,
        .max_gpu_bytes = 1u << 20,
        .max_host_bytes = 1u << 20,
        .context = device,
        .load = load,
        .store = store,
        .erase = erase,
        .list = list,
        .now_ms = now_ms,
        .date_ms = date_ms,
        .connect = connect_to,
        .read_root = read_root,
    };
    device->service = cody_service_create(&device->platform);
    assert_done(cody_tee_send(&device->tee, CODY_CALL_ENROLL, "\1\0\0", 3, NULL, &error));
    return device;
}

void device_reboot(struct device *device)
{
    cody_service_destroy(device->service);
    device->is_off = false;
    device->service = cody_service_create(&device->platform);
}

void device_close(struct device *device)
{
    struct stored *stored = (struct stored *)device->storage.data;

    cody_service_destroy(device->service);
    rig_close(&device->rig);
    for (size_t i = 0; i < device->storage.size / sizeof(*stored); i++)
        cody_buffer_free(&stored[i].value);
    cody_buffer_free(&device->storage);
    cody_buffer_free(&device->heard);
    free(device);
}

bool device_start_plan(struct device *device, const struct cody_plan *plan, struct cody_error *why)
{
    uint8_t bytes[256];
    struct cody_writer writer = {bytes, sizeof(bytes), 0};

    cody_plan_encode(&writer, plan);
    cody_primitives.checking.sha256(bytes, writer.used, device->rig.script.plan_digest);
    assert_done(cody_tee_upload(&device->tee, bytes, writer.used, &error));
    /* The host, a mode, a confidence, a timeout of 100 s, and not fresh. */
    return cody_tee_send(&device->tee, CODY_CALL_RECORD, "cloud\0\0\0\144\0", 10, NULL, why);
}

bool device_start_recording(struct device *device, const char *name, uint32_t words,
                            struct cody_error *why)
{
    struct cody_plan_buffer buffer = {{name, CODY_ROLE_OUTPUT, CODY_TYPE_UINT32, 1, {words}}, NULL};
    struct cody_kernel kernel = {CODY_LANGUAGE_GLSL, "kernel", "void main() {}", 0};
    struct cody_dispatch dispatch = {.layer = "layer",
                                     .groups = {1, 1, 1},
                                     .slice_count = 1,
                                     .slices = {{.size = 16, .use = CODY_SLICE_WRITTEN}}};
    struct cody_plan plan = {1, 1, 1, &buffer, &kernel, &dispatch, .version = CODY_PLAN_VERSION};

    return device_start_plan(device, &plan, why);
}

static bool say(struct device *device, const Cody__FromCloud *message, struct cody_error *why)
{
    struct cody_writer *arguments = cody_tee_begin(&device->tee, CODY_CALL_EXCHANGE);

    arguments->used += cody__from_cloud__pack(message, arguments->data + arguments->used);
    return cody_tee_call(&device->tee, NULL, why);
}

void device_execute(struct device *device, Cody__Due due)
{
    const struct cody_buffer *body = &device->rig.script.body;
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Batch batch = CODY__BATCH__INIT;
    struct cody_buffer block = {0};

    /* One stored block of raw DEFLATE: its kind, its size, and that size's complement. */
    cody_write_fixed(&(struct cody_writer){cody_buffer_extend(&block, 5), 5, 0},
                     body->size << 8 | ~body->size << 24, 5);
    cody_buffer_add(&block, body->data, body->size);
    batch.actions = (ProtobufCBinaryData){block.size, block.data};
    batch.due = due;
    message.kind_case = CODY__FROM_CLOUD__KIND_BATCH;
    message.batch = &batch;
    assert_done(say(device, &message, &error));
    cody_buffer_free(&block);
}

bool device_sign(struct device *device, struct cody_error *why)
{
    const struct script *script = &device->rig.script;
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Signed result = CODY__SIGNED__INIT;
    struct cody_buffer header = {0}, body = {0};

    script_sign(script, (struct signing){0}, &header);
    cody_deflate(script->body.data, script->body.size, 1, &body);
    result.header = (ProtobufCBinaryData){header.size, header.data};
    result.body = (ProtobufCBinaryData){body.size, body.data};
    message.kind_case = CODY__FROM_CLOUD__KIND_RESULT;
    message.result = &result;
    bool taken = say(device, &message, why);

    cody_buffer_free(&header);
    cody_buffer_free(&body);
    return taken;
}

void device_record(struct device *device, const char *name, struct cody_buffer *recording)
{
    assert_done(device_start_recording(device, name, 4, &error));
    device_execute(device, CODY__DUE__FINISH);
    assert_done(device_sign(device, &error));
    script_file(&device->rig.script, recording);
}
