#include "client/replay/tables.h"

#define ENTRIES (CODY_PAGE_SIZE / sizeof(uint64_t))
#define MAX_PHYSICAL_BITS 40u /* of this format */

/* The pages of `upper`. */
enum {
    LEVEL_0,
    LEVEL_1,
    LEVEL_2,
    LEVEL_2_TABLES = 4,
};

#define ENTRY_TABLE 3ull
#define ENTRY_PAGE 1ull /* unlike a CPU's, also at the last level */
#define ENTRY_READ (1ull << 6)
#define ENTRY_WRITE (1ull << 7)
#define ENTRY_OUTER_SHAREABLE (2ull << 8)
#define ENTRY_NO_EXECUTE (3ull << 53)

void cody_dma_wipe(const struct cody_port *port, const struct cody_dma *dma)
{
    if (port->wipe) {
        port->wipe(port->context, dma);
    } else {
        __builtin_memset(dma->cpu, 0, dma->size);
        port->clean(port->context, dma, 0, dma->size);
    }
}

bool cody_dma_alloc(const struct cody_port *port, struct cody_dma *dma, uint64_t size)
{
    *dma = (struct cody_dma){.size = (size_t)size};
    if (dma->size != size || !port->alloc(port->context, dma)) {
        *dma = (struct cody_dma){0};
        return false;
    }
    if (!port->allocates_zeros)
        cody_dma_wipe(port, dma);
    return true;
}

void cody_dma_drop(const struct cody_port *port, struct cody_dma *dma, bool stranded)
{
    if (!dma->size)
        return;
    cody_dma_wipe(port, dma);
    if (!stranded)
        port->free(port->context, dma);
    *dma = (struct cody_dma){0};
}

enum cody_status cody_tables_alloc(struct cody_tables *tables, struct cody_dma *dma, uint64_t size)
{
    if (size > tables->allowance)
        return CODY_OVER_LIMIT;
    if (!cody_dma_alloc(tables->port, dma, size))
        return CODY_NO_MEMORY;
    tables->allowance -= size;
    return CODY_OK;
}

void cody_tables_release(struct cody_tables *tables, struct cody_dma *dma)
{
    tables->allowance += dma->size;
    cody_dma_drop(tables->port, dma, false);
}

/*
 * Points `count` entries of `table`, from `index`, at the pages of `target`, from `page`. With no
 * bits, it empties them. An address beyond the bus would wrap round to somebody else's memory.
 */
static enum cody_status point(const struct cody_tables *tables, const struct cody_dma *table,
                              size_t index, size_t count, const struct cody_dma *target,
                              size_t page, uint64_t bits)
{
    const struct cody_port *port = tables->port;
    uint64_t *entries = (uint64_t *)table->cpu + index;

    for (size_t i = 0; i < count; i++) {
        uint64_t address =
            bits ? port->physical(port->context, target, (page + i) * CODY_PAGE_SIZE) : 0;

        if (address >> tables->physical_bits)
            return CODY_NO_MEMORY;
        entries[i] = address | bits;
    }
    port->clean(port->context, table, index * sizeof(*entries), count * sizeof(*entries));
    return CODY_OK;
}

enum cody_status cody_tables_create(struct cody_tables *tables, uint64_t *root)
{
    struct cody_dma *upper = &tables->upper;
    enum cody_status status = cody_tables_alloc(tables, upper, CODY_UPPER_TABLE_BYTES);

    if (tables->physical_bits > MAX_PHYSICAL_BITS)
        tables->physical_bits = MAX_PHYSICAL_BITS;
    if (status || (status = point(tables, upper, LEVEL_0, 1, upper, LEVEL_1, ENTRY_TABLE)))
        return status;
    *root = tables->port->physical(tables->port->context, upper, 0);
    if (*root >> tables->physical_bits)
        return CODY_NO_MEMORY;
    return point(tables, upper, LEVEL_1 * ENTRIES, LEVEL_2_TABLES, upper, LEVEL_2, ENTRY_TABLE);
}

static enum cody_status add_region(struct cody_tables *tables, size_t index)
{
    const size_t count = CODY_REGION_TABLE_BYTES / CODY_PAGE_SIZE;
    struct cody_dma *region = &tables->regions[index];
    enum cody_status status = cody_tables_alloc(tables, region, CODY_REGION_TABLE_BYTES);

    if (status)
        return status;
    return point(tables, &tables->upper, LEVEL_2 * ENTRIES + index * count, count, region, 0,
                 ENTRY_TABLE);
}

enum cody_status cody_tables_reserve(struct cody_tables *tables, const struct cody_mapping *mapping)
{
    size_t last = (size_t)((mapping->va + mapping->size - 1) / CODY_REGION_SIZE);
    enum cody_status status = CODY_OK;

    for (size_t i = (size_t)(mapping->va / CODY_REGION_SIZE); i <= last && !status; i++)
        status = tables->regions[i].size ? CODY_OK : add_region(tables, i);
    return status;
}

static uint64_t page_bits(unsigned access)
{
    if (!access)
        return 0;
    return ENTRY_PAGE | ENTRY_OUTER_SHAREABLE | ENTRY_READ |
           (access & CODY_ACCESS_WRITE ? ENTRY_WRITE : 0) |
           (access & CODY_ACCESS_EXECUTE ? 0 : ENTRY_NO_EXECUTE);
}

enum cody_status cody_tables_set(struct cody_tables *tables, const struct cody_mapping *mapping)
{
    const size_t per_region = CODY_REGION_SIZE / CODY_PAGE_SIZE;
    size_t first = (size_t)(mapping->va / CODY_PAGE_SIZE);
    size_t pages = (size_t)(mapping->size / CODY_PAGE_SIZE);
    enum cody_status status = CODY_OK;

    for (size_t done = 0, count; done < pages && !status; done += count) {
        size_t region = (first + done) / per_region, index = (first + done) % per_region;

        count = per_region - index < pages - done ? per_region - index : pages - done;
        status = point(tables, &tables->regions[region], index, count, &mapping->dma, done,
                       page_bits(mapping->access));
    }
    return status;
}

void cody_tables_destroy(struct cody_tables *tables)
{
    cody_tables_release(tables, &tables->upper);
    for (size_t i = 0; i < CODY_REGIONS; i++)
        cody_tables_release(tables, &tables->regions[i]);
}
