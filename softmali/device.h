/*
 * The state of a GPU, and what its hardware blocks ask of each other.
 *
 * Whatever takes time has a `due` (softgpu/device.h), so a reset only has to zero `struct
 * softmali_state`.
 */
#ifndef SOFTMALI_DEVICE_H
#define SOFTMALI_DEVICE_H

#include "softgpu/device.h"
#include "softmali/csf/state.h"
#include "softmali/fault.h"

#define SOFTMALI_REGS_SIZE 0x4000u
#define SOFTMALI_CSF_REGS_SIZE 0x200000u /* with the flush id's page and the doorbells */
#define SOFTMALI_SLOTS 3u
#define SOFTMALI_SPACES 8u
#define SOFTMALI_MAX_THREADS_PER_BATCH SOFTGPU_MAX_WORKGROUP

struct softmali_line {
    uint32_t raw;
    uint32_t mask;
};

struct softmali_control {
    uint64_t reset_due;
    uint64_t clean_due;
    unsigned clean_kind;
    uint32_t jm_config, shader_config, tiler_config, l2_mmu_config, coherency;
    bool power_key;
    uint32_t power_override;
    uint64_t counting_since; /* or 0, while the cycle counter is stopped */
    uint64_t cycles;
};

enum softmali_domain {
    SOFTMALI_CORES,
    SOFTMALI_TILER,
    SOFTMALI_L2,
    SOFTMALI_DOMAINS,
};

struct softmali_power {
    uint32_t ready;
    uint32_t wanted;
    uint64_t due;
};

struct softmali_space {
    uint64_t transtab, memattr, lockaddr; /* as written */
    uint32_t transcfg;
    uint64_t latched_transtab, latched_memattr; /* as in use, since UPDATE */
    uint32_t latched_transcfg;
    uint32_t command;
    uint64_t due;
    uint64_t lock_first, lock_last;
    bool locked;
    bool faulted; /* its jobs stall until the next flush or unlock */
    uint32_t fault_status;
    uint64_t fault_address;
    struct softgpu_tlb tlb;
};

struct softmali_submission {
    uint64_t head;
    uint32_t affinity, config, flush_id;
};

enum softmali_phase {
    SOFTMALI_IDLE,
    SOFTMALI_STARTING, /* the start flush */
    SOFTMALI_FETCHING, /* the job at `tail` is next */
    SOFTMALI_COMPUTING,
    SOFTMALI_RETIRING, /* its header is written back */
    SOFTMALI_ENDING,   /* the end flush and the interrupt */
    SOFTMALI_HUNG,
};

struct softmali_slot {
    struct softmali_submission next, current;
    bool next_started;
    enum softmali_phase phase;
    uint64_t due;
    uint64_t tail;
    uint64_t following; /* the job after the one at `tail` */
    uint32_t status;
    uint32_t outcome; /* the status, once the chain has ended */
    bool stop_wanted;
    struct softgpu_strikes strikes;
};

struct softmali_state {
    struct softmali_line gpu_line, job_line, mmu_line;
    struct softmali_control control;
    struct softmali_power power[SOFTMALI_DOMAINS];
    struct softmali_space spaces[SOFTMALI_SPACES];
    struct softmali_slot slots[SOFTMALI_SLOTS];
    uint32_t sampled_slots; /* JOB_IRQ_JS_STATE */
    struct softmali_csf csf;
    uint32_t flushes;
    bool loses_group; /* injected, for the job that has started last */
    bool wedged;      /* by a job's bus fault */
    struct {
        uint64_t address; /* or 0 */
        unsigned space;
    } stray; /* injected: what the idle GPU goes on reading */
};

struct softmali;

/* What takes work from the host: a job manager (jm/), or a command stream front end (csf/). */
struct softmali_front_end {
    /* Both return false for a register that is not the front end's own. */
    bool (*read)(struct softmali *gpu, uint32_t offset, uint32_t *value);
    bool (*write)(struct softmali *gpu, uint32_t offset, uint32_t value);
    /* The host has cleared these bits of the job interrupt. Optional. */
    void (*acknowledge)(struct softmali *gpu, uint32_t cleared);
    /* Lets the work that waited for its address space try again. */
    void (*wake)(struct softmali *gpu);
    /* The earliest of its `due`s, or SOFTGPU_NEVER. */
    uint64_t (*next_due)(const struct softmali *gpu);
    void (*step)(struct softmali *gpu);
};

