/* The registers and GPU commands of a command stream front end, and its share of time. */
#include "softmali/csf/csf.h"

enum {
    CSF_ID = 0x01c,
    MCU_CONTROL = 0x700,
    MCU_STATUS = 0x704,
    CSF_LATEST_FLUSH_ID = 0x10000,
    DOORBELL_BASE = 0x80000,
    DOORBELL_STRIDE = 0x10000,
};

/* A GPU command has its type in the low byte. */
enum {
    COMMAND_SOFT_RESET = 0x101,
    COMMAND_HARD_RESET = 0x201,
    COMMAND_FLUSH_CACHES = 4,
};

#define G610_CSF_ID 0x040a0412u
#define G610_TEXTURE_FEATURES 0xc1ffff9eu
#define STATUS_ACTIVE 1u

static bool read_register(struct softmali *gpu, uint32_t offset, uint32_t *value)
{
    const struct softmali_csf *csf = &gpu->state.csf;
    const uint32_t registers[][2] = {
        {CSF_ID, G610_CSF_ID},
        {GPU_STATUS, csf->dispatch.stream ? STATUS_ACTIVE : 0},
        {TEXTURE_FEATURES_0, G610_TEXTURE_FEATURES},
        {MCU_CONTROL, csf->control},
        {MCU_STATUS, csf->status},
        {CSF_LATEST_FLUSH_ID, softmali_flush_id(gpu)},
    };

    return softgpu_look_up(registers, SOFTGPU_COUNT(registers), offset, value);
}

static void command(struct softmali *gpu, uint32_t value)
{
    uint32_t mask = gpu->state.gpu_line.mask;

    if (value == COMMAND_SOFT_RESET || value == COMMAND_HARD_RESET) {
        softmali_start_reset(gpu);
        /* panthor sleeps until the reset's interrupt, and does not unmask it again. */
        gpu->state.gpu_line.mask = mask;
    } else if (softgpu_bits(value, 0, 8) == COMMAND_FLUSH_CACHES) {
        /* Data leaves the GPU only if the L2 and the load and store caches both give it up. */
        softmali_start_clean(gpu, softgpu_bits(value, 8, 2) & softgpu_bits(value, 12, 2));
    } else {
        softgpu_report(&gpu->base, "0x%x is not a command of a GPU with command streams", value);
    }
}

static void ring(struct softmali *gpu, unsigned doorbell)
{
    struct softmali_csf *csf = &gpu->state.csf;

    if (csf->status != SOFTMALI_MCU_ON)
        return;
    csf->rung |= 1u << doorbell;
    softmali_arm(gpu, &csf->doorbell_due, 3, 20);
}

static bool write_register(struct softmali *gpu, uint32_t offset, uint32_t value)
{
    struct softmali_csf *csf = &gpu->state.csf;

    if (offset == GPU_COMMAND) {
        command(gpu, value);
    } else if (offset == MCU_CONTROL) {
        csf->control = value;
        softmali_arm(gpu, &csf->control_due, value ? 100 : 5, value ? 300 : 20);
    } else if (softgpu_within(offset, DOORBELL_BASE, SOFTMALI_CSF_REGS_SIZE - DOORBELL_BASE)) {
        if (offset % DOORBELL_STRIDE == 0 && value & 1)
            ring(gpu, (offset - DOORBELL_BASE) / DOORBELL_STRIDE);
    } else {
        return false;
    }
    return true;
}

static void wake(struct softmali *gpu)
{
    if (gpu->state.csf.status != SOFTMALI_MCU_ON)
        return;
    softmali_dispatch_wake(gpu);
    softmali_streams_wake(gpu);
}

static void complete_flush(struct softmali *gpu)
{
    softmali_cache_flush(gpu, gpu->state.csf.flush.kind);
    gpu->state.csf.flush.stream = NULL;
    softmali_streams_wake(gpu);
}

static uint64_t next_due(const struct softmali *gpu)
{
    const struct softmali_csf *csf = &gpu->state.csf;
    const uint64_t dues[] = {csf->control_due,  csf->doorbell_due, csf->flush.due,
                             csf->dispatch.due, csf->run_due,      csf->idle_due};
    uint64_t first = SOFTGPU_NEVER;

    for (unsigned i = 0; i < SOFTGPU_COUNT(dues); i++)
        first = softgpu_sooner(first, dues[i]);
    return first;
}

static bool take_due(const struct softmali *gpu, uint64_t *due)
{
    if (!softgpu_is_due(&gpu->base, *due))
        return false;
    *due = 0;
    return true;
}

static void step(struct softmali *gpu)
{
    struct softmali_csf *csf = &gpu->state.csf;
    const struct {
        uint64_t *due;
        void (*work)(struct softmali *gpu);
    } units[] = {
        {&csf->doorbell_due, softmali_serve_doorbells}, {&csf->flush.due, complete_flush},
        {&csf->dispatch.due, softmali_dispatch_step},   {&csf->run_due, softmali_streams_run},
        {&csf->idle_due, softmali_tell_idle},
    };

    if (take_due(gpu, &csf->control_due))
        softmali_mcu_obey(gpu);
    for (unsigned i = 0; i < SOFTGPU_COUNT(units); i++)
        if (take_due(gpu, units[i].due) && csf->status == SOFTMALI_MCU_ON)
            units[i].work(gpu);
}

const struct softmali_front_end softmali_csf = {
    .read = read_register,
    .write = write_register,
    .wake = wake,
    .next_due = next_due,
    .step = step,
};
