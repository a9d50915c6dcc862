/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The registers and bit fields of Broadcom's V3D 4.2. Its two windows are one space here, as they
 * are in a BCM2711: the hub's registers, and from V3D_CORE_WINDOW on the core's.
 */
#ifndef CODY_PROTO_CORE_V3D_REGISTERS_H
#define CODY_PROTO_CORE_V3D_REGISTERS_H

#include "proto/core/types.h"

#define V3D_CORE_WINDOW 0x4000u
#define V3D_REGS_SIZE 0x8000u

/* clang-format off */
/* X(name, offset) */
#define V3D_REGS(X) \
    X(HUB_AXICFG, 0x0000) X(HUB_UIFCFG, 0x0004) X(HUB_IDENT0, 0x0008) X(HUB_IDENT1, 0x000c) \
    X(HUB_IDENT2, 0x0010) X(HUB_IDENT3, 0x0014) X(HUB_INT_STS, 0x0050) X(HUB_INT_SET, 0x0054) \
    X(HUB_INT_CLR, 0x0058) X(HUB_INT_MSK_STS, 0x005c) X(HUB_INT_MSK_SET, 0x0060) \
    X(HUB_INT_MSK_CLR, 0x0064) X(TFU_ICFG, 0x0408) X(MMUC_CONTROL, 0x1000) X(MMU_CTL, 0x1200) \
    X(MMU_PT_PA_BASE, 0x1204) X(MMU_ADDR_CAP, 0x1214) X(MMU_BYPASS_START, 0x121c) \
    X(MMU_BYPASS_END, 0x1220) X(MMU_VIO_ID, 0x122c) X(MMU_ILLEGAL_ADDR, 0x1230) \
    X(MMU_VIO_ADDR, 0x1234) X(MMU_DEBUG_INFO, 0x1238) \
    X(CORE_IDENT0, 0x4000) X(CORE_IDENT1, 0x4004) X(CORE_IDENT2, 0x4008) X(MISCCFG, 0x4018) \
    X(SLCACTL, 0x4024) X(L2TCACTL, 0x4030) X(L2TFLSTA, 0x4034) X(L2TFLEND, 0x4038) \
    X(CORE_INT_STS, 0x4050) X(CORE_INT_SET, 0x4054) X(CORE_INT_CLR, 0x4058) \
    X(CORE_INT_MSK_STS, 0x405c) X(CORE_INT_MSK_SET, 0x4060) X(CORE_INT_MSK_CLR, 0x4064) \
    X(CLE_CT0QEA, 0x4168) X(CLE_CT1QEA, 0x416c) X(PTB_BPOA, 0x4308) X(PCTR_EN, 0x4650) \
    X(GMP_CFG, 0x4804) X(GMP_TABLE_ADDR, 0x4810) X(CSD_STATUS, 0x4900) X(CSD_CFG0, 0x4904) \
    X(CSD_CFG1, 0x4908) X(CSD_CFG2, 0x490c) X(CSD_CFG3, 0x4910) X(CSD_CFG4, 0x4914) \
    X(CSD_CFG5, 0x4918) X(CSD_CFG6, 0x491c) X(CSD_CURRENT_CFG4, 0x4930) X(ERR_STAT, 0x4f20)

#define V3D_DECLARE(name, offset) V3D_##name = (offset),
enum v3d_reg { V3D_REGS(V3D_DECLARE) };

/* X(name). An identity's features, in order. HUB_IDENT1 has the version, and so names the model. */
#define V3D_IDENTITY(X) \
    X(HUB_IDENT1) X(HUB_IDENT0) X(HUB_IDENT2) X(HUB_IDENT3) X(HUB_UIFCFG) X(MMU_DEBUG_INFO) \
    X(CORE_IDENT0) X(CORE_IDENT1) X(CORE_IDENT2)

#define V3D_FEATURE_INDEX(name) V3D_FEATURE_##name,
enum v3d_feature { V3D_IDENTITY(V3D_FEATURE_INDEX) V3D_FEATURES };
/* clang-format on */

