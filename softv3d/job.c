/* Runs a compute job in slices, or in timing mode only says how long it takes. */
#include "softv3d/qpu/threads.h"

/* A QPU takes four cycles at 500 MHz for an instruction. */
#define INSTRUCTION_NS 8u
/* What each worker does in a slice: about a millisecond of the host's time. */
#define SLICE_INSTRUCTIONS 400000
/* Timing mode: each batch takes this long, up to a limit for the job. */
#define MODELLED_BATCH_NS 160u
#define MODELLED_MAX_NS 250000000u
/* The supergroups that can be under way at once, each with its own part of shared memory. */
#define SUPERGROUP_IDS 16u

bool softv3d_report(struct softv3d *gpu, const char *format, ...)
{
    struct softv3d_dispatcher *csd = &gpu->state.csd;
    char text[SOFTGPU_TEXT_SIZE];
    va_list args;

    if (csd->phase != SOFTV3D_IDLE && csd->has_reported)
        return false;
    va_start(args, format);
    softgpu_vformat(text, format, args);
    va_end(args);
    if (csd->phase == SOFTV3D_IDLE)
        softgpu_report(&gpu->base, "while idle: %s", text);
    else
        softgpu_report(&gpu->base, "job at 0x%x: %s", csd->current[CFG_CODE] & ~CODE_FLAGS, text);
    csd->has_reported = true;
    return false;
}

static softv3d_interpreter *choose_interpreter(unsigned bits)
{
#ifdef SOFTGPU_X86_VECTORS
    if (bits > 128)
        return bits == 512 ? softv3d_interpret_512 : softv3d_interpret_256;
#endif
    (void)bits;
    return softv3d_interpret_128;
}

/* A count whose field is zero is one more than the field can hold. */
static uint32_t count_in(uint32_t word, unsigned start, unsigned size)
{
    return softgpu_bits(word - (1ull << start), start, size) + 1;
}

static struct softv3d_grid read_grid(const uint32_t *cfg)
{
    struct softv3d_grid grid = {
        .group_size = count_in(cfg[CFG_SHAPE], 0, 8),
        .supergroup_groups = count_in(cfg[CFG_SHAPE], 8, 4),
        .supergroup_batches = softgpu_bits(cfg[CFG_SHAPE], 12, 8) + 1,
        .groups = 1,
        .batches = cfg[CFG_BATCHES] + 1ull,
    };

    for (unsigned axis = 0; axis < 3; axis++) {
        grid.first[axis] = softgpu_bits(cfg[CFG_GRID + axis], 0, 16);
        grid.count[axis] = count_in(cfg[CFG_GRID + axis], 16, 16);
        grid.groups *= grid.count[axis];
    }
    grid.supergroups = (grid.batches + grid.supergroup_batches - 1) / grid.supergroup_batches;
    return grid;
}

/* No two workers share a supergroup's id, nor a hardware thread if the shader asks which it has. */
static bool create_workers(struct softv3d_job *job)
{
    const struct softv3d_grid *grid = &job->grid;
    unsigned count = softgpu_most_workers(&job->gpu->base);

    job->supergroup_ids =
        SOFTGPU_MAX(SOFTGPU_MIN(grid->groups / grid->supergroup_groups, SUPERGROUP_IDS), 1);
    job->resident_batches =
        SOFTGPU_MIN(grid->supergroup_batches, SOFTV3D_QPUS * job->program.threads);
    count = SOFTGPU_MIN(count, SOFTGPU_MIN(job->supergroup_ids, grid->supergroups));
    if (job->program.may_read_thread_index)
        count = SOFTGPU_MIN(count, SOFTV3D_QPUS * job->program.threads / job->resident_batches);
    while (job->worker_count < count)
        if (!softv3d_add_worker(job))
            return false;
    return true;
}

