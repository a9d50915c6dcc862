#include "proto/net/canonical.h"

#include "proto/core/expr.h"

/* Fewer unchanged bytes than this cost less to send along than a new action does. */
#define RUN_GAP 32u

bool cody_canonical_resolve(const struct cody_canonical *log, struct cody_action *action)
{
    uint64_t value;

    if (action->op == CODY_OP_READ)
        return log->read_count < CODY_COMMIT_MAX_READS;
    if (action->op != CODY_OP_WRITE || !(action->flags & CODY_LIVE_SYMBOLIC))
        return true;
    if (!cody_expr_evaluate(action->data, action->length, log->reads, log->read_count, &value))
        return false;
    action->flags &= ~CODY_LIVE_SYMBOLIC;
    action->value = (uint32_t)value;
    action->data = NULL;
    action->length = 0;
    return true;
}

void cody_canonical_add(struct cody_canonical *log, const struct cody_action *action,
                        uint32_t result)
{
    struct cody_action plain = *action;

    plain.flags &= CODY_RECORDED_FLAGS;
    if (action->op == CODY_OP_READ)
        log->reads[log->read_count++] = result;
    if (action->op == CODY_OP_READ || action->op == CODY_OP_WAIT_IRQ)
        plain.value = result;
    if (action->op == CODY_OP_UPLOAD && (action->flags & CODY_LIVE_PAGES)) {
        for (struct cody_delta delta = {.pages = action}; cody_delta_next(&delta, &plain);)
            cody_action_append(&log->body, &plain);
    } else if (action->op != CODY_OP_POLL || result) {
        cody_action_append(&log->body, &plain);
    }
    if (action->flags & CODY_LIVE_END_COMMIT)
        log->read_count = 0;
}

void cody_action_append(struct cody_buffer *buffer, const struct cody_action *action)
{
    struct cody_writer measure = {0};

    cody_action_encode(&measure, action);
    struct cody_writer writer = {cody_buffer_extend(buffer, measure.used), measure.used, 0};

    cody_action_encode(&writer, action);
}

static bool differs(const struct cody_delta *delta, uint32_t at)
{
    return delta->pages->data[at] != (delta->before ? delta->before[at] : 0);
}

/* A run never crosses a page, so that the way in which pages were grouped leaves no trace. */
bool cody_delta_next(struct cody_delta *delta, struct cody_action *upload)
{
    const struct cody_action *pages = delta->pages;
    uint32_t start = delta->at;

    while (start < pages->length && !differs(delta, start))
        start++;
    if (start == pages->length)
        return false;
    delta->at = start + 1;
    for (uint32_t at = start + 1;
         at < pages->length && at % CODY_PAGE_SIZE && at - delta->at < RUN_GAP; at++)
        if (differs(delta, at))
            delta->at = at + 1;
    *upload = (struct cody_action){.op = CODY_OP_UPLOAD,
                                   .va = pages->va + start,
                                   .data = pages->data + start,
                                   .length = delta->at - start};
    return true;
}