#define V3D_VERSION_OF(hub_ident1) (((hub_ident1) & 0xfu) * 10 + ((hub_ident1) >> 4 & 0xfu))
#define V3D_CORE_COUNT(hub_ident1) ((hub_ident1) >> 8 & 0xfu)
#define V3D_PHYSICAL_BITS(debug_info) (30 + ((debug_info) >> 8 & 0xfu))
#define V3D_VIRTUAL_BITS(debug_info) (30 + ((debug_info) >> 4 & 0xfu))

/* The hub's interrupts: the MMU's three faults, and all that the driver unmasks. */
#define V3D_HUB_OVER_CAP (1u << 3)
#define V3D_HUB_INVALID_ENTRY (1u << 4)
#define V3D_HUB_WRITE_VIOLATION (1u << 5)
#define V3D_HUB_MMU_FAULTS (V3D_HUB_OVER_CAP | V3D_HUB_INVALID_ENTRY | V3D_HUB_WRITE_VIOLATION)
#define V3D_HUB_TFU_DONE (1u << 1)
#define V3D_HUB_HANDLED (V3D_HUB_MMU_FAULTS | V3D_HUB_TFU_DONE)

/* The core's. No dispatch raises any of the driver's others. */
#define V3D_CORE_CSD_DONE (1u << 7)
#define V3D_CORE_GRAPHICS_EVENTS                                                                   \
    7u /* a frame rendered, a list binned, the binner out of memory                                \
        */
#define V3D_CORE_GMP_VIOLATION (1u << 5)
#define V3D_CORE_HANDLED (V3D_CORE_CSD_DONE | V3D_CORE_GRAPHICS_EVENTS | V3D_CORE_GMP_VIOLATION)

#define V3D_MMUC_ENABLE (1u << 0)
#define V3D_MMUC_FLUSH (1u << 1)
#define V3D_MMUC_FLUSHING (1u << 2)

/* MMU_CTL. Without V3D_MMU_ENABLE, which a reset clears, the GPU's addresses are physical. */
#define V3D_MMU_ENABLE (1u << 0)
#define V3D_MMU_TLB_CLEAR (1u << 2)
#define V3D_MMU_TLB_CLEARING (1u << 7)
#define V3D_MMU_CHECK_VALID (1u << 16)
#define V3D_MMU_ABORT_AND_INTERRUPT (3u << 10 | 3u << 18 | 3u << 25) /* on each kind of fault */
#define V3D_MMU_FAULTS_SEEN (1u << 12 | 1u << 20 | 1u << 27)         /* writing one clears it */
#define V3D_MMU_SETTINGS (V3D_MMU_ENABLE | V3D_MMU_CHECK_VALID | V3D_MMU_ABORT_AND_INTERRUPT)
#define V3D_MMU_REDIRECT (1u << 31) /* in MMU_ILLEGAL_ADDR, beside the scratch page's number */

/* L2TCACTL's commands. The lowest bit of each reads as 1 until it is done. */
#define V3D_L2T_BUSY 1u
#define V3D_L2T_FLUSH V3D_L2T_BUSY             /* writes back, and invalidates */
#define V3D_L2T_CLEAN (V3D_L2T_BUSY | 2u << 1) /* writes back */
#define V3D_L2T_DRAIN_COMBINER (1u << 8)       /* the TMU's stores go to the L2T */
#define V3D_SLICES_INVALIDATE 0x0f0f0f0fu      /* SLCACTL: the four caches of every slice */

#define V3D_CSD_BUSY 3u /* CSD_STATUS: a dispatch is queued, or runs */

/* A dispatch is CSD_CFG0 to 6. The first three have an axis each, and writing CFG0 starts it. */
#define V3D_CSD_WORDS 7u
#define V3D_CSD_COUNT_SHIFT 16u /* the workgroups on an axis; below, the first one's number */
#define V3D_CSD_LANES 16u       /* of a batch */
#define V3D_CSD_GROUP_SIZE(cfg3) ((((cfg3) - 1) & 0xffu) + 1)
#define V3D_CSD_SUPERGROUP_SIZE(cfg3) (((((cfg3) >> 8) - 1) & 0xfu) + 1) /* in workgroups */
#define V3D_CSD_BATCHES_SHIFT 12u /* a supergroup's, less 1 */
#define V3D_CSD_CODE_FLAGS 7u     /* in CFG5, below the code's address */

static inline bool v3d_starts_job(uint32_t reg)
{
    return reg == V3D_CSD_CFG0;
}

#endif
