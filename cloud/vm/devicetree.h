/* The device tree that a guest boots with: QEMU's, with the GPU's overlay from devicetrees/. */
#ifndef CODY_CLOUD_VM_DEVICETREE_H
#define CODY_CLOUD_VM_DEVICETREE_H

#include "cloud/vm/image.h"

/* Returns a descriptor of the merged tree, or -1. */
int cody_devicetree_make(const struct cody_image *image, const char *overlay_name,
                         struct cody_error *error);

#endif
