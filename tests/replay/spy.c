#include "tests/replay/spy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/core/csf/registers.h"
#include "proto/core/jm/registers.h"
#include "proto/core/v3d/registers.h"

static bool take(void *context)
{
    struct spy *spy = context;

    spy->taken = true;
    return spy->real->take(spy->real->context);
}

static void release(void *context)
{
    struct spy *spy = context;

    spy->real->release(spy->real->context);
    spy->taken = false;
    spy->released_at_us = spy_now_us(spy);
}

static bool reset(void *context)
{
    struct spy *spy = context;

    spy->accesses_untaken += !spy->taken;
    spy->resets++;
    return spy->real->reset(spy->real->context);
}

static uint32_t read_register(void *context, uint32_t reg)
{
    struct spy *spy = context;

    spy->accesses_untaken += !spy->taken;
    spy->reads++;
    return spy->real->read(spy->real->context, reg);
}

static void write_register(void *context, uint32_t reg, uint32_t value)
{
    struct spy *spy = context;

    spy->accesses_untaken += !spy->taken;
    spy->writes++;
    spy->starts += mali_starts_job(reg, value) || reg == CSF_DOORBELL(CSF_QUEUE_DOORBELL) ||
                   v3d_starts_job(reg);
    if (!spy->filter_write || spy->filter_write(spy, reg, &value))
        spy->real->write(spy->real->context, reg, value);
}

uint64_t spy_now_us(const struct spy *spy)
{
    return spy->real->now_us(spy->real->context);
}

static uint64_t now_us(void *context)
{
    return spy_now_us(context);
}

static void delay(void *context, uint32_t time_us)
{
    const struct spy *spy = context;

    spy->real->delay(spy->real->context, time_us);
}

static void wait_irq(void *context, uint32_t time_us)
{
    const struct spy *spy = context;

    spy->real->wait_irq(spy->real->context, time_us);
}

static bool fails(struct spy *spy)
{
    if (!spy->fail_alloc)
        return false;
    return !--spy->fail_alloc;
}

static bool alloc_by(struct spy *spy, bool (*alloc)(void *, struct cody_dma *),
                     struct cody_dma *dma)
{
    if (fails(spy) || !alloc(spy->real->context, dma))
        return false;
    cody_buffer_add(&spy->held, dma, sizeof(*dma));
    spy->gpu_bytes += dma->size;
    if (spy->gpu_bytes > spy->peak_gpu_bytes)
        spy->peak_gpu_bytes = spy->gpu_bytes;
    return true;
}

static bool alloc_dma(void *context, struct cody_dma *dma)
{
    return alloc_by(context, ((struct spy *)context)->real->alloc, dma);
}

static bool alloc_contiguous(void *context, struct cody_dma *dma)
{
    return alloc_by(context, ((struct spy *)context)->real->alloc_contiguous, dma);
}

static bool is_zero(const struct cody_dma *dma)
{
    return !dma->cpu[0] && !memcmp(dma->cpu, dma->cpu + 1, dma->size - 1);
}

/* In the CPU's cache, or in the memory behind it. */
static bool is_dirty(const struct spy *spy, const struct cody_dma *dma)
{
    if (!is_zero(dma))
        return true;
    spy->real->invalidate(spy->real->context, dma, 0, dma->size);
    return !is_zero(dma);
}

static void free_dma(void *context, const struct cody_dma *dma)
{
    struct spy *spy = context;
    struct cody_dma *held = (struct cody_dma *)spy->held.data;

    while (held->cpu != dma->cpu)
        held++;
    spy->held.size -= sizeof(*held);
    memmove(held, spy->held.data + spy->held.size, sizeof(*held));
    spy->gpu_bytes -= dma->size;
    spy->freed_dirty += is_dirty(spy, dma);
    spy->real->free(spy->real->context, dma);
}

unsigned spy_count_dirty(struct spy *spy)
{
    unsigned count = 0;

    for (size_t at = 0; at < spy->held.size; at += sizeof(struct cody_dma))
        count += is_dirty(spy, (const struct cody_dma *)(spy->held.data + at));
    return count;
}

static uint64_t physical(void *context, const struct cody_dma *dma, size_t offset)
{
    const struct spy *spy = context;

    return spy->real->physical(spy->real->context, dma, offset);
}

static void clean(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    const struct spy *spy = context;

    spy->real->clean(spy->real->context, dma, offset, size);
}

static void invalidate(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    const struct spy *spy = context;

    spy->real->invalidate(spy->real->context, dma, offset, size);
}

/* A block is preceded by its size. */
static void *alloc_host(void *context, size_t size)
{
    struct spy *spy = context;

    if (fails(spy))
        return NULL;
    max_align_t *block = cody_alloc(1, sizeof(*block) + size);

    memcpy(block, &size, sizeof(size));
    spy->host_bytes += size;
    if (spy->host_bytes > spy->peak_host_bytes)
        spy->peak_host_bytes = spy->host_bytes;
    return block + 1;
}

static void free_host(void *context, void *memory)
{
    struct spy *spy = context;
    max_align_t *block = (max_align_t *)memory - 1;
    size_t size;

    memcpy(&size, block, sizeof(size));
    spy->host_bytes -= size;
    free(block);
}

bool spy_should_yield(void *context)
{
    const struct spy *spy = context;

    return spy->yield_at_us && spy_now_us(spy) >= spy->yield_at_us;
}

static void give_up(const struct cody_error *error)
{
    fprintf(stderr, "%s\n", error->text);
    exit(EXIT_FAILURE);
}

void spy_open(struct spy *spy, const char *name, struct cody_gpu_options options)
{
    struct cody_error error;

    *spy = (struct spy){.gpu = cody_gpu_open(name, &options, &error)};
    if (!spy->gpu)
        give_up(&error);
    spy->real = cody_gpu_port(spy->gpu);
    spy->host = (struct cody_host){spy, alloc_host, free_host, cody_process_host.crypto};
    /* Without `wipe`, so that the replayer's own zeroing is what is watched. */
    spy->port = (struct cody_port){
        .context = spy,
        .soc = spy->real->soc,
        .simulated = true,
        .take = take,
        .release = release,
        .read = read_register,
        .write = write_register,
        .now_us = now_us,
        .delay = delay,
        .wait_irq = wait_irq,
        .alloc = alloc_dma,
        .free = free_dma,
        .physical = physical,
        .clean = clean,
        .invalidate = invalidate,
        .firmware = spy->real->firmware,
        .firmware_size = spy->real->firmware_size,
        .reset = reset,
        .alloc_contiguous = alloc_contiguous,
    };
}

void spy_configure(struct spy *spy, const char *settings)
{
    struct cody_error error;

    if (!cody_gpu_configure(spy->gpu, settings, &error))
        give_up(&error);
}

void spy_close(struct spy *spy)
{
    cody_gpu_close(spy->gpu);
    cody_buffer_free(&spy->held);
}
