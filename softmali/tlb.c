/*
 * The TLB. It keeps what it has walked, misses too, until a flush of that range. Entries are
 * extents, so that a shader checks a whole buffer with one comparison.
 */
#include "softmali/device.h"

/* The eight entries of a table that share a cache line. A walk always learns of them all. */
#define LINE_REACH (8ull * SOFTMALI_PAGE_SIZE)
#define ADDRESS_BITS 48u

/* The first entry that ends after the address. */
static unsigned search(const struct softmali_space *space, uint64_t address)
{
    unsigned low = 0, high = space->tlb_count;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (space->tlb[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool continues(const struct softmali_extent *first, const struct softmali_extent *second)
{
    return first->end == second->start && first->exception == second->exception &&
           first->rights == second->rights &&
           (first->exception ||
            (uintptr_t)second->memory - (uintptr_t)first->memory == second->start - first->start);
}

/* Puts `count` extents in the place of the entries from `from` up to `to`. */
static void replace(struct softmali_space *space, unsigned from, unsigned to,
                    const struct softmali_extent *extents, unsigned count)
{
    if (space->tlb_count - (to - from) + count > SOFTMALI_TLB_ENTRIES)
        space->tlb_count = from = to = 0;
    __builtin_memmove(&space->tlb[from + count], &space->tlb[to],
                      (space->tlb_count - to) * sizeof(*extents));
    __builtin_memcpy(&space->tlb[from], extents, count * sizeof(*extents));
    space->tlb_count += count - (to - from);
}

static void insert(struct softmali_space *space, struct softmali_extent extent)
{
    unsigned from = search(space, extent.start), to = from;

    if (to < space->tlb_count && continues(&extent, &space->tlb[to]))
        extent.end = space->tlb[to++].end;
    if (from > 0 && continues(&space->tlb[from - 1], &extent)) {
        extent.start = space->tlb[--from].start;
        extent.memory = space->tlb[from].memory;
    }
    replace(space, from, to, &extent, 1);
}

static const struct softmali_extent *find(const struct softmali_space *space, uint64_t address)
{
    unsigned at = search(space, address);

    return at < space->tlb_count && space->tlb[at].start <= address ? &space->tlb[at] : NULL;
}

/* Loads the pages from `page` on, in steps of `step`, while each continues the one before. */
static void prefetch(struct softmali *gpu, struct softmali_space *space,
                     struct softmali_extent page, int64_t step, uint64_t reach)
{
    uint64_t block = page.start / reach, *leaf;

    for (uint64_t at = page.start + step; at / reach == block; at += step) {
        struct softmali_extent next = softmali_walk(gpu, space, at, &leaf);

        if (!(step > 0 ? continues(&page, &next) : continues(&next, &page)))
            return;
        if (!find(space, at))
            insert(space, next);
        page = next;
    }
}

static void load(struct softmali *gpu, struct softmali_space *space, uint64_t address,
                 uint64_t reach)
{
    uint64_t line = address - address % LINE_REACH, *leaf;
    struct softmali_extent page = softmali_walk(gpu, space, address, &leaf);

    for (uint64_t at = line; at < line + LINE_REACH; at += SOFTMALI_PAGE_SIZE)
        if (!find(space, at))
            insert(space, softmali_walk(gpu, space, at, &leaf));
    if (!page.exception && reach > LINE_REACH) {
        prefetch(gpu, space, page, SOFTMALI_PAGE_SIZE, reach);
        prefetch(gpu, space, page, -(int64_t)SOFTMALI_PAGE_SIZE, reach);
    }
    /* A full TLB starts again, and may have done so just now. */
    if (!find(space, address))
        insert(space, page);
}

static bool refuse(struct softmali_fault *fault, unsigned exception, enum softmali_access access,
                   uint64_t address)
{
    static const char *const verbs[] = {"atomic access to", "instruction fetch from", "read of",
                                        "write to"};
    const char *why = "whose page tables lead outside memory";

    if (exception == EXCEPTION_PERMISSION)
        why = "which its page does not permit";
    else if (exception < EXCEPTION_TABLE_BUS_0 || (exception & ~3u) == EXCEPTION_ACCESS_FLAG_0)
        why = "which is not mapped";
    fault->access = access;
    fault->address = address;
    softmali_fail(fault, exception, "%s address 0x%lx, %s", verbs[access], address, why);
    return false;
}

bool softmali_translate(struct softmali *gpu, unsigned space, uint64_t address,
                        enum softmali_access access, uint64_t reach, struct softmali_extent *extent,
                        struct softmali_fault *fault)
{
    struct softmali_space *state = &gpu->state.spaces[space];

    if (address >> ADDRESS_BITS)
        return refuse(fault, EXCEPTION_TRANSLATION_0, access, address);
    if (!find(state, address))
        load(gpu, state, address, reach);
    *extent = *find(state, address);
    if (extent->exception)
        return refuse(fault, extent->exception, access, address);
    if (!(extent->rights >> access & 1))
        return refuse(fault, EXCEPTION_PERMISSION, access, address);
    return true;
}

bool softmali_copy(struct softmali *gpu, unsigned space, uint64_t address, void *bytes, size_t size,
                   enum softmali_access access, struct softmali_fault *fault)
{
    for (uint8_t *at = bytes; size;) {
        struct softmali_extent extent;

        if (!softmali_translate(gpu, space, address, access, 0, &extent, fault))
            return false;
        uint8_t *memory = extent.memory + (address - extent.start);
        size_t part = SOFTMALI_MIN(size, extent.end - address);

        softmali_cache_hold(gpu, &extent, access == SOFTMALI_WRITE);
        if (access == SOFTMALI_WRITE)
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
    struct softmali_space *state = &gpu->state.spaces[space];
    struct softmali_extent kept[2];
    unsigned from = search(state, first), to = from, count = 0;

    gpu->epoch++;
    while (to < state->tlb_count && state->tlb[to].start <= last)
        to++;
    if (from == to)
        return;
    if (state->tlb[from].start < first) {
        kept[count] = state->tlb[from];
        kept[count++].end = first;
    }
    if (state->tlb[to - 1].end - 1 > last) {
        struct softmali_extent *rest = &kept[count++];

        *rest = state->tlb[to - 1];
        if (rest->memory)
            rest->memory += last + 1 - rest->start;
        rest->start = last + 1;
    }
    replace(state, from, to, kept, count);
}
