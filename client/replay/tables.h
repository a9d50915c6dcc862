/* GPU memory, and the page tables of the one address space, in the Mali's LPAE format. */
#ifndef CODY_CLIENT_REPLAY_TABLES_H
#define CODY_CLIENT_REPLAY_TABLES_H

#include "client/replay/verifier.h"

/* The upper levels for 4 GiB: one table, one table and four. */
#define CODY_UPPER_TABLE_BYTES (6u * CODY_PAGE_SIZE)
/* The last level is allocated a region of addresses at a time, when first mapped. */
#define CODY_REGION_SIZE (32u << 20)
#define CODY_REGIONS (CODY_ADDRESS_LIMIT / CODY_REGION_SIZE)
#define CODY_REGION_TABLE_BYTES (CODY_REGION_SIZE / CODY_PAGE_SIZE * 8u)

/* Zeroed, but for the first three fields. */
struct cody_tables {
    const struct cody_port *port;
    uint64_t allowance;     /* the bytes that may still be allocated */
    unsigned physical_bits; /* of the GPU's bus */
    struct cody_dma upper;
    struct cody_dma regions[CODY_REGIONS];
};

/* Zeroed, for the CPU and the GPU alike. On failure, `dma` is all zeros. */
bool cody_dma_alloc(const struct cody_port *port, struct cody_dma *dma, uint64_t size);
void cody_dma_wipe(const struct cody_port *port, const struct cody_dma *dma);
/*
 * Wipes and frees; takes one that is all zeros too. What is `stranded`, within the reach of a GPU
 * that would not reset, is only wiped.
 */
void cody_dma_drop(const struct cody_port *port, struct cody_dma *dma, bool stranded);

/* As above, within the allowance. */
enum cody_status cody_tables_alloc(struct cody_tables *tables, struct cody_dma *dma, uint64_t size);
void cody_tables_release(struct cody_tables *tables, struct cody_dma *dma);

/* Builds the upper levels and gives the root's bus address. */
enum cody_status cody_tables_create(struct cody_tables *tables, uint64_t *root);
/* Allocates the tables that a mapping will need. */
enum cody_status cody_tables_reserve(struct cody_tables *tables,
                                     const struct cody_mapping *mapping);
/* Then enters it with its access, or removes it if that is 0. The caller flushes the MMU. */
enum cody_status cody_tables_set(struct cody_tables *tables, const struct cody_mapping *mapping);
void cody_tables_destroy(struct cody_tables *tables);

#endif
