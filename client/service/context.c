#include "client/service/context.h"

#include <inttypes.h>

bool cody_call_parsed(struct cody_call_context *call, struct cody_reader *rest)
{
    if (rest)
        *rest = call->arguments;
    if (call->arguments.failed || (!rest && call->arguments.left))
        return cody_fail(call->error, "the call's arguments are malformed");
    return true;
}

bool cody_call_fits(struct cody_call_context *call, const char *memory, uint64_t needed,
                    uint64_t limit)
{
    return needed <= limit ||
           cody_fail_as(call->error, CODY_CAUSE_MEMORY,
                        "the model is too large for secure memory: it needs %" PRIu64
                        " bytes of %s memory, and there are %" PRIu64,
                        needed, memory, limit);
}

bool cody_call_uploaded(struct cody_call_context *call)
{
    const struct cody_service_session *session = call->session;

    if (!session->upload_size || session->upload.size != session->upload_size ||
        session->recorder || session->replay)
        return cody_fail(call->error, "the call has to follow a whole upload");
    return true;
}

uint8_t *cody_call_memory(struct cody_call_context *call, uint32_t buffer)
{
    void *address;
    enum cody_status status = cody_replay_address(call->session->replay, buffer, &address);

    if (status)
        cody_error_set(call->error, "%s", cody_status_text(status));
    return status ? NULL : address;
}

void cody_call_commit(struct cody_call_context *call)
{
    /* The rest is passed over. */
    for (uint32_t i = 0; i < cody_replay_info(call->session->replay)->binding_count; i++)
        cody_replay_commit(call->session->replay, i);
}
