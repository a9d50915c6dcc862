/* Broadcom's V3D, whose driver is recorded register by register. */
#include "proto/core/family.h"

#include "proto/core/v3d/registers.h"

_Static_assert(V3D_FEATURES <= CODY_FEATURES, "an identity holds the features");

#define OFFSET(name) V3D_##name,
static const uint16_t feature_regs[] = {V3D_IDENTITY(OFFSET)};

static struct cody_architecture architecture(const struct cody_gpu_identity *gpu)
{
    uint32_t ident = gpu->features[V3D_FEATURE_HUB_IDENT1];

    return (struct cody_architecture){"v3d", "V3D", V3D_VERSION_OF(ident),
                                      (1u << V3D_CORE_COUNT(ident)) - 1};
}

static bool starts_job(const struct cody_action *action)
{
    return action->op == CODY_OP_WRITE && v3d_starts_job(action->reg);
}

static bool is_drivers(const struct cody_action *action)
{
    if (action->op == CODY_OP_ATTACH)
        return !action->reg && action->value == 1;
    if (action->op == CODY_OP_SUBMIT || action->reg >= V3D_REGS_SIZE || action->reg % 4)
        return false;
    return action->op != CODY_OP_READ || (action->mask == ~0u && !action->value);
}

static bool shows_failure(uint32_t reg, uint32_t result)
{
    return reg == V3D_HUB_INT_STS && (result & V3D_HUB_MMU_FAULTS);
}

const struct cody_family cody_v3d_family = {
    .feature_regs = feature_regs,
    .feature_count = V3D_FEATURES,
    .target = "v3d",
    .registers_size = V3D_REGS_SIZE,
    .architecture = architecture,
    .starts_job = starts_job,
    .is_drivers = is_drivers,
    .shows_failure = shows_failure,
};
