/* The GPU control block: feature registers, configuration, resets and the other GPU commands. */
#include "softmali/compute.h"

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
#define POWER_KEY_UNLOCK 0x2968a819u
#define AMLOGIC_OVERRIDE 0x200fffu
#define SHADER_CONFIG_VAR_ALGORITHM (1u << 29)
#define COHERENCY_ACE 2u
#define G71_ID 0x60a0u

uint64_t softmali_cycles(const struct softmali *gpu)
{
    const struct softmali_control *control = &gpu->state.control;

    return control->cycles + (control->counting_since ? gpu->now - control->counting_since : 0);
}

static uint32_t coherency_features(const struct softmali *gpu)
{
    if (gpu->profile->gpu_id >> 16 != G71_ID)
        return 0;
    /* The G71 also reports the protocols that JM_CONFIG forces. */
    return COHERENCY_ACE | softmali_bits(gpu->state.control.jm_config, 2, 2);
}

/* Where a profile has no value, every GPU has the G71's. */
static uint32_t read_feature(const struct softmali_profile *profile, uint32_t offset)
{
    const uint32_t features[][2] = {
        {GPU_ID, profile->gpu_id},
        {L2_FEATURES, profile->l2_features},
        {CORE_FEATURES, profile->core_features},
        {TILER_FEATURES, profile->tiler_features},
        {MEM_FEATURES, profile->mem_features},
        {MMU_FEATURES, profile->mmu_features},
        {AS_PRESENT, (1u << SOFTMALI_SPACES) - 1},
        {JS_PRESENT, (1u << SOFTMALI_SLOTS) - 1},
        {THREAD_MAX_THREADS, profile->max_threads},
        {THREAD_MAX_WORKGROUP_SIZE, softmali_max_workgroup(profile)},
        {THREAD_MAX_BARRIER_SIZE, softmali_max_workgroup(profile)},
        {THREAD_FEATURES, profile->thread_features},
        {TEXTURE_FEATURES_0, 0xffffffff},
        {TEXTURE_FEATURES_1, 0x00ff0fff},
        {TEXTURE_FEATURES_2, 0xfe3fffff},
        {JS0_FEATURES, 0x20e},
        {JS1_FEATURES, 0x4fe},
        {JS2_FEATURES, 0x07e},
    };

    for (unsigned i = 0; i < SOFTMALI_COUNT(features); i++)
        if (features[i][0] == offset)
            return features[i][1];
    return 0;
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
    case COHERENCY_ENABLE:
        return &control->coherency;
    case PWR_OVERRIDE1:
        return &control->power_override;
    default:
        return NULL;
    }
}

static bool is_active(const struct softmali *gpu)
{
    for (unsigned i = 0; i < SOFTMALI_SLOTS; i++)
        if (gpu->state.slots[i].phase != SOFTMALI_IDLE)
            return true;
    return false;
}

uint32_t softmali_control_read(struct softmali *gpu, uint32_t offset)
{
    const uint32_t *setting = setting_at(&gpu->state.control, offset);

    switch (offset) {
    case GPU_STATUS:
        return is_active(gpu) ? STATUS_ACTIVE : 0;
    case LATEST_FLUSH_ID:
        return softmali_flush_id(gpu);
    case CYCLE_COUNT_LO:
    case CYCLE_COUNT_HI:
        return softmali_get_half(softmali_cycles(gpu), offset);
    case COHERENCY_FEATURES:
        return coherency_features(gpu);
    default:
        return setting ? *setting : read_feature(gpu->profile, offset);
    }
}

static void reset(struct softmali *gpu)
{
    softmali_compute_stop(gpu);
    softmali_forget_memory(gpu);
    __builtin_memset(&gpu->state, 0, sizeof(gpu->state));
    gpu->state.control.reset_due = softmali_after(gpu, 15 * SOFTMALI_US, 40 * SOFTMALI_US);
}

static void command(struct softmali *gpu, uint32_t value)
{
    struct softmali_control *control = &gpu->state.control;

    switch (value) {
    case COMMAND_SOFT_RESET:
    case COMMAND_HARD_RESET:
        reset(gpu);
        break;
    case COMMAND_SAMPLE_COUNTERS:
        gpu->state.gpu_line.raw |= GPU_IRQ_SAMPLE_COMPLETED;
        break;
    case COMMAND_START_CYCLES:
    case COMMAND_STOP_CYCLES:
        control->cycles = softmali_cycles(gpu);
        control->counting_since = value == COMMAND_START_CYCLES ? gpu->now : 0;
        break;
    case COMMAND_CLEAN:
    case COMMAND_CLEAN_INVALIDATE:
        control->clean_kind |= value == COMMAND_CLEAN ? SOFTMALI_CLEAN : SOFTMALI_CLEAN_INVALIDATE;
        control->clean_due = softmali_after(gpu, 3 * SOFTMALI_US, 6 * SOFTMALI_US);
        break;
    default:
        break;
    }
}

void softmali_control_write(struct softmali *gpu, uint32_t offset, uint32_t value)
{
    struct softmali_control *control = &gpu->state.control;
    uint32_t *setting = setting_at(control, offset);

    if (offset == GPU_COMMAND)
        command(gpu, value);
    else if (offset == PWR_KEY)
        control->power_key = value == POWER_KEY_UNLOCK;
    else if (setting && (offset != PWR_OVERRIDE1 || control->power_key))
        *setting = value;
}

void softmali_control_step(struct softmali *gpu)
{
    struct softmali_control *control = &gpu->state.control;

    if (softmali_is_due(gpu, control->reset_due)) {
        control->reset_due = 0;
        gpu->state.gpu_line.raw |= GPU_IRQ_RESET_COMPLETED;
    }
    if (softmali_is_due(gpu, control->clean_due)) {
        softmali_cache_flush(gpu, control->clean_kind);
        control->clean_due = control->clean_kind = 0;
        gpu->state.gpu_line.raw |= GPU_IRQ_CLEAN_COMPLETED;
    }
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
