/* The GPU as a whole: its life, the decoding of register addresses, interrupt lines and time. */
#include "softmali/compute.h"

static void init(struct softgpu *base)
{
    struct softmali *gpu = softmali_of(base);

    gpu->profile = (const struct softmali_profile *)base->profile;
    gpu->front_end = softmali_has_csf(gpu->profile) ? &softmali_csf : &softmali_jm;
    base->settings.max_workgroup = softmali_max_workgroup(gpu->profile);
    /* Until the first reset, the address spaces are as some earlier user left them. */
    for (unsigned i = 0; i < SOFTMALI_SPACES; i++) {
        struct softmali_space *space = &gpu->state.spaces[i];

        space->transtab = space->latched_transtab = softgpu_random(&gpu->base) >> 24 | 3;
    }
}

void softmali_forget_memory(struct softmali *gpu)
{
    for (unsigned i = 0; i < SOFTMALI_SPACES; i++)
        softmali_tlb_invalidate(gpu, i, 0, UINT64_MAX);
    softmali_cache_flush(gpu, SOFTGPU_CLEAN_INVALIDATE);
}

static void forget_memory(struct softgpu *base)
{
    softmali_forget_memory(softmali_of(base));
}

static void power_cycle(struct softgpu *base)
{
    struct softmali *gpu = softmali_of(base);

    softmali_compute_stop(gpu);
    softmali_forget_memory(gpu);
    __builtin_memset(&gpu->state, 0, sizeof(gpu->state));
}

static struct softmali_line *line_at(struct softmali *gpu, uint32_t offset)
{
    switch (offset - offset % IRQ_REGS_SIZE) {
    case GPU_IRQ_BASE:
        return &gpu->state.gpu_line;
    case JOB_IRQ_BASE:
        return &gpu->state.job_line;
    case MMU_IRQ_BASE:
        return &gpu->state.mmu_line;
    default:
        return NULL;
    }
}

static uint32_t line_read(const struct softmali_line *line, uint32_t offset)
{
    switch (offset) {
    case IRQ_RAWSTAT:
        return line->raw;
    case IRQ_MASK:
        return line->mask;
    case IRQ_STATUS:
        return line->raw & line->mask;
    default:
        return 0;
    }
}

static void line_write(struct softmali_line *line, uint32_t offset, uint32_t value)
{
    if (offset == IRQ_RAWSTAT)
        line->raw |= value;
    else if (offset == IRQ_CLEAR)
        line->raw &= ~value;
    else if (offset == IRQ_MASK)
        line->mask = value;
}

__attribute__((nonnull)) static uint32_t read_register(struct softgpu *base, uint32_t offset)
{
    struct softmali *gpu = softmali_of(base);
    const struct softmali_line *line = line_at(gpu, offset);
    uint32_t value = 0;

    if (line)
        return line_read(line, offset % IRQ_REGS_SIZE);
    if (gpu->front_end->read(gpu, offset, &value))
        return value;
    if (softgpu_within(offset, AS_BASE, SOFTMALI_SPACES * AS_STRIDE))
        return softmali_space_read(gpu, (offset - AS_BASE) / AS_STRIDE, offset % AS_STRIDE);
    if (softgpu_within(offset, POWER_PRESENT, POWER_END - POWER_PRESENT))
        return softmali_power_read(gpu, offset);
    return softmali_control_read(gpu, offset);
}

static void write_block(struct softmali *gpu, uint32_t offset, uint32_t value)
{
    if (softgpu_within(offset, AS_BASE, SOFTMALI_SPACES * AS_STRIDE))
        softmali_space_write(gpu, (offset - AS_BASE) / AS_STRIDE, offset % AS_STRIDE, value);
    else if (softgpu_within(offset, POWER_PRESENT, POWER_END - POWER_PRESENT))
        softmali_power_write(gpu, offset, value);
    else if (!gpu->front_end->write(gpu, offset, value))
        softmali_control_write(gpu, offset, value);
}

__attribute__((nonnull)) static void write_register(struct softgpu *base, uint32_t offset,
                                                    uint32_t value)
{
    struct softmali *gpu = softmali_of(base);
    struct softmali_line *line = line_at(gpu, offset);

    if (line)
        line_write(line, offset % IRQ_REGS_SIZE, value);
    else if (gpu->state.control.reset_due && offset != GPU_COMMAND)
        softgpu_report(&gpu->base, "register 0x%x was written before the reset had completed",
                       offset);
    else
        write_block(gpu, offset, value);
    if (offset == JOB_IRQ_BASE + IRQ_CLEAR && gpu->front_end->acknowledge)
        gpu->front_end->acknowledge(gpu, value);
}

static unsigned irq_lines(const struct softgpu *base)
{
    const struct softmali_state *state = &((const struct softmali *)base)->state;

    return (line_read(&state->job_line, IRQ_STATUS) ? SOFTMALI_IRQ_JOB : 0) |
           (line_read(&state->mmu_line, IRQ_STATUS) ? SOFTMALI_IRQ_MMU : 0) |
           (line_read(&state->gpu_line, IRQ_STATUS) ? SOFTMALI_IRQ_GPU : 0);
}

static uint64_t next_due(const struct softgpu *base)
{
    const struct softmali *gpu = (const struct softmali *)base;
    const struct softmali_state *state = &gpu->state;
    uint64_t first = softgpu_sooner(gpu->front_end->next_due(gpu), state->control.reset_due);

    first = softgpu_sooner(first, state->control.clean_due);
    for (unsigned i = 0; i < SOFTMALI_DOMAINS; i++)
        first = softgpu_sooner(first, state->power[i].due);
    for (unsigned i = 0; i < SOFTMALI_SPACES; i++)
        first = softgpu_sooner(first, state->spaces[i].due);
    return first;
}

static void step(struct softgpu *base)
{
    struct softmali *gpu = softmali_of(base);

    softmali_control_step(gpu);
    softmali_power_step(gpu);
    softmali_spaces_step(gpu);
    gpu->front_end->step(gpu);
}

const struct softgpu_simulator softmali_simulator = {
    .size = sizeof(struct softmali),
    .traits = softmali_traits,
    .init = init,
    .read = read_register,
    .write = write_register,
    .irq_lines = irq_lines,
    .next_due = next_due,
    .step = step,
    .stray = softmali_inject_while_idle,
    .forget_memory = forget_memory,
    .power_cycle = power_cycle,
};
