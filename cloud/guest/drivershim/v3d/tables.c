// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Stands for v3d's page table, which stays empty. The driver would make every object writable at
 * once, and flush the MMU for each. Here an object waits for the first job that names it, and
 * jobs.c has the driver flush once before each job.
 */
#include <v3d_drv.h>

#include "cloud/guest/drivershim/shim.h"
#include "cloud/guest/drivershim/v3d/redirect.h"

/* The driver asks for an object's pages only to map them. */
struct sg_table *cody_shim_drm_gem_shmem_get_pages_sgt(struct drm_gem_shmem_object *shmem)
{
    return NULL;
}

void cody_shim_v3d_mmu_insert_ptes(struct v3d_bo *object)
{
    cody_memory_add_on_demand(&object->base.base, object->node.start << V3D_MMU_PAGE_SHIFT);
}

void cody_shim_v3d_mmu_remove_ptes(struct v3d_bo *object)
{
    cody_memory_remove(object->node.start << V3D_MMU_PAGE_SHIFT);
}
