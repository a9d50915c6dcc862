/*
 * A compute job while it runs.
 *
 * The dispatcher packs workgroups into supergroups, and cuts those into batches of 16 lanes. A
 * batch runs as one thread of a QPU. Each worker, which is a host thread, runs one supergroup at a
 * time. Its threads run one after the other up to the first barrier, and from then on take turns at
 * each thread switch.
 */
#ifndef SOFTV3D_QPU_THREADS_H
#define SOFTV3D_QPU_THREADS_H

#include "softgpu/workers.h"
#include "softv3d/qpu/program.h"

#define QPU_ALL_LANES 0xffffu
#define QPU_WINDOWS 64u
#define QPU_KNOWN_PAGES 256u
#define QPU_SUPERGROUP_GROUPS 16u

/* A byte of the TMU's configuration, which describes one lookup. */
enum {
    TMU_TYPE_MASK = 0x07,
    TMU_SIGNED_BYTE = 0,
    TMU_SIGNED_HALF = 1, /* 2 to 4 are that many words */
    TMU_BYTE = 5,
    TMU_HALF = 6,
    TMU_WORD = 7,
    TMU_OPERATION_SHIFT = 3,
    TMU_REGULAR = 15,
    TMU_PER_LANE = 0x80, /* or else a quad takes part if any of its lanes does */
    TMU_DEFAULT = 0xff,
    TMU_LINE = 16, /* a lookup's words wrap round within so many bytes */
};

struct softv3d_thread {
    uint32_t rows[QPU_ROWS][SOFTV3D_LANES] __attribute__((aligned(QPU_ROW_SIZE)));
    uint32_t next_op;
    uint32_t lanes, lane_count; /* those that have work */
    uint32_t streams[QPU_STREAMS];
    uint32_t linked_uniforms;
    uint32_t target; /* of the branch whose delay slots it is in, if that is taken and not fixed */
    bool is_taken;
    bool is_syncing;
    uint32_t configuration; /* of the next four lookups, the first in the low byte */
    unsigned data_count, first_result, result_count;
};

/* `size` bytes that need no further check. */
struct softv3d_window {
    uint8_t *memory;
    uint32_t start, size;
};

/* The supergroup that a worker has. */
struct softv3d_supergroup {
    uint64_t first_group;
    uint32_t ids[QPU_SUPERGROUP_GROUPS][2]; /* each workgroup's part of rf0 and rf2 */
    unsigned batches, started;
    /* A bit for each thread: the one that runs, the others that can, and those at a barrier. */
    uint32_t current, others, waiting;
    bool has_ended_thread;
};

struct softv3d_worker {
    struct softv3d_job *job;
    unsigned index;
    int64_t budget; /* instructions left in this slice */
    bool finished;
    bool wants_code;
    struct softv3d_entry wanted;
    char fault[SOFTGPU_TEXT_SIZE]; /* why the job hangs, or "" */
    uint64_t batches_done;
    struct softgpu_counts counts;
    struct softv3d_thread
        *threads; /* `resident_batches` of them, of which `thread_count` are set up */
    unsigned thread_count;
    unsigned supergroup_id;
    struct softv3d_supergroup supergroup;
    /* What it remembers of the TLB, while the GPU's epoch is this one. */
    uint64_t epoch;
    struct {
        struct softv3d_window streams[QPU_STREAMS];
        struct softv3d_window lookups[2][QPU_WINDOWS],
            pages[2][QPU_KNOWN_PAGES]; /* to read, and to write */
    } known;
};

enum softv3d_stop {
    SOFTV3D_ENDED,
    SOFTV3D_SWITCHED,
    SOFTV3D_PAUSED, /* for the budget, for code that is wanted, or by a fault */
};

typedef enum softv3d_stop softv3d_interpreter(struct softv3d_worker *worker,
                                              struct softv3d_thread *thread);
softv3d_interpreter softv3d_interpret_128, softv3d_interpret_256, softv3d_interpret_512;

struct softv3d_grid {
    uint32_t first[3], count[3]; /* of workgroups */
    unsigned group_size, supergroup_groups, supergroup_batches;
    uint64_t groups, supergroups, batches;
};

struct softv3d_job {
    struct softv3d *gpu;
    struct softv3d_grid grid;
    struct softv3d_program program;
    softv3d_interpreter *interpret;
    bool loses_group;
    uint32_t uniforms;
    /* The uniform cache's copy of the page where they start, which no store changes. */
    bool has_uniform_page;
    uint8_t uniform_page[SOFTGPU_PAGE_SIZE];
    uint64_t shuffle;
    uint32_t garbage;
    unsigned supergroup_ids;
    unsigned resident_batches; /* of one supergroup */
    unsigned worker_count;
    struct softv3d_worker *workers[SOFTGPU_MAX_WORKERS];

    /* Shared between the workers. */
    uint64_t next_supergroup;
    bool mmu_lock;
};

static inline uint32_t *softv3d_row(struct softv3d_thread *thread, unsigned offset)
{
    return (uint32_t *)((uint8_t *)thread->rows + offset);
}

/* Every lane of each quad that has one of these. */
static inline uint32_t softv3d_whole_quads(uint32_t lanes)
{
    lanes |= lanes >> 1;
    return ((lanes | lanes >> 2) & 0x1111) * 0xf;
}

/* The row of the result that many places after the oldest. */
static inline uint32_t *softv3d_result(struct softv3d_thread *thread, unsigned place)
{
    return thread->rows[QPU_ROW_RESULTS + (thread->first_result + place) % QPU_QUEUE_ROWS];
}

static inline struct softv3d_window *softv3d_window_of(struct softv3d_worker *worker,
                                                       const struct softv3d_op *op, bool writes)
{
    return &worker->known.lookups[writes][(uintptr_t)op / sizeof(*op) % QPU_WINDOWS];
}

/* worker.c */
/* False without memory. */
bool softv3d_add_worker(struct softv3d_job *job);
/* Runs a worker for a slice. The argument is the job. */
void softv3d_work(void *argument, unsigned index);
/* Says why the job hangs. */
enum softv3d_stop softv3d_hang(struct softv3d_worker *worker, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* memory.c */
/* Takes a stream's next word, and opens its window. */
uint32_t softv3d_read_uniform(struct softv3d_worker *worker, struct softv3d_thread *thread,
                              enum qpu_stream stream);
/* Any lookup, a lane at a time. False if the job hangs. */
bool softv3d_look_up(struct softv3d_worker *worker, struct softv3d_thread *thread,
                     const struct softv3d_op *op, unsigned configuration, uint32_t lanes);
/* Counts the bytes that a load of `size` bytes in each lane fetches. */
void softv3d_count_fetch(struct softv3d_worker *worker, const uint32_t *addresses, uint32_t lanes,
                         unsigned size);
/* The job hangs at the instruction with which a block ends. */
enum softv3d_stop softv3d_trap(struct softv3d_worker *worker, const struct softv3d_block *block);

/* rare.c */
void softv3d_apply_rare(struct softv3d_thread *thread, const struct softv3d_op *op);

#endif
