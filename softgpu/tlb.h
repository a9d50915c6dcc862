/*
 * A TLB. It keeps what it has walked, misses too, until it is invalidated. Entries are extents, so
 * that a shader checks a whole buffer with one comparison.
 */
#ifndef SOFTGPU_TLB_H
#define SOFTGPU_TLB_H

#include "softgpu/softgpu.h"

#define SOFTGPU_TLB_ENTRIES 512u

/* Numbered as in a Mali's AS_FAULTSTATUS. */
enum softgpu_access {
    SOFTGPU_ATOMIC,
    SOFTGPU_EXECUTE,
    SOFTGPU_READ,
    SOFTGPU_WRITE,
};

/* As in "read of" an address. */
const char *softgpu_access_name(enum softgpu_access access);

/* Addresses that translate alike: to consecutive host memory, or to the same exception. */
struct softgpu_extent {
    uint64_t start, end;
    uint8_t *memory;
    uint8_t rights; /* a bit for each enum softgpu_access, and SOFTGPU_UNCACHED */
    uint8_t exception;
};

#define SOFTGPU_UNCACHED 0x10u

struct softgpu_tlb {
    unsigned count;
    struct softgpu_extent entries[SOFTGPU_TLB_ENTRIES]; /* sorted */
};

/* Translates one page by the tables. */
struct softgpu_walker {
    struct softgpu_extent (*walk)(const struct softgpu_walker *walker, uint64_t address);
    struct softgpu *gpu;
    const void *tables;
};

/* The extent around an address. A miss loads what it can of the aligned `reach` bytes around it. */
struct softgpu_extent softgpu_tlb_look_up(struct softgpu_tlb *tlb,
                                          const struct softgpu_walker *walker, uint64_t address,
                                          uint64_t reach);
void softgpu_tlb_invalidate(struct softgpu_tlb *tlb, uint64_t first, uint64_t last);

#endif
