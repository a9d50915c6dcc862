/* A simulated GPU in its SoC: its registers behind the control register, its DMA and its time. */
#ifndef SIMBOARD_DEVICE_BOARD_H
#define SIMBOARD_DEVICE_BOARD_H

#include "base/error.h"
#include "base/memory.h"
#include "softgpu/catalog/catalog.h"

struct board {
    const struct board_soc *soc;
    struct softgpu *gpu;
    struct cody_threads *threads;
    struct cody_buffer banks; /* the guest's memory */
    uint32_t control;         /* simboard/soc/control.h */
    uint32_t firewall, protected_start, protected_size;
    double last_access; /* in seconds */
    uint64_t faults_told;
};

/* The board must not move afterwards. `settings` are the simulator's, or NULL. */
bool board_open(struct board *board, const char *profile, const char *settings,
                struct cody_error *error);
void board_close(struct board *board);

uint32_t board_read(struct board *board, uint32_t offset);
void board_write(struct board *board, uint32_t offset, uint32_t value);
bool board_interrupts(const struct board *board);
bool board_is_busy(const struct board *board);
/* Skips to the next thing that the GPU does by itself, and does it. */
void board_step(struct board *board);

/* Makes part of a file the memory at a physical address. Returns false with errno set. */
bool board_map(struct board *board, uint64_t address, uint64_t size, int file, uint64_t offset);
/* Removes each bank that starts within the range. */
void board_unmap(struct board *board, uint64_t address, uint64_t size);

#endif
