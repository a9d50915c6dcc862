/* Flushes of the cache, and the id that counts them. */
#include "softmali/device.h"

#define FIRST_FLUSH_ID 0xffffe0u
#define FLUSH_ID_MASK 0xffffffu

uint32_t softmali_flush_id(const struct softmali *gpu)
{
    return (FIRST_FLUSH_ID + gpu->state.flushes) & FLUSH_ID_MASK;
}

bool softmali_flush_is_spared(const struct softmali *gpu, uint32_t id)
{
    return id && id != softmali_flush_id(gpu);
}

void softmali_cache_flush(struct softmali *gpu, unsigned kind)
{
    if (kind & SOFTGPU_CLEAN)
        softgpu_cache_flush(&gpu->base, kind);
    gpu->state.flushes += kind == SOFTGPU_CLEAN_INVALIDATE;
}
