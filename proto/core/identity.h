/* What a recording is tied to: a GPU's feature registers and the SoC that it sits in. */
#ifndef CODY_PROTO_CORE_IDENTITY_H
#define CODY_PROTO_CORE_IDENTITY_H

#include "proto/core/cursor.h"
#include "proto/core/mali.h"

#define CODY_FEATURE_INDEX(name, offset) CODY_FEATURE_##name,
enum cody_feature {
    MALI_FEATURE_REGS(CODY_FEATURE_INDEX) CODY_FEATURES
};
#undef CODY_FEATURE_INDEX

#define CODY_SOC_NAME_SIZE 16u

struct cody_gpu_identity {
    uint32_t features[CODY_FEATURES];
    char soc[CODY_SOC_NAME_SIZE]; /* padded with NULs, at least one */
    bool simulated;
};

struct cody_soc {
    char name[CODY_SOC_NAME_SIZE];
    char devicetree[16]; /* the name of its file in devicetrees/, without the ending */
    bool amlogic_quirk;  /* the driver writes PWR_KEY and PWR_OVERRIDE1 */
};

/* The register that holds each feature. */
extern const uint16_t cody_feature_regs[CODY_FEATURES];

/* Returns NULL for a SoC that is not on the list. */
const struct cody_soc *cody_soc_find(const char *name);
/* "valhall" or "bifrost". */
const char *cody_gpu_family(const struct cody_gpu_identity *gpu);

#define CODY_GPU_IDENTITY_SIZE (4u * CODY_FEATURES + CODY_SOC_NAME_SIZE + 1u)
void cody_gpu_identity_encode(struct cody_writer *writer, const struct cody_gpu_identity *gpu);
bool cody_gpu_identity_decode(struct cody_reader *reader, struct cody_gpu_identity *gpu);

#endif
