/* NumPy's .npy files: versions 1 to 3, either byte order, C or Fortran order. */
#ifndef CODY_WORKLOAD_FILES_NPY_H
#define CODY_WORKLOAD_FILES_NPY_H

#include "base/error.h"
#include "base/memory.h"
#include "workload/tensor.h"

bool cody_is_npy(const uint8_t *data, size_t size);
/* The tensor points into `data`, or into `rearranged` if its bytes had to move. */
bool cody_npy_decode(const uint8_t *data, size_t size, struct cody_tensor *tensor,
                     struct cody_buffer *rearranged, struct cody_error *error);
bool cody_npy_write(const char *path, const struct cody_tensor *tensor, struct cody_error *error);

#endif
