#include "client/replay/v3d/mmu.h"

#include "client/replay/nano.h"
#include "proto/core/v3d/registers.h"

/* An entry is a page's number and these bits. None forbids execution. */
#define ENTRY_VALID (1u << 28)
#define ENTRY_WRITABLE (1u << 29)
#define ENTRY_PHYSICAL_BITS 36u

/* An address beyond the bus would wrap round to somebody else's memory. */
static bool find_page(const struct cody_v3d_mmu *mmu, const struct cody_dma *dma, size_t offset,
                      uint32_t *number)
{
    uint64_t address = mmu->port->physical(mmu->port->context, dma, offset);

    *number = (uint32_t)(address / CODY_PAGE_SIZE);
    return !(address >> mmu->physical_bits);
}

/* Fails for a table whose pages are not in a row, whatever the port has promised. */
static bool find_table(const struct cody_v3d_mmu *mmu, uint32_t *first)
{
    bool found = find_page(mmu, &mmu->table, 0, first);

    for (uint32_t i = 1, number; found && i < V3D_TABLE_BYTES / CODY_PAGE_SIZE; i++)
        found = find_page(mmu, &mmu->table, (size_t)i * CODY_PAGE_SIZE, &number) &&
                number == *first + i;
    return found;
}

static enum cody_status allocate_table(struct cody_v3d_mmu *mmu, struct cody_allowance *allowance)
{
    struct cody_port in_a_row = *mmu->port;
    struct cody_allowance part = {&in_a_row, allowance->left};

    if (in_a_row.alloc_contiguous)
        in_a_row.alloc = in_a_row.alloc_contiguous;
    enum cody_status status = cody_allowance_alloc(&part, &mmu->table, V3D_TABLE_BYTES);

    allowance->left = part.left;
    return status;
}

enum cody_status cody_v3d_mmu_start(struct cody_v3d_mmu *mmu, struct cody_allowance *allowance,
                                    uint32_t debug_info)
{
    const struct cody_port *port = mmu->port = allowance->port;
    unsigned bits = V3D_PHYSICAL_BITS(debug_info);
    enum cody_status status;
    uint32_t table, scratch;

    mmu->physical_bits = bits < ENTRY_PHYSICAL_BITS ? bits : ENTRY_PHYSICAL_BITS;
    if ((status = allocate_table(mmu, allowance)) ||
        (status = cody_allowance_alloc(allowance, &mmu->scratch, CODY_PAGE_SIZE)))
        return status;
    if (!find_table(mmu, &table) || !find_page(mmu, &mmu->scratch, 0, &scratch))
        return CODY_NO_MEMORY;
    cody_nano_write(port, V3D_MMU_PT_PA_BASE, table);
    cody_nano_write(port, V3D_MMU_CTL, V3D_MMU_SETTINGS);
    cody_nano_write(port, V3D_MMU_ILLEGAL_ADDR, scratch | V3D_MMU_REDIRECT);
    cody_nano_write(port, V3D_MMUC_CONTROL, V3D_MMUC_ENABLE);
    return cody_v3d_mmu_flush(mmu);
}

bool cody_v3d_mmu_translates(const struct cody_v3d_mmu *mmu)
{
    return (cody_nano_read(mmu->port, V3D_MMU_CTL) & V3D_MMU_SETTINGS) == V3D_MMU_SETTINGS;
}

static uint32_t *entries_of(const struct cody_v3d_mmu *mmu, const struct cody_mapping *mapping)
{
    return (uint32_t *)mmu->table.cpu + mapping->va / CODY_PAGE_SIZE;
}

static void publish(const struct cody_v3d_mmu *mmu, const struct cody_mapping *mapping)
{
    mmu->port->clean(mmu->port->context, &mmu->table,
                     (size_t)(mapping->va / CODY_PAGE_SIZE) * sizeof(uint32_t),
                     (size_t)(mapping->size / CODY_PAGE_SIZE) * sizeof(uint32_t));
}

enum cody_status cody_v3d_mmu_set(const struct cody_v3d_mmu *mmu,
                                  const struct cody_mapping *mapping, unsigned access)
{
    uint32_t bits = ENTRY_VALID | (access & CODY_ACCESS_WRITE ? ENTRY_WRITABLE : 0);
    uint32_t *entries = entries_of(mmu, mapping), number;

    for (size_t i = 0; i < mapping->size / CODY_PAGE_SIZE; i++) {
        if (access && !find_page(mmu, &mapping->dma, i * CODY_PAGE_SIZE, &number))
            return CODY_NO_MEMORY;
        entries[i] = access ? number | bits : 0;
    }
    publish(mmu, mapping);
    return CODY_OK;
}

void cody_v3d_mmu_show(const struct cody_v3d_mmu *mmu, const struct cody_mapping *mapping,
                       bool shown)
{
    uint32_t *entries = entries_of(mmu, mapping);

    for (size_t i = 0; i < mapping->size / CODY_PAGE_SIZE; i++)
        entries[i] = (entries[i] & ~ENTRY_VALID) | (shown ? ENTRY_VALID : 0);
    publish(mmu, mapping);
}

/* A recording may have started either step and not waited for it, so each waits before it too. */
static bool command(const struct cody_port *port, uint32_t reg, uint32_t value, uint32_t busy)
{
    if (!cody_nano_await(port, reg, busy, 0))
        return false;
    cody_nano_write(port, reg, value);
    return cody_nano_await(port, reg, busy, 0);
}

/* The cache of entries goes first, or the TLB could be filled from it again. */
enum cody_status cody_v3d_mmu_flush(const struct cody_v3d_mmu *mmu)
{
    const struct cody_port *port = mmu->port;
    uint32_t settings = cody_nano_read(port, V3D_MMU_CTL) & V3D_MMU_SETTINGS;
    bool done =
        command(port, V3D_MMUC_CONTROL, V3D_MMUC_ENABLE | V3D_MMUC_FLUSH, V3D_MMUC_FLUSHING) &&
        command(port, V3D_MMU_CTL, settings | V3D_MMU_TLB_CLEAR, V3D_MMU_TLB_CLEARING);

    return done ? CODY_OK : CODY_GPU_STUCK;
}

/* A GPU that would not reset keeps its table as it is, and so stays within its own memory. */
void cody_v3d_mmu_destroy(struct cody_v3d_mmu *mmu, bool stranded)
{
    cody_dma_drop(mmu->port, &mmu->scratch, stranded);
    if (!stranded)
        cody_dma_drop(mmu->port, &mmu->table, false);
}
