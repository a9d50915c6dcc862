/*
 * A V3D's MMU: one flat table for 4 GiB, and a scratch page to which it turns a faulting access.
 * The table is whole, since the MMU would take whatever follows a shorter one for entries.
 */
#ifndef CODY_CLIENT_REPLAY_V3D_MMU_H
#define CODY_CLIENT_REPLAY_V3D_MMU_H

#include "client/replay/dma.h"
#include "client/replay/verifier.h"

#define V3D_TABLE_BYTES (CODY_ADDRESS_LIMIT / CODY_PAGE_SIZE * sizeof(uint32_t))

struct cody_v3d_mmu {
    const struct cody_port *port;
    unsigned physical_bits; /* that both an entry and the GPU's bus can hold */
    struct cody_dma table;
    struct cody_dma scratch;
};

/* After a reset, in an `mmu` that is zeroed: turns translation on, with nothing mapped. */
enum cody_status cody_v3d_mmu_start(struct cody_v3d_mmu *mmu, struct cody_allowance *allowance,
                                    uint32_t debug_info);
/*
 * Whether translation is still on. A GPU that has lost its settings, as by a suspend, has lost the
 * table's address too: it may neither get a job nor have translation turned on again.
 */
bool cody_v3d_mmu_translates(const struct cody_v3d_mmu *mmu);
/* Enters a mapping with this access, or removes it if that is 0. The caller flushes. */
enum cody_status cody_v3d_mmu_set(const struct cody_v3d_mmu *mmu,
                                  const struct cody_mapping *mapping, unsigned access);
/* Hides a mapping that is entered, or shows it again. The caller flushes. */
void cody_v3d_mmu_show(const struct cody_v3d_mmu *mmu, const struct cody_mapping *mapping,
                       bool shown);
/* Makes the GPU forget every entry and translation. */
enum cody_status cody_v3d_mmu_flush(const struct cody_v3d_mmu *mmu);
/* After the last reset. Takes a zeroed one too. */
void cody_v3d_mmu_destroy(struct cody_v3d_mmu *mmu, bool stranded);

#endif
