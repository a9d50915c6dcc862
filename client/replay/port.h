/*
 * What the replayer needs from the system around it: a GPU (cody_port), and memory for its own
 * state and two cryptographic primitives (cody_host). Every function gets `context` first.
 */
#ifndef CODY_CLIENT_REPLAY_PORT_H
#define CODY_CLIENT_REPLAY_PORT_H

#include "proto/core/recording.h"

/* Whole pages that the GPU can reach. The CPU sees them in a row; physically they may scatter. */
struct cody_dma {
    uint8_t *cpu;
    size_t size;
    void *handle; /* the port's own */
};

struct cody_driver; /* family.h */

struct cody_port {
    void *context;
    const char *soc; /* a name that cody_soc_find knows */
    bool simulated;
    bool allocates_zeros; /* which the GPU sees too; what the replayer frees is all zeros */

    /*
     * Exclusive use of the GPU, with its clocks and power domains on, in any state. Registers and
     * interrupts are used only in between, and a second `take` must fail. Either may be NULL, but
     * without `take` no replay keeps the GPU.
     */
    bool (*take)(void *context);
    void (*release)(void *context);

    /* In program order with each other, and after every earlier `clean`. */
    uint32_t (*read)(void *context, uint32_t reg);
    void (*write)(void *context, uint32_t reg, uint32_t value);

    /* A monotonic clock. A simulation's may advance only within `delay` and `wait_irq`. */
    uint64_t (*now_us)(void *context);
    void (*delay)(void *context, uint32_t time_us);
    /*
     * Returns once any of the GPU's level-triggered lines is up, at once if one is, and at the
     * latest after time_us. The caller reads the GPU to learn why, so returning early is harmless.
     */
    void (*wait_irq)(void *context, uint32_t time_us);

    /*
     * Memory, which does not depend on `take`. `alloc` finds dma->size set, to a multiple of the
     * page size, and fills in the rest; the contents may be anything, unless `allocates_zeros`.
     */
    bool (*alloc)(void *context, struct cody_dma *dma);
    void (*free)(void *context, const struct cody_dma *dma);
    /* The GPU's bus address for the page at `offset`. */
    uint64_t (*physical)(void *context, const struct cody_dma *dma, size_t offset);
    /* Shows the CPU's writes to the GPU. A range may be rounded out to cache lines. */
    void (*clean)(void *context, const struct cody_dma *dma, size_t offset, size_t size);
    /* Shows the GPU's writes to the CPU. */
    void (*invalidate)(void *context, const struct cody_dma *dma, size_t offset, size_t size);
    /* Optional: does what zeroing all of `dma` and cleaning it would, by a faster way. */
    void (*wipe)(void *context, const struct cody_dma *dma);

    /* The file of a GPU that has firmware. It is copied and checked before each use. */
    const void *firmware;
    size_t firmware_size;
    /* Optional: takes the nano driver's place. Only that uses `read`, `write` and `physical`. */
    const struct cody_driver *driver;

    /*
     * For a GPU that has no reset of its own, as a V3D has none: stops it and resets all of it,
     * between `take` and `release`. False if that has failed, and the GPU may still reach memory.
     */
    bool (*reset)(void *context);
    /*
     * For a GPU with a flat page table, as a V3D has: `alloc`, of pages that are in a row on the
     * bus too. It may be NULL if those of `alloc` always are.
     */
    bool (*alloc_contiguous)(void *context, struct cody_dma *dma);
};

struct cody_host {
    void *context;
    /* Zeroed memory that nobody else can reach, aligned for any type, or NULL. */
    void *(*alloc)(void *context, size_t size);
    void (*free)(void *context, void *memory);
    struct cody_crypto crypto;
};

#endif
