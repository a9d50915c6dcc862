/* The GPU as a whole: its identity, the decoding of register addresses, interrupts and time. */
#include "softv3d/softv3d.h"
#include "softv3d/state.h"

#define HUB_VERSION 0x000e1124u

/* From Mesa's drm-shim, but for the hub's first word and the MMU's, which are from boot logs. */
static const uint32_t constants[][2] = {
    {HUB_AXI_CONFIG, 0xf},           {HUB_UIF_CONFIG, 0x45},      {HUB_IDENTITY, 0x42554856},
    {HUB_IDENTITY + 4, HUB_VERSION}, {HUB_IDENTITY + 8, 0x100},   {HUB_IDENTITY + 12, 0xe00},
    {HUB_MMU_DEBUG, 0x550},          {CORE_IDENTITY, 0x04443356}, {CORE_IDENTITY + 4, 0x81001422},
    {CORE_IDENTITY + 8, 0x40078121},
};

static struct softv3d *v3d_of(struct softgpu *base)
{
    return (struct softv3d *)base;
}

static struct softgpu_traits traits(const struct softgpu_profile *profile)
{
    (void)profile;
    return (struct softgpu_traits){.id = HUB_VERSION,
                                   .cores = 1,
                                   .address_bits = SOFTV3D_ADDRESS_BITS,
                                   .regs_size = REGISTERS_SIZE};
}

static bool accepts(const struct softgpu_settings *settings)
{
    for (unsigned i = 0; i < SOFTGPU_TRIGGERS; i++)
        if (settings->triggers[i].kind == SOFTGPU_INJECT_OFFLINE)
            return false;
    return !settings->max_workgroup && !settings->allows_legacy_tables;
}

static struct softv3d_interrupts *interrupts_at(struct softv3d *gpu, uint32_t offset)
{
    if (offset >= REGISTERS_SIZE || offset % CORE_BASE < INTERRUPT_STATUS ||
        offset % CORE_BASE > INTERRUPT_MASK_CLEAR)
        return NULL;
    return offset < CORE_BASE ? &gpu->state.hub : &gpu->state.core;
}

static uint32_t read_register(struct softgpu *base, uint32_t offset)
{
    struct softv3d *gpu = v3d_of(base);
    const struct softv3d_interrupts *interrupts = interrupts_at(gpu, offset);
    uint32_t value = 0;

    if (interrupts && offset % CORE_BASE == INTERRUPT_STATUS)
        return interrupts->status;
    if (interrupts && offset % CORE_BASE == INTERRUPT_MASK_STATUS)
        return ~interrupts->enabled;
    if (!softv3d_mmu_read(gpu, offset, &value) && !softv3d_caches_read(gpu, offset, &value) &&
        !softv3d_csd_read(gpu, offset, &value))
        softgpu_look_up(constants, SOFTGPU_COUNT(constants), offset, &value);
    return value;
}

static void write_interrupts(struct softv3d_interrupts *interrupts, uint32_t offset, uint32_t value)
{
    if (offset == INTERRUPT_SET)
        interrupts->status |= value;
    else if (offset == INTERRUPT_CLEAR)
        interrupts->status &= ~value;
    else if (offset == INTERRUPT_MASK_SET)
        interrupts->enabled &= ~value;
    else if (offset == INTERRUPT_MASK_CLEAR)
        interrupts->enabled |= value;
}

/* A graphics job ends at once, so that a program which clears its window can still compute. */
static void skip_graphics(struct softv3d *gpu, uint32_t offset)
{
    if (offset == HUB_TFU_CONFIG)
        gpu->state.hub.status |= HUB_TFU_DONE;
    else if (offset == CORE_BINNER_END)
        gpu->state.core.status |= CORE_BINNER_DONE;
    else if (offset == CORE_RENDERER_END)
        gpu->state.core.status |= CORE_RENDERER_DONE;
    else
        return;
    softgpu_report(&gpu->base, "a %s is not simulated, and has done nothing",
                   offset == HUB_TFU_CONFIG ? "texture conversion" : "control list");
}

static void write_register(struct softgpu *base, uint32_t offset, uint32_t value)
{
    struct softv3d *gpu = v3d_of(base);
    struct softv3d_interrupts *interrupts = interrupts_at(gpu, offset);

    if (interrupts)
        write_interrupts(interrupts, offset % CORE_BASE, value);
    else if (!softv3d_mmu_write(gpu, offset, value) && !softv3d_caches_write(gpu, offset, value) &&
             !softv3d_csd_write(gpu, offset, value))
        skip_graphics(gpu, offset);
}

static unsigned irq_lines(const struct softgpu *base)
{
    const struct softv3d_state *state = &((const struct softv3d *)base)->state;

    return (state->hub.status & state->hub.enabled) || (state->core.status & state->core.enabled);
}

static uint64_t next_due(const struct softgpu *base)
{
    const struct softv3d_state *state = &((const struct softv3d *)base)->state;
    const uint64_t dues[] = {state->mmu.flush_due, state->mmu.clear_due, state->caches.flush_due,
                             state->caches.drain_due, state->csd.due};
    uint64_t first = SOFTGPU_NEVER;

    for (unsigned i = 0; i < SOFTGPU_COUNT(dues); i++)
        first = softgpu_sooner(first, dues[i]);
    return first;
}

static void step(struct softgpu *base)
{
    softv3d_mmu_step(v3d_of(base));
    softv3d_caches_step(v3d_of(base));
    softv3d_csd_step(v3d_of(base));
}

/* A straying GPU reads its last job's uniforms again and again, until the MMU stops it. */
static void stray(struct softgpu *base)
{
    struct softv3d *gpu = v3d_of(base);
    struct softgpu_extent extent;

    if (gpu->state.stray_address &&
        !softv3d_reach(gpu, gpu->state.stray_address, SOFTGPU_READ, &extent))
        gpu->state.stray_address = 0;
}

static void forget_memory(struct softgpu *base)
{
    softv3d_forget_translations(v3d_of(base));
    softgpu_cache_flush(base, SOFTGPU_CLEAN_INVALIDATE);
}

static void power_cycle(struct softgpu *base)
{
    struct softv3d *gpu = v3d_of(base);

    softv3d_job_stop(gpu);
    forget_memory(base);
    __builtin_memset(&gpu->state, 0, sizeof(gpu->state));
}

static const struct softgpu_simulator simulator = {
    .size = sizeof(struct softv3d),
    .traits = traits,
    .init = power_cycle,
    .accepts = accepts,
    .read = read_register,
    .write = write_register,
    .irq_lines = irq_lines,
    .next_due = next_due,
    .step = step,
    .stray = stray,
    .forget_memory = forget_memory,
    .power_cycle = power_cycle,
};

const struct softgpu_profile *softv3d_profile_at(unsigned index)
{
    static const struct softgpu_profile bcm2711 = {&simulator, "v3d-bcm2711", "V3D 4.2", "bcm2711"};

    return index ? NULL : &bcm2711;
}
