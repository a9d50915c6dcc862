/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What /dev/cody-gpuN offers its one opener, who needs CAP_SYS_RAWIO: a GPU can reach all memory.
 *
 * The GPU has power while the file is open. Its registers are mapped from offset 0, a V3D's two
 * windows in a row. When the file closes, by whatever cause, the GPU is reset and all its memory
 * is scrubbed.
 */
#ifndef CODY_CLIENT_MODULE_ABI_H
#define CODY_CLIENT_MODULE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Changes only with a change that older programs cannot follow. */
#define CODY_MODULE_ABI 1u
#define CODY_MODULE_MAX_BUFFER (1ull << 32)
#define CODY_MODULE_MAX_CONTIGUOUS (4u << 20) /* a V3D's page table */

struct cody_module_info {
    __u32 abi;
    __u32 simulated; /* the GPU's device-tree node has "cody,simulated" */
};

/* Zeroed, cacheable memory within the GPU's address width. Sizes are whole pages of the CPU's. */
struct cody_module_alloc {
    __u64 size;
    __u64 addresses; /* points to a __u64 for each 4 KiB, which gets its bus address */
    __u64 buffer;    /* the result: its name, and the offset from which to map all of it */
};

struct cody_module_range {
    __u64 buffer;
    __u64 offset;
    __u64 size;
};

#define CODY_MODULE_INFO _IOR(0xc7, 0, struct cody_module_info)
#define CODY_MODULE_ALLOC _IOWR(0xc7, 1, struct cody_module_alloc)
/* The GPU must have finished with the buffer. Its pages are kept until they are unmapped too. */
#define CODY_MODULE_FREE _IOW(0xc7, 2, __u64)
#define CODY_MODULE_CLEAN _IOW(0xc7, 3, struct cody_module_range)
#define CODY_MODULE_INVALIDATE _IOW(0xc7, 4, struct cody_module_range)
/* Returns once an interrupt line is up, or fails with ETIME after that many microseconds. */
#define CODY_MODULE_WAIT _IOW(0xc7, 5, __u32)
/* As CODY_MODULE_ALLOC, but the bus addresses are in a row too. */
#define CODY_MODULE_ALLOC_CONTIGUOUS _IOWR(0xc7, 6, struct cody_module_alloc)
/*
 * Stops and resets the GPU, or fails with EIO. Then the registers must be left alone, and no buffer
 * is freed, until a reset succeeds.
 */
#define CODY_MODULE_RESET _IO(0xc7, 7)

#endif
