/*
 * Malis with a command stream front end. Their driver talks to firmware through memory and by the
 * clock, so what is recorded is each command stream, and of the registers only the identity.
 */
#include "proto/core/family.h"

#include "proto/core/csf/registers.h"

_Static_assert(CSF_FEATURES <= CODY_FEATURES, "an identity holds the features");

#define OFFSET(name) MALI_##name,
static const uint16_t feature_regs[] = {CSF_IDENTITY(OFFSET)};

static struct cody_architecture architecture(const struct cody_gpu_identity *gpu)
{
    return (struct cody_architecture){"csf", "Valhall",
                                      MALI_ARCHITECTURE(gpu->features[CSF_FEATURE_GPU_ID]),
                                      gpu->features[CSF_FEATURE_SHADER_PRESENT_LO]};
}

static bool starts_job(const struct cody_action *action)
{
    return action->op == CODY_OP_SUBMIT;
}

static bool is_drivers(const struct cody_action *action)
{
    if (action->op == CODY_OP_SUBMIT)
        return action->length && action->length <= CODY_MAX_STREAM_SIZE;
    for (unsigned i = 0; action->op == CODY_OP_READ && i < CSF_FEATURES; i++)
        if (action->reg == feature_regs[i])
            return action->mask == ~0u && !action->value;
    return false;
}

const struct cody_family cody_csf_family = {
    .feature_regs = feature_regs,
    .feature_count = CSF_FEATURES,
    .target = "mali",
    .registers_size = CSF_REGS_SIZE,
    .architecture = architecture,
    .starts_job = starts_job,
    .is_drivers = is_drivers,
};
