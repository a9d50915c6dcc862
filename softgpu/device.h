/*
 * What every simulated GPU has: its host, time, a data cache, settings and armed faults. A
 * simulator's own state begins with a `struct softgpu`.
 *
 * Whatever takes time has a `due`: the moment at which it completes, or 0 if nothing is under way.
 */
#ifndef SOFTGPU_DEVICE_H
#define SOFTGPU_DEVICE_H

#include "softgpu/bits.h"
#include "softgpu/text.h"
#include "softgpu/tlb.h"

#define SOFTGPU_CACHE_RANGES 32u
#define SOFTGPU_TRIGGERS 16u
#define SOFTGPU_MAX_WORKGROUP 1024u
#define SOFTGPU_US 1000ull

struct softgpu_cache {
    struct softgpu_held {
        uintptr_t start, end;
        bool dirty;
    } held[SOFTGPU_CACHE_RANGES];
    unsigned count;
    struct softgpu_hidden_write *first, *last;
};

enum softgpu_injection {
    SOFTGPU_INJECT_NOTHING,
    SOFTGPU_INJECT_HANG,
    SOFTGPU_INJECT_LOST_IRQ,
    SOFTGPU_INJECT_OFFLINE,
    SOFTGPU_INJECT_BAD_PTE,
    SOFTGPU_INJECT_STRAY,
    SOFTGPU_INJECT_LOST_GROUP,
    SOFTGPU_INJECT_SLOW,
    SOFTGPU_INJECT_WRONG_READ,
};

struct softgpu_trigger {
    enum softgpu_injection kind;
    uint32_t reg;
    uint32_t value;
    uint32_t countdown;
    bool lasting;
};

struct softgpu_settings {
    unsigned workers;
    unsigned vector_bits;   /* the widest host vectors that may be used */
    uint32_t max_workgroup; /* a Mali's, at most SOFTGPU_MAX_WORKGROUP */
    uint32_t slowdown;
    bool allows_legacy_tables; /* whatever a Mali's profile says */
    struct softgpu_trigger triggers[SOFTGPU_TRIGGERS];
};

/* The injected faults that a job carries with it. */
struct softgpu_strikes {
    bool hangs, loses_interrupt, strays, loses_group, has_bad_entry;
};

/* What a simulator does for softgpu.h. */
struct softgpu_simulator {
    size_t size; /* of its state, which starts as zeros */
    struct softgpu_traits (*traits)(const struct softgpu_profile *profile);
    void (*init)(struct softgpu *gpu);
    /* Optional: whether it has all that these settings ask for. */
    bool (*accepts)(const struct softgpu_settings *settings);
    uint32_t (*read)(struct softgpu *gpu, uint32_t offset);
    void (*write)(struct softgpu *gpu, uint32_t offset, uint32_t value);
    unsigned (*irq_lines)(const struct softgpu *gpu);
    /* The earliest of its `due`s, or SOFTGPU_NEVER. */
    uint64_t (*next_due)(const struct softgpu *gpu);
    /* Completes what is due. */
    void (*step)(struct softgpu *gpu);
    /* Time is about to pass: an injected stray access may strike. */
    void (*stray)(struct softgpu *gpu);
    void (*forget_memory)(struct softgpu *gpu);
    /* It also frees all that the simulator has allocated. */
    void (*power_cycle)(struct softgpu *gpu);
};

struct softgpu {
    const struct softgpu_profile *profile;
    enum softgpu_mode mode;
    struct softgpu_host host;
    struct softgpu_settings settings;
    struct softgpu_counters counters;
    softgpu_observer *observer;
    void *observer_context;
    uint64_t now;
    uint64_t random;
    uint64_t epoch;    /* changes whenever a translation or a cached line is dropped */
    uint32_t slowdown; /* injected since the last reset, or 0 */
    struct softgpu_cache cache;
    char last_fault[SOFTGPU_TEXT_SIZE];
};

/* device.c */
/* The profile of this name among those that `at` lists, or NULL. */
const struct softgpu_profile *
softgpu_profile_among(const struct softgpu_profile *(*at)(unsigned index), const char *name);
uint64_t softgpu_random(struct softgpu *gpu);
/* The moment `least` to `most` nanoseconds from now, at the present clock speed. */
uint64_t softgpu_after(struct softgpu *gpu, uint64_t least, uint64_t most);
void softgpu_report(struct softgpu *gpu, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline bool softgpu_is_due(const struct softgpu *gpu, uint64_t due)
{
    return due && due <= gpu->now;
}

static inline uint64_t softgpu_sooner(uint64_t first, uint64_t due)
{
    return due && due < first ? due : first;
}

/* cache.c */
enum softgpu_flush {
    SOFTGPU_CLEAN = 1,
    SOFTGPU_INVALIDATE = 2, /* what is dirty stays */
    SOFTGPU_CLEAN_INVALIDATE = 3,
};
void softgpu_cache_hold(struct softgpu *gpu, const struct softgpu_extent *extent, bool dirty);
void softgpu_cache_flush(struct softgpu *gpu, unsigned kind);

/* inject.c */
/* Counts an occasion for a kind of fault. Returns the trigger that strikes, or NULL. */
const struct softgpu_trigger *softgpu_strike(struct softgpu *gpu, enum softgpu_injection kind,
                                             uint32_t reg);
/* Counts the start of the job at an address, for the faults that every GPU has. */
struct softgpu_strikes softgpu_strike_job(struct softgpu *gpu, uint64_t address);

#endif
