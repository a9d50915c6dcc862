/*
 * softmali: a software Mali GPU, modelled at its registers, MMU, job descriptors and shader
 * instructions (docs/softmali.md). It needs no libc and no threads: memory and parallelism come
 * from its host.
 *
 * Time is simulated. It passes, and jobs run, only within softmali_advance. One thread at a time
 * may call the functions of one GPU.
 */
#ifndef SOFTMALI_SOFTMALI_H
#define SOFTMALI_SOFTMALI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SOFTMALI_PAGE_SIZE 4096u
#define SOFTMALI_REGS_SIZE 0x4000u
#define SOFTMALI_CSF_REGS_SIZE 0x200000u /* with the flush id's page and the doorbells */
#define SOFTMALI_MAX_WORKERS 64u
#define SOFTMALI_NEVER UINT64_MAX

/* A GPU in a SoC. The numbers are the values of its feature registers. */
struct softmali_profile {
    const char *name;  /* "g57-mt8192" */
    const char *model; /* "Mali-G57" */
    const char *soc;   /* "mt8192" */
    uint32_t gpu_id;
    uint32_t l2_features;
    uint32_t core_features;
    uint32_t tiler_features;
    uint32_t mem_features;
    uint32_t mmu_features;
    uint32_t shader_present;
    uint32_t max_threads;
    uint32_t thread_features;
    bool needs_power_override; /* Amlogic: shader cores work only once PWR_OVERRIDE1 is set */
    bool needs_aarch64_tables; /* as upstream's drivers have it: the legacy format faults */
};

/* Both return NULL if there is none. */
const struct softmali_profile *softmali_profile_at(unsigned index);
const struct softmali_profile *softmali_profile_find(const char *name);

/*
 * What a driver must load as mali_csffw.bin, or NULL for a GPU with a job manager. It is a stub of
 * our own in Arm's container, without any code, and the only image that the model boots.
 */
const uint8_t *softmali_firmware(const struct softmali_profile *profile, size_t *size);

/* What the threads of a compute job have executed, summed over them. */
struct softmali_counts {
    uint64_t instructions;
    uint64_t multiply_adds;             /* those of them that are FMAs, of floats or of halves */
    uint64_t bytes_read, bytes_written; /* by loads, stores and atomics, wherever they lead */
    /* By loads, but neighbours in a warp that load from one address count once. */
    uint64_t bytes_fetched;
};

struct softmali_host {
    void *context;
    /* The model's own memory, as from malloc. NULL fails the job that needed it. */
    void *(*alloc)(void *context, size_t size);
    void (*free)(void *context, void *memory);
    /*
     * DMA: the page at a physical address, 8-byte aligned, or NULL for a bus error. Any worker may
     * ask, one at a time. The pointer must last until softmali_forget_memory. Shaders are fastest
     * where pages that are neighbours in the GPU's address space are neighbours here too.
     */
    uint8_t *(*page)(void *context, uint64_t physical);
    /*
     * Optional. Calls work(argument, i) once for each i below count, on any threads, and returns
     * when all have returned. count is at most `workers`.
     */
    void (*parallel)(void *context, void (*work)(void *argument, unsigned index), void *argument,
                     unsigned count);
    unsigned workers;
    /* Optional. Told of each compute job whose shader has run to its end. */
    void (*counted)(void *context, const struct softmali_counts *counts);
};

enum softmali_mode {
    SOFTMALI_FULL,
    SOFTMALI_TIMING, /* a compute job takes a modelled time, and its shader does not run */
};

enum softmali_irq {
    SOFTMALI_IRQ_JOB = 1 << 0,
    SOFTMALI_IRQ_MMU = 1 << 1,
    SOFTMALI_IRQ_GPU = 1 << 2,
};

struct softmali;

/* Copies *host. Returns NULL without memory. */
struct softmali *softmali_create(const struct softmali_profile *profile, enum softmali_mode mode,
                                 const struct softmali_host *host);
void softmali_destroy(struct softmali *gpu);

/*
 * Applies settings and arms faults, from a list such as "seed=7,hang@3" (docs/softmali.md).
 * Returns NULL, or the first item that is not understood; those before it have taken effect.
 */
const char *softmali_configure(struct softmali *gpu, const char *settings);

uint32_t softmali_read(struct softmali *gpu, uint32_t offset);
void softmali_write(struct softmali *gpu, uint32_t offset, uint32_t value) __attribute__((nonnull));
/* Resets the GPU at once and wholly, as a loss of power does. */
void softmali_power_cycle(struct softmali *gpu);
/* The softmali_irq lines that are high. They are level-triggered. */
unsigned softmali_irq_lines(const struct softmali *gpu);

/* Nanoseconds since creation. */
uint64_t softmali_now(const struct softmali *gpu);
/* Lets `ns` pass, or less: it returns as soon as one of the lines in `wake` is high. */
void softmali_advance(struct softmali *gpu, uint64_t ns, unsigned wake);
/* Nanoseconds until the GPU next does something by itself, or SOFTMALI_NEVER. */
uint64_t softmali_next_event(const struct softmali *gpu);

/*
 * The CPU's side of memory that `page` gives out. Through these, the GPU's cache is strict: the
 * GPU misses a write until it invalidates, and a read misses what the GPU has not cleaned. A host
 * that touches the pages directly gets a coherent GPU.
 */
void softmali_memory_write(struct softmali *gpu, uint8_t *memory, const void *from, size_t size);
void softmali_memory_read(struct softmali *gpu, void *to, const uint8_t *memory, size_t size);
/* Drops every pointer that `page` has given, before the host unmaps memory. */
void softmali_forget_memory(struct softmali *gpu);

/*
 * Shows what the firmware takes from the host, whole, as it acts on it. The blocks are "space" (an
 * address space's MEMATTR and TRANSCFG), "global", "group", "stream", "queue" and "ring".
 */
typedef void softmali_observer(void *context, const char *block, const void *bytes, size_t size);
void softmali_observe(struct softmali *gpu, softmali_observer *observer, void *context);

/* One line on the latest fault or misuse, or "". It outlasts resets. */
const char *softmali_last_fault(const struct softmali *gpu);

struct softmali_counters {
    uint64_t faults;   /* faults and misuses, as softmali_last_fault tells them */
    uint64_t injected; /* armed faults that have struck */
};

const struct softmali_counters *softmali_counters(const struct softmali *gpu);

#endif
