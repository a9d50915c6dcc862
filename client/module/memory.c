// SPDX-License-Identifier: GPL-2.0 OR MIT
/* DMA buffers: scattered runs of pages, or one run, that a process maps in a row. */
#include <linux/dma-mapping.h>
#include <linux/kref.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "client/module/module.h"
#include "proto/core/types.h"

#define LONGEST_RUN SZ_2M
/* A buffer's name is its index shifted so that no two mappings' offsets overlap. */
#define NAME_SHIFT 32

struct run {
    struct list_head link;
    struct page *pages;
    dma_addr_t address;
    size_t size;
};

/* Held by the file's table, for the GPU's sake, and by each mapping. */
struct buffer {
    struct kref holders;
    struct device *dev;
    struct list_head runs;
    u64 size;
};

static void scrub_and_free(struct kref *holders)
{
    struct buffer *buffer = container_of(holders, struct buffer, holders);
    struct run *run, *next;

    list_for_each_entry_safe (run, next, &buffer->runs, link) {
        memzero_explicit(page_address(run->pages), run->size);
        dma_sync_single_for_device(buffer->dev, run->address, run->size, DMA_BIDIRECTIONAL);
        dma_free_pages(buffer->dev, run->size, run->pages, run->address, DMA_BIDIRECTIONAL);
        kfree(run);
        cond_resched();
    }
    kfree(buffer);
}

static void put(struct buffer *buffer)
{
    kref_put(&buffer->holders, scrub_and_free);
}

static struct buffer *get(struct cody_device *gpu, u64 name)
{
    struct buffer *buffer;

    xa_lock(&gpu->buffers);
    buffer = lower_32_bits(name) ? NULL : xa_load(&gpu->buffers, name >> NAME_SHIFT);
    if (buffer)
        kref_get(&buffer->holders);
    xa_unlock(&gpu->buffers);
    return buffer;
}

/* Takes the longest run of `most` bytes or a half, a quarter and so on. Only `least` gets effort.
 */
static struct run *alloc_run(struct device *dev, size_t most, size_t least)
{
    struct run *run = kmalloc(sizeof(*run), GFP_KERNEL);

    for (size_t size = most; run && size >= least; size /= 2) {
        gfp_t effort = size > least ? GFP_NOWAIT : GFP_KERNEL | __GFP_RETRY_MAYFAIL;

        run->size = size;
        run->pages =
            dma_alloc_pages(dev, size, &run->address, DMA_BIDIRECTIONAL, effort | __GFP_NOWARN);
        if (run->pages)
            return run;
    }
    kfree(run);
    return NULL;
}

static int fill(struct buffer *buffer, u64 __user *addresses, bool contiguous)
{
    for (u64 left = buffer->size; left;) {
        size_t most = contiguous ? left : rounddown_pow_of_two(min_t(u64, left, LONGEST_RUN));
        struct run *run = alloc_run(buffer->dev, most, contiguous ? most : PAGE_SIZE);

        if (!run)
            return -ENOMEM;
        list_add_tail(&run->link, &buffer->runs);
        /* Until the zeroes are cleaned, the GPU would see what the pages held before. */
        dma_sync_single_for_device(buffer->dev, run->address, run->size, DMA_BIDIRECTIONAL);
        for (size_t at = 0; at < run->size; at += CODY_PAGE_SIZE)
            if (put_user(run->address + at, addresses++))
                return -EFAULT;
        left -= run->size;
        if (fatal_signal_pending(current))
            return -EINTR;
        cond_resched();
    }
    return 0;
}

