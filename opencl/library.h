/* The one cody_context behind all of OpenCL's: opened on first need, and closed at exit. */
#ifndef CODY_OPENCL_LIBRARY_H
#define CODY_OPENCL_LIBRARY_H

#include "opencl/types.h"

/* NULL, after a report, if it does not open. While any object is valid, it is open. */
struct cody_context *icd_library(void);

#endif
