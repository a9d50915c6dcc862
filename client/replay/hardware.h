/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The commands and bit fields of a job-manager Mali that the verifier and the nano driver name. */
#ifndef CODY_CLIENT_REPLAY_HARDWARE_H
#define CODY_CLIENT_REPLAY_HARDWARE_H

#include "proto/core/mali.h"

enum mali_gpu_command {
    MALI_GPU_SOFT_RESET = 1,
    MALI_GPU_HARD_RESET = 2,
    MALI_GPU_CLEAN_CACHES = 7,
    MALI_GPU_CLEAN_INVALIDATE_CACHES = 8,
};

enum mali_space_command {
    MALI_AS_UPDATE = 1,
    MALI_AS_LOCK = 2,
    MALI_AS_FLUSH_MEM = 5,
};

#define MALI_GPU_IRQ_RESET_COMPLETED (1u << 8)
#define MALI_JOB_IRQ_FAILED 0xffff0000u

#define MALI_PHYSICAL_BITS(mmu_features) ((mmu_features) >> 8 & 0xffu)

#define MALI_SHADER_TLS_HASH (1u << 17)
#define MALI_SHADER_VAR_ALGORITHM (1u << 29)
#define MALI_JM_FORCE_COHERENCY (3u << 2)
#define MALI_JM_IDVS_GROUP_SIZE (0xfu << 16)
#define MALI_PWR_KEY_UNLOCK 0x2968a819u
#define MALI_PWR_AMLOGIC_OVERRIDE 0x200fffu

#define MALI_JS_CONFIG_SPACE 0xfu
#define MALI_JS_CONFIG_FLUSHES (3u << 8 | 3u << 12) /* clean and invalidate, at start and end */
#define MALI_JS_CONFIG_CHAIN_FLAG (1u << 11)
#define MALI_JS_CONFIG_PRIORITY (0xfu << 16)
#define MALI_JS_STOP_COMMANDS 3u /* none, soft and hard fit in these bits */
#define MALI_JOB_ALIGNMENT 64u

#define MALI_AS_ACTIVE 1u
#define MALI_AS_MEMATTR 0x888d88u
#define MALI_AS_TRANSCFG_LEGACY 0u
#define MALI_AS_TRANSTAB_WALK 7u /* translate by tables, read through the inner cache */
#define MALI_AS_LOCK_4G 31u      /* log2 of the region's size, less one */

static inline bool mali_resets(uint32_t reg, uint32_t value)
{
    return reg == MALI_GPU_CMD && (value == MALI_GPU_SOFT_RESET || value == MALI_GPU_HARD_RESET);
}

/* A register of a job slot or an address space, as the same register of unit 0 and its unit. */
struct mali_place {
    uint32_t reg;
    uint32_t slot;
    uint32_t space;
};

static inline struct mali_place mali_place_of(uint32_t reg)
{
    struct mali_place place = {.reg = reg};

    if (reg >= MALI_JS(0, 0) && reg < MALI_JS(MALI_SLOTS, 0))
        place.slot = (reg - MALI_JS(0, 0)) / MALI_JS_STRIDE;
    else if (reg >= MALI_AS(0, 0) && reg < MALI_AS(MALI_SPACES, 0))
        place.space = (reg - MALI_AS(0, 0)) / MALI_AS_STRIDE;
    place.reg -= place.slot * MALI_JS_STRIDE + place.space * MALI_AS_STRIDE;
    return place;
}

#endif
