#include "client/service/sealed_inputs.h"

#include "client/service/language.h"
#include "client/service/policy.h"

#define ROLE(name) (1u << CODY_ROLE_##name)

static unsigned roles_in(unsigned kind)
{
    if (kind == CODY_STREAM_WEIGHTS)
        return ROLE(WEIGHT) | ROLE(STATE);
    return kind == CODY_STREAM_INPUTS ? ROLE(INPUT) : ROLE(STATE);
}

static bool open_stream(struct cody_call_context *call, struct cody_stream *stream,
                        const struct cody_id *key)
{
    const struct cody_replay_info *info = cody_replay_info(call->session->replay);
    const struct cody_stream_header *header = &stream->header;
    uint32_t count = 0;

    cody_stream_close(stream);
    if (!cody_stream_open(stream, key, call->arguments, call->error))
        return false;
    for (uint32_t i = 0; i < info->binding_count; i++)
        count += roles_in(header->kind) >> info->bindings[i].role & 1;
    if (header->tensors != count || (header->kind != CODY_STREAM_INPUTS && header->runs != 1))
        return cody_fail(call->error, "there are %u tensors in the sealed %s, and %u are needed",
                         header->tensors, cody_stream_kind_name(header->kind), count);
    return true;
}

static bool open_inputs(struct cody_call_context *call, const struct cody_stream_header *header)
{
    const struct cody_policy_state *policy = &call->session->policy;
    size_t place = cody_ids_find(policy->manifest.data_owners, &header->party);

    if (place == policy->manifest.data_owners.count || !policy->has_released[place])
        return cody_fail(call->error, "the inputs' owner has released no key for this session");
    if (!cody_id_equal(&header->context, &policy->pending.report))
        return cody_fail(call->error, "the inputs are stale: they were sealed for another report");
    return open_stream(call, &call->session->inputs, &policy->released[place].session);
}

static bool open_checkpoint(struct cody_call_context *call, const struct cody_stream_header *header)
{
    struct cody_service_session *session = call->session;
    struct cody_id key;

    if (header->epoch != session->epoch)
        return cody_fail(call->error, "the checkpoint is of epoch %u, not %u", header->epoch,
                         session->epoch);
    bool ok = cody_policy_checkpoint_key(call, &key) && open_stream(call, &session->model, &key);

    CODY_WIPE(key);
    return ok;
}

static bool is_whole(const struct cody_stream *stream)
{
    return stream->gcm && cody_stream_ended(stream);
}

/* The order is weights, the inputs' header, any checkpoint, and then the inputs' frames. */
bool cody_serve_stream(struct cody_call_context *call)
{
    struct cody_service_session *session = call->session;
    struct cody_stream_header header;

    if (!cody_stream_peek(call->arguments, &header, call->error))
        return false;
    if (header.kind == CODY_STREAM_WEIGHTS && !session->model.gcm)
        return cody_policy_find_model(call, &header.context) &&
               open_stream(call, &session->model, &session->policy.model_key);
    if (!is_whole(&session->model))
        return cody_fail(call->error, "the sealed weights are missing or cut short");
    if (header.kind == CODY_STREAM_INPUTS && !session->inputs.gcm)
        return open_inputs(call, &header);
    if (header.kind == CODY_STREAM_CHECKPOINT && !session->runs && !session->inputs.position &&
        session->model.header.kind == CODY_STREAM_WEIGHTS)
        return open_checkpoint(call, &header);
    return cody_fail(call->error, "the sealed %s cannot be taken now",
                     cody_stream_kind_name(header.kind));
}

/* Finds the buffer that a tensor's first frame names. No buffer is filled twice for one run. */
static bool start_tensor(struct cody_call_context *call, const struct cody_stream *stream)
{
    struct cody_service_session *session = call->session;
    struct cody_reader frame = call->arguments;
    uint32_t stamp = stream == &session->inputs ? stream->run + 1 : stream->header.kind;
    struct cody_binding named;

    if (cody_binding_decode(&frame, &named) && roles_in(stream->header.kind) >> named.role & 1) {
        session->filling = cody_replay_find(session->replay, named.role, named.name);
        if (session->filling < cody_replay_info(session->replay)->binding_count &&
            session->stamps[session->filling] != stamp) {
            session->stamps[session->filling] = stamp;
            return true;
        }
    }
    return cody_fail(call->error, "a frame of the sealed %s was changed, moved or replaced",
                     cody_stream_kind_name(stream->header.kind));
}

bool cody_serve_frame(struct cody_call_context *call)
{
    struct cody_service_session *session = call->session;
    struct cody_stream *stream = is_whole(&session->model) ? &session->inputs : &session->model;

    if (!stream->gcm || cody_stream_ended(stream) ||
        (stream == &session->inputs && stream->run != session->runs))
        return cody_fail(call->error, "a sealed frame comes where none is due");
    if (stream == &session->inputs && session->language.prompt)
        return cody_language_take_frame(call);
    if (!stream->position && !start_tensor(call, stream))
        return false;
    const struct cody_binding *bindings = cody_replay_info(session->replay)->bindings;
    uint8_t *memory = cody_call_memory(call, session->filling);

    return memory && cody_stream_unseal(stream, &bindings[session->filling], call->arguments,
                                        memory, call->error);
}

bool cody_sealed_inputs_ready(struct cody_call_context *call)
{
    const struct cody_service_session *session = call->session;
    const struct cody_stream *inputs = &session->inputs;

    if (!is_whole(&session->model))
        return cody_fail(call->error, "the sealed weights or checkpoint are missing or cut short");
    if (session->epoch && session->model.header.kind != CODY_STREAM_CHECKPOINT)
        return cody_fail(call->error, "the checkpoint of epoch %u is missing", session->epoch);
    if (!session->policy.manifest.data_owners.count)
        return true;
    if (!inputs->gcm || session->runs == inputs->header.runs ||
        (inputs->header.tensors && inputs->run != session->runs + 1))
        return cody_fail(call->error, "the sealed inputs for this run are missing or cut short");
    return true;
}
