/* Runs a compute job, or in timing mode only says how long it takes. */
#include "softmali/compute.h"

/* Timing mode: a core takes this long for each thread, up to a limit for the job. */
#define MODELLED_THREAD_NS 50u
#define MODELLED_MAX_NS 250000000u

bool softmali_compute_start(const struct softmali_job *job, uint64_t *ns)
{
    struct softmali_grid grid = {0};
    uint64_t time = MODELLED_THREAD_NS;

    if (!softmali_architecture(job->gpu->profile)->read_grid(job, &grid))
        return false;
    if (job->gpu->mode != SOFTMALI_TIMING)
        return softmali_fail(job->fault, EXCEPTION_JOB_CONFIG, "this GPU runs in timing mode only");
    for (unsigned axis = 0; axis < 3; axis++) {
        time = SOFTMALI_MIN(time * grid.size[axis], MODELLED_MAX_NS);
        time = SOFTMALI_MIN(time * grid.count[axis], MODELLED_MAX_NS);
    }
    *ns += time;
    return true;
}

bool softmali_compute_slice(struct softmali *gpu, uint64_t *ns, struct softmali_fault *fault)
{
    (void)gpu, (void)ns, (void)fault;
    return true;
}

void softmali_compute_stop(struct softmali *gpu)
{
    gpu->compute = NULL;
}
