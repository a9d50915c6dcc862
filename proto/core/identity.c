#include "proto/core/identity.h"

/* An identity's last byte. */
#define SIMULATED 1u
#define FAMILY_SHIFT 4u

static const struct cody_soc socs[] = {
    {"mt8192", "valhall", CODY_FAMILY_JM, CODY_SOC_AARCH64_TABLES},
    {"mt8395", "valhall", CODY_FAMILY_JM, CODY_SOC_AARCH64_TABLES},
    {"mt8390", "valhall", CODY_FAMILY_JM, CODY_SOC_AARCH64_TABLES},
    {"a523", "valhall", CODY_FAMILY_JM, 0},
    {"a311d", "amlogic", CODY_FAMILY_JM, CODY_SOC_POWER_OVERRIDE},
    {"s905x3", "amlogic", CODY_FAMILY_JM, CODY_SOC_POWER_OVERRIDE},
    {"h616", "bifrost", CODY_FAMILY_JM, 0},
    {"px30", "bifrost", CODY_FAMILY_JM, 0},
    {"rk3566", "bifrost", CODY_FAMILY_JM, 0},
    {"mt8183", "bifrost", CODY_FAMILY_JM, 0},
    {"hikey960", "bifrost", CODY_FAMILY_JM, 0},
    {"rk3588", "csf", CODY_FAMILY_CSF, 0},
    {"bcm2711", "v3d", CODY_FAMILY_V3D, 0},
};

const struct cody_soc *cody_soc_find(const char *name)
{
    for (unsigned i = 0; i < CODY_COUNT(socs); i++)
        if (cody_text_equal(name, socs[i].name))
            return &socs[i];
    return NULL;
}

struct cody_gpu_identity cody_gpu_in_soc(const char *soc, bool simulated)
{
    const struct cody_soc *known = cody_soc_find(soc);
    struct cody_gpu_identity gpu = {.simulated = simulated,
                                    .family = known ? known->family : CODY_FAMILY_JM};

    for (unsigned i = 0; i + 1 < sizeof(gpu.soc) && soc[i]; i++)
        gpu.soc[i] = soc[i];
    return gpu;
}

bool cody_gpu_has_quirk(const struct cody_gpu_identity *gpu, enum cody_soc_quirk quirk)
{
    const struct cody_soc *soc = cody_soc_find(gpu->soc);

    return soc && (soc->quirks & quirk);
}

void cody_gpu_identity_encode(struct cody_writer *writer, const struct cody_gpu_identity *gpu)
{
    for (unsigned i = 0; i < CODY_FEATURES; i++)
        cody_write_fixed(writer, gpu->features[i], 4);
    cody_write_bytes(writer, gpu->soc, sizeof(gpu->soc));
    cody_write_fixed(writer, (gpu->simulated ? SIMULATED : 0) | gpu->family << FAMILY_SHIFT, 1);
}

bool cody_gpu_identity_decode(struct cody_reader *reader, struct cody_gpu_identity *gpu)
{
    bool ended = false;

    for (unsigned i = 0; i < CODY_FEATURES; i++)
        gpu->features[i] = (uint32_t)cody_read_fixed(reader, 4);
    for (unsigned i = 0; i < sizeof(gpu->soc); i++) {
        gpu->soc[i] = (char)cody_read_fixed(reader, 1);
        reader->failed |= ended && gpu->soc[i];
        ended |= !gpu->soc[i];
    }
    unsigned last = (unsigned)cody_read_fixed(reader, 1), family = last >> FAMILY_SHIFT;

    gpu->simulated = last & SIMULATED;
    gpu->family = family < CODY_FAMILIES ? (uint8_t)family : CODY_FAMILY_JM;
    reader->failed |= !ended || (last & ~SIMULATED) != family << FAMILY_SHIFT;
    return !reader->failed && family < CODY_FAMILIES;
}
