/* The GPUs that can be simulated. One more of a known family is one more row. */
#include "softmali/compute.h"
#include "softmali/csf/stub.h"

/*
 * From public boot logs, but for the last two numbers: the G71's come from a register trace, the
 * G610's from Mesa's drm-shim, and the others' are assumed.
 */
/* clang-format off */
static const struct softmali_profile profiles[] = {
    /* name, model, SoC; GPU_ID, L2, core, tiler, memory, MMU; cores; threads, thread features */
    {{&softmali_simulator, "g57-mt8192",   "Mali-G57", "mt8192"},   0x90930000, 0x07130206, 0, 0x809, 0x101, 0x2830, 0x50045, 1024, 0x04008000, false, true},
    {{&softmali_simulator, "g57-mt8395",   "Mali-G57", "mt8395"},   0x90930010, 0x07120206, 0, 0x809, 0x301, 0x2830, 0x50045, 1024, 0x04008000, false, true},
    {{&softmali_simulator, "g57-mt8390",   "Mali-G57", "mt8390"},   0x90930000, 0x08130206, 0, 0x809, 0x001, 0x2830, 0x10005, 1024, 0x04008000, false, true},
    {{&softmali_simulator, "g57-a523",     "Mali-G57", "a523"},     0x90910010, 0x07110206, 0, 0x809, 0x001, 0x2830, 0x00001, 1024, 0x04008000, false, false},
    {{&softmali_simulator, "g52-a311d",    "Mali-G52", "a311d"},    0x72120000, 0x07110206, 0, 0x809, 0x001, 0x2830, 0x00003,  768, 0x0a046000, true, false},
    {{&softmali_simulator, "g52-rk3566",   "Mali-G52", "rk3566"},   0x74021000, 0x07110206, 2, 0x209, 0x001, 0x2823, 0x00001,  768, 0x0a046000, false, false},
    {{&softmali_simulator, "g31-s905x3",   "Mali-G31", "s905x3"},   0x70930000, 0x07100206, 0, 0x209, 0x001, 0x2821, 0x00001,  512, 0x0a044000, true, false},
    {{&softmali_simulator, "g72-mt8183",   "Mali-G72", "mt8183"},   0x62210030, 0x07120206, 0, 0x809, 0x001, 0x2830, 0x00007,  384, 0x0a046000, false, false},
    {{&softmali_simulator, "g71-hikey960", "Mali-G71", "hikey960"}, 0x60a00002, 0x07130206, 0, 0x809, 0x101, 0x2830, 0x000ff,  384, 0x0a046000, false, false},
    {{&softmali_simulator, "g610-rk3588",  "Mali-G610", "rk3588"},  0xa8670005, 0x07120306, 0, 0x809, 0x301, 0x2830, 0x50005, 2048, 0x04010000, false, true},
    {{&softmali_simulator, "g31-h616",     "Mali-G31", "h616"},     0x70930000, 0x07100206, 0, 0x209, 0x001, 0x2821, 0x00001,  512, 0x0a044000, false, false},
};
/* clang-format on */

const struct softgpu_profile *softmali_profile_at(unsigned index)
{
    return index < SOFTGPU_COUNT(profiles) ? &profiles[index].base : NULL;
}

const struct softgpu_profile *softmali_profile_find(const char *name)
{
    return softgpu_profile_among(softmali_profile_at, name);
}

unsigned softmali_architecture_version(const struct softmali_profile *profile)
{
    return profile->gpu_id >> 28;
}

bool softmali_has_csf(const struct softmali_profile *profile)
{
    return softmali_architecture_version(profile) >= 10;
}

struct softgpu_traits softmali_traits(const struct softgpu_profile *base)
{
    const struct softmali_profile *profile = (const struct softmali_profile *)base;
    bool has_csf = softmali_has_csf(profile);

    return (struct softgpu_traits){
        .id = profile->gpu_id,
        .cores = softgpu_count_ones(profile->shader_present),
        .address_bits = softgpu_bits(profile->mmu_features, 8, 8),
        .regs_size = has_csf ? SOFTMALI_CSF_REGS_SIZE : SOFTMALI_REGS_SIZE,
        .firmware = has_csf ? (const uint8_t *)&softmali_stub : NULL,
        .firmware_size = has_csf ? sizeof(softmali_stub) : 0,
    };
}

const struct softmali_architecture *softmali_architecture(const struct softmali_profile *profile)
{
    return softmali_architecture_version(profile) >= 9 ? &softmali_valhall : &softmali_bifrost;
}

uint32_t softmali_max_workgroup(const struct softmali_profile *profile)
{
    unsigned width = softmali_architecture_version(profile) >= 9 ? 22 : 16;

    /* As many threads as fit in a core's register file, at 64 registers each. */
    return softgpu_bits(profile->thread_features, 0, width) / 64;
}
