/* The names of a V3D's registers. */
#include "proto/core/names.h"

#include "proto/core/v3d/registers.h"

#define ALONE(name, offset) {#name, offset, 0, 0},

const struct cody_register_name cody_v3d_names[] = {V3D_REGS(ALONE){0}};
