/* The nano driver of a V3D, which does a recording's register actions. */
#ifndef CODY_CLIENT_REPLAY_V3D_DRIVER_H
#define CODY_CLIENT_REPLAY_V3D_DRIVER_H

#include "client/replay/family.h"

extern const struct cody_driver cody_v3d_driver;

#endif
