#include "client/service/replay.h"

#include <string.h>

#include "client/host/describe.h"
#include "client/service/device.h"
#include "client/service/enrolment.h"
#include "client/service/leasing.h"
#include "client/service/sealed_inputs.h"
#include "client/service/sealed_outputs.h"
#include "proto/core/annex.h"

static bool explain(struct cody_call_context *call, const struct cody_replay *replay)
{
    return cody_describe_failure(replay, "the trusted client", "its GPU", call->error);
}

/* Gives the digest of the signed header, and adds the annex's checks to the session's. */
static bool load(struct cody_call_context *call, const struct cody_replay_config *config,
                 struct cody_reader file, struct cody_replay **replay, struct cody_id *recording)
{
    struct cody_recording_parts parts;
    struct cody_annex_view annex;

    if (!(*replay = cody_replay_open(config)))
        return cody_fail(call->error, "%s", cody_status_text(CODY_NO_MEMORY));
    enum cody_status status = cody_replay_load(*replay, file.at, file.left);
    const struct cody_replay_report *report = cody_replay_report(*replay);
    const struct cody_replay_info *info = cody_replay_info(*replay);
    bool gpu_short = info->gpu_bytes > config->max_gpu_bytes;

    if (status == CODY_OVER_LIMIT)
        return cody_call_fits(call, gpu_short ? "GPU" : "working", report->found, report->limit);
    if (status)
        return explain(call, *replay);
    cody_recording_split(file.at, file.left, &config->host->crypto, &parts);
    *recording = cody_digest_of(parts.header, parts.header_size);
    cody_annex_decode(&annex, parts.annex.at, parts.annex.left);
    if (!cody_call_fits(call, "working", info->host_bytes + 2 * annex.checks.left,
                        config->max_host_bytes))
        return false;
    cody_buffer_add(&call->session->checks, annex.checks.at, annex.checks.left);
    return true;
}

static bool is_own(struct cody_call_context *call, const struct cody_replay *replay,
                   const struct cody_id *recording)
{
    return cody_device_check_recording(
        call, (const struct cody_id *)cody_replay_info(replay)->header.plan_digest, recording);
}

/* A manifest and a report speak of the token's recording, so the other has to be of its kind. */
static bool load_prompt(struct cody_call_context *call, struct cody_replay_config config,
                        struct cody_reader file, struct cody_id *recording)
{
    struct cody_language_state *language = &call->session->language;
    const struct cody_replay_info *token = cody_replay_info(call->session->replay);
    uint64_t room = config.max_host_bytes;

    config.roots = (struct cody_roots){token->signer.root, 1};
    config.allow_simulated &= token->header.gpu.simulated;
    config.max_host_bytes -= token->host_bytes - 1; /* zero would be no cap */
    if (!load(call, &config, file, &language->prompt, recording) ||
        !cody_decoder_join(&language->decoder, call->session->replay, language->prompt,
                           config.max_gpu_bytes, call->error))
        return false;
    return cody_call_fits(call, "working",
                          token->host_bytes + cody_replay_info(language->prompt)->host_bytes +
                              sizeof(uint32_t) *
                                  (language->decoder.vocabulary + language->decoder.context),
                          room);
}

static bool load_upload(struct cody_call_context *call, const struct cody_replay_config *config,
                        size_t first_size)
{
    struct cody_service_session *session = call->session;
    struct cody_reader rest = cody_reader_of(session->upload.data, session->upload.size);
    struct cody_reader first = cody_reader_of(cody_read_bytes(&rest, first_size), first_size);
    struct cody_id prompt;

    if (!load(call, config, first, &session->replay, &session->recording) ||
        (rest.left && !load_prompt(call, *config, rest, &prompt)))
        return false;
    cody_buffer_free(&session->upload);
    return is_own(call, session->replay, &session->recording) &&
           (!rest.left || is_own(call, session->language.prompt, &prompt));
}

