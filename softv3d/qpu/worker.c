/* Hands out supergroups, gives their lanes their ids, and takes their threads through barriers. */
#include "softv3d/qpu/threads.h"

/* The registers that a thread finds filled in. */
enum {
    PAYLOAD_XY = 0,
    PAYLOAD_Z = 2, /* above z the place in shared memory, and at the top the local index */
};

#define LEAST_INDEX_BITS 6u
#define HALF_ONES 0x00010001u
#define THREAD_NUMBERS 4u /* on a QPU; two threads take the even ones */

enum softv3d_stop softv3d_hang(struct softv3d_worker *worker, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    softgpu_vformat(worker->fault, format, args);
    va_end(args);
    return SOFTV3D_PAUSED;
}

bool softv3d_add_worker(struct softv3d_job *job)
{
    const struct softgpu_host *host = &job->gpu->base.host;
    struct softv3d_worker *worker =
        host->alloc(host->context, sizeof(*worker) + QPU_ROW_SIZE +
                                       job->resident_batches * sizeof(struct softv3d_thread));

    if (!worker)
        return false;
    uint8_t *threads = (uint8_t *)(worker + 1);

    __builtin_memset(worker, 0, sizeof(*worker));
    worker->job = job;
    worker->index = worker->supergroup_id = job->worker_count;
    worker->threads = (struct softv3d_thread *)(threads + -(uintptr_t)threads % QPU_ROW_SIZE);
    job->workers[job->worker_count++] = worker;
    return true;
}

static void fill(uint32_t *row, uint32_t value)
{
    for (unsigned lane = 0; lane < SOFTV3D_LANES; lane++)
        row[lane] = value;
}

/* What its first batch finds. Later ones find what the one before has left. */
static void set_up(const struct softv3d_job *job, struct softv3d_thread *thread)
{
    for (unsigned row = 0; row < QPU_ROW_SMALL; row++)
        fill(thread->rows[row], job->garbage ^ row);
    for (unsigned i = 0; i < QPU_SMALL_IMMEDIATES; i++)
        fill(thread->rows[QPU_ROW_SMALL + i], softv3d_small_immediate(i));
    fill(thread->rows[QPU_ROW_HALF_ONES], HALF_ONES);
    for (unsigned lane = 0; lane < SOFTV3D_LANES; lane++) {
        thread->rows[QPU_ROW_LANE_INDEX][lane] = lane;
        thread->rows[QPU_ROW_A][lane] = -(job->garbage >> lane & 1);
        thread->rows[QPU_ROW_B][lane] = ~thread->rows[QPU_ROW_A][lane];
    }
}

static bool take_supergroup(struct softv3d_worker *worker)
{
    struct softv3d_job *job = worker->job;
    const struct softv3d_grid *grid = &job->grid;
    struct softv3d_supergroup *supergroup = &worker->supergroup;
    uint64_t turn = __atomic_fetch_add(&job->next_supergroup, 1, __ATOMIC_RELAXED);

    worker->batches_done += supergroup->batches;
    if (turn >= grid->supergroups)
        return false;
    uint64_t index = softgpu_shuffled(turn, grid->supergroups, job->shuffle);

    supergroup->first_group = index * grid->supergroup_groups;
    supergroup->batches =
        SOFTGPU_MIN(grid->supergroup_batches, grid->batches - index * grid->supergroup_batches);
    supergroup->started = 0;
    supergroup->has_ended_thread = false;
    for (unsigned i = 0; i < grid->supergroup_groups; i++) {
        uint64_t rest = supergroup->first_group + i;
        uint32_t id[3];

        for (unsigned axis = 0; axis < 3; axis++) {
            id[axis] = (grid->first[axis] + rest % grid->count[axis]) & UINT16_MAX;
            rest /= grid->count[axis];
        }
        supergroup->ids[i][0] = id[0] | id[1] << 16;
        supergroup->ids[i][1] = id[2] | (worker->supergroup_id * grid->supergroup_groups + i) << 16;
    }
    worker->supergroup_id += job->worker_count;
    if (worker->supergroup_id >= job->supergroup_ids)
        worker->supergroup_id = worker->index;
    return true;
}

/*
 * The lanes beyond a supergroup's workgroups are idle, as are those beyond the grid in the batch in
 * which it ends. A job may ask for more batches than its grid has, and those begin it again.
 */
