/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the module itself does with a Mali's registers: resets it, and asks what it is. */
#ifndef CODY_CLIENT_MODULE_MALI_CONTROL_H
#define CODY_CLIENT_MODULE_MALI_CONTROL_H

#include <linux/iopoll.h>

#include "client/module/module.h"
#include "proto/core/mali/registers.h"

#define RESET_PAUSE_US 10
#define RESET_TIMEOUT_US 100000

static inline u32 cody_mali_id(void __iomem *registers)
{
    return readl(registers + MALI_GPU_ID);
}

static inline u32 cody_mali_address_bits(void __iomem *registers)
{
    return MALI_PHYSICAL_BITS(readl(registers + MALI_MMU_FEATURES));
}

static inline bool cody_mali_try_reset(void __iomem *registers, enum mali_reset kind)
{
    u32 status;

    writel(MALI_GPU_IRQ_RESET_COMPLETED, registers + MALI_GPU_INT_CLEAR);
    writel(mali_reset_command(cody_mali_id(registers), kind), registers + MALI_GPU_CMD);
    return !readl_poll_timeout(registers + MALI_GPU_INT_RAWSTAT, status,
                               status & MALI_GPU_IRQ_RESET_COMPLETED, RESET_PAUSE_US,
                               RESET_TIMEOUT_US);
}

/* Returns whether the GPU has stopped for certain. The next driver finds no line up. */
static inline bool cody_mali_reset(void __iomem *registers)
{
    bool stopped = cody_mali_try_reset(registers, MALI_GPU_SOFT_RESET) ||
                   cody_mali_try_reset(registers, MALI_GPU_HARD_RESET);

    writel(0, registers + MALI_GPU_INT_MASK);
    writel(0, registers + MALI_JOB_INT_MASK);
    writel(0, registers + MALI_MMU_INT_MASK);
    writel(~0u, registers + MALI_GPU_INT_CLEAR);
    return stopped;
}

static const struct cody_kind cody_mali_kind = {
    .windows = 1,
    .lines = {"job", "mmu", "gpu"},
    .id_name = "GPU_ID",
    .id = cody_mali_id,
    .address_bits = cody_mali_address_bits,
    .reset = cody_mali_reset,
};

#endif
