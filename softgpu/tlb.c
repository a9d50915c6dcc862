#include "softgpu/tlb.h"

/* A walk always learns of eight entries, as they share a cache line. */
#define LINE_REACH (8ull * SOFTGPU_PAGE_SIZE)

const char *softgpu_access_name(enum softgpu_access access)
{
    static const char *const names[] = {"atomic access to", "instruction fetch from", "read of",
                                        "write to"};

    return names[access];
}

/* The first entry that ends after the address. */
static unsigned search(const struct softgpu_tlb *tlb, uint64_t address)
{
    unsigned low = 0, high = tlb->count;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (tlb->entries[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool continues(const struct softgpu_extent *first, const struct softgpu_extent *second)
{
    return first->end == second->start && first->exception == second->exception &&
           first->rights == second->rights &&
           (first->exception ||
            (uintptr_t)second->memory - (uintptr_t)first->memory == second->start - first->start);
}

/* Puts `count` extents in the place of the entries from `from` up to `to`. */
static void replace(struct softgpu_tlb *tlb, unsigned from, unsigned to,
                    const struct softgpu_extent *extents, unsigned count)
{
    if (tlb->count - (to - from) + count > SOFTGPU_TLB_ENTRIES)
        tlb->count = from = to = 0;
    __builtin_memmove(&tlb->entries[from + count], &tlb->entries[to],
                      (tlb->count - to) * sizeof(*extents));
    __builtin_memcpy(&tlb->entries[from], extents, count * sizeof(*extents));
    tlb->count += count - (to - from);
}

static void insert(struct softgpu_tlb *tlb, struct softgpu_extent extent)
{
    unsigned from = search(tlb, extent.start), to = from;

    if (to < tlb->count && continues(&extent, &tlb->entries[to]))
        extent.end = tlb->entries[to++].end;
    if (from > 0 && continues(&tlb->entries[from - 1], &extent)) {
        extent.start = tlb->entries[--from].start;
        extent.memory = tlb->entries[from].memory;
    }
    replace(tlb, from, to, &extent, 1);
}

static const struct softgpu_extent *find(const struct softgpu_tlb *tlb, uint64_t address)
{
    unsigned at = search(tlb, address);

    return at < tlb->count && tlb->entries[at].start <= address ? &tlb->entries[at] : NULL;
}

/* Loads the pages from `page` on, in steps of `step`, while each continues the one before. */
static void prefetch(const struct softgpu_walker *walker, struct softgpu_tlb *tlb,
                     struct softgpu_extent page, int64_t step, uint64_t reach)
{
    uint64_t block = page.start / reach;

    for (uint64_t at = page.start + step; at / reach == block; at += step) {
        struct softgpu_extent next = walker->walk(walker, at);

        if (!(step > 0 ? continues(&page, &next) : continues(&next, &page)))
            return;
        if (!find(tlb, at))
            insert(tlb, next);
        page = next;
    }
}

static void load(const struct softgpu_walker *walker, struct softgpu_tlb *tlb, uint64_t address,
                 uint64_t reach)
{
    uint64_t line = address - address % LINE_REACH;
    struct softgpu_extent page = walker->walk(walker, address);

    for (uint64_t at = line; at < line + LINE_REACH; at += SOFTGPU_PAGE_SIZE)
        if (!find(tlb, at))
            insert(tlb, walker->walk(walker, at));
    if (!page.exception && reach > LINE_REACH) {
        prefetch(walker, tlb, page, SOFTGPU_PAGE_SIZE, reach);
        prefetch(walker, tlb, page, -(int64_t)SOFTGPU_PAGE_SIZE, reach);
    }
    /* A full TLB starts again, and may have done so just now. */
    if (!find(tlb, address))
        insert(tlb, page);
}

struct softgpu_extent softgpu_tlb_look_up(struct softgpu_tlb *tlb,
                                          const struct softgpu_walker *walker, uint64_t address,
                                          uint64_t reach)
{
    if (!find(tlb, address))
        load(walker, tlb, address, reach);
    return *find(tlb, address);
}

void softgpu_tlb_invalidate(struct softgpu_tlb *tlb, uint64_t first, uint64_t last)
{
    struct softgpu_extent kept[2];
    unsigned from = search(tlb, first), to = from, count = 0;

    while (to < tlb->count && tlb->entries[to].start <= last)
        to++;
    if (from == to)
        return;
    if (tlb->entries[from].start < first) {
        kept[count] = tlb->entries[from];
        kept[count++].end = first;
    }
    if (tlb->entries[to - 1].end - 1 > last) {
        struct softgpu_extent *rest = &kept[count++];

        *rest = tlb->entries[to - 1];
        if (rest->memory)
            rest->memory += last + 1 - rest->start;
        rest->start = last + 1;
    }
    replace(tlb, from, to, kept, count);
}
