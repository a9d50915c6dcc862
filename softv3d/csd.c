/* The compute shader dispatcher: its registers, and a job's life from CFG0 to the interrupt. */
#include "softv3d/state.h"

#define CFG_SIZE (CFG_WORDS * sizeof(uint32_t))

bool softv3d_csd_read(const struct softv3d *gpu, uint32_t offset, uint32_t *value)
{
    const struct softv3d_dispatcher *csd = &gpu->state.csd;

    if (offset == CORE_CSD_STATUS)
        *value = (csd->has_queued ? CSD_HAS_QUEUED : 0) |
                 (csd->phase != SOFTV3D_IDLE ? CSD_HAS_CURRENT : 0) |
                 csd->completed << CSD_COMPLETED_SHIFT;
    else if (softgpu_within(offset, CORE_CSD_QUEUED, CFG_SIZE))
        *value = csd->queued[(offset - CORE_CSD_QUEUED) / sizeof(uint32_t)];
    else if (softgpu_within(offset, CORE_CSD_CURRENT, CFG_SIZE))
        *value = csd->current[(offset - CORE_CSD_CURRENT) / sizeof(uint32_t)];
    else
        return false;
    return true;
}

static void start_next(struct softv3d *gpu)
{
    struct softv3d_dispatcher *csd = &gpu->state.csd;

    if (!csd->has_queued || csd->phase != SOFTV3D_IDLE)
        return;
    __builtin_memcpy(csd->current, csd->queued, sizeof(csd->current));
    csd->has_queued = csd->has_reported = false;
    csd->phase = SOFTV3D_STARTING;
    csd->due = softgpu_after(&gpu->base, 2 * SOFTGPU_US, 5 * SOFTGPU_US);
    gpu->state.stray_address = 0;
}

bool softv3d_csd_write(struct softv3d *gpu, uint32_t offset, uint32_t value)
{
    struct softv3d_dispatcher *csd = &gpu->state.csd;

    if (!softgpu_within(offset, CORE_CSD_QUEUED, CFG_SIZE))
        return false;
    if (csd->has_queued) {
        softgpu_report(&gpu->base, "register 0x%x was written while a job was queued", offset);
        return true;
    }
    csd->queued[(offset - CORE_CSD_QUEUED) / sizeof(uint32_t)] = value;
    csd->has_queued = offset == CORE_CSD_QUEUED;
    start_next(gpu);
    return true;
}

static bool start(struct softv3d *gpu, uint64_t *ns)
{
    struct softv3d_dispatcher *csd = &gpu->state.csd;

    csd->strikes = softgpu_strike_job(&gpu->base, csd->current[CFG_CODE] & ~CODE_FLAGS);
    if (csd->strikes.has_bad_entry)
        softv3d_corrupt_entry(gpu, csd->current[CFG_UNIFORMS]);
    return !csd->strikes.hangs && softv3d_job_start(gpu, ns);
}

static void finish(struct softv3d *gpu)
{
    struct softv3d_dispatcher *csd = &gpu->state.csd;

    csd->phase = SOFTV3D_IDLE;
    csd->completed++;
    if (!csd->strikes.loses_interrupt)
        gpu->state.core.status |= CORE_CSD_DONE;
    if (csd->strikes.strays)
        gpu->state.stray_address = csd->current[CFG_UNIFORMS];
    start_next(gpu);
}

void softv3d_csd_step(struct softv3d *gpu)
{
    struct softv3d_dispatcher *csd = &gpu->state.csd;
    uint64_t ns = 0;

    if (!softgpu_is_due(&gpu->base, csd->due))
        return;
    /* A job's accesses stall until a flush of the L2T has ended. */
    csd->due = gpu->state.caches.flush_due;
    if (csd->due)
        return;
    if (csd->phase == SOFTV3D_ENDING) {
        finish(gpu);
    } else if (csd->phase == SOFTV3D_STARTING ? start(gpu, &ns) : softv3d_job_slice(gpu, &ns)) {
        csd->phase = gpu->job ? SOFTV3D_COMPUTING : SOFTV3D_ENDING;
        csd->due = softgpu_after(&gpu->base, ns, ns + ns / 8);
    } else {
        /* The hardware has no way to say that a shader is invalid. */
        softv3d_job_stop(gpu);
        csd->phase = SOFTV3D_HUNG;
    }
}
