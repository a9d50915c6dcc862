/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the rewritten v3d calls in place of the functions of the same names. */
#ifndef CODY_CLOUD_GUEST_DRIVERSHIM_V3D_REDIRECT_H
#define CODY_CLOUD_GUEST_DRIVERSHIM_V3D_REDIRECT_H

#include "cloud/guest/drivershim/redirect.h"

struct v3d_bo;

typeof(devm_platform_ioremap_resource_byname) cody_shim_devm_platform_ioremap_resource_byname;
void cody_shim_v3d_mmu_insert_ptes(struct v3d_bo *object);
void cody_shim_v3d_mmu_remove_ptes(struct v3d_bo *object);

#endif
