/* Kernels, and the arguments that they keep for the next launch. */
#ifndef CODY_OPENCL_KERNEL_H
#define CODY_OPENCL_KERNEL_H

#include "opencl/types.h"

/* Bytes, the kernel's own and its arguments'. It does not wrap. */
cl_ulong icd_kernel_local_size(cl_kernel kernel);
/* Work-items. */
size_t icd_kernel_max_group(cl_kernel kernel);

#endif
