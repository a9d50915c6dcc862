#include "client/service/steps.h"

#include <string.h>

#include "client/service/leasing.h"
#include "client/service/sealed_inputs.h"

static bool run(struct cody_call_context *call, const struct cody_step *step, uint32_t *id)
{
    struct cody_service_session *session = call->session;

    *id = 0;
    if (step->count && !cody_leasing_spend(call))
        return false;
    cody_call_commit(call);
    enum cody_status status = cody_decoder_step(&session->language.decoder, step, id, call->error);

    /* Why a step has failed may depend on the prompt. */
    if (status && session->policy.manifest.data_owners.count)
        return cody_fail_as(call->error, CODY_CAUSE_GPU, "%s", cody_status_text(CODY_RUN_FAILED));
    return !status;
}

static bool serve_plain(struct cody_call_context *call)
{
    struct cody_step step;
    uint32_t id;

    if (call->arguments.left != sizeof(step))
        return cody_fail(call->error, "without a data owner, a step comes from the caller");
    memcpy(&step, call->arguments.at, sizeof(step));
    if (!run(call, &step, &id))
        return false;
    call->session->runs |= step.count > 0;
    cody_write_varint(&call->results, id);
    return true;
}

/* The whole answer is the sealed stream's one run. */
static bool serve_sealed(struct cody_call_context *call)
{
    struct cody_answer *answer = &call->session->language.answer;
    struct cody_step step = cody_answer_step(answer);
    uint32_t id;
    bool done = (!call->arguments.left ||
                 cody_fail(call->error, "with a data owner, no step may be given in plain")) &&
                run(call, &step, &id);

    if (done) {
        cody_answer_take(answer, &step, id);
        call->session->runs = answer->end != CODY_ANSWER_GOES_ON;
        cody_write_varint(&call->results, !answer->end);
    }
    CODY_WIPE(step);
    CODY_WIPE(id);
    return done;
}

bool cody_serve_step(struct cody_call_context *call)
{
    const struct cody_service_session *session = call->session;

    if (session->sealed && !cody_sealed_inputs_ready(call))
        return false;
    return session->policy.manifest.data_owners.count ? serve_sealed(call) : serve_plain(call);
}
