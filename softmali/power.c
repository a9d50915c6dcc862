/* Power domains. Transitions take time, and the L2 is on whenever anything else is. */
#include "softmali/device.h"

static uint32_t present(const struct softmali *gpu, unsigned domain)
{
    return domain == SOFTMALI_CORES ? gpu->profile->shader_present : 1;
}

/* The domain whose low word an offset names, or SOFTMALI_DOMAINS. */
static unsigned domain_at(uint32_t offset)
{
    return offset % POWER_DOMAIN_STRIDE ? SOFTMALI_DOMAINS
                                        : offset % POWER_GROUP_STRIDE / POWER_DOMAIN_STRIDE;
}

uint32_t softmali_power_read(struct softmali *gpu, uint32_t offset)
{
    unsigned domain = domain_at(offset);

    if (domain == SOFTMALI_DOMAINS)
        return 0;
    const struct softmali_power *power = &gpu->state.power[domain];

    switch (offset - offset % POWER_GROUP_STRIDE) {
    case POWER_PRESENT:
        return present(gpu, domain);
    case POWER_READY:
        return power->ready & power->wanted;
    case POWER_TRANSITION:
        return power->ready ^ power->wanted;
    default:
        return 0;
    }
}

/* Starts a transition that ends no sooner than `not_before`. */
static void want(struct softmali *gpu, unsigned domain, uint32_t wanted, uint64_t not_before)
{
    static const unsigned least_us[] = {
        [SOFTMALI_CORES] = 10, [SOFTMALI_TILER] = 2, [SOFTMALI_L2] = 5};
    struct softmali_power *power = &gpu->state.power[domain];
    uint64_t least = least_us[domain] * SOFTGPU_US;

    if (wanted == power->wanted)
        return;
    uint64_t due = softgpu_after(&gpu->base, least, 3 * least);

    power->wanted = wanted;
    power->due = SOFTGPU_MAX(due, not_before);
}

void softmali_power_write(struct softmali *gpu, uint32_t offset, uint32_t value)
{
    const struct softmali_power *power = gpu->state.power;
    unsigned domain = domain_at(offset);
    uint32_t group = offset - offset % POWER_GROUP_STRIDE;

    if (domain == SOFTMALI_DOMAINS || !(value &= present(gpu, domain)))
        return;
    if (group == POWER_ON) {
        want(gpu, SOFTMALI_L2, 1, 0);
        want(gpu, domain, power[domain].wanted | value, power[SOFTMALI_L2].due);
    } else if (group == POWER_OFF && domain != SOFTMALI_L2) {
        want(gpu, domain, power[domain].wanted & ~value, 0);
    } else if (group == POWER_OFF) {
        want(gpu, SOFTMALI_CORES, 0, 0);
        want(gpu, SOFTMALI_TILER, 0, 0);
        want(gpu, domain, 0, SOFTGPU_MAX(power[SOFTMALI_CORES].due, power[SOFTMALI_TILER].due));
    }
}

void softmali_power_step(struct softmali *gpu)
{
    bool changed = false, changing = false;

    for (unsigned domain = 0; domain < SOFTMALI_DOMAINS; domain++) {
        struct softmali_power *power = &gpu->state.power[domain];

        if (softgpu_is_due(&gpu->base, power->due)) {
            *power = (struct softmali_power){power->wanted, power->wanted, 0};
            changed = true;
            if (domain == SOFTMALI_L2 && !power->ready)
                softmali_forget_memory(gpu);
        }
        changing |= power->due != 0;
    }
    if (changed)
        gpu->state.gpu_line.raw |=
            GPU_IRQ_POWER_CHANGED | (changing ? 0 : GPU_IRQ_POWER_CHANGED_ALL);
}
