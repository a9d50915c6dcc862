/*
 * What both ends of a dry run know of each family of GPUs. A family's registers are named only in
 * its own folders; client/replay/family.h has the operations that verify and run its actions.
 */
#ifndef CODY_PROTO_CORE_FAMILY_H
#define CODY_PROTO_CORE_FAMILY_H

#include "proto/core/action.h"
#include "proto/core/identity.h"

/* X(NAME, name). Firmware that links one family defines CODY_ONLY_ and its NAME. */
#if defined(CODY_ONLY_JM)
#define CODY_LINKED_FAMILIES(X) X(JM, jm)
#elif defined(CODY_ONLY_CSF)
#define CODY_LINKED_FAMILIES(X) X(CSF, csf)
#elif defined(CODY_ONLY_V3D)
#define CODY_LINKED_FAMILIES(X) X(V3D, v3d)
#else
#define CODY_LINKED_FAMILIES(X) X(JM, jm) X(CSF, csf) X(V3D, v3d)
#endif

struct cody_architecture {
    const char *route; /* which of a cloud's nodes serve it */
    const char *name;
    unsigned version;
    uint32_t cores; /* a bit for each */
};

struct cody_family {
    const uint16_t *feature_regs; /* the register that holds each of an identity's features */
    uint8_t feature_count;
    const char *target;      /* what the compiler lowers its plans for (workload/target.c) */
    uint32_t registers_size; /* the bytes of them that a port has to reach */

    struct cody_architecture (*architecture)(const struct cody_gpu_identity *gpu);
    bool (*starts_job)(const struct cody_action *action);
    /* Whether a guest's driver could have made this WRITE, READ, POLL, ATTACH or SUBMIT. */
    bool (*is_drivers)(const struct cody_action *action);
    /* Optional: whether a READ's result says that a job has failed. */
    bool (*shows_failure)(uint32_t reg, uint32_t result);
};

#define CODY_DECLARE_FAMILY(NAME, name) extern const struct cody_family cody_##name##_family;
CODY_LINKED_FAMILIES(CODY_DECLARE_FAMILY)
#undef CODY_DECLARE_FAMILY

/* NULL only in firmware, for a family that it does not link. */
const struct cody_family *cody_family_of(const struct cody_gpu_identity *gpu);
/* Whether the register is one of the identity's, and its value if so. */
bool cody_gpu_feature(const struct cody_gpu_identity *gpu, uint32_t reg, uint32_t *value);

static inline struct cody_architecture cody_gpu_architecture(const struct cody_gpu_identity *gpu)
{
    return cody_family_of(gpu)->architecture(gpu);
}

#endif
