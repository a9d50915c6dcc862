/*
 * The GPU's data cache, which is not coherent with the CPU.
 *
 * The GPU works in place, on the host's pages, and only notes which ranges it holds. It is the
 * CPU's accesses that are bent: a write to a held range waits until the GPU invalidates, and a read
 * of a dirty range brings nothing new. So being strict costs a shader nothing.
 */
#include "softgpu/device.h"

struct softgpu_hidden_write {
    struct softgpu_hidden_write *next;
    uint8_t *memory;
    size_t size;
    uint8_t bytes[];
};

void softgpu_cache_hold(struct softgpu *gpu, const struct softgpu_extent *extent, bool dirty)
{
    struct softgpu_cache *cache = &gpu->cache;
    uintptr_t start = (uintptr_t)extent->memory, end = start + (extent->end - extent->start);

    if (extent->rights & SOFTGPU_UNCACHED)
        return;
    for (unsigned i = 0; i < cache->count; i++) {
        struct softgpu_held *held = &cache->held[i];

        if (held->dirty == dirty && start <= held->end && held->start <= end) {
            held->start = SOFTGPU_MIN(held->start, start);
            held->end = SOFTGPU_MAX(held->end, end);
            return;
        }
    }
    /* A range that finds no room counts as evicted at once, as a real cache's lines may be. */
    if (cache->count < SOFTGPU_CACHE_RANGES)
        cache->held[cache->count++] = (struct softgpu_held){start, end, dirty};
}

static void reveal_writes(struct softgpu *gpu)
{
    struct softgpu_cache *cache = &gpu->cache;

    while (cache->first) {
        struct softgpu_hidden_write *write = cache->first;

        __builtin_memcpy(write->memory, write->bytes, write->size);
        cache->first = write->next;
        gpu->host.free(gpu->host.context, write);
    }
    cache->last = NULL;
}

void softgpu_cache_flush(struct softgpu *gpu, unsigned kind)
{
    struct softgpu_cache *cache = &gpu->cache;
    unsigned kept = 0;

    gpu->epoch++;
    for (unsigned i = 0; i < cache->count; i++) {
        cache->held[i].dirty &= !(kind & SOFTGPU_CLEAN);
        if (cache->held[i].dirty || !(kind & SOFTGPU_INVALIDATE))
            cache->held[kept++] = cache->held[i];
    }
    cache->count = kept;
    if (kind & SOFTGPU_INVALIDATE)
        reveal_writes(gpu);
}

/* Whether the first bytes at `memory` are held, and in *size how many of them are alike in that. */
static bool is_held(const struct softgpu_cache *cache, const uint8_t *memory, size_t *size,
                    bool only_dirty)
{
    uintptr_t at = (uintptr_t)memory;

    for (unsigned i = 0; i < cache->count; i++) {
        const struct softgpu_held *held = &cache->held[i];

        if ((only_dirty && !held->dirty) || held->end <= at)
            continue;
        *size = SOFTGPU_MIN(*size, (held->start <= at ? held->end : held->start) - at);
        if (held->start <= at)
            return true;
    }
    return false;
}

static bool hide_write(struct softgpu *gpu, uint8_t *memory, const uint8_t *from, size_t size)
{
    struct softgpu_cache *cache = &gpu->cache;
    struct softgpu_hidden_write *write = gpu->host.alloc(gpu->host.context, sizeof(*write) + size);

    if (!write)
        return false;
    *write = (struct softgpu_hidden_write){.memory = memory, .size = size};
    __builtin_memcpy(write->bytes, from, size);
    *(cache->last ? &cache->last->next : &cache->first) = write;
    cache->last = write;
    return true;
}

void softgpu_memory_write(struct softgpu *gpu, uint8_t *memory, const void *from, size_t size)
{
    const uint8_t *bytes = from;

    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        if (!is_held(&gpu->cache, memory + done, &part, false) ||
            !hide_write(gpu, memory + done, bytes + done, part))
            __builtin_memcpy(memory + done, bytes + done, part);
    }
}

void softgpu_memory_read(struct softgpu *gpu, void *to, const uint8_t *memory, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        if (!is_held(&gpu->cache, memory + done, &part, true))
            __builtin_memcpy((uint8_t *)to + done, memory + done, part);
    }
    /* A write that the GPU cannot see yet is in memory all the same. */
    for (const struct softgpu_hidden_write *write = gpu->cache.first; write; write = write->next) {
        uintptr_t at = (uintptr_t)write->memory, base = (uintptr_t)memory;
        uintptr_t start = SOFTGPU_MAX(at, base), end = SOFTGPU_MIN(at + write->size, base + size);

        if (start < end)
            __builtin_memcpy((uint8_t *)to + (start - base), write->bytes + (start - at),
                             end - start);
    }
}
