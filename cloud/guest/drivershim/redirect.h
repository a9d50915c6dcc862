/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What more than one rewritten driver calls in place of the kernel functions of the same names. */
#ifndef CODY_CLOUD_GUEST_DRIVERSHIM_REDIRECT_H
#define CODY_CLOUD_GUEST_DRIVERSHIM_REDIRECT_H

#include <drm/drm_drv.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/gpu_scheduler.h>
#include <linux/interrupt.h>
#include <linux/io-pgtable.h>
#include <linux/platform_device.h>

typeof(__devm_drm_dev_alloc) cody_shim_devm_drm_dev_alloc;
typeof(devm_request_irq) cody_shim_devm_request_irq;
typeof(devm_request_threaded_irq) cody_shim_devm_request_threaded_irq;
typeof(drm_sched_init) cody_shim_drm_sched_init;
typeof(alloc_io_pgtable_ops) cody_shim_alloc_io_pgtable_ops;
typeof(drm_gem_shmem_get_pages_sgt) cody_shim_drm_gem_shmem_get_pages_sgt;

#endif
