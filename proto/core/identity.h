/* What a recording is tied to: a GPU's family, its feature registers and the SoC that it sits in.
 */
#ifndef CODY_PROTO_CORE_IDENTITY_H
#define CODY_PROTO_CORE_IDENTITY_H

#include "proto/core/cursor.h"

/* These numbers are stored. family.h has what is known of each. */
enum cody_family_id {
    CODY_FAMILY_JM,  /* Malis with a job manager */
    CODY_FAMILY_CSF, /* Malis with a command stream front end */
    CODY_FAMILY_V3D, /* Broadcom's V3D */
    CODY_FAMILIES
};

/* Each family says which registers are its features. The first names the model. */
#define CODY_FEATURES 31u
#define CODY_FEATURE_GPU_ID 0u
#define CODY_SOC_NAME_SIZE 16u

struct cody_gpu_identity {
    uint32_t features[CODY_FEATURES]; /* zero past the family's */
    char soc[CODY_SOC_NAME_SIZE];     /* padded with NULs, at least one */
    bool simulated;
    uint8_t family;
};

/*
 * The SoC of a GPU that is reached through the kernel's own driver, which hides the true one. Such
 * a dry run has met no register but a model's, so its recording matches no raw device.
 */
#define CODY_SOC_STOCK_DRIVER "stock-driver"

static inline bool cody_gpu_has_stock_driver(const struct cody_gpu_identity *gpu)
{
    return cody_text_equal(gpu->soc, CODY_SOC_STOCK_DRIVER);
}

enum cody_soc_quirk {
    CODY_SOC_POWER_OVERRIDE = 1 << 0, /* the driver overrides the GPU's power control */
    CODY_SOC_AARCH64_TABLES = 1 << 1, /* the GPU faults on its legacy page tables */
};

struct cody_soc {
    char name[CODY_SOC_NAME_SIZE];
    char devicetree[16]; /* the name of its file in devicetrees/, without the ending */
    uint8_t family;
    uint8_t quirks;
};

/* Returns NULL for a SoC that is not on the list. */
const struct cody_soc *cody_soc_find(const char *name);
/* An identity without its features. A SoC that is not on the list has a job manager. */
struct cody_gpu_identity cody_gpu_in_soc(const char *soc, bool simulated);
bool cody_gpu_has_quirk(const struct cody_gpu_identity *gpu, enum cody_soc_quirk quirk);
/* The name by which a cloud routes it to a node: "valhall", "bifrost", "csf" or "v3d". */
const char *cody_gpu_family(const struct cody_gpu_identity *gpu);

#define CODY_GPU_IDENTITY_SIZE (4u * CODY_FEATURES + CODY_SOC_NAME_SIZE + 1u)
void cody_gpu_identity_encode(struct cody_writer *writer, const struct cody_gpu_identity *gpu);
/* Fails the reader for a malformed one. For a family that is unknown, it only returns false. */
bool cody_gpu_identity_decode(struct cody_reader *reader, struct cody_gpu_identity *gpu);

#endif
