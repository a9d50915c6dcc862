/* Malis with a job manager, whose driver is recorded register by register. */
#include "proto/core/family.h"

#include "proto/core/jm/registers.h"

_Static_assert(JM_FEATURES <= CODY_FEATURES, "an identity holds the features");

#define OFFSET(name) MALI_##name,
static const uint16_t feature_regs[] = {JM_IDENTITY(OFFSET)};

static struct cody_architecture architecture(const struct cody_gpu_identity *gpu)
{
    unsigned version = MALI_ARCHITECTURE(gpu->features[JM_FEATURE_GPU_ID]);
    uint32_t cores = gpu->features[JM_FEATURE_SHADER_PRESENT_LO];

    return version >= MALI_FIRST_VALHALL
               ? (struct cody_architecture){"valhall", "Valhall", version, cores}
               : (struct cody_architecture){"bifrost", "Bifrost", version, cores};
}

static bool starts_job(const struct cody_action *action)
{
    return action->op == CODY_OP_WRITE && mali_starts_job(action->reg, action->value);
}

static bool is_drivers(const struct cody_action *action)
{
    if (action->op == CODY_OP_ATTACH)
        return action->reg < MALI_SPACES && action->value <= 1;
    if (action->op == CODY_OP_SUBMIT || action->reg >= MALI_REGS_SIZE || action->reg % 4)
        return false;
    return action->op != CODY_OP_READ ||
           (action->mask && action->mask == mali_stable_bits(action->reg) && !action->value);
}

static bool shows_failure(uint32_t reg, uint32_t result)
{
    return reg == MALI_JOB_INT_RAWSTAT && (result & MALI_JOB_IRQ_FAILED);
}

const struct cody_family cody_jm_family = {
    .feature_regs = feature_regs,
    .feature_count = JM_FEATURES,
    .target = "mali",
    .registers_size = MALI_REGS_SIZE,
    .architecture = architecture,
    .starts_job = starts_job,
    .is_drivers = is_drivers,
    .shows_failure = shows_failure,
};
