#include "proto/core/gpu_model.h"

/* Mesa matches the product id exactly. Those not served are here to be named in a refusal. */
static const struct cody_gpu_model models[] = {
    {0x9091, true, CODY_FAMILY_JM, "Mali-G57"},   {0x9093, true, CODY_FAMILY_JM, "Mali-G57"},
    {0x7212, true, CODY_FAMILY_JM, "Mali-G52"},   {0x7402, true, CODY_FAMILY_JM, "Mali-G52"},
    {0x7093, true, CODY_FAMILY_JM, "Mali-G31"},   {0x6221, true, CODY_FAMILY_JM, "Mali-G72"},
    {0xa867, true, CODY_FAMILY_CSF, "Mali-G610"}, {0x6000, false, CODY_FAMILY_JM, "Mali-G71"},
    {0x60a0, false, CODY_FAMILY_JM, "Mali-G71"},  {0x7090, false, CODY_FAMILY_JM, "Mali-G51"},
    {0x7211, false, CODY_FAMILY_JM, "Mali-G76"},  {0x0860, false, CODY_FAMILY_JM, "Mali-T860"},
};

const struct cody_gpu_model *cody_gpu_model_of(const struct cody_gpu_identity *gpu)
{
    static const struct cody_gpu_model unknown = {.name = "GPU"};

    for (size_t i = 0; i < CODY_COUNT(models); i++)
        if (models[i].product == gpu->features[CODY_FEATURE_GPU_ID] >> 16)
            return &models[i];
    return &unknown;
}
