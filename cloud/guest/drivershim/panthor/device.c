// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Meets panthor at its probe, and keeps it from timers, from pages and from the GPU's flush id. */
#include "cloud/guest/drivershim/panthor/redirect.h"
#include "cloud/guest/drivershim/shim.h"

void __iomem *cody_shim_devm_platform_get_and_ioremap_resource(struct platform_device *device,
                                                               unsigned index,
                                                               struct resource **resource)
{
    return cody_queues_place(devm_platform_get_and_ioremap_resource(device, index, resource));
}

/* Its two timers ping the firmware and give groups their slots. Both are the client's business. */
bool cody_shim_mod_delayed_work(struct workqueue_struct *queue, struct delayed_work *work,
                                unsigned long delay)
{
    return false;
}

int cody_shim_no_devfreq(struct panthor_device *device)
{
    return 0;
}

/* Mesa maps the register with the latest flush id, and reads it unseen by the pass. It gets 0. */
vm_fault_t cody_shim_vmf_insert_pfn_prot(struct vm_area_struct *area, unsigned long address,
                                         unsigned long pfn, pgprot_t protection)
{
    return vmf_insert_pfn(area, address, page_to_pfn(ZERO_PAGE(address)));
}

/* An object that is mapped for the GPU needs no pages here (memory.c). */
int cody_shim_drm_gem_shmem_pin(struct drm_gem_shmem_object *object)
{
    return 0;
}

void cody_shim_drm_gem_shmem_unpin(struct drm_gem_shmem_object *object)
{
}
