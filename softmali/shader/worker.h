/*
 * A compute job while it runs.
 *
 * Workgroups are handed out in batches: one large workgroup, or as many small ones as fill a wave.
 * Each worker, which is a host thread, runs one batch at a time. Within a wave, the threads whose
 * next operation comes first are the active ones; the others are parked on paths until those
 * catch up, which is how branches reconverge.
 */
#ifndef SOFTMALI_SHADER_WORKER_H
#define SOFTMALI_SHADER_WORKER_H

#include "softgpu/workers.h"
#include "softmali/compute.h"
#include "softmali/shader/program.h"

#define SOFTMALI_WINDOWS 32u

struct softmali_path {
    uint64_t lanes;
    uint32_t pc;
    bool at_barrier;
};

struct softmali_wave {
    uint8_t *file;
    uint64_t active;
    uint32_t pc;
    uint32_t meeting; /* where the nearest parked threads wait */
    unsigned path_count;
    struct softmali_path paths[SOFTMALI_LANES];
};

/* `size` bytes that need no further check, from the address high:start or a buffer's offset. */
struct softmali_window {
    uint8_t *memory;
    uint32_t start, size;
    uint32_t high;
};

struct softmali_worker {
    struct softmali_compute *compute;
    int64_t budget; /* operations left in this slice */
    bool finished;
    struct softgpu_counts counts;
    struct softmali_fault fault;
    struct softmali_wave *waves;
    unsigned current; /* wave */
    /* What it remembers of the TLB, while the GPU's epoch is this one. */
    uint64_t epoch;
    struct softmali_translations {
        struct softmali_window buffers[SOFTMALI_MAX_BUFFERS + 1];
        struct softmali_window loads[SOFTMALI_WINDOWS], stores[SOFTMALI_WINDOWS];
        struct softgpu_extent pages[SOFTGPU_WRITE + 1][SOFTMALI_WINDOWS];
    } known;
};

/* Runs a wave until no thread is active. False means that the budget or a fault came first. */
typedef bool softmali_interpreter(struct softmali_worker *worker, struct softmali_wave *wave);
softmali_interpreter softmali_interpret_128, softmali_interpret_256, softmali_interpret_512;

struct softmali_compute {
    struct softmali *gpu;
    unsigned space;
    struct softmali_grid grid;
    struct softmali_environment environment;
    struct softmali_program program;
    softmali_interpreter *interpret;

    uint32_t group_threads;
    unsigned groups_per_batch, waves_per_batch;
    uint32_t local_ids[3][SOFTMALI_MAX_THREADS_PER_BATCH]; /* of a batch's threads */
    uint64_t group_count, batch_count;
    uint64_t shuffle;
    unsigned busy_cores;
    unsigned worker_count;
    struct softmali_worker *workers[SOFTGPU_MAX_WORKERS];

    /* Shared between the workers. */
    uint64_t next_batch;
    bool mmu_lock;
};

static inline uint32_t *softmali_words(const struct softmali_wave *wave, unsigned offset)
{
    return (uint32_t *)(wave->file + offset);
}

static inline struct softmali_window *softmali_window_of(struct softmali_worker *worker,
                                                         const struct softmali_op *op)
{
    if (op->code == OP_LOAD_BUFFER)
        return &worker->known.buffers[op->e];
    unsigned slot = (uintptr_t)op / sizeof(*op) % SOFTMALI_WINDOWS;

    return op->code == OP_LOAD ? &worker->known.loads[slot] : &worker->known.stores[slot];
}

/* paths.c */
void softmali_park(struct softmali_wave *wave, uint64_t lanes, uint32_t pc, bool at_barrier);
/* Makes the earliest path active, if any is not at a barrier. */
void softmali_resume(struct softmali_wave *wave);
void softmali_pass_barrier(struct softmali_wave *wave);

/* memory.c: any memory operation, a thread at a time. After a fault it can be done again. */
bool softmali_access_slowly(struct softmali_worker *worker, struct softmali_wave *wave,
                            const struct softmali_op *op);

/* workgroup_batch.c */
/* Sets the sizes and ids of the job's batches. */
void softmali_plan_workgroup_batches(struct softmali_compute *compute);
/* Runs a worker for a slice. The argument is the job. */
void softmali_work(void *argument, unsigned index);

/* worker.c */
/* Creates as many workers as the host and the job's storage allow. */
bool softmali_create_workers(struct softmali_compute *compute, const struct softmali_job *job);

#endif
