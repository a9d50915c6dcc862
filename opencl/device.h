/* The one device: the library's GPU. */
#ifndef CODY_OPENCL_DEVICE_H
#define CODY_OPENCL_DEVICE_H

#include "opencl/types.h"

/* Succeeds if the device is of this type, and opens. */
cl_int icd_device_find(cl_device_type type);
/* Checks a list of devices, which may be NULL and empty. */
cl_int icd_devices_check(cl_uint count, const cl_device_id *devices);

#endif
