/* Runs a compute job in slices, or in timing mode only says how long it takes. */
#include "softmali/shader/builder.h"
#include "softmali/shader/worker.h"

/* A core takes this long for one operation on a wave. */
#define OPERATION_NS 16u
/* What each worker does in a slice: about a millisecond of the host's time. */
#define SLICE_OPERATIONS 250000
/* Timing mode: each thread takes this long, up to a limit for the job. */
#define MODELLED_THREAD_NS 10u
#define MODELLED_MAX_NS 250000000u
#define MAX_GROUPS (1ull << 48)

static softmali_interpreter *choose_interpreter(unsigned bits)
{
#ifdef SOFTGPU_X86_VECTORS
    if (bits > 128)
        return bits == 512 ? softmali_interpret_512 : softmali_interpret_256;
#endif
    (void)bits;
    return softmali_interpret_128;
}

static bool measure(const struct softmali_job *job, const struct softmali_grid *grid,
                    uint64_t *threads, uint64_t *groups)
{
    uint32_t most = job->gpu->base.settings.max_workgroup;

    *threads = (uint64_t)grid->size[0] * grid->size[1] * grid->size[2];
    if (!*threads || *threads > most)
        return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                             "a workgroup of %u by %u by %u threads is beyond this GPU's %u",
                             grid->size[0], grid->size[1], grid->size[2], most);
    if (__builtin_mul_overflow((uint64_t)grid->count[0] * grid->count[1], grid->count[2], groups) ||
        *groups > MAX_GROUPS)
        return softmali_fail(job->fault, EXCEPTION_DATA_INVALID, "it has too many workgroups");
    return true;
}

static bool prepare(struct softmali_compute *compute, const struct softmali_job *job)
{
    const struct softmali_architecture *architecture = softmali_architecture(job->gpu->profile);
    struct softmali_builder builder = {.program = &compute->program, .host = &job->gpu->base.host};

    bool read = architecture->read_shader(job, &compute->environment, &builder);

    if (read) {
        softmali_build_again(&builder);
        read = architecture->read_shader(job, &compute->environment, &builder);
    }
    if (!softmali_build_finish(&builder, job->fault) || !read)
        return false;
    compute->interpret = choose_interpreter(softgpu_vector_bits(&job->gpu->base));
    softmali_plan_workgroup_batches(compute);
    return softmali_create_workers(compute, job);
}

bool softmali_compute_start(const struct softmali_job *job, uint64_t *ns)
{
    struct softmali *gpu = job->gpu;
    struct softmali_grid grid = {0};
    uint64_t threads, groups = 0;

    if (!softmali_architecture(gpu->profile)->read_grid(job, &grid) ||
        !measure(job, &grid, &threads, &groups))
        return false;
    groups -= groups && gpu->state.loses_group;
    if (gpu->base.mode == SOFTGPU_TIMING || !groups) {
        *ns += SOFTGPU_MIN(threads * groups * MODELLED_THREAD_NS, MODELLED_MAX_NS);
        return true;
    }
    struct softmali_compute *compute =
        gpu->base.host.alloc(gpu->base.host.context, sizeof(*compute));

    if (!compute)
        return softmali_fail(job->fault, EXCEPTION_OUT_OF_MEMORY,
                             "the simulator has no memory for it");
    __builtin_memset(compute, 0, sizeof(*compute));
    compute->gpu = gpu;
    compute->space = job->space;
    compute->grid = grid;
    compute->group_threads = threads;
    compute->group_count = groups;
    gpu->compute = compute;
    if (!prepare(compute, job)) {
        softmali_compute_stop(gpu);
        return false;
    }
    *ns += (uint64_t)compute->program.op_count * OPERATION_NS;
    return true;
}

static void finish(struct softmali *gpu)
{
    struct softgpu_counts sum = {0};

    for (unsigned i = 0; i < gpu->compute->worker_count; i++)
        softgpu_add_counts(&sum, &gpu->compute->workers[i]->counts);
    softmali_compute_stop(gpu);
    if (gpu->base.host.counted)
        gpu->base.host.counted(gpu->base.host.context, &sum);
}

bool softmali_compute_slice(struct softmali *gpu, uint64_t *ns, struct softmali_fault *fault)
{
    struct softmali_compute *compute = gpu->compute;
    uint64_t operations = 0;
    bool finished = true;

    for (unsigned i = 0; i < compute->worker_count; i++) {
        compute->workers[i]->budget = SLICE_OPERATIONS;
        compute->workers[i]->fault.exception = EXCEPTION_NONE;
    }
    softgpu_run_workers(&gpu->base, softmali_work, compute, compute->worker_count);
    for (unsigned i = 0; i < compute->worker_count; i++) {
        const struct softmali_worker *worker = compute->workers[i];

        if (worker->fault.exception) {
            *fault = worker->fault;
            return false;
        }
        operations += SLICE_OPERATIONS - worker->budget;
        finished &= worker->finished;
    }
    *ns = operations * OPERATION_NS / compute->busy_cores;
    if (finished)
        finish(gpu);
    return true;
}

void softmali_compute_stop(struct softmali *gpu)
{
    struct softmali_compute *compute = gpu->compute;

    if (!compute)
        return;
    for (unsigned i = 0; i < compute->worker_count; i++)
        gpu->base.host.free(gpu->base.host.context, compute->workers[i]);
    if (compute->program.ops)
        gpu->base.host.free(gpu->base.host.context, compute->program.ops);
    if (compute->program.tallies)
        gpu->base.host.free(gpu->base.host.context, compute->program.tallies);
    gpu->base.host.free(gpu->base.host.context, compute);
    gpu->compute = NULL;
}
