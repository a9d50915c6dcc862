/* Programs: how they are made, and what they tell. build.c builds them. */
#ifndef CODY_OPENCL_PROGRAM_H
#define CODY_OPENCL_PROGRAM_H

#include "opencl/binary.h"
#include "opencl/types.h"

/* With neither source nor binary. NULL without memory. */
cl_program icd_program_new(cl_context context);
/* False if it has none. */
bool icd_program_binary(cl_program program, struct icd_binary *binary);

#endif
