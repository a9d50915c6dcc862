/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The registers of a job-manager Mali (Bifrost, and Valhall up to v9) that actions name. */
#ifndef CODY_PROTO_CORE_MALI_H
#define CODY_PROTO_CORE_MALI_H

#include "proto/core/types.h"

#define MALI_REGS_SIZE 0x4000u

/* clang-format off */
/* X(name, offset). What identifies a GPU: the feature registers, and TILER_CONFIG after a reset. */
#define MALI_FEATURE_REGS(X) \
    X(GPU_ID, 0x000) X(L2_FEATURES, 0x004) X(CORE_FEATURES, 0x008) X(TILER_FEATURES, 0x00c) \
    X(MEM_FEATURES, 0x010) X(MMU_FEATURES, 0x014) X(AS_PRESENT, 0x018) X(JS_PRESENT, 0x01c) \
    X(AFBC_FEATURES, 0x04c) X(THREAD_MAX_THREADS, 0x0a0) X(THREAD_MAX_WORKGROUP_SIZE, 0x0a4) \
    X(THREAD_MAX_BARRIER_SIZE, 0x0a8) X(THREAD_FEATURES, 0x0ac) X(TEXTURE_FEATURES_0, 0x0b0) \
    X(TEXTURE_FEATURES_1, 0x0b4) X(TEXTURE_FEATURES_2, 0x0b8) X(TEXTURE_FEATURES_3, 0x0bc) \
    X(JS0_FEATURES, 0x0c0) X(JS1_FEATURES, 0x0c4) X(JS2_FEATURES, 0x0c8) \
    X(SHADER_PRESENT_LO, 0x100) X(SHADER_PRESENT_HI, 0x104) X(TILER_PRESENT_LO, 0x110) \
    X(TILER_PRESENT_HI, 0x114) X(L2_PRESENT_LO, 0x120) X(L2_PRESENT_HI, 0x124) \
    X(COHERENCY_FEATURES, 0x300) X(THREAD_TLS_ALLOC, 0x310) X(STACK_PRESENT_LO, 0xe00) \
    X(STACK_PRESENT_HI, 0xe04) X(TILER_CONFIG, 0xf08)

#define MALI_CONTROL_REGS(X) \
    X(GPU_INT_RAWSTAT, 0x020) X(GPU_INT_CLEAR, 0x024) X(GPU_INT_MASK, 0x028) \
    X(GPU_INT_STAT, 0x02c) X(GPU_CMD, 0x030) X(GPU_STATUS, 0x034) X(LATEST_FLUSH_ID, 0x038) \
    X(GPU_FAULT_STATUS, 0x03c) X(GPU_FAULT_ADDRESS_LO, 0x040) X(GPU_FAULT_ADDRESS_HI, 0x044) \
    X(PWR_KEY, 0x050) X(PWR_OVERRIDE0, 0x054) X(PWR_OVERRIDE1, 0x058) X(PERFCNT_BASE_LO, 0x060) \
    X(PERFCNT_BASE_HI, 0x064) X(PERFCNT_CFG, 0x068) X(PERFCNT_JM_EN, 0x06c) \
    X(PERFCNT_SHADER_EN, 0x070) X(PERFCNT_TILER_EN, 0x074) X(PERFCNT_MMU_L2_EN, 0x07c) \
    X(CYCLE_COUNT_LO, 0x090) X(CYCLE_COUNT_HI, 0x094) X(SHADER_READY_LO, 0x140) \
    X(SHADER_READY_HI, 0x144) X(TILER_READY_LO, 0x150) X(TILER_READY_HI, 0x154) \
    X(L2_READY_LO, 0x160) X(L2_READY_HI, 0x164) X(SHADER_PWRON_LO, 0x180) \
    X(TILER_PWRON_LO, 0x190) X(L2_PWRON_LO, 0x1a0) X(SHADER_PWROFF_LO, 0x1c0) \
    X(TILER_PWROFF_LO, 0x1d0) X(L2_PWROFF_LO, 0x1e0) X(SHADER_PWRTRANS_LO, 0x200) \
    X(TILER_PWRTRANS_LO, 0x210) X(L2_PWRTRANS_LO, 0x220) X(COHERENCY_ENABLE, 0x304) \
    X(JM_CONFIG, 0xf00) X(SHADER_CONFIG, 0xf04) X(L2_MMU_CONFIG, 0xf0c) \
    X(JOB_INT_RAWSTAT, 0x1000) X(JOB_INT_CLEAR, 0x1004) X(JOB_INT_MASK, 0x1008) \
    X(JOB_INT_STAT, 0x100c) X(JOB_INT_JS_STATE, 0x1010) X(MMU_INT_RAWSTAT, 0x2000) \
    X(MMU_INT_CLEAR, 0x2004) X(MMU_INT_MASK, 0x2008) X(MMU_INT_STAT, 0x200c)

