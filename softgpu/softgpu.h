/*
 * The interface of every simulated GPU: softmali (docs/softmali.md) and softv3d (docs/softv3d.md).
 * They need no libc and no threads: memory and parallelism come from their host.
 *
 * Time is simulated. It passes, and jobs run, only within softgpu_advance. One thread at a time
 * may call the functions of one GPU.
 */
#ifndef SOFTGPU_SOFTGPU_H
#define SOFTGPU_SOFTGPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SOFTGPU_PAGE_SIZE 4096u
#define SOFTGPU_MAX_WORKERS 64u
#define SOFTGPU_NEVER UINT64_MAX
#define SOFTGPU_ALL_LINES UINT32_MAX

/* A GPU in a SoC. catalog/catalog.h has them all. */
struct softgpu_profile {
    const struct softgpu_simulator *simulator;
    const char *name;  /* "g57-mt8192" */
    const char *model; /* "Mali-G57" */
    const char *soc;   /* "mt8192" */
};

/* What a host has to know of a GPU before it creates one. */
struct softgpu_traits {
    uint32_t id; /* the register that tells its model: a Mali's GPU_ID, or a V3D hub's IDENT1 */
    unsigned cores;
    unsigned address_bits; /* of physical addresses */
    uint32_t regs_size;
    /* What a driver must load, or NULL. It is a stub of our own, and the only image that boots. */
    const uint8_t *firmware;
    size_t firmware_size;
};

struct softgpu_traits softgpu_traits(const struct softgpu_profile *profile);

/* What the threads of a compute job have executed, summed over them. */
struct softgpu_counts {
    uint64_t instructions;
    uint64_t multiply_adds; /* FMAs of floats or halves; on a V3D, float multiplications */
    uint64_t bytes_read, bytes_written; /* by loads, stores and atomics, wherever they lead */
    /* By loads, but neighbours in a warp that load from one address count once. */
    uint64_t bytes_fetched;
    /* On a V3D, those that ask for their place in the spill area. Always 0 on a Mali. */
    uint64_t spilling_threads;
};

struct softgpu_host {
    void *context;
    /* The model's own memory, as from malloc. NULL fails the job that needed it. */
    void *(*alloc)(void *context, size_t size);
    void (*free)(void *context, void *memory);
    /*
     * DMA: the page at a physical address, 8-byte aligned, or NULL for a bus error. Any worker may
     * ask, one at a time. The pointer must last until softgpu_forget_memory. Shaders are fastest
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
    void (*counted)(void *context, const struct softgpu_counts *counts);
};

enum softgpu_mode {
    SOFTGPU_FULL,
    SOFTGPU_TIMING, /* a compute job takes a modelled time, and its shader does not run */
};

struct softgpu;

/* Copies *host. Returns NULL without memory. */
struct softgpu *softgpu_create(const struct softgpu_profile *profile, enum softgpu_mode mode,
                               const struct softgpu_host *host);
void softgpu_destroy(struct softgpu *gpu);

/*
 * Applies settings and arms faults, from a list such as "seed=7,hang@3" (docs/softmali.md).
 * Returns NULL, or the first item that is not understood; those before it have taken effect.
 */
const char *softgpu_configure(struct softgpu *gpu, const char *settings);

uint32_t softgpu_read(struct softgpu *gpu, uint32_t offset);
void softgpu_write(struct softgpu *gpu, uint32_t offset, uint32_t value) __attribute__((nonnull));
/* Resets the GPU at once and wholly, as a loss of power does. */
void softgpu_power_cycle(struct softgpu *gpu);
/* A bit for each interrupt line that is high. They are level-triggered. */
unsigned softgpu_irq_lines(const struct softgpu *gpu);

/* Nanoseconds since creation. */
uint64_t softgpu_now(const struct softgpu *gpu);
/* Lets `ns` pass, or less: it returns as soon as one of the lines in `wake` is high. */
void softgpu_advance(struct softgpu *gpu, uint64_t ns, unsigned wake);
/* Nanoseconds until the GPU next does something by itself, or SOFTGPU_NEVER. */
uint64_t softgpu_next_event(const struct softgpu *gpu);

/*
 * The CPU's side of memory that `page` gives out. Through these, the GPU's cache is strict: the
 * GPU misses a write until it invalidates, and a read misses what the GPU has not cleaned. A host
 * that touches the pages directly gets a coherent GPU.
 */
void softgpu_memory_write(struct softgpu *gpu, uint8_t *memory, const void *from, size_t size);
void softgpu_memory_read(struct softgpu *gpu, void *to, const uint8_t *memory, size_t size);
/* Drops every pointer that `page` has given, before the host unmaps memory. */
void softgpu_forget_memory(struct softgpu *gpu);

/*
 * Shows what a G610's firmware takes from the host, whole, as it acts on it. The blocks are "space"
 * (an address space's MEMATTR and TRANSCFG), "global", "group", "stream", "queue" and "ring".
 */
typedef void softgpu_observer(void *context, const char *block, const void *bytes, size_t size);
void softgpu_observe(struct softgpu *gpu, softgpu_observer *observer, void *context);

/* One line on the latest fault or misuse, or "". It outlasts resets. */
const char *softgpu_last_fault(const struct softgpu *gpu);

struct softgpu_counters {
    uint64_t faults;   /* faults and misuses, as softgpu_last_fault tells them */
    uint64_t injected; /* armed faults that have struck */
};

const struct softgpu_counters *softgpu_counters(const struct softgpu *gpu);

#endif
