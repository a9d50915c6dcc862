/* The models of GPU that have a name here, and whether the guest's stack records for them. */
#ifndef CODY_PROTO_CORE_GPU_MODEL_H
#define CODY_PROTO_CORE_GPU_MODEL_H

#include "proto/core/identity.h"

struct cody_gpu_model {
    uint32_t id, id_mask; /* an identity's first feature, and the bits of it that matter */
    bool served;
    enum cody_family_id family;
    const char *name;
};

/* Any other is a "GPU" that is not served. */
const struct cody_gpu_model *cody_gpu_model_of(const struct cody_gpu_identity *gpu);

#endif
