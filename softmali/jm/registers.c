/* The registers and GPU commands that only a Mali with a job manager has. */
#include "softmali/jm/jm.h"

enum {
    COMMAND_SOFT_RESET = 1,
    COMMAND_HARD_RESET = 2,
    COMMAND_SAMPLE_COUNTERS = 4,
    COMMAND_START_CYCLES = 5,
    COMMAND_STOP_CYCLES = 6,
    COMMAND_CLEAN = 7,
    COMMAND_CLEAN_INVALIDATE = 8,
};

#define STATUS_ACTIVE 1u
#define AMLOGIC_OVERRIDE 0x200fffu
#define SHADER_CONFIG_VAR_ALGORITHM (1u << 29)
#define COHERENCY_ACE 2u
#define G71_ID 0x60a0u

static uint32_t coherency_features(const struct softmali *gpu)
{
    if (gpu->profile->gpu_id >> 16 != G71_ID)
        return 0;
    /* The G71 also reports the protocols that JM_CONFIG forces. */
    return COHERENCY_ACE | softgpu_bits(gpu->state.control.jm_config, 2, 2);
}

static bool is_active(const struct softmali *gpu)
{
    for (unsigned i = 0; i < SOFTMALI_SLOTS; i++)
        if (gpu->state.slots[i].phase != SOFTMALI_IDLE)
            return true;
    return false;
}

/* The registers that hold what is written to them. */
static uint32_t *setting_at(struct softmali_control *control, uint32_t offset)
{
    switch (offset) {
    case JM_CONFIG:
        return &control->jm_config;
    case SHADER_CONFIG:
        return &control->shader_config;
    case TILER_CONFIG:
        return &control->tiler_config;
    case L2_MMU_CONFIG:
        return &control->l2_mmu_config;
    default:
        return NULL;
    }
}

static bool is_slot_register(uint32_t offset)
{
    return softgpu_within(offset, JS_BASE, SOFTMALI_SLOTS * JS_STRIDE);
}

/* Every GPU has the G71's texture and slot features. */
static bool read_register(struct softmali *gpu, uint32_t offset, uint32_t *value)
{
    const uint32_t *setting = setting_at(&gpu->state.control, offset);
    const uint32_t others[][2] = {
        {JS_PRESENT, (1u << SOFTMALI_SLOTS) - 1},
        {GPU_STATUS, is_active(gpu) ? STATUS_ACTIVE : 0},
        {LATEST_FLUSH_ID, softmali_flush_id(gpu)},
        {TEXTURE_FEATURES_0, 0xffffffff},
        {TEXTURE_FEATURES_1, 0x00ff0fff},
        {TEXTURE_FEATURES_2, 0xfe3fffff},
        {JS0_FEATURES, 0x20e},
        {JS1_FEATURES, 0x4fe},
        {JS2_FEATURES, 0x07e},
        {COHERENCY_FEATURES, coherency_features(gpu)},
        {JOB_IRQ_JS_STATE, gpu->state.sampled_slots},
    };

    if (setting)
        *value = *setting;
    else if (is_slot_register(offset))
        *value = softmali_slot_read(gpu, (offset - JS_BASE) / JS_STRIDE, offset % JS_STRIDE);
    else
        return softgpu_look_up(others, SOFTGPU_COUNT(others), offset, value);
    return true;
}

static void command(struct softmali *gpu, uint32_t value)
{
    struct softmali_control *control = &gpu->state.control;

    switch (value) {
    case COMMAND_SOFT_RESET:
    case COMMAND_HARD_RESET:
        softmali_start_reset(gpu);
        break;
    case COMMAND_SAMPLE_COUNTERS:
        gpu->state.gpu_line.raw |= GPU_IRQ_SAMPLE_COMPLETED;
        break;
    case COMMAND_START_CYCLES:
    case COMMAND_STOP_CYCLES:
        control->cycles = softmali_cycles(gpu);
        control->counting_since = value == COMMAND_START_CYCLES ? gpu->base.now : 0;
        break;
    case COMMAND_CLEAN:
    case COMMAND_CLEAN_INVALIDATE:
        softmali_start_clean(gpu,
                             value == COMMAND_CLEAN ? SOFTGPU_CLEAN : SOFTGPU_CLEAN_INVALIDATE);
        break;
    default:
        break;
    }
}

static bool write_register(struct softmali *gpu, uint32_t offset, uint32_t value)
{
    uint32_t *setting = setting_at(&gpu->state.control, offset);

    if (setting)
        *setting = value;
    else if (offset == GPU_COMMAND)
        command(gpu, value);
    else if (is_slot_register(offset))
        softmali_slot_write(gpu, (offset - JS_BASE) / JS_STRIDE, offset % JS_STRIDE, value);
    else
        return false;
    return true;
}

static uint64_t next_due(const struct softmali *gpu)
{
    uint64_t first = SOFTGPU_NEVER;

    for (unsigned i = 0; i < SOFTMALI_SLOTS; i++)
        first = softgpu_sooner(first, gpu->state.slots[i].due);
    return first;
}

bool softmali_check_errata(const struct softmali *gpu, struct softmali_fault *fault)
{
    const struct softmali_control *control = &gpu->state.control;

    if (softmali_architecture_version(gpu->profile) == 9 &&
        !(control->shader_config & SHADER_CONFIG_VAR_ALGORITHM))
        return softmali_fail(fault, EXCEPTION_JOB_CONFIG,
                             "a G57 needs bit 29 of SHADER_CONFIG set after each reset");
    if (gpu->profile->needs_power_override && control->power_override != AMLOGIC_OVERRIDE)
        return softmali_fail(fault, EXCEPTION_JOB_POWER,
                             "an Amlogic SoC needs PWR_KEY and PWR_OVERRIDE1 set after each reset");
    return true;
}

const struct softmali_front_end softmali_jm = {
    .read = read_register,
    .write = write_register,
    .acknowledge = softmali_slots_acknowledge,
    .wake = softmali_slots_wake,
    .next_due = next_due,
    .step = softmali_slots_step,
};
