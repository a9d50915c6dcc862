// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "speculation/env.h"

void cody_queue_make_room(struct cody_queue *queue)
{
    if (queue->action_count == CODY_QUEUE_MAX_ACTIONS)
        cody_queue_commit(queue, false);
}

void cody_queue_add(struct cody_queue *queue, const struct cody_action *action)
{
    unsigned index = queue->action_count++;

    queue->actions[index] = *action;
    if (action->length) {
        __builtin_memcpy(queue->code[index], action->data, action->length);
        queue->actions[index].data = queue->code[index];
    }
    queue->read_count += action->op == CODY_OP_READ;
}

static void resolve(struct cody_cell *cell, const uint32_t *reads, unsigned read_count)
{
    if (cell->length)
        cody_expr_evaluate(cell->code, cell->length, reads, read_count, &cell->value);
    cell->length = 0;
}

static void resolve_all(struct cody_queue *queue)
{
    uint32_t reads[CODY_COMMIT_MAX_READS];
    unsigned read_count = 0;

    for (unsigned i = 0; i < queue->action_count; i++)
        if (queue->actions[i].op == CODY_OP_READ)
            reads[read_count++] = queue->results[i];
    for (struct cody_frame *frame = queue->frame; frame; frame = frame->outer)
        for (unsigned i = 0; i < frame->cell_count; i++)
            resolve(&frame->cells[i], reads, read_count);
    for (unsigned i = 0; i < queue->store_count; i++) {
        struct cody_store *store = &queue->stores[i];

        resolve(&store->cell, reads, read_count);
        __builtin_memcpy(store->address, &store->cell.value, store->size);
    }
}

static void count_commit(struct cody_queue *queue, bool externalises)
{
    for (unsigned i = 0; i < queue->action_count; i++)
        if (queue->actions[i].flags & CODY_LIVE_DEPENDENT)
            queue->confirmed = queue->commits;
    queue->commits++;
    if (externalises)
        queue->confirmed = queue->commits;
}

void cody_queue_commit(struct cody_queue *queue, bool externalises)
{
    if (queue->action_count)
        queue->actions[queue->action_count - 1].flags |= CODY_LIVE_END_COMMIT;
    else if (!externalises)
        return;
    cody_env_commit(queue->actions, queue->action_count, queue->results, externalises);
    count_commit(queue, externalises);
    if (queue->read_count)
        resolve_all(queue);
    queue->action_count = 0;
    queue->read_count = 0;
    queue->store_count = 0;
}
