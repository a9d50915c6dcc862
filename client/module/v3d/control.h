/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the module itself does with a V3D's registers: asks what it is. None of them resets it. */
#ifndef CODY_CLIENT_MODULE_V3D_CONTROL_H
#define CODY_CLIENT_MODULE_V3D_CONTROL_H

#include <linux/io.h>
#include <linux/units.h>

#include "client/module/module.h"
#include "proto/core/v3d/registers.h"

static inline u32 cody_v3d_id(void __iomem *registers)
{
    return readl(registers + V3D_HUB_IDENT1);
}

static inline u32 cody_v3d_address_bits(void __iomem *registers)
{
    return V3D_PHYSICAL_BITS(readl(registers + V3D_MMU_DEBUG_INFO));
}

static const struct cody_kind cody_v3d_kind = {
    .windows = 2, /* the hub's and the core's */
    .id_name = "HUB_IDENT1",
    .id = cody_v3d_id,
    .address_bits = cody_v3d_address_bits,
    .rated_hz = 500 * HZ_PER_MHZ,
};

#endif