bool cody_serve_load(struct cody_call_context *call)
{
    const struct cody_platform *platform = call->service->platform;
    struct cody_service_session *session = call->session;
    uint64_t flags = cody_read_varint(&call->arguments, CODY_LOAD_FLAGS);
    uint64_t epoch = cody_read_varint(&call->arguments, UINT32_MAX - 1);
    size_t first_size = call->arguments.left
                            ? (size_t)cody_read_varint(&call->arguments, session->upload.size)
                            : session->upload.size;
    struct cody_cloud_root roots[CODY_DEVICE_ROOTS];
    uint8_t keys[CODY_DEVICE_ROOTS][CODY_KEY_SIZE];

    if (!cody_call_parsed(call, NULL) || !cody_call_uploaded(call))
        return false;
    size_t count = cody_device_roots(call, roots);
    const struct cody_replay_config config = {
        .host = platform->host,
        .port = call->service->gpu,
        .roots = {keys[0], count},
        .max_gpu_bytes = platform->max_gpu_bytes,
        .max_host_bytes = platform->max_host_bytes - session->upload.size,
        .allow_simulated = flags & CODY_LOAD_ALLOW_SIMULATED,
        .quiet = flags & CODY_LOAD_SEALED,
        .keep_gpu = first_size < session->upload.size,
    };

    for (size_t i = 0; i < count; i++)
        memcpy(keys[i], roots[i].signing_key, CODY_KEY_SIZE);
    if (!count || !load_upload(call, &config, first_size))
        return false;
    while (count--)
        if (!memcmp(keys[count], cody_replay_info(session->replay)->signer.root, CODY_KEY_SIZE))
            session->root = roots[count];
    session->sealed = config.quiet;
    session->epoch = (uint32_t)epoch;
    session->stamps =
        cody_alloc(cody_replay_info(session->replay)->binding_count, sizeof(*session->stamps));
    return true;
}

/* With keys, only a manifest without data owners lets inputs and outputs be plain. */
static bool may_be_plain(const struct cody_service_session *session,
                         const struct cody_binding *binding, bool reading)
{
    const struct cody_manifest *manifest = &session->policy.manifest;

    if (binding->role != CODY_ROLE_STATE && reading != (binding->role == CODY_ROLE_OUTPUT))
        return false;
    if (!session->sealed)
        return true;
    if (!session->policy.has_model_key || manifest->data_owners.count || manifest->is_language)
        return false;
    return binding->role == CODY_ROLE_INPUT ||
           (binding->role == CODY_ROLE_OUTPUT &&
            cody_manifest_receiver(manifest, binding->name, &manifest->owner));
}

/* The part of a buffer that the arguments name, and how much of the buffer follows. */
static uint8_t *plain_memory(struct cody_call_context *call, bool reading, size_t *left)
{
    const struct cody_replay_info *info = cody_replay_info(call->session->replay);
    uint64_t buffer = cody_read_varint(&call->arguments, UINT32_MAX);
    uint64_t offset = cody_read_varint(&call->arguments, CODY_MAX_BUFFER_SIZE);

    if (call->arguments.failed || buffer >= info->binding_count ||
        offset > cody_binding_size(&info->bindings[buffer])) {
        cody_error_set(call->error, "the recording has no such memory");
        return NULL;
    }
    const struct cody_binding *binding = &info->bindings[buffer];

    if (!may_be_plain(call->session, binding, reading)) {
        cody_error_set(call->error, "the %s %s may not be %s in plain",
                       cody_role_name(binding->role), binding->name, reading ? "read" : "given");
        return NULL;
    }
    uint8_t *memory = cody_call_memory(call, (uint32_t)buffer);

    *left = (size_t)(cody_binding_size(binding) - offset);
    return memory ? memory + offset : NULL;
}

bool cody_serve_bind(struct cody_call_context *call)
{
    size_t left;
    uint8_t *memory = plain_memory(call, false, &left);

    if (!memory)
        return false;
    if (call->arguments.left > left)
        return cody_fail(call->error, "the bytes go past the buffer's end");
    memcpy(memory, call->arguments.at, call->arguments.left);
    return true;
}

bool cody_serve_read(struct cody_call_context *call)
{
    size_t left;

    if (!call->session->runs)
        return cody_fail(call->error, "nothing has run yet");
    const uint8_t *memory = plain_memory(call, true, &left);

    if (memory)
        cody_write_bytes(&call->results, memory, left < CODY_CALL_PIECE ? left : CODY_CALL_PIECE);
    return memory;
}

bool cody_serve_run(struct cody_call_context *call)
{
    struct cody_service_session *session = call->session;

    if (session->sealed && (!cody_sealed_inputs_ready(call) || !cody_sealed_outputs_drained(call)))
        return false;
    if (!cody_leasing_spend(call))
        return false;
    cody_call_commit(call);
    enum cody_status status = cody_replay_run(session->replay);
    uint32_t check;

    session->runs++;
    /* Without data owners, the caller chose the inputs and may read the outputs. */
    if (!session->policy.manifest.data_owners.count &&
        cody_replay_failed_check(session->replay, &check))
        return cody_describe_check(cody_reader_of(session->checks.data, session->checks.size),
                                   check, call->error);
    if (status && session->sealed)
        return cody_fail_as(call->error,
                            status == CODY_UNBOUND ? CODY_CAUSE_ARGUMENT : CODY_CAUSE_GPU, "%s",
                            cody_status_text(status == CODY_UNBOUND ? status : CODY_RUN_FAILED));
    return !status || explain(call, session->replay);
}
