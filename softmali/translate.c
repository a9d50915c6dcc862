/* Accesses through an address space: its TLB, its permissions and their faults. */
#include "softmali/device.h"

#define ADDRESS_BITS 48u

static struct softgpu_extent walk(const struct softgpu_walker *walker, uint64_t address)
{
    uint64_t *leaf;

    return softmali_walk(softmali_of(walker->gpu), walker->tables, address, &leaf);
}

static bool refuse(struct softmali_fault *fault, unsigned exception, enum softgpu_access access,
                   uint64_t address)
{
    const char *why = "whose page tables lead outside memory";

    if (exception == EXCEPTION_PERMISSION)
        why = "which its page does not permit";
    else if (exception < EXCEPTION_TABLE_BUS_0 || (exception & ~3u) == EXCEPTION_ACCESS_FLAG_0)
        why = "which is not mapped";
    fault->access = access;
    fault->address = address;
    softmali_fail(fault, exception, "%s address 0x%lx, %s", softgpu_access_name(access), address,
                  why);
    return false;
}

bool softmali_translate(struct softmali *gpu, unsigned space, uint64_t address,
                        enum softgpu_access access, uint64_t reach, struct softgpu_extent *extent,
                        struct softmali_fault *fault)
{
    struct softmali_space *state = &gpu->state.spaces[space];
    const struct softgpu_walker walker = {walk, &gpu->base, state};

    if (address >> ADDRESS_BITS)
        return refuse(fault, EXCEPTION_TRANSLATION_0, access, address);
    *extent = softgpu_tlb_look_up(&state->tlb, &walker, address, reach);
    if (extent->exception)
        return refuse(fault, extent->exception, access, address);
    if (!(extent->rights >> access & 1))
        return refuse(fault, EXCEPTION_PERMISSION, access, address);
    return true;
}

bool softmali_copy(struct softmali *gpu, unsigned space, uint64_t address, void *bytes, size_t size,
                   enum softgpu_access access, struct softmali_fault *fault)
{
    for (uint8_t *at = bytes; size;) {
        struct softgpu_extent extent;

        if (!softmali_translate(gpu, space, address, access, 0, &extent, fault))
            return false;
        uint8_t *memory = extent.memory + (address - extent.start);
        size_t part = SOFTGPU_MIN(size, extent.end - address);

        softgpu_cache_hold(&gpu->base, &extent, access == SOFTGPU_WRITE);
        if (access == SOFTGPU_WRITE)
            __builtin_memcpy(memory, at, part);
        else
            __builtin_memcpy(at, memory, part);
        at += part;
        address += part;
        size -= part;
    }
    return true;
}

void softmali_tlb_invalidate(struct softmali *gpu, unsigned space, uint64_t first, uint64_t last)
{
    gpu->base.epoch++;
    softgpu_tlb_invalidate(&gpu->state.spaces[space].tlb, first, last);
}
