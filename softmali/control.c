/* The GPU control block: the features and settings that every Mali has, resets and cleaning. */
#include "softmali/compute.h"

#define POWER_KEY_UNLOCK 0x2968a819u

uint64_t softmali_cycles(const struct softmali *gpu)
{
    const struct softmali_control *control = &gpu->state.control;

    return control->cycles +
           (control->counting_since ? gpu->base.now - control->counting_since : 0);
}

static uint32_t read_feature(const struct softmali_profile *profile, uint32_t offset)
{
    const uint32_t features[][2] = {
        {GPU_ID, profile->gpu_id},
        {L2_FEATURES, profile->l2_features},
        {CORE_FEATURES, profile->core_features},
        {TILER_FEATURES, profile->tiler_features},
        {MEM_FEATURES, profile->mem_features},
        {MMU_FEATURES, profile->mmu_features},
        {AS_PRESENT, (1u << SOFTMALI_SPACES) - 1},
        {THREAD_MAX_THREADS, profile->max_threads},
        {THREAD_MAX_WORKGROUP_SIZE, softmali_max_workgroup(profile)},
        {THREAD_MAX_BARRIER_SIZE, softmali_max_workgroup(profile)},
        {THREAD_FEATURES, profile->thread_features},
    };
    uint32_t value = 0;

    softgpu_look_up(features, SOFTGPU_COUNT(features), offset, &value);
    return value;
}

/* The registers that hold what is written to them. */
static uint32_t *setting_at(struct softmali_control *control, uint32_t offset)
{
    switch (offset) {
    case COHERENCY_ENABLE:
        return &control->coherency;
    case PWR_OVERRIDE1:
        return &control->power_override;
    default:
        return NULL;
    }
}

uint32_t softmali_control_read(struct softmali *gpu, uint32_t offset)
{
    const uint32_t *setting = setting_at(&gpu->state.control, offset);

    if (offset == CYCLE_COUNT_LO || offset == CYCLE_COUNT_HI)
        return softmali_get_half(softmali_cycles(gpu), offset);
    return setting ? *setting : read_feature(gpu->profile, offset);
}

void softmali_start_reset(struct softmali *gpu)
{
    softgpu_power_cycle(&gpu->base);
    gpu->state.control.reset_due = softgpu_after(&gpu->base, 15 * SOFTGPU_US, 40 * SOFTGPU_US);
}

void softmali_start_clean(struct softmali *gpu, unsigned kind)
{
    gpu->state.control.clean_kind |= kind;
    gpu->state.control.clean_due = softgpu_after(&gpu->base, 3 * SOFTGPU_US, 6 * SOFTGPU_US);
}

void softmali_control_write(struct softmali *gpu, uint32_t offset, uint32_t value)
{
    struct softmali_control *control = &gpu->state.control;
    uint32_t *setting = setting_at(control, offset);

    if (offset == PWR_KEY)
        control->power_key = value == POWER_KEY_UNLOCK;
    else if (setting && (offset != PWR_OVERRIDE1 || control->power_key))
        *setting = value;
}

void softmali_control_step(struct softmali *gpu)
{
    struct softmali_control *control = &gpu->state.control;

    if (softgpu_is_due(&gpu->base, control->reset_due)) {
        control->reset_due = 0;
        gpu->state.gpu_line.raw |= GPU_IRQ_RESET_COMPLETED;
    }
    if (softgpu_is_due(&gpu->base, control->clean_due)) {
        softmali_cache_flush(gpu, control->clean_kind);
        control->clean_due = control->clean_kind = 0;
        gpu->state.gpu_line.raw |= GPU_IRQ_CLEAN_COMPLETED;
    }
}
