/* What the injected faults do to a Mali. */
#include "softmali/device.h"

/* Clears the valid bit, in memory, of the entry that maps an address. */
static void corrupt_entry(struct softmali *gpu, unsigned space, uint64_t address)
{
    uint64_t *entry = NULL;

    softmali_walk(gpu, &gpu->state.spaces[space], address, &entry);
    if (entry)
        *entry &= ~1ull;
    softmali_tlb_invalidate(gpu, space, 0, UINT64_MAX);
}

struct softgpu_strikes softmali_inject_at_start(struct softmali *gpu, unsigned space,
                                                uint64_t descriptor)
{
    struct softmali_power *cores = &gpu->state.power[SOFTMALI_CORES];
    const struct softgpu_strikes strikes = softgpu_strike_job(&gpu->base, descriptor);

    gpu->state.loses_group = strikes.loses_group;
    if (softgpu_strike(&gpu->base, SOFTGPU_INJECT_OFFLINE, 0))
        cores->ready = cores->wanted &= cores->wanted - 1;
    if (strikes.has_bad_entry)
        corrupt_entry(gpu, space, descriptor);
    return strikes;
}

/* A straying GPU reads its last job's descriptor again and again, until the MMU stops it. */
void softmali_inject_while_idle(struct softgpu *base)
{
    struct softmali *gpu = softmali_of(base);
    uint64_t address = gpu->state.stray.address;
    unsigned space = gpu->state.stray.space;
    struct softgpu_extent extent;
    struct softmali_fault fault;

    if (!address || softmali_translate(gpu, space, address, SOFTGPU_READ, 0, &extent, &fault))
        return;
    gpu->state.stray.address = 0;
    softgpu_report(&gpu->base, "while idle: %s", fault.text);
    softmali_space_raise(gpu, space, &fault);
}
