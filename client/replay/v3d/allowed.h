/* A V3D's allow-list: which register may be read, and which may be written with what. */
#ifndef CODY_CLIENT_REPLAY_V3D_ALLOWED_H
#define CODY_CLIENT_REPLAY_V3D_ALLOWED_H

#include "proto/core/family.h"
#include "proto/core/status.h"
#include "proto/core/v3d/registers.h"

enum cody_status cody_v3d_check_read(const struct cody_gpu_identity *gpu, bool live, uint32_t reg);
/* A dispatch's words pass with any value. They are judged together, when it starts. */
enum cody_status cody_v3d_check_write(bool live, uint32_t reg, uint32_t value);

#endif
