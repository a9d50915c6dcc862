#include "proto/core/gpu_model.h"

/* The upper half of a Mali's GPU_ID, which Mesa matches exactly. */
#define PRODUCT(id) (uint32_t)(id) << 16, 0xffff0000u

/* Those not served are here to be named in a refusal. */
static const struct cody_gpu_model models[] = {
    {PRODUCT(0x9091), true, CODY_FAMILY_JM, "Mali-G57"},
    {PRODUCT(0x9093), true, CODY_FAMILY_JM, "Mali-G57"},
    {PRODUCT(0x7212), true, CODY_FAMILY_JM, "Mali-G52"},
    {PRODUCT(0x7402), true, CODY_FAMILY_JM, "Mali-G52"},
    {PRODUCT(0x7093), true, CODY_FAMILY_JM, "Mali-G31"},
    {PRODUCT(0x6221), true, CODY_FAMILY_JM, "Mali-G72"},
    {PRODUCT(0xa867), true, CODY_FAMILY_CSF, "Mali-G610"},
    {PRODUCT(0x6000), false, CODY_FAMILY_JM, "Mali-G71"},
    {PRODUCT(0x60a0), false, CODY_FAMILY_JM, "Mali-G71"},
    {PRODUCT(0x7090), false, CODY_FAMILY_JM, "Mali-G51"},
    {PRODUCT(0x7211), false, CODY_FAMILY_JM, "Mali-G76"},
    {PRODUCT(0x0860), false, CODY_FAMILY_JM, "Mali-T860"},
    {0x000e1124, ~0u, true, CODY_FAMILY_V3D, "V3D 4.2"},
};

const struct cody_gpu_model *cody_gpu_model_of(const struct cody_gpu_identity *gpu)
{
    static const struct cody_gpu_model unknown = {.name = "GPU"};

    for (size_t i = 0; i < CODY_COUNT(models); i++)
        if (models[i].id == (gpu->features[CODY_FEATURE_GPU_ID] & models[i].id_mask))
            return &models[i];
    return &unknown;
}
