/* Sets workers up: their files, and their share of the cores' thread and workgroup storage. */
#include "softmali/shader/worker.h"

#define FILE_ALIGNMENT 64u
#define MAX_LITTER 65536u

/* Storage is laid out by core id, holes included. Workers take the highest ids first. */
static unsigned core_id(uint32_t cores, unsigned rank)
{
    for (unsigned id = 31;; id--)
        if (cores >> id & 1 && !rank--)
            return id;
}

static void set_address(const struct softmali_wave *wave, unsigned row, unsigned lane,
                        uint64_t address)
{
    softmali_words(wave, row * SOFTMALI_ROW_SIZE)[lane] = (uint32_t)address;
    softmali_words(wave, (row + 1) * SOFTMALI_ROW_SIZE)[lane] = address >> 32;
}

/* `storage` has the addresses of the batch's first thread and first workgroup. */
static void fill_file(const struct softmali_compute *compute, const struct softmali_wave *wave,
                      unsigned first_thread, const uint64_t storage[2])
{
    const struct softmali_environment *environment = &compute->environment;
    uint32_t *words = softmali_words(wave, 0), leftover = softgpu_garbage(&compute->gpu->base);

    for (unsigned i = 0; i < SOFTMALI_REGISTERS * SOFTMALI_LANES; i++)
        words[i] = leftover ^ i;
    for (unsigned lane = 0; lane < SOFTMALI_LANES; lane++) {
        unsigned thread = first_thread + lane;

        set_address(wave, SOFTMALI_ROW_THREAD_STORAGE, lane,
                    storage[0] + thread * environment->thread_bytes);
        set_address(wave, SOFTMALI_ROW_WORKGROUP_STORAGE, lane,
                    storage[1] + thread / compute->group_threads * environment->workgroup_bytes);
        words[SOFTMALI_ROW_LANE_ID * SOFTMALI_LANES + lane] = lane % environment->warp_size;
    }
    words += SOFTMALI_ROW_CONSTANTS * SOFTMALI_LANES;
    for (unsigned i = 0; i < compute->program.constant_count * SOFTMALI_LANES; i++)
        words[i] = compute->program.constants[i / SOFTMALI_LANES];
}

static bool litter(const struct softmali_job *job, uint64_t address, uint64_t size)
{
    uint32_t words[32];

    for (unsigned i = 0; i < SOFTGPU_COUNT(words); i++)
        words[i] = softgpu_garbage(&job->gpu->base);
    for (uint64_t at = 0; at < SOFTGPU_MIN(size, MAX_LITTER); at += sizeof(words))
        if (!softmali_copy(job->gpu, job->space, address + at, words,
                           SOFTGPU_MIN(sizeof(words), size - at), SOFTGPU_WRITE, job->fault))
            return false;
    return true;
}

static bool add_worker(struct softmali_compute *compute, const struct softmali_job *job)
{
    const struct softmali_environment *environment = &compute->environment;
    const struct softgpu_host *host = &job->gpu->base.host;
    unsigned cores = softgpu_count_ones(job->cores), place = compute->worker_count / cores;
    uint64_t core = core_id(job->cores, compute->worker_count % cores);
    uint64_t thread =
        core * job->gpu->profile->max_threads + place * compute->waves_per_batch * SOFTMALI_LANES;
    uint64_t group = core * environment->workgroup_instances + place * compute->groups_per_batch;
    const uint64_t storage[] = {environment->thread_storage + thread * environment->thread_bytes,
                                environment->workgroup_storage +
                                    group * environment->workgroup_bytes};
    size_t file_size =
        (SOFTMALI_ROW_CONSTANTS + compute->program.constant_count) * SOFTMALI_ROW_SIZE;
    size_t own =
        sizeof(struct softmali_worker) + compute->waves_per_batch * sizeof(struct softmali_wave);
    struct softmali_worker *worker =
        host->alloc(host->context, own + FILE_ALIGNMENT + compute->waves_per_batch * file_size);

    if (!worker)
        return softmali_fail(job->fault, EXCEPTION_OUT_OF_MEMORY,
                             "the simulator has no memory for its threads");
    __builtin_memset(worker, 0, own);
    compute->workers[compute->worker_count++] = worker;
    worker->compute = compute;
    worker->waves = (struct softmali_wave *)(worker + 1);
    uint8_t *files = (uint8_t *)worker + own;

    files += -(uintptr_t)files % FILE_ALIGNMENT;
    for (unsigned i = 0; i < compute->waves_per_batch; i++) {
        worker->waves[i].file = files + i * file_size;
        fill_file(compute, &worker->waves[i], i * SOFTMALI_LANES, storage);
    }
    return litter(job, storage[1], compute->groups_per_batch * environment->workgroup_bytes);
}

bool softmali_create_workers(struct softmali_compute *compute, const struct softmali_job *job)
{
    const struct softmali *gpu = job->gpu;
    const struct softmali_environment *environment = &compute->environment;
    uint64_t count = softgpu_most_workers(&gpu->base);
    uint64_t cores = softgpu_count_ones(job->cores);
    uint64_t on_each_core =
        SOFTGPU_MAX(gpu->profile->max_threads / (compute->waves_per_batch * SOFTMALI_LANES), 1);

    if (environment->thread_storage && compute->group_threads > gpu->profile->max_threads)
        return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                             "a workgroup of %u threads overruns a core's thread storage",
                             compute->group_threads);
    if (environment->workgroup_bytes)
        on_each_core =
            SOFTGPU_MIN(on_each_core, environment->workgroup_instances / compute->groups_per_batch);
    count = SOFTGPU_MIN(count, SOFTGPU_MIN(cores * on_each_core, compute->batch_count));
    compute->busy_cores = SOFTGPU_MIN(cores, compute->batch_count);
    while (compute->worker_count < count)
        if (!add_worker(compute, job))
            return false;
    return true;
}
