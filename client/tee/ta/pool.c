/* Hands out the GPU's memory, first fit. The replayer scrubs what it gives back. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "client/tee/ta/gpu.h"

static struct cody_pool *pool_of(void *context)
{
    return &((struct cody_ta_gpu *)context)->pool;
}

static bool pool_alloc(void *context, struct cody_dma *dma)
{
    struct cody_pool *pool = pool_of(context);
    size_t wanted = dma->size / CODY_PAGE_SIZE, start = 0;

    for (size_t page = 0; page < pool->size / CODY_PAGE_SIZE; page++) {
        if (pool->used[page]) {
            start = page + 1;
        } else if (page + 1 - start == wanted) {
            memset(pool->used + start, true, wanted);
            dma->cpu = pool->cpu + start * CODY_PAGE_SIZE;
            return true;
        }
    }
    return false;
}

static void pool_free(void *context, const struct cody_dma *dma)
{
    struct cody_pool *pool = pool_of(context);

    memset(pool->used + (dma->cpu - pool->cpu) / CODY_PAGE_SIZE, false, dma->size / CODY_PAGE_SIZE);
}

static uint64_t pool_physical(void *context, const struct cody_dma *dma, size_t offset)
{
    const struct cody_pool *pool = pool_of(context);

    return pool->physical + (uint64_t)(dma->cpu - pool->cpu) + offset;
}

void cody_pool_open(struct cody_ta_gpu *gpu, uint8_t *cpu, uint64_t physical, size_t size)
{
    gpu->pool = (struct cody_pool){cpu, physical, size,
                                   cody_alloc(size / CODY_PAGE_SIZE, sizeof(*gpu->pool.used))};
    gpu->port.context = gpu;
    gpu->port.alloc = pool_alloc;
    gpu->port.free = pool_free;
    gpu->port.physical = pool_physical;
}

void cody_pool_close(struct cody_ta_gpu *gpu)
{
    free(gpu->pool.used);
}
