/* What the pseudo TA itself does with a Mali's registers. */
#ifndef CODY_CLIENT_TEE_PTA_MALI_CONTROL_H
#define CODY_CLIENT_TEE_PTA_MALI_CONTROL_H

#include <io.h>
#include <kernel/delay.h>

#include "client/tee/pta/commands.h"
#include "proto/core/mali/registers.h"

#define RESET_TIMEOUT_US 100000u

static inline bool cody_mali_reset(vaddr_t registers)
{
    uint64_t deadline = timeout_init_us(RESET_TIMEOUT_US);

    io_write32(registers + MALI_GPU_INT_CLEAR, MALI_GPU_IRQ_RESET_COMPLETED);
    io_write32(registers + MALI_GPU_CMD,
               mali_reset_command(io_read32(registers + MALI_GPU_ID), MALI_GPU_HARD_RESET));
    /* Linux may keep this thread waiting at any point, so the last look is after the deadline. */
    for (bool late = false; !late;) {
        late = timeout_elapsed(deadline);
        if (io_read32(registers + MALI_GPU_INT_RAWSTAT) & MALI_GPU_IRQ_RESET_COMPLETED)
            return true;
    }
    return false;
}

#endif
