/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the rewritten panthor calls in place of the functions of the same names. */
#ifndef CODY_CLOUD_GUEST_DRIVERSHIM_PANTHOR_REDIRECT_H
#define CODY_CLOUD_GUEST_DRIVERSHIM_PANTHOR_REDIRECT_H

#include <linux/mm.h>
#include <linux/workqueue.h>

#include "cloud/guest/drivershim/redirect.h"

struct panthor_device;

typeof(devm_platform_get_and_ioremap_resource) cody_shim_devm_platform_get_and_ioremap_resource;
typeof(mod_delayed_work) cody_shim_mod_delayed_work;
typeof(vmf_insert_pfn_prot) cody_shim_vmf_insert_pfn_prot;
typeof(drm_gem_shmem_pin) cody_shim_drm_gem_shmem_pin;
typeof(drm_gem_shmem_unpin) cody_shim_drm_gem_shmem_unpin;
int cody_shim_no_devfreq(struct panthor_device *device);

#endif
