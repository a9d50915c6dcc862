/*
 * The memory of a simulated board. Every byte exists twice, as the CPU's cache has it and as the
 * GPU finds it, and physical pages are high and, unless asked for in a row, scattered. Untouched
 * pages cost the host nothing.
 */
#ifndef CODY_CLIENT_GPU_DRAM_H
#define CODY_CLIENT_GPU_DRAM_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct cody_dram {
    uint8_t *cpu_view;
    uint8_t *gpu_view;
    uint64_t base;              /* the lowest scattered page's address; rows lie below it */
    struct cody_dram_run *runs; /* what is allocated, in order */
    size_t run_count;
    uint64_t used, peak;
};

/* Its addresses are the highest that `address_bits`, at least 33, can hold. */
bool cody_dram_open(struct cody_dram *dram, unsigned address_bits, struct cody_error *error);
void cody_dram_close(struct cody_dram *dram);

/* Sizes are whole pages, and an offset is the same in both views. */
bool cody_dram_alloc(struct cody_dram *dram, size_t size, bool in_a_row, size_t *offset);
void cody_dram_free(struct cody_dram *dram, size_t offset);
/* Zeroes both views by giving their pages back to the host. */
bool cody_dram_discard(struct cody_dram *dram, size_t offset, size_t size);

uint64_t cody_dram_physical(const struct cody_dram *dram, size_t offset, bool in_a_row);
/* The GPU's view of a physical page, or NULL if there is no memory there. */
uint8_t *cody_dram_page(const struct cody_dram *dram, uint64_t physical);

#endif