static bool prepare(struct softv3d_job *job, const uint32_t *cfg, const uint8_t *uniforms)
{
    struct softv3d *gpu = job->gpu;
    const struct softv3d_entry entry = {cfg[CFG_CODE] & ~CODE_FLAGS,
                                        {.is_last = cfg[CFG_CODE] & CODE_SINGLE_SEGMENT}};

    job->grid = read_grid(cfg);
    job->loses_group = gpu->state.csd.strikes.loses_group;
    job->uniforms = cfg[CFG_UNIFORMS] & ~3u;
    if (uniforms)
        __builtin_memcpy(job->uniform_page, uniforms, sizeof(job->uniform_page));
    job->has_uniform_page = uniforms;
    job->program.threads = cfg[CFG_CODE] & CODE_FOUR_THREADS ? 4 : 2;
    job->program.is_alone = job->grid.batches == 1;
    job->interpret = choose_interpreter(softgpu_vector_bits(&gpu->base));
    job->shuffle = softgpu_random(&gpu->base) >> 1;
    job->garbage = softgpu_garbage(&gpu->base);
    return softv3d_translate_code(gpu, &job->program, entry) && create_workers(job);
}

bool softv3d_job_start(struct softv3d *gpu, uint64_t *ns)
{
    const uint32_t *cfg = gpu->state.csd.current;
    const struct softgpu_host *host = &gpu->base.host;
    uint32_t page = cfg[CFG_UNIFORMS] - cfg[CFG_UNIFORMS] % SOFTGPU_PAGE_SIZE;
    struct softgpu_extent code, uniforms;

    /* The first uniform is fetched even for a shader that reads none. */
    softv3d_reach(gpu, cfg[CFG_CODE] & ~CODE_FLAGS, SOFTGPU_EXECUTE, &code);
    bool has_uniforms = softv3d_reach(gpu, cfg[CFG_UNIFORMS], SOFTGPU_READ, &uniforms);

    if (gpu->base.mode == SOFTGPU_TIMING) {
        *ns = SOFTGPU_MIN((cfg[CFG_BATCHES] + 1ull) * MODELLED_BATCH_NS, MODELLED_MAX_NS);
        return true;
    }
    gpu->job = host->alloc(host->context, sizeof(*gpu->job));
    if (!gpu->job)
        return softv3d_report(gpu, "the simulator has no memory for it");
    __builtin_memset(gpu->job, 0, sizeof(*gpu->job));
    gpu->job->gpu = gpu;
    return prepare(gpu->job, cfg,
                   has_uniforms ? uniforms.memory + (page - uniforms.start) : NULL) ||
           softv3d_report(gpu, "the simulator has no memory for its shader");
}

static void finish(struct softv3d *gpu)
{
    struct softgpu_counts sum = {0};

    for (unsigned i = 0; i < gpu->job->worker_count; i++)
        softgpu_add_counts(&sum, &gpu->job->workers[i]->counts);
    softv3d_job_stop(gpu);
    if (gpu->base.host.counted)
        gpu->base.host.counted(gpu->base.host.context, &sum);
}

bool softv3d_job_slice(struct softv3d *gpu, uint64_t *ns)
{
    struct softv3d_job *job = gpu->job;
    uint64_t instructions = 0, batches = 0;
    bool finished = true;

    for (unsigned i = 0; i < job->worker_count; i++)
        job->workers[i]->budget = SLICE_INSTRUCTIONS;
    softgpu_run_workers(&gpu->base, softv3d_work, job, job->worker_count);
    for (unsigned i = 0; i < job->worker_count; i++) {
        struct softv3d_worker *worker = job->workers[i];

        if (worker->fault[0])
            return softv3d_report(gpu, "%s", worker->fault);
        if (worker->wants_code && !softv3d_translate_code(gpu, &job->program, worker->wanted))
            return softv3d_report(gpu, "the simulator has no memory for its shader");
        worker->wants_code = false;
        instructions += SLICE_INSTRUCTIONS - worker->budget;
        batches += worker->batches_done;
        finished &= worker->finished;
    }
    /* It counts down, by which a driver tells a long job from one that hangs. */
    gpu->state.csd.current[CFG_BATCHES] = job->grid.batches - 1 - batches;
    *ns = instructions * INSTRUCTION_NS / SOFTGPU_MIN(job->grid.batches, SOFTV3D_QPUS);
    if (finished)
        finish(gpu);
    return true;
}

void softv3d_job_stop(struct softv3d *gpu)
{
    const struct softgpu_host *host = &gpu->base.host;
    struct softv3d_job *job = gpu->job;

    if (!job)
        return;
    for (unsigned i = 0; i < job->worker_count; i++)
        host->free(host->context, job->workers[i]);
    softv3d_free_program(gpu, &job->program);
    host->free(host->context, job);
    gpu->job = NULL;
}
