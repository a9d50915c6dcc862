/* Strikes with the faults that settings.c has armed. */
#include "softgpu/device.h"

const struct softgpu_trigger *softgpu_strike(struct softgpu *gpu, enum softgpu_injection kind,
                                             uint32_t reg)
{
    const struct softgpu_trigger *struck = NULL;

    for (unsigned i = 0; i < SOFTGPU_TRIGGERS; i++) {
        struct softgpu_trigger *trigger = &gpu->settings.triggers[i];

        if (trigger->kind != kind || trigger->reg != reg)
            continue;
        if (trigger->countdown > 1) {
            trigger->countdown--;
            continue;
        }
        if (!trigger->lasting)
            trigger->kind = SOFTGPU_INJECT_NOTHING;
        gpu->counters.injected++;
        struck = trigger;
    }
    return struck;
}

struct softgpu_strikes softgpu_strike_job(struct softgpu *gpu, uint64_t address)
{
    const struct softgpu_trigger *slow = softgpu_strike(gpu, SOFTGPU_INJECT_SLOW, 0);
    const struct softgpu_strikes strikes = {
        .hangs = softgpu_strike(gpu, SOFTGPU_INJECT_HANG, 0),
        .loses_interrupt = softgpu_strike(gpu, SOFTGPU_INJECT_LOST_IRQ, 0),
        .strays = softgpu_strike(gpu, SOFTGPU_INJECT_STRAY, 0),
        .loses_group = softgpu_strike(gpu, SOFTGPU_INJECT_LOST_GROUP, 0),
        .has_bad_entry = softgpu_strike(gpu, SOFTGPU_INJECT_BAD_PTE, 0),
    };

    if (slow)
        gpu->slowdown = slow->value;
    if (strikes.hangs)
        softgpu_report(gpu, "job at 0x%lx: an injected hang", address);
    if (strikes.loses_interrupt)
        softgpu_report(gpu, "job at 0x%lx: an injected loss of its interrupt", address);
    return strikes;
}
