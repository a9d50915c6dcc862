/* Hands out workgroups, gives their threads their ids, and takes them through barriers. */
#include "softmali/shader/worker.h"

/* The registers that a compute thread may find filled in. */
enum {
    PRELOAD_LOCAL_XY = 55,
    PRELOAD_LOCAL_Z = 56,
    PRELOAD_GROUP = 57,
    PRELOAD_GLOBAL = 60,
};

void softmali_plan_workgroup_batches(struct softmali_compute *compute)
{
    const uint32_t *size = compute->grid.size;
    const struct softmali_environment *environment = &compute->environment;

    compute->groups_per_batch = SOFTGPU_MAX(SOFTMALI_LANES / compute->group_threads, 1);
    if (environment->workgroup_bytes)
        compute->groups_per_batch =
            SOFTGPU_MIN(compute->groups_per_batch, environment->workgroup_instances);
    compute->waves_per_batch = (compute->group_threads + SOFTMALI_LANES - 1) / SOFTMALI_LANES;
    compute->batch_count =
        (compute->group_count + compute->groups_per_batch - 1) / compute->groups_per_batch;
    compute->shuffle = softgpu_random(&compute->gpu->base) >> 1;
    for (unsigned thread = 0; thread < compute->waves_per_batch * SOFTMALI_LANES; thread++) {
        compute->local_ids[0][thread] = thread % size[0];
        compute->local_ids[1][thread] = thread / size[0] % size[1];
        compute->local_ids[2][thread] = thread / size[0] / size[1] % size[2];
    }
}

static uint32_t *preloaded(const struct softmali_compute *compute, const struct softmali_wave *wave,
                           unsigned reg)
{
    return compute->environment.preload >> reg & 1 ? softmali_words(wave, reg * SOFTMALI_ROW_SIZE)
                                                   : NULL;
}

/* Gives `count` lanes, from `lane` on, the ids of a workgroup's threads from `thread` on. */
static void preload(const struct softmali_compute *compute, const struct softmali_wave *wave,
                    const uint32_t *group, unsigned lane, unsigned thread, unsigned count)
{
    uint32_t *restrict row;

    if ((row = preloaded(compute, wave, PRELOAD_LOCAL_XY)))
        for (size_t i = 0; i < count; i++)
            row[lane + i] = compute->local_ids[0][thread + i] | compute->local_ids[1][thread + i]
                                                                    << 16;
    if ((row = preloaded(compute, wave, PRELOAD_LOCAL_Z)))
        for (size_t i = 0; i < count; i++)
            row[lane + i] = compute->local_ids[2][thread + i];
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t id = group[axis], first = id * compute->grid.size[axis];

        if ((row = preloaded(compute, wave, PRELOAD_GROUP + axis)))
            for (size_t i = 0; i < count; i++)
                row[lane + i] = id;
        if ((row = preloaded(compute, wave, PRELOAD_GLOBAL + axis)))
            for (size_t i = 0; i < count; i++)
                row[lane + i] = first + compute->local_ids[axis][thread + i];
    }
}

/* Starts a workgroup's threads in the batch's lanes from `first` on. */
static void start_group(struct softmali_worker *worker, uint64_t index, unsigned first)
{
    const struct softmali_compute *compute = worker->compute;
    uint32_t group[3];

    for (unsigned axis = 0; axis < 3; axis++) {
        group[axis] = compute->grid.first[axis] + index % compute->grid.count[axis];
        index /= compute->grid.count[axis];
    }
    for (unsigned thread = 0; thread < compute->group_threads; thread += SOFTMALI_LANES) {
        struct softmali_wave *wave = &worker->waves[thread / SOFTMALI_LANES];
        unsigned count = SOFTGPU_MIN(compute->group_threads - thread, SOFTMALI_LANES);

        preload(compute, wave, group, first, thread, count);
        wave->active |= UINT64_MAX >> (SOFTMALI_LANES - count) << first % SOFTMALI_LANES;
        wave->pc = 0;
    }
}

static bool start_workgroup_batch(struct softmali_worker *worker)
{
    struct softmali_compute *compute = worker->compute;
    uint64_t turn = __atomic_fetch_add(&compute->next_batch, 1, __ATOMIC_RELAXED);

    if (turn >= compute->batch_count)
        return false;
    uint64_t first =
        softgpu_shuffled(turn, compute->batch_count, compute->shuffle) * compute->groups_per_batch;

    for (unsigned i = 0; i < compute->groups_per_batch && first + i < compute->group_count; i++)
        start_group(worker, first + i, i * compute->group_threads);
    return true;
}

/* Once no wave has an active thread: lets those at a barrier go on, if there are any. */
static bool pass_barrier(struct softmali_worker *worker)
{
    bool any = false;

    for (unsigned i = 0; i < worker->compute->waves_per_batch; i++) {
        any |= worker->waves[i].path_count > 0;
        softmali_pass_barrier(&worker->waves[i]);
    }
    return any;
}

void softmali_work(void *argument, unsigned index)
{
    const struct softmali_compute *compute = argument;
    struct softmali_worker *worker = compute->workers[index];

    if (worker->epoch != compute->gpu->base.epoch) {
        __builtin_memset(&worker->known, 0, sizeof(worker->known));
        worker->epoch = compute->gpu->base.epoch;
    }
    while (!worker->finished) {
        for (; worker->current < compute->waves_per_batch; worker->current++)
            if (!compute->interpret(worker, &worker->waves[worker->current]))
                return;
        worker->current = 0;
        worker->finished = !pass_barrier(worker) && !start_workgroup_batch(worker);
    }
}