/* Offsets within a job slot: see MALI_JS. */
#define MALI_SLOT_REGS(X) \
    X(JS_HEAD_LO, 0x00) X(JS_HEAD_HI, 0x04) X(JS_TAIL_LO, 0x08) X(JS_TAIL_HI, 0x0c) \
    X(JS_AFFINITY_LO, 0x10) X(JS_AFFINITY_HI, 0x14) \
    X(JS_CONFIG, 0x18) X(JS_COMMAND, 0x20) X(JS_STATUS, 0x24) X(JS_HEAD_NEXT_LO, 0x40) \
    X(JS_HEAD_NEXT_HI, 0x44) X(JS_AFFINITY_NEXT_LO, 0x50) X(JS_AFFINITY_NEXT_HI, 0x54) \
    X(JS_CONFIG_NEXT, 0x58) X(JS_COMMAND_NEXT, 0x60) X(JS_FLUSH_ID_NEXT, 0x70)

/* Offsets within an address space: see MALI_AS. */
#define MALI_SPACE_REGS(X) \
    X(AS_TRANSTAB_LO, 0x00) X(AS_TRANSTAB_HI, 0x04) X(AS_MEMATTR_LO, 0x08) X(AS_MEMATTR_HI, 0x0c) \
    X(AS_LOCKADDR_LO, 0x10) X(AS_LOCKADDR_HI, 0x14) X(AS_COMMAND, 0x18) X(AS_FAULTSTATUS, 0x1c) \
    X(AS_FAULTADDRESS_LO, 0x20) X(AS_FAULTADDRESS_HI, 0x24) X(AS_STATUS, 0x28) \
    X(AS_TRANSCFG_LO, 0x30) X(AS_TRANSCFG_HI, 0x34)

#define MALI_DECLARE(name, offset) MALI_##name = (offset),
enum mali_reg {
    MALI_FEATURE_REGS(MALI_DECLARE) MALI_CONTROL_REGS(MALI_DECLARE)
    MALI_SLOT_REGS(MALI_DECLARE) MALI_SPACE_REGS(MALI_DECLARE)
};
#undef MALI_DECLARE
/* clang-format on */

#define MALI_SLOTS 3u
#define MALI_JS_STRIDE 0x80u
#define MALI_JS(slot, reg) (0x1800u + (slot) * MALI_JS_STRIDE + (reg))
#define MALI_SPACES 16u
#define MALI_AS_STRIDE 0x40u
#define MALI_AS(space, reg) (0x2400u + (space) * MALI_AS_STRIDE + (reg))

#define MALI_GPU_IRQ_POWER_CHANGED (1u << 9)
#define MALI_GPU_IRQ_POWER_CHANGED_ALL (1u << 10)
#define MALI_JS_COMMAND_START 1u
#define MALI_JS_CONFIG_FLUSH_REDUCTION (1u << 14)

#define MALI_ARCHITECTURE(gpu_id) ((gpu_id) >> 28)
#define MALI_FIRST_VALHALL 9u

static inline bool mali_starts_job(uint32_t reg, uint32_t value)
{
    for (unsigned slot = 0; slot < MALI_SLOTS; slot++)
        if (reg == MALI_JS(slot, MALI_JS_COMMAND_NEXT))
            return value == MALI_JS_COMMAND_START;
    return false;
}

/*
 * The bits of a register that are compared. This is the whole list of what is masked as
 * nondeterministic: the driver sees every other bit, and sees these as zero.
 */
static inline uint32_t mali_stable_bits(uint32_t reg)
{
    switch (reg) {
    case MALI_LATEST_FLUSH_ID:
    case MALI_CYCLE_COUNT_LO:
    case MALI_CYCLE_COUNT_HI:
        return 0;
    case MALI_GPU_INT_RAWSTAT:
        return ~(MALI_GPU_IRQ_POWER_CHANGED | MALI_GPU_IRQ_POWER_CHANGED_ALL);
    default:
        return ~0u;
    }
}

#endif
