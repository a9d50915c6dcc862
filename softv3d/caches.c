/*
 * The L2T, the slices' caches and the TMU's write combiner, as the one cache of softgpu/cache.c.
 * The GPU sees the CPU's writes once all that read have been invalidated. The CPU sees the GPU's
 * once the combiner has been drained, and the L2T cleaned after that.
 */
#include "softv3d/state.h"

#define SLICES (SLICE_INSTRUCTIONS | SLICE_UNIFORMS | SLICE_TMU_DATA)
#define L2T 0x80000000u

void softv3d_caches_hold(struct softv3d *gpu, const struct softgpu_extent *extent, bool dirty)
{
    softgpu_cache_hold(&gpu->base, extent, dirty);
    gpu->state.caches.holders = SLICES | L2T;
    gpu->state.caches.is_combining |= dirty;
}

static void invalidate(struct softv3d *gpu, uint32_t which)
{
    struct softv3d_caches *caches = &gpu->state.caches;

    caches->holders &= ~which;
    if (!caches->holders)
        softgpu_cache_flush(&gpu->base, SOFTGPU_INVALIDATE);
}

bool softv3d_caches_read(const struct softv3d *gpu, uint32_t offset, uint32_t *value)
{
    const struct softv3d_caches *caches = &gpu->state.caches;
    const uint32_t registers[][2] = {
        {CORE_L2T_CONTROL, caches->mode | (caches->flush_due ? L2T_START : 0) |
                               (caches->drain_due ? L2T_DRAIN_COMBINER : 0)},
        {CORE_L2T_FIRST, caches->first},
        {CORE_L2T_LAST, caches->last},
    };

    return softgpu_look_up(registers, SOFTGPU_COUNT(registers), offset, value);
}

static void start_flush(struct softv3d *gpu)
{
    struct softv3d_caches *caches = &gpu->state.caches;

    caches->flush_due = softgpu_after(&gpu->base, 3 * SOFTGPU_US, 6 * SOFTGPU_US);
    if (caches->first || caches->last != UINT32_MAX) {
        softgpu_report(&gpu->base,
                       "a flush of the L2T did nothing: its range is 0x%x to 0x%x, and only the "
                       "whole is simulated",
                       caches->first, caches->last);
        return;
    }
    caches->invalidates |= !(caches->mode & L2T_CLEAN);
    caches->cleans |= !(caches->mode & L2T_CLEAR) && !caches->is_combining;
}

bool softv3d_caches_write(struct softv3d *gpu, uint32_t offset, uint32_t value)
{
    struct softv3d_caches *caches = &gpu->state.caches;

    switch (offset) {
    case CORE_SLICE_CONTROL:
        invalidate(gpu, value & SLICES);
        return true;
    case CORE_L2T_CONTROL:
        caches->mode = value & (L2T_CLEAR | L2T_CLEAN);
        if (value & L2T_DRAIN_COMBINER)
            caches->drain_due = softgpu_after(&gpu->base, SOFTGPU_US / 2, 2 * SOFTGPU_US);
        if (value & L2T_START)
            start_flush(gpu);
        return true;
    case CORE_L2T_FIRST:
        caches->first = value;
        return true;
    case CORE_L2T_LAST:
        caches->last = value;
        return true;
    default:
        return false;
    }
}

void softv3d_caches_step(struct softv3d *gpu)
{
    struct softv3d_caches *caches = &gpu->state.caches;

    if (softgpu_is_due(&gpu->base, caches->drain_due)) {
        caches->drain_due = 0;
        caches->is_combining = false;
        gpu->base.epoch++; /* so that a running job's next store is noticed */
    }
    if (softgpu_is_due(&gpu->base, caches->flush_due)) {
        if (caches->cleans)
            softgpu_cache_flush(&gpu->base, SOFTGPU_CLEAN);
        if (caches->invalidates)
            invalidate(gpu, L2T);
        caches->flush_due = 0;
        caches->cleans = caches->invalidates = false;
    }
}
