/* What the host's threads need to run any GPU's compute job. */
#ifndef SOFTGPU_WORKERS_H
#define SOFTGPU_WORKERS_H

#include "softgpu/device.h"

#define SOFTGPU_EACH_LANE(lane, lanes)                                                             \
    for (uint64_t rest_ = (lanes), (lane); rest_ && ((lane) = __builtin_ctzll(rest_), true);       \
         rest_ &= rest_ - 1)

/* How many there may be. */
unsigned softgpu_most_workers(const struct softgpu *gpu);
/* The widest vectors that the host has and the settings allow: 128, 256 or 512 bits. */
unsigned softgpu_vector_bits(const struct softgpu *gpu);
/* Calls `work` once for each index below `count`, on the host's threads. */
void softgpu_run_workers(struct softgpu *gpu, void (*work)(void *argument, unsigned index),
                         void *argument, unsigned count);
/* Which of `count` parts of a job has this turn. The seed is below 2^63. */
uint64_t softgpu_shuffled(uint64_t turn, uint64_t count, uint64_t seed);
/* For a register that nothing has written. */
uint32_t softgpu_garbage(struct softgpu *gpu);
void softgpu_add_counts(struct softgpu_counts *sum, const struct softgpu_counts *counts);

#endif
