/* Divergence: which of a batch's threads run next. */
#include "softmali/shader/worker.h"

void softmali_park(struct softmali_batch *batch, uint64_t lanes, uint32_t pc, bool at_barrier)
{
    batch->active &= ~lanes;
    for (unsigned i = 0; i < batch->path_count; i++) {
        if (batch->paths[i].pc == pc && batch->paths[i].at_barrier == at_barrier) {
            batch->paths[i].lanes |= lanes;
            return;
        }
    }
    batch->paths[batch->path_count++] = (struct softmali_path){lanes, pc, at_barrier};
}

static struct softmali_path *earliest(struct softmali_batch *batch)
{
    struct softmali_path *first = NULL;

    for (struct softmali_path *path = batch->paths; path < batch->paths + batch->path_count; path++)
        if (!path->at_barrier && (!first || path->pc < first->pc))
            first = path;
    return first;
}

void softmali_resume(struct softmali_batch *batch)
{
    struct softmali_path *path = earliest(batch);

    batch->active = 0;
    if (!path)
        return;
    batch->active = path->lanes;
    batch->pc = path->pc;
    *path = batch->paths[--batch->path_count];
    path = earliest(batch);
    batch->meeting = path ? path->pc : UINT32_MAX;
}

void softmali_pass_barrier(struct softmali_batch *batch)
{
    for (unsigned i = 0; i < batch->path_count; i++)
        batch->paths[i].at_barrier = false;
    softmali_resume(batch);
}
