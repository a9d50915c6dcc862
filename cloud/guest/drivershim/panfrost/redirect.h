/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the rewritten panfrost calls in place of the kernel functions of the same names. */
#ifndef CODY_CLOUD_GUEST_DRIVERSHIM_PANFROST_REDIRECT_H
#define CODY_CLOUD_GUEST_DRIVERSHIM_PANFROST_REDIRECT_H

#include "cloud/guest/drivershim/redirect.h"

typeof(drm_dev_alloc) cody_shim_drm_dev_alloc;
typeof(devm_platform_ioremap_resource) cody_shim_devm_platform_ioremap_resource;

#endif
