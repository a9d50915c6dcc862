// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Stands for the page tables that both Mali drivers keep with io-pgtable. */
#include <linux/iommu.h>
#include <linux/scatterlist.h>

#include "cloud/guest/drivershim/redirect.h"
#include "cloud/guest/drivershim/shim.h"

static struct io_pgtable_ops *the_space;
static struct drm_gem_object *about_to_map;

/* The driver asks for an object's pages only to map them. It gets one range, with none behind. */
struct sg_table *cody_shim_drm_gem_shmem_get_pages_sgt(struct drm_gem_shmem_object *shmem)
{
    static struct scatterlist range;
    static struct sg_table table = {.sgl = &range, .nents = 1};

    about_to_map = &shmem->base;
    sg_init_table(&range, 1);
    sg_dma_len(&range) = about_to_map->size;
    return &table;
}

/* Maps the whole object at the driver's first call, which leaves it no reason for a second. */
static int map_pages(struct io_pgtable_ops *space, unsigned long va, phys_addr_t physical,
                     size_t page_size, size_t count, int protection, gfp_t gfp, size_t *mapped)
{
    struct drm_gem_object *object = about_to_map;

    about_to_map = NULL;
    if (!object) {
        cody_link_fail(CODY_REFUSAL "it grows a heap on GPU page faults, which depend on its data");
        return -EINVAL;
    }
    *mapped = object->size;
    /* What the driver makes for itself, such as rings and firmware, the client has its own of. */
    if (!object->handle_count)
        return 0;
    if (cody_memory_is_empty())
        the_space = space;
    if (space != the_space)
        cody_link_fail(CODY_REFUSAL "it uses two GPU address spaces");
    cody_memory_add(object, va,
                    (protection & IOMMU_READ ? CODY_ACCESS_READ : 0) |
                        (protection & IOMMU_WRITE ? CODY_ACCESS_WRITE : 0) |
                        (protection & IOMMU_NOEXEC ? 0 : CODY_ACCESS_EXECUTE));
    return 0;
}

/* The driver unmaps an object in pieces, of which the first stands for all. */
static size_t unmap_pages(struct io_pgtable_ops *space, unsigned long va, size_t page_size,
                          size_t count, struct iommu_iotlb_gather *gather)
{
    if (space == the_space)
        cody_memory_remove(va);
    return page_size * count;
}

/* The real tables stay empty. They are made for the memory attributes that come with them. */
struct io_pgtable_ops *cody_shim_alloc_io_pgtable_ops(enum io_pgtable_fmt format,
                                                      struct io_pgtable_cfg *config, void *cookie)
{
    struct io_pgtable_ops *space = alloc_io_pgtable_ops(format, config, cookie);

    if (space) {
        space->map_pages = map_pages;
        space->unmap_pages = unmap_pages;
    }
    return space;
}
