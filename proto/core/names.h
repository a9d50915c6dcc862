/* The names of each family's registers, for people. Firmware has no need to link them. */
#ifndef CODY_PROTO_CORE_NAMES_H
#define CODY_PROTO_CORE_NAMES_H

#include "proto/core/family.h"

/* A register, or the same one in each of several units, such as job slots. */
struct cody_register_name {
    const char *name; /* NULL ends a list */
    uint16_t reg;
    uint8_t stride;
    uint8_t units; /* 0 for a register that stands alone */
};

#define CODY_DECLARE_NAMES(NAME, name) extern const struct cody_register_name cody_##name##_names[];
CODY_LINKED_FAMILIES(CODY_DECLARE_NAMES)
#undef CODY_DECLARE_NAMES

/* NULL for a register without a name. `unit` is set only if there are several. */
const struct cody_register_name *cody_register_find(const struct cody_gpu_identity *gpu,
                                                    uint32_t reg, unsigned *unit);
/* That of the register which names the model, such as "GPU_ID". */
const char *cody_gpu_id_name(const struct cody_gpu_identity *gpu);

#endif
