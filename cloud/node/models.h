/* The GPUs that the guest's stack records for. */
#ifndef CODY_CLOUD_NODE_MODELS_H
#define CODY_CLOUD_NODE_MODELS_H

#include "base/error.h"
#include "proto/core/identity.h"

#define CODY_GPU_LABEL_SIZE 96u

/* Such as "simulated Mali-G57 (GPU_ID 90930000) in mt8192". Returns `label`. */
char *cody_gpu_label(const struct cody_gpu_identity *gpu, char label[CODY_GPU_LABEL_SIZE]);
/* Whether a node that serves `family`, or with "" any, can record for this GPU. */
bool cody_gpu_check(const struct cody_gpu_identity *gpu, const char *family,
                    struct cody_error *error);
bool cody_gpu_check_opencl(const struct cody_gpu_identity *gpu, struct cody_error *error);

#endif
