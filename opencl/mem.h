/* Buffers and sub-buffers. */
#ifndef CODY_OPENCL_MEM_H
#define CODY_OPENCL_MEM_H

#include "opencl/types.h"

/* Whether these bytes, at least one, are all in the buffer. */
bool icd_mem_has(cl_mem mem, size_t offset, size_t size);
/* Whether the buffer's flags let the host do so. */
bool icd_mem_host_reads(cl_mem mem);
bool icd_mem_host_writes(cl_mem mem);

#endif
