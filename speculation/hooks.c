// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The hooks for calls and register accesses. Those for values are in cell.c. */
#include "speculation/env.h"

static void note_result(struct cody_frame *frame, uint64_t result)
{
    if (result > frame->result) {
        frame->earlier_result = frame->result;
        frame->result = result;
    }
}

void cody_enter(struct cody_frame *frame, struct cody_cell *cells, unsigned count, unsigned flags)
{
    struct cody_queue *queue = cody_env_queue();

    *frame = (struct cody_frame){
        .queue = queue,
        .outer = queue->frame,
        .cells = cells,
        .cell_count = count,
        .flags = flags,
        .call = queue->call,
    };
    for (unsigned i = 0; i < count; i++)
        cody_cell_set(frame, i, 0);
    queue->frame = frame;
}

void cody_leave(struct cody_frame *frame)
{
    struct cody_queue *queue = frame->queue;

    /* Only the function that deferred a store guards its loads against it. */
    if (queue->store_count || !frame->call.is_hot)
        cody_queue_commit(queue, false);
    if (frame->outer && frame->flags & CODY_HOOK_GIVES_RESULT) {
        note_result(frame->outer, frame->earlier_result);
        note_result(frame->outer, frame->result);
    }
    queue->call = frame->call;
    queue->frame = frame->outer;
}

/* The pass knows that something depends on one of the function's results, but not on which. */
static uint64_t latest_cause(const struct cody_frame *frame, uint64_t own_result, unsigned flags)
{
    return flags & CODY_HOOK_DEPENDENT && own_result > frame->call.result ? own_result
                                                                          : frame->call.result;
}

void cody_call_hot(struct cody_frame *frame, unsigned flags)
{
    cody_settle_all(frame);
    frame->queue->call = (struct cody_call){true, latest_cause(frame, frame->result, flags)};
}

void cody_call_out(struct cody_frame *frame, unsigned flags)
{
    cody_queue_commit(frame->queue, false);
    frame->queue->call = (struct cody_call){false, latest_cause(frame, frame->result, flags)};
}

void cody_externalise(void)
{
    struct cody_frame frame;

    /* The caller may have no frame, and the queue must not look idle during the commit. */
    cody_enter(&frame, NULL, 0, 0);
    cody_queue_commit(frame.queue, true);
    frame.call.is_hot = false;
    cody_leave(&frame);
}

void *cody_share(struct cody_frame *frame, const volatile void *address, unsigned flags)
{
    cody_call_out(frame, flags);
    return (void *)address;
}

void cody_scope_commit(const void *variable)
{
    cody_call_out(*(void *const *)variable, 0);
}

static void add(struct cody_frame *frame, struct cody_action action, unsigned flags)
{
    struct cody_queue *queue = frame->queue;
    uint64_t received;

    cody_queue_make_room(queue);
    /* A read of this same commit is no prediction: the device has its true value. */
    received = frame->result > queue->commits ? frame->earlier_result : frame->result;
    if (latest_cause(frame, received, flags) > queue->confirmed)
        action.flags |= CODY_LIVE_DEPENDENT;
    cody_queue_add(queue, &action);
    if (cody_action_has_result(&action))
        note_result(frame, queue->commits + 1);
}

static void commit_unless_hot(struct cody_frame *frame)
{
    if (!(frame->flags & CODY_HOOK_HOT))
        cody_queue_commit(frame->queue, false);
}

void cody_reg_read(struct cody_frame *frame, unsigned cell, const volatile void *address,
                   uint32_t site, unsigned flags)
{
    struct cody_action read = {
        .op = CODY_OP_READ, .site = site, .reg = cody_env_register(address), .mask = ~0u};

    _Static_assert(CODY_COMMIT_MAX_READS <= 0x80, "a symbol must be a varint of one byte");
    add(frame, read, flags);
    frame->cells[cell] = (struct cody_cell){
        .length = 2, .code = {CODY_EXPR_SYMBOL, (uint8_t)(frame->queue->read_count - 1)}};
    commit_unless_hot(frame);
}

void cody_reg_write(struct cody_frame *frame, unsigned cell, const volatile void *address,
                    uint32_t site, unsigned flags)
{
    const struct cody_cell *from = &frame->cells[cell];
    struct cody_action write = {
        .op = CODY_OP_WRITE, .site = site, .reg = cody_env_register(address)};

    cody_queue_make_room(frame->queue);
    if (from->length) {
        write.flags = CODY_LIVE_SYMBOLIC;
        write.data = from->code;
        write.length = from->length;
    } else {
        write.value = (uint32_t)from->value;
    }
    add(frame, write, flags);
    commit_unless_hot(frame);
}

void cody_delay(struct cody_frame *frame, uint64_t time_us, uint32_t site, unsigned flags)
{
    struct cody_action delay = {
        .op = CODY_OP_DELAY, .site = site, .time_us = time_us < ~0u ? (uint32_t)time_us : ~0u};

    add(frame, delay, flags);
    cody_call_out(frame, flags);
}

/* Commits the poll, after whatever is queued, and returns whether it held. */
static bool poll_now(struct cody_frame *frame, struct cody_action poll, unsigned flags)
{
    struct cody_queue *queue = frame->queue;
    unsigned index;

    add(frame, poll, flags);
    index = queue->action_count - 1;
    cody_queue_commit(queue, false);
    return queue->results[index];
}

uint32_t cody_reg_poll(struct cody_frame *frame, enum cody_poll_state *state,
                       const volatile void *address, uint32_t mask, uint64_t value,
                       uint32_t time_us, uint32_t site, unsigned flags)
{
    bool differs = flags & CODY_HOOK_DIFFERS;
    bool too_wide = value >> 32; /* no register ever has such a value */
    struct cody_action poll = {
        .op = CODY_OP_POLL,
        .flags = differs ? CODY_POLL_DIFFERS : 0,
        .site = site,
        .reg = cody_env_register(address),
        .mask = too_wide ? 0 : mask,
        .value = too_wide ? 1 : (uint32_t)value,
        .time_us = time_us,
    };

    if (*state == CODY_POLL_FAILED)
        flags |= CODY_HOOK_DEPENDENT;
    if (*state == CODY_POLL_UNSENT || (*state == CODY_POLL_FAILED && flags & CODY_HOOK_REPEATS))
        *state = poll_now(frame, poll, flags) ? CODY_POLL_HELD : CODY_POLL_FAILED;
    return (*state == CODY_POLL_HELD) != differs ? poll.value : poll.value ^ mask;
}
