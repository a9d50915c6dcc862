/*
 * The state of a V3D, and what its hardware blocks ask of each other. Whatever takes time has a
 * `due` (softgpu/device.h), so a reset only has to zero `struct softv3d_state`.
 */
#ifndef SOFTV3D_STATE_H
#define SOFTV3D_STATE_H

#include "softgpu/device.h"
#include "softv3d/registers.h"

#define SOFTV3D_ADDRESS_BITS 35u
#define SOFTV3D_QPUS 8u
#define SOFTV3D_LANES 16u

struct softv3d_interrupts {
    uint32_t status;
    uint32_t enabled;
};

struct softv3d_mmu {
    uint32_t control, table, cap, bypass_start, bypass_end, scratch;
    uint32_t violation;
    bool has_cache;        /* the MMUC, from which the TLB is filled */
    bool cache_is_flushed; /* since the TLB was last cleared */
    bool clear_counts;     /* the one under way began after such a flush */
    uint64_t flush_due, clear_due;
    struct softgpu_tlb tlb;
};

struct softv3d_caches {
    uint32_t first, last; /* the range that the L2T flushes */
    uint32_t mode;
    uint32_t holders;  /* the caches that may have what a job read: SLICE_ bits, and the L2T */
    bool is_combining; /* stores wait in the write combiner */
    bool cleans, invalidates; /* what the flush under way will do */
    uint64_t flush_due, drain_due;
};

enum softv3d_phase {
    SOFTV3D_IDLE,
    SOFTV3D_STARTING,
    SOFTV3D_COMPUTING,
    SOFTV3D_ENDING,
    SOFTV3D_HUNG,
};

struct softv3d_dispatcher {
    uint32_t queued[CFG_WORDS], current[CFG_WORDS];
    bool has_queued;
    uint8_t completed;
    enum softv3d_phase phase;
    uint64_t due;
    struct softgpu_strikes strikes;
    bool has_reported; /* the current job's first fault, which explains any others */
};

struct softv3d_state {
    struct softv3d_interrupts hub, core;
    struct softv3d_mmu mmu;
    struct softv3d_caches caches;
    struct softv3d_dispatcher csd;
    uint32_t stray_address; /* injected: what the idle GPU goes on reading, or 0 */
};

struct softv3d {
    struct softgpu base;
    struct softv3d_job *job;
    uint64_t nowhere[SOFTGPU_PAGE_SIZE / sizeof(uint64_t)]; /* if there is no scratch page */
    struct softv3d_state state;
};

/* Each block's `read` and `write` return false for a register that is not its own. */

/* mmu.c */
bool softv3d_mmu_read(const struct softv3d *gpu, uint32_t offset, uint32_t *value);
bool softv3d_mmu_write(struct softv3d *gpu, uint32_t offset, uint32_t value);
void softv3d_mmu_step(struct softv3d *gpu);
void softv3d_forget_translations(struct softv3d *gpu);
/* The extent around an address, which the caches then hold. False if the access may not use it. */
bool softv3d_translate(struct softv3d *gpu, uint32_t address, enum softgpu_access access,
                       struct softgpu_extent *extent);
/* After such a refusal: raises the fault, and points the extent at the scratch page. */
void softv3d_stray(struct softv3d *gpu, uint32_t address, enum softgpu_access access,
                   struct softgpu_extent *extent);
/* Both of the above. */
bool softv3d_reach(struct softv3d *gpu, uint32_t address, enum softgpu_access access,
                   struct softgpu_extent *extent);
/* Clears the valid bit, in memory, of the entry that maps an address. */
void softv3d_corrupt_entry(struct softv3d *gpu, uint32_t address);

/* caches.c */
bool softv3d_caches_read(const struct softv3d *gpu, uint32_t offset, uint32_t *value);
bool softv3d_caches_write(struct softv3d *gpu, uint32_t offset, uint32_t value);
void softv3d_caches_step(struct softv3d *gpu);
void softv3d_caches_hold(struct softv3d *gpu, const struct softgpu_extent *extent, bool dirty);

/* csd.c */
bool softv3d_csd_read(const struct softv3d *gpu, uint32_t offset, uint32_t *value);
bool softv3d_csd_write(struct softv3d *gpu, uint32_t offset, uint32_t value);
void softv3d_csd_step(struct softv3d *gpu);

/* job.c */
/* Tells of the current job's first fault, or of one while the GPU is idle. Returns false. */
bool softv3d_report(struct softv3d *gpu, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/*
 * Both return false if the job hangs, and say in *ns how long the step takes. gpu->job is set for
 * as long as there are shaders to run.
 */
bool softv3d_job_start(struct softv3d *gpu, uint64_t *ns);
bool softv3d_job_slice(struct softv3d *gpu, uint64_t *ns);
void softv3d_job_stop(struct softv3d *gpu);

#endif