static void give_ids(const struct softv3d_job *job, const struct softv3d_supergroup *supergroup,
                     unsigned batch, struct softv3d_thread *thread)
{
    const struct softv3d_grid *grid = &job->grid;
    unsigned group = batch * SOFTV3D_LANES / grid->group_size,
             local = batch * SOFTV3D_LANES % grid->group_size;
    unsigned bits = 32 - __builtin_clz((grid->group_size - 1) | 1), end = grid->supergroup_groups;

    if (supergroup->first_group + group < grid->groups)
        end = SOFTGPU_MIN(end, grid->groups - job->loses_group - supergroup->first_group);
    bits = SOFTGPU_MAX(bits, LEAST_INDEX_BITS);
    thread->lane_count = 0;
    for (unsigned lane = 0; lane < SOFTV3D_LANES; lane++) {
        bool is_live = group < end;

        thread->rows[PAYLOAD_XY][lane] = is_live ? supergroup->ids[group][0] : job->garbage;
        thread->rows[PAYLOAD_Z][lane] =
            is_live ? supergroup->ids[group][1] | local << (32 - bits) : job->garbage;
        thread->rows[QPU_ROW_LANE_FLAGS][lane] = is_live ? 0xf : 0;
        thread->lane_count += is_live;
        if (++local == grid->group_size)
            local = 0, group++;
    }
    thread->lanes = (1u << thread->lane_count) - 1;
}

/* Starts the next batch in the first free thread. */
static bool start_batch(struct softv3d_worker *worker)
{
    const struct softv3d_job *job = worker->job;
    struct softv3d_supergroup *supergroup = &worker->supergroup;
    unsigned free = softgpu_count_ones(supergroup->waiting);
    struct softv3d_thread *thread = &worker->threads[free];
    unsigned batch = supergroup->started++, threads = job->program.threads;
    unsigned place = worker->index * job->resident_batches + batch % job->resident_batches;

    if (free == job->resident_batches) {
        softv3d_hang(worker, "a barrier waits for %u batches, and the QPUs have %u threads",
                     supergroup->batches, job->resident_batches);
        return false;
    }
    if (free == worker->thread_count) {
        set_up(job, thread);
        worker->thread_count++;
    }
    give_ids(job, supergroup, batch, thread);
    fill(thread->rows[QPU_ROW_THREAD_INDEX], place * (THREAD_NUMBERS / threads));
    fill(thread->rows[QPU_ROW_TOP], 0);
    thread->next_op = 0;
    thread->streams[QPU_UNIFORMS] = job->uniforms;
    thread->streams[QPU_UNIFORMS_A] = thread->linked_uniforms = job->garbage & ~3u;
    thread->is_syncing = false;
    thread->configuration = UINT32_MAX;
    thread->data_count = thread->first_result = thread->result_count = 0;
    supergroup->current = thread->lanes ? 1u << free : 0;
    return true;
}

/* The turn goes round to the first thread after this one that can run. */
static void pass_on(struct softv3d_supergroup *supergroup, uint32_t after)
{
    uint32_t later = supergroup->others & -after & ~after,
             among = later ? later : supergroup->others;

    supergroup->current = among & -among;
    supergroup->others &= ~supergroup->current;
}

static bool run_thread(struct softv3d_worker *worker)
{
    struct softv3d_supergroup *supergroup = &worker->supergroup;
    uint32_t bit = supergroup->current;
    struct softv3d_thread *thread = &worker->threads[__builtin_ctz(bit)];
    enum softv3d_stop stop = worker->job->interpret(worker, thread);

    if (stop == SOFTV3D_PAUSED)
        return false;
    if (stop == SOFTV3D_SWITCHED)
        *(thread->is_syncing ? &supergroup->waiting : &supergroup->others) |= bit;
    thread->is_syncing = false;
    pass_on(supergroup, bit);
    supergroup->has_ended_thread |= stop == SOFTV3D_ENDED;
    if (!supergroup->waiting || !supergroup->has_ended_thread)
        return true;
    softv3d_hang(worker, "a barrier waits for a thread of its supergroup that has ended");
    return false;
}

void softv3d_work(void *argument, unsigned index)
{
    const struct softv3d_job *job = argument;
    struct softv3d_worker *worker = job->workers[index];
    struct softv3d_supergroup *supergroup = &worker->supergroup;
    bool goes_on = true;

    if (worker->epoch != job->gpu->base.epoch) {
        __builtin_memset(&worker->known, 0, sizeof(worker->known));
        worker->epoch = job->gpu->base.epoch;
    }
    while (goes_on && !worker->finished && worker->budget > 0) {
        if (supergroup->current) {
            goes_on = run_thread(worker);
        } else if (supergroup->started < supergroup->batches) {
            worker->budget -= SOFTV3D_LANES;
            goes_on = start_batch(worker);
        } else if (supergroup->waiting) {
            supergroup->others = supergroup->waiting;
            supergroup->waiting = 0;
            pass_on(supergroup, 0);
        } else {
            worker->finished = !take_supergroup(worker);
        }
    }
}
