#include "softgpu/workers.h"

#define SHUFFLE_BLOCK 16u

unsigned softgpu_most_workers(const struct softgpu *gpu)
{
    return SOFTGPU_MIN(SOFTGPU_MAX(gpu->host.workers, 1), gpu->settings.workers);
}

unsigned softgpu_vector_bits(const struct softgpu *gpu)
{
    unsigned most = gpu->settings.vector_bits;

#ifdef SOFTGPU_X86_VECTORS
    if (most >= 512 && __builtin_cpu_supports("avx512dq"))
        return 512;
    if (most >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return 256;
#endif
    return SOFTGPU_MIN(most, 128);
}

void softgpu_run_workers(struct softgpu *gpu, void (*work)(void *argument, unsigned index),
                         void *argument, unsigned count)
{
    if (count > 1)
        gpu->host.parallel(gpu->host.context, work, argument, count);
    else
        work(argument, 0);
}

/* Parts start somewhere and are mixed within blocks: out of order, yet kind to a host's cache. */
uint64_t softgpu_shuffled(uint64_t turn, uint64_t count, uint64_t seed)
{
    uint64_t part = (turn + seed / SHUFFLE_BLOCK) % count;

    if ((part | (SHUFFLE_BLOCK - 1)) >= count)
        return part;
    return part ^ (seed % SHUFFLE_BLOCK | 1);
}

/* Ordinary floats, since subnormal ones in idle lanes would slow the host. */
uint32_t softgpu_garbage(struct softgpu *gpu)
{
    return ((uint32_t)softgpu_random(gpu) & 0x87ffffffu) | 0x40000000u;
}

void softgpu_add_counts(struct softgpu_counts *sum, const struct softgpu_counts *counts)
{
    sum->instructions += counts->instructions;
    sum->multiply_adds += counts->multiply_adds;
    sum->bytes_read += counts->bytes_read;
    sum->bytes_fetched += counts->bytes_fetched;
    sum->bytes_written += counts->bytes_written;
    sum->spilling_threads += counts->spilling_threads;
}
