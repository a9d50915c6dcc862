/* Every GPU that can be simulated. A host of one simulator alone asks that one instead. */
#ifndef SOFTGPU_CATALOG_CATALOG_H
#define SOFTGPU_CATALOG_CATALOG_H

#include "softgpu/softgpu.h"

/* Both return NULL if there is none. */
const struct softgpu_profile *softgpu_profile_at(unsigned index);
const struct softgpu_profile *softgpu_profile_find(const char *name);

#endif
