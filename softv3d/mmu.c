/* The MMU: one flat table, the cache and the TLB in front of it, and where stray accesses go. */
#include "softv3d/state.h"

#define PAGE_SHIFT 12u
#define MEGAPAGE_SHIFT 20u
#define MEGAPAGE_BITS 12u
#define ALL_RIGHTS 0xfu
#define READ_RIGHTS (1u << SOFTGPU_READ | 1u << SOFTGPU_EXECUTE)
#define SEEN_BITS (MMU_WRITE_SEEN | MMU_INVALID_SEEN | MMU_CAP_SEEN)
/* A miss loads this much of the table at most. */
#define REACH (2ull << 20)

/* An extent's exception. A refused write has none, but lacks the right. */
enum violation {
    WRITE_VIOLATION,
    INVALID_ENTRY,
    OVER_CAP,
    NO_MEMORY,
};

static const struct {
    uint32_t seen, interrupts, interrupt;
    const char *why;
} violations[] = {
    [WRITE_VIOLATION] = {MMU_WRITE_SEEN, MMU_WRITE_INTERRUPTS, HUB_WRITE_VIOLATION,
                         "which its page does not permit"},
    [INVALID_ENTRY] = {MMU_INVALID_SEEN, MMU_INVALID_INTERRUPTS, HUB_INVALID_ENTRY,
                       "which is not mapped"},
    [OVER_CAP] = {MMU_CAP_SEEN, MMU_CAP_INTERRUPTS, HUB_OVER_CAP, "which is over the MMU's cap"},
    [NO_MEMORY] = {MMU_INVALID_SEEN, MMU_INVALID_INTERRUPTS, HUB_INVALID_ENTRY,
                   "which leads outside memory"},
};

static uint8_t *page_at(struct softgpu *gpu, uint64_t physical)
{
    return physical >> SOFTV3D_ADDRESS_BITS ? NULL : gpu->host.page(gpu->host.context, physical);
}

static uint32_t *entry_of(struct softgpu *gpu, const struct softv3d_mmu *mmu, uint64_t address)
{
    uint64_t at = ((uint64_t)mmu->table << PAGE_SHIFT) + (address >> PAGE_SHIFT) * sizeof(uint32_t);
    uint8_t *page = page_at(gpu, at - at % SOFTGPU_PAGE_SIZE);

    return page ? (uint32_t *)(page + at % SOFTGPU_PAGE_SIZE) : NULL;
}

static struct softgpu_extent walk(const struct softgpu_walker *walker, uint64_t address)
{
    const struct softv3d_mmu *mmu = walker->tables;
    uint64_t start = address - address % SOFTGPU_PAGE_SIZE, physical = start;
    struct softgpu_extent page = {start, start + SOFTGPU_PAGE_SIZE, .rights = ALL_RIGHTS};

    if (mmu->control & MMU_ENABLE && (start < mmu->bypass_start || start >= mmu->bypass_end)) {
        const uint32_t *entry = entry_of(walker->gpu, mmu, start);

        if (mmu->cap & MMU_ADDRESS_ENABLE &&
            start >> MEGAPAGE_SHIFT > softgpu_bits(mmu->cap, 0, MEGAPAGE_BITS))
            page.exception = OVER_CAP;
        else if (!entry || (mmu->control & MMU_CHECKS_VALID && !(*entry & ENTRY_VALID)))
            page.exception = INVALID_ENTRY;
        if (page.exception)
            return page;
        physical = (uint64_t)softgpu_bits(*entry, 0, ENTRY_PAGE_BITS) << PAGE_SHIFT;
        page.rights = *entry & ENTRY_WRITABLE ? ALL_RIGHTS : READ_RIGHTS;
    }
    page.memory = page_at(walker->gpu, physical);
    page.exception = page.memory ? 0 : NO_MEMORY;
    return page;
}

bool softv3d_translate(struct softv3d *gpu, uint32_t address, enum softgpu_access access,
                       struct softgpu_extent *extent)
{
    struct softv3d_mmu *mmu = &gpu->state.mmu;
    const struct softgpu_walker walker = {walk, &gpu->base, mmu};

    *extent = softgpu_tlb_look_up(&mmu->tlb, &walker, address, REACH);
    if (extent->exception || !(extent->rights >> access & 1))
        return false;
    softv3d_caches_hold(gpu, extent, !(READ_RIGHTS >> access & 1));
    return true;
}

void softv3d_stray(struct softv3d *gpu, uint32_t address, enum softgpu_access access,
                   struct softgpu_extent *extent)
{
    struct softv3d_mmu *mmu = &gpu->state.mmu;
    enum violation kind = extent->exception;
    uint64_t start = address - address % SOFTGPU_PAGE_SIZE;
    uint8_t *scratch = NULL;

