#include "client/service/sealed_outputs.h"

#include "client/service/language.h"
#include "client/service/policy.h"

static bool carries(const struct cody_service_session *session, size_t output,
                    const struct cody_binding *binding)
{
    const struct cody_manifest *manifest = &session->policy.manifest;

    if (output == CODY_CHECKPOINT_OUTPUT)
        return binding->role == CODY_ROLE_STATE;
    const struct cody_id *receiver =
        cody_manifest_receiver(manifest, binding->name, &session->inputs.header.party);

    return binding->role == CODY_ROLE_OUTPUT && receiver &&
           cody_id_equal(receiver, &manifest->data_owners.at[output]);
}

static bool open_output(struct cody_call_context *call, size_t output,
                        struct cody_stream_header header, const struct cody_id *key)
{
    const struct cody_replay_info *info = cody_replay_info(call->session->replay);
    struct cody_stream *stream = &call->session->outputs[output].stream;
    uint8_t bytes[CODY_STREAM_HEADER_SIZE];

    for (uint32_t i = 0; i < info->binding_count; i++)
        header.tensors += carries(call->session, output, &info->bindings[i]);
    if (call->session->language.prompt)
        header.tensors = output != CODY_CHECKPOINT_OUTPUT &&
                         cody_id_equal(&header.party, &call->session->inputs.header.party);
    if (!header.tensors)
        return cody_fail(call->error, output == CODY_CHECKPOINT_OUTPUT
                                          ? "the recording has no state to put in a checkpoint"
                                          : "the manifest gives this party no output");
    if (stream->gcm)
        return cody_fail(call->error, "this stream has been asked for already");
    cody_stream_create(stream, key, &header, bytes);
    cody_write_varint(&call->results, output);
    cody_write_bytes(&call->results, bytes, sizeof(bytes));
    return true;
}

static bool seal_outputs(struct cody_call_context *call)
{
    const struct cody_service_session *session = call->session;
    const struct cody_policy_state *policy = &session->policy;
    struct cody_stream_header header = {.kind = CODY_STREAM_OUTPUTS,
                                        .runs = session->inputs.header.runs,
                                        .context = policy->pending.report,
                                        .answers = session->inputs.header.salt};

    cody_read_id(&call->arguments, &header.party);
    if (!cody_call_parsed(call, NULL))
        return false;
    if (!session->inputs.gcm || session->runs)
        return cody_fail(call->error, "outputs are asked for between the inputs and the first run");
    size_t place = cody_ids_find(policy->manifest.data_owners, &header.party);

    if (place == policy->manifest.data_owners.count)
        return cody_fail(call->error, "the manifest gives this party no output");
    if (!policy->has_released[place])
        return cody_fail(call->error, "this party has released no key for this session");
    if (cody_id_equal(&header.party, &session->inputs.header.party))
        header.named = session->inputs.header.named;
    return open_output(call, place, header, &policy->released[place].session);
}

/* Only after every run, so that a checkpoint cannot stand for an epoch that was cut short. */
static bool seal_checkpoint(struct cody_call_context *call)
{
    const struct cody_service_session *session = call->session;
    const struct cody_stream_header header = {.kind = CODY_STREAM_CHECKPOINT,
                                              .runs = 1,
                                              .epoch = session->epoch + 1,
                                              .context = session->policy.manifest.digest};
    struct cody_id key;

    if (!session->runs || session->runs < session->inputs.header.runs)
        return cody_fail(call->error, "a checkpoint is made after the last run");
    bool ok = cody_policy_checkpoint_key(call, &key) &&
              open_output(call, CODY_CHECKPOINT_OUTPUT, header, &key);

    CODY_WIPE(key);
    return ok;
}

bool cody_serve_seal(struct cody_call_context *call)
{
    return call->arguments.left ? seal_outputs(call) : seal_checkpoint(call);
}

static bool is_due(const struct cody_service_session *session, const struct cody_stream *stream)
{
    return stream->gcm && stream->run < session->runs && !cody_stream_ended(stream);
}

bool cody_serve_draw(struct cody_call_context *call)
{
    struct cody_service_session *session = call->session;
    const struct cody_replay_info *info = cody_replay_info(session->replay);
    size_t place = (size_t)cody_read_varint(&call->arguments, CODY_CHECKPOINT_OUTPUT);
    struct cody_output_stream *output = &session->outputs[place];

    if (!cody_call_parsed(call, NULL))
        return false;
    if (!is_due(session, &output->stream))
        return true;
    if (session->language.prompt) {
        cody_language_draw_frame(call, &output->stream);
        return true;
    }
    while (!carries(session, place, &info->bindings[output->buffer]))
        output->buffer = (output->buffer + 1) % info->binding_count;
    const uint8_t *memory = cody_call_memory(call, output->buffer);

    if (!memory)
        return false;
    call->results.used += cody_stream_seal(&output->stream, &info->bindings[output->buffer], memory,
                                           call->results.data + call->results.used);
    if (!output->stream.position)
        output->buffer = (output->buffer + 1) % info->binding_count;
    return true;
}

bool cody_sealed_outputs_drained(struct cody_call_context *call)
{
    const struct cody_service_session *session = call->session;

    if (session->outputs[CODY_CHECKPOINT_OUTPUT].stream.gcm)
        return cody_fail(call->error, "the checkpoint has ended this epoch");
    for (size_t i = 0; i < CODY_CHECKPOINT_OUTPUT; i++)
        if (is_due(session, &session->outputs[i].stream))
            return cody_fail(call->error, "the last run's outputs have not all been taken");
    return true;
}