extern const struct softmali_front_end softmali_jm, softmali_csf;

struct softmali {
    struct softgpu base;
    const struct softmali_profile *profile;
    const struct softmali_front_end *front_end;
    struct softmali_compute *compute;
    struct softmali_state state;
};

static inline struct softmali *softmali_of(struct softgpu *gpu)
{
    return (struct softmali *)gpu;
}

/* device.c */
extern const struct softgpu_simulator softmali_simulator;
void softmali_forget_memory(struct softmali *gpu);

/* Writes the half of a 64-bit register that `offset` names. */
static inline void softmali_set_half(uint64_t *reg, uint32_t offset, uint32_t value)
{
    unsigned shift = offset & 4 ? 32 : 0;

    *reg = (*reg & ~(0xffffffffull << shift)) | (uint64_t)value << shift;
}

static inline uint32_t softmali_get_half(uint64_t reg, uint32_t offset)
{
    return (uint32_t)(offset & 4 ? reg >> 32 : reg);
}

/* profiles.c */
struct softgpu_traits softmali_traits(const struct softgpu_profile *base);
unsigned softmali_architecture_version(const struct softmali_profile *profile);
bool softmali_has_csf(const struct softmali_profile *profile);
uint32_t softmali_max_workgroup(const struct softmali_profile *profile);

/* control.c */
uint32_t softmali_control_read(struct softmali *gpu, uint32_t offset) __attribute__((nonnull));
void softmali_control_write(struct softmali *gpu, uint32_t offset, uint32_t value);
void softmali_control_step(struct softmali *gpu);
void softmali_start_reset(struct softmali *gpu);
void softmali_start_clean(struct softmali *gpu, unsigned kind);
uint64_t softmali_cycles(const struct softmali *gpu);

/* power.c */
uint32_t softmali_power_read(struct softmali *gpu, uint32_t offset);
void softmali_power_write(struct softmali *gpu, uint32_t offset, uint32_t value);
void softmali_power_step(struct softmali *gpu);

/* mmu.c */
uint32_t softmali_space_read(struct softmali *gpu, unsigned index, uint32_t offset);
void softmali_space_write(struct softmali *gpu, unsigned index, uint32_t offset, uint32_t value);
void softmali_spaces_step(struct softmali *gpu);
/* False while a command, a lock or a fault stalls the work in an address space. */
bool softmali_space_is_ready(const struct softmali *gpu, unsigned index);
void softmali_space_raise(struct softmali *gpu, unsigned index, const struct softmali_fault *fault);

/* walk.c */
bool softmali_space_is_unmapped(const struct softmali_space *space);
/* Translates one page by the tables. *leaf is its entry, if the walk gets so far. */
struct softgpu_extent softmali_walk(struct softmali *gpu, const struct softmali_space *space,
                                    uint64_t address, uint64_t **leaf);

/* translate.c */
/*
 * The extent around an address, which the access may use throughout. On a miss the TLB loads
 * what it can of the aligned `reach` bytes around it.
 */
bool softmali_translate(struct softmali *gpu, unsigned space, uint64_t address,
                        enum softgpu_access access, uint64_t reach, struct softgpu_extent *extent,
                        struct softmali_fault *fault);
/* Reads or writes, as `access` says, through an address space. */
bool softmali_copy(struct softmali *gpu, unsigned space, uint64_t address, void *bytes, size_t size,
                   enum softgpu_access access, struct softmali_fault *fault);
void softmali_tlb_invalidate(struct softmali *gpu, unsigned space, uint64_t first, uint64_t last);

/* flush.c. A job slot's configuration numbers the kinds as enum softgpu_flush does. */
void softmali_cache_flush(struct softmali *gpu, unsigned kind);
uint32_t softmali_flush_id(const struct softmali *gpu);
/* Whether a flush since this id was read stands in for the one that names it. */
bool softmali_flush_is_spared(const struct softmali *gpu, uint32_t id);

/* inject.c */
/* `descriptor` is the job's first: its header, or a dispatch's Local Storage. */
struct softgpu_strikes softmali_inject_at_start(struct softmali *gpu, unsigned space,
                                                uint64_t descriptor);
void softmali_inject_while_idle(struct softgpu *base);

#endif
