/*
 * The page-table walker: four levels and 4 KB pages, in Mali's own variant of LPAE (which panfrost
 * uses) or in the AArch64 format (which Arm's driver uses).
 */
#include "softmali/device.h"

/* Those of TRANSCFG. Its legacy mode leaves the choice to TRANSTAB. */
enum mode {
    MODE_LEGACY = 0,
    MODE_UNMAPPED = 1,
    MODE_IDENTITY = 2,
    MODE_AARCH64 = 6,
};

enum {
    TRANSTAB_IDENTITY = 2,
    TRANSTAB_TABLE = 3,
    ENTRY_BLOCK = 1,
    ENTRY_TABLE = 3,
    LEGACY_READ = 1 << 6,
    LEGACY_WRITE = 1 << 7,
    AARCH64_READ_ONLY = 1 << 7,
    AARCH64_ACCESSED = 1 << 10,
};

#define NEVER_EXECUTE (3ull << 53)
#define ADDRESS_MASK 0x0000fffffffff000ull
#define LAST_LEVEL 3u
#define ALL_RIGHTS 0xfu
#define MEMORY_TYPE_UNCACHED 1u

static enum mode mode_of(const struct softmali_space *space)
{
    unsigned mode = softgpu_bits(space->latched_transcfg, 0, 4);
    unsigned legacy = softgpu_bits(space->latched_transtab, 0, 2);

    if (mode == MODE_LEGACY && legacy != TRANSTAB_TABLE)
        return legacy == TRANSTAB_IDENTITY ? MODE_IDENTITY : MODE_UNMAPPED;
    if (mode == MODE_LEGACY || mode == MODE_IDENTITY || mode == MODE_AARCH64)
        return mode;
    return MODE_UNMAPPED;
}

bool softmali_space_is_unmapped(const struct softmali_space *space)
{
    return mode_of(space) == MODE_UNMAPPED;
}

static unsigned rights_of(uint64_t entry, enum mode mode)
{
    bool read = mode == MODE_AARCH64 || entry & LEGACY_READ;
    bool write = mode == MODE_AARCH64 ? !(entry & AARCH64_READ_ONLY) : entry & LEGACY_WRITE;

    return read << SOFTGPU_READ | write << SOFTGPU_WRITE | (read && write) << SOFTGPU_ATOMIC |
           (read && !(entry & NEVER_EXECUTE)) << SOFTGPU_EXECUTE;
}

/* An entry chooses one of MEMATTR's bytes, whose top two bits are the type of memory. */
static bool is_uncached(const struct softmali_space *space, uint64_t entry)
{
    return softgpu_bits(space->latched_memattr, 8 * softgpu_bits(entry, 2, 3) + 6, 2) ==
           MEMORY_TYPE_UNCACHED;
}

static bool is_leaf(uint64_t entry, unsigned level, enum mode mode)
{
    unsigned type = softgpu_bits(entry, 0, 2);

    if (level == LAST_LEVEL && mode == MODE_AARCH64)
        return type == ENTRY_TABLE;
    return level > 0 && type == ENTRY_BLOCK;
}

/* Points the extent at a physical page, or gives it the exception. */
static bool reach(struct softmali *gpu, uint64_t physical, unsigned level,
                  struct softgpu_extent *page)
{
    page->memory = NULL;
    if (physical >> softgpu_bits(gpu->profile->mmu_features, 8, 8))
        page->exception = EXCEPTION_ADDRESS_SIZE_0 + level;
    else if (!(page->memory = gpu->base.host.page(gpu->base.host.context, physical)))
        page->exception = EXCEPTION_TABLE_BUS_0 + level;
    return page->memory;
}

static struct softgpu_extent refuse(struct softgpu_extent page, unsigned exception)
{
    return (struct softgpu_extent){page.start, page.end, .exception = exception};
}

struct softgpu_extent softmali_walk(struct softmali *gpu, const struct softmali_space *space,
                                    uint64_t address, uint64_t **leaf)
{
    uint64_t start = address & ADDRESS_MASK, table = space->latched_transtab & ADDRESS_MASK;
    struct softgpu_extent page = {start, start + SOFTGPU_PAGE_SIZE, .rights = ALL_RIGHTS};
    enum mode mode = mode_of(space);

    if (mode == MODE_UNMAPPED || (mode == MODE_LEGACY && gpu->profile->needs_aarch64_tables &&
                                  !gpu->base.settings.allows_legacy_tables))
        return refuse(page, EXCEPTION_TRANSLATION_0);
    if (mode == MODE_IDENTITY) {
        reach(gpu, start, 0, &page);
        return page;
    }
    for (unsigned level = 0; reach(gpu, table, level, &page); level++) {
        unsigned shift = 12 + 9 * (LAST_LEVEL - level);
        uint64_t *entry = (uint64_t *)page.memory + softgpu_bits(start, shift, 9);
        uint64_t value = *entry, within = (1ull << shift) - 1;

        if (is_leaf(value, level, mode)) {
            if (mode == MODE_AARCH64 && !(value & AARCH64_ACCESSED))
                return refuse(page, EXCEPTION_ACCESS_FLAG_0 + level);
            *leaf = entry;
            page.rights = rights_of(value, mode);
            if (softmali_has_csf(gpu->profile) && is_uncached(space, value))
                page.rights |= SOFTGPU_UNCACHED;
            reach(gpu, (value & ADDRESS_MASK & ~within) | (start & within), level, &page);
            break;
        }
        if (level == LAST_LEVEL || softgpu_bits(value, 0, 2) != ENTRY_TABLE)
            return refuse(page, EXCEPTION_TRANSLATION_0 + level);
        table = value & ADDRESS_MASK;
    }
    return page;
}