int cody_memory_alloc(struct cody_device *gpu, struct cody_module_alloc *request, bool contiguous)
{
    u64 limit = contiguous ? CODY_MODULE_MAX_CONTIGUOUS : CODY_MODULE_MAX_BUFFER;
    struct buffer *buffer;
    u32 index;
    int error;

    if (!request->size || !PAGE_ALIGNED(request->size) || request->size > limit)
        return -EINVAL;
    /* Pinned pages cannot be reclaimed, so asking for too many must not starve the system. */
    if (request->size >> PAGE_SHIFT > si_mem_available())
        return -ENOMEM;
    buffer = kmalloc(sizeof(*buffer), GFP_KERNEL);
    if (!buffer)
        return -ENOMEM;
    kref_init(&buffer->holders);
    INIT_LIST_HEAD(&buffer->runs);
    buffer->dev = gpu->dev;
    buffer->size = request->size;
    error = fill(buffer, u64_to_user_ptr(request->addresses), contiguous)
                ?: xa_alloc(&gpu->buffers, &index, buffer, xa_limit_31b, GFP_KERNEL);
    if (error)
        put(buffer);
    else
        request->buffer = (u64)index << NAME_SHIFT;
    return error;
}

int cody_memory_free(struct cody_device *gpu, u64 name)
{
    struct buffer *buffer =
        lower_32_bits(name) ? NULL : xa_erase(&gpu->buffers, name >> NAME_SHIFT);

    if (!buffer)
        return -ENOENT;
    put(buffer);
    return 0;
}

void cody_memory_free_all(struct cody_device *gpu)
{
    struct buffer *buffer;
    unsigned long index;

    xa_for_each (&gpu->buffers, index, buffer)
        put(buffer);
    xa_destroy(&gpu->buffers);
}

static void sync_range(struct buffer *buffer, u64 offset, u64 size, bool clean)
{
    struct run *run;

    list_for_each_entry (run, &buffer->runs, link) {
        size_t skipped = min_t(u64, offset, run->size);
        size_t part = min_t(u64, size, run->size - skipped);

        if (part && clean)
            dma_sync_single_for_device(buffer->dev, run->address + skipped, part,
                                       DMA_BIDIRECTIONAL);
        else if (part)
            dma_sync_single_for_cpu(buffer->dev, run->address + skipped, part, DMA_BIDIRECTIONAL);
        offset -= skipped;
        size -= part;
        if (!size)
            break;
    }
}

int cody_memory_sync(struct cody_device *gpu, const struct cody_module_range *range, bool clean)
{
    struct buffer *buffer = get(gpu, range->buffer);
    bool within;

    if (!buffer)
        return -ENOENT;
    within = range->offset <= buffer->size && range->size <= buffer->size - range->offset;
    if (within)
        sync_range(buffer, range->offset, range->size, clean);
    put(buffer);
    return within ? 0 : -EINVAL;
}

static void area_open(struct vm_area_struct *area)
{
    kref_get(&((struct buffer *)area->vm_private_data)->holders);
}

static void area_close(struct vm_area_struct *area)
{
    put(area->vm_private_data);
}

static int map_runs(struct buffer *buffer, struct vm_area_struct *area)
{
    /* Dirty from the start: a CPU that cannot note that by itself would fault on every page. */
    pgprot_t access = __pgprot(pte_val(pte_mkdirty(pfn_pte(0, area->vm_page_prot))));
    unsigned long at = area->vm_start;
    struct run *run;

    if (area->vm_end - at != buffer->size)
        return -EINVAL;
    list_for_each_entry (run, &buffer->runs, link) {
        if (remap_pfn_range(area, at, page_to_pfn(run->pages), run->size, access))
            return -ENOMEM;
        at += run->size;
    }
    return 0;
}

int cody_memory_map(struct cody_device *gpu, struct vm_area_struct *area)
{
    static const struct vm_operations_struct operations = {.open = area_open, .close = area_close};
    struct buffer *buffer = get(gpu, (u64)area->vm_pgoff << PAGE_SHIFT);
    int error;

    if (!buffer)
        return -ENOENT;
    error = map_runs(buffer, area);
    if (error) {
        put(buffer);
        return error;
    }
    area->vm_private_data = buffer;
    area->vm_ops = &operations;
    return 0;
}