    if (!(mmu->control & SEEN_BITS))
        mmu->violation = address >> (SOFTV3D_ADDRESS_BITS - 32);
    mmu->control |= violations[kind].seen;
    if (mmu->control & violations[kind].interrupts)
        gpu->state.hub.status |= violations[kind].interrupt;
    softv3d_report(gpu, "%s address 0x%x, %s", softgpu_access_name(access), address,
                   violations[kind].why);
    if (mmu->scratch & MMU_ADDRESS_ENABLE)
        scratch = page_at(&gpu->base, (uint64_t)(mmu->scratch & ~MMU_ADDRESS_ENABLE) << PAGE_SHIFT);
    *extent = (struct softgpu_extent){start, start + SOFTGPU_PAGE_SIZE,
                                      .memory = scratch ? scratch : (uint8_t *)gpu->nowhere};
}

bool softv3d_reach(struct softv3d *gpu, uint32_t address, enum softgpu_access access,
                   struct softgpu_extent *extent)
{
    if (softv3d_translate(gpu, address, access, extent))
        return true;
    softv3d_stray(gpu, address, access, extent);
    return false;
}

void softv3d_forget_translations(struct softv3d *gpu)
{
    gpu->base.epoch++;
    softgpu_tlb_invalidate(&gpu->state.mmu.tlb, 0, UINT64_MAX);
}

void softv3d_corrupt_entry(struct softv3d *gpu, uint32_t address)
{
    uint32_t *entry = entry_of(&gpu->base, &gpu->state.mmu, address);

    if (entry)
        *entry &= ~ENTRY_VALID;
    softv3d_forget_translations(gpu);
}

bool softv3d_mmu_read(const struct softv3d *gpu, uint32_t offset, uint32_t *value)
{
    const struct softv3d_mmu *mmu = &gpu->state.mmu;
    const uint32_t registers[][2] = {
        {HUB_MMUC_CONTROL,
         (mmu->has_cache ? MMUC_ENABLE : 0) | (mmu->flush_due ? MMUC_FLUSHING : 0)},
        {HUB_MMU_CONTROL, mmu->control | (mmu->clear_due ? MMU_CLEARING_TLB : 0)},
        {HUB_MMU_TABLE, mmu->table},
        {HUB_MMU_CAP, mmu->cap},
        {HUB_MMU_BYPASS_START, mmu->bypass_start},
        {HUB_MMU_BYPASS_END, mmu->bypass_end},
        {HUB_MMU_SCRATCH, mmu->scratch},
        {HUB_MMU_VIOLATION, mmu->violation},
    };

    return softgpu_look_up(registers, SOFTGPU_COUNT(registers), offset, value);
}

/* Without a flush of the cache first, the TLB would only be filled with the same entries again. */
static void start_clear(struct softv3d *gpu)
{
    struct softv3d_mmu *mmu = &gpu->state.mmu;

    mmu->clear_counts |= mmu->cache_is_flushed || !mmu->has_cache;
    mmu->cache_is_flushed = false;
    mmu->clear_due = softgpu_after(&gpu->base, SOFTGPU_US / 2, 2 * SOFTGPU_US);
}

static void write_control(struct softv3d *gpu, uint32_t value)
{
    struct softv3d_mmu *mmu = &gpu->state.mmu;

    if ((mmu->control ^ value) & (MMU_ENABLE | MMU_CHECKS_VALID))
        softv3d_forget_translations(gpu);
    mmu->control = (mmu->control & SEEN_BITS & ~value) |
                   (value & ~(SEEN_BITS | MMU_CLEAR_TLB | MMU_CLEARING_TLB));
    if (value & MMU_CLEAR_TLB)
        start_clear(gpu);
}

/* The cap and the bypass range are looked at before the TLB, so they apply at once. */
static void write_bound(struct softv3d *gpu, uint32_t *bound, uint32_t value)
{
    if (*bound != value)
        softv3d_forget_translations(gpu);
    *bound = value;
}

bool softv3d_mmu_write(struct softv3d *gpu, uint32_t offset, uint32_t value)
{
    struct softv3d_mmu *mmu = &gpu->state.mmu;

    switch (offset) {
    case HUB_MMUC_CONTROL:
        mmu->has_cache = value & MMUC_ENABLE;
        if (value & MMUC_FLUSH)
            mmu->flush_due = softgpu_after(&gpu->base, SOFTGPU_US / 2, 2 * SOFTGPU_US);
        return true;
    case HUB_MMU_CONTROL:
        write_control(gpu, value);
        return true;
    case HUB_MMU_TABLE:
        mmu->table = value;
        return true;
    case HUB_MMU_SCRATCH:
        mmu->scratch = value;
        return true;
    case HUB_MMU_CAP:
        write_bound(gpu, &mmu->cap, value);
        return true;
    case HUB_MMU_BYPASS_START:
        write_bound(gpu, &mmu->bypass_start, value);
        return true;
    case HUB_MMU_BYPASS_END:
        write_bound(gpu, &mmu->bypass_end, value);
        return true;
    default:
        return false;
    }
}

void softv3d_mmu_step(struct softv3d *gpu)
{
    struct softv3d_mmu *mmu = &gpu->state.mmu;

    if (softgpu_is_due(&gpu->base, mmu->flush_due)) {
        mmu->flush_due = 0;
        mmu->cache_is_flushed = true;
    }
    if (softgpu_is_due(&gpu->base, mmu->clear_due)) {
        if (mmu->clear_counts)
            softv3d_forget_translations(gpu);
        mmu->clear_due = 0;
        mmu->clear_counts = false;
    }
}
