#include "proto/core/identity.h"

#define OFFSET(name, offset) offset,
const uint16_t cody_feature_regs[CODY_FEATURES] = {MALI_FEATURE_REGS(OFFSET)};

static const struct cody_soc socs[] = {
    {"mt8192", "valhall", false}, {"mt8395", "valhall", false}, {"mt8390", "valhall", false},
    {"a523", "valhall", false},   {"a311d", "amlogic", true},   {"s905x3", "amlogic", true},
    {"rk3566", "bifrost", false}, {"mt8183", "bifrost", false}, {"hikey960", "bifrost", false},
};

const struct cody_soc *cody_soc_find(const char *name)
{
    for (unsigned i = 0; i < CODY_COUNT(socs); i++) {
        unsigned at = 0;

        while (name[at] && name[at] == socs[i].name[at])
            at++;
        if (name[at] == socs[i].name[at])
            return &socs[i];
    }
    return NULL;
}

void cody_gpu_identity_encode(struct cody_writer *writer, const struct cody_gpu_identity *gpu)
{
    for (unsigned i = 0; i < CODY_FEATURES; i++)
        cody_write_fixed(writer, gpu->features[i], 4);
    cody_write_bytes(writer, gpu->soc, sizeof(gpu->soc));
    cody_write_fixed(writer, gpu->simulated, 1);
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
    gpu->simulated = cody_read_varint(reader, 1);
    reader->failed |= !ended;
    return !reader->failed;
}

const char *cody_gpu_family(const struct cody_gpu_identity *gpu)
{
    unsigned arch = MALI_ARCHITECTURE(gpu->features[CODY_FEATURE_GPU_ID]);

    return arch >= MALI_FIRST_VALHALL ? "valhall" : "bifrost";
}
