#include "proto/core/names.h"

const struct cody_register_name *cody_register_find(const struct cody_gpu_identity *gpu,
                                                    uint32_t reg, unsigned *unit)
{
#define ROW(NAME, name) [CODY_FAMILY_##NAME] = cody_##name##_names,
    static const struct cody_register_name *const lists[CODY_FAMILIES] = {
        CODY_LINKED_FAMILIES(ROW)};

    for (const struct cody_register_name *at = lists[gpu->family]; at && at->name; at++) {
        if (!at->units && reg == at->reg)
            return at;
        for (unsigned i = 0; i < at->units; i++) {
            if (reg == at->reg + i * at->stride) {
                *unit = i;
                return at;
            }
        }
    }
    return NULL;
}

const char *cody_gpu_id_name(const struct cody_gpu_identity *gpu)
{
    uint32_t reg = cody_family_of(gpu)->feature_regs[CODY_FEATURE_GPU_ID];

    return cody_register_find(gpu, reg, &(unsigned){0})->name;
}
