/*
 * softv3d: a software Broadcom V3D 4.2, modelled at its registers, MMU, caches and QPU instructions
 * (docs/softv3d.md). It is used through softgpu.h; these are its profiles.
 *
 * Its registers are one space, with the hub's at 0 and the core's at 0x4000, and both share one
 * interrupt line. No register resets it: softgpu_power_cycle stands for the SoC's reset.
 */
#ifndef SOFTV3D_SOFTV3D_H
#define SOFTV3D_SOFTV3D_H

#include "softgpu/softgpu.h"

/* NULL beyond the last. */
const struct softgpu_profile *softv3d_profile_at(unsigned index);

#endif
