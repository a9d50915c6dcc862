/*
 * libcody-replay: runs a signed recording on a Mali GPU, without a GPU stack (docs/library.md).
 *
 *   open -> load -> bind the weights -> { bind the inputs -> run -> read the outputs } -> close
 *
 * The library has no global state, uses no libc and allocates only through the port and the host
 * (port.h). One thread at a time may use a replay, and those chained to it. Unless a function says
 * otherwise, it keeps no pointer that it was given.
 */
#ifndef CODY_CLIENT_REPLAY_REPLAY_H
#define CODY_CLIENT_REPLAY_REPLAY_H

#include "client/replay/port.h"
#include "proto/core/action.h"
#include "proto/core/binding.h"

#define CODY_DEFAULT_ATTEMPTS 4u
#define CODY_DEFAULT_RUN_TIMEOUT_US 600000000u

/* Zero is each optional field's default. What the pointers lead to has to outlive the replay. */
struct cody_replay_config {
    const struct cody_host *host;
    const struct cody_port *port; /* NULL verifies a recording without a GPU, and cannot run it */
    struct cody_roots roots;

    uint64_t max_gpu_bytes;  /* a recording that needs more is refused when loaded */
    uint64_t max_host_bytes; /* the same, for the library's own memory */
    bool allow_simulated;    /* runs a recording made on a simulation on a physical GPU */
    bool quiet;              /* a failed run reports nothing that could depend on the data */
    bool keep_gpu;           /* from a run that succeeds to the next, which is then much shorter */

    uint32_t attempts;        /* of a run that fails; the third and later add delays */
    uint32_t job_timeout_us;  /* by default 5 s; later attempts allow more */
    uint64_t run_timeout_us;  /* for each attempt */
    uint32_t checkpoint_jobs; /* a checkpoint before every Nth job, for cody_replay_resume */

    /* Asked before each action and every 200 us of a wait. True ends the run: CODY_PREEMPTED. */
    bool (*should_yield)(void *context);
    void *context;
};

/* What a loaded recording holds. It lasts until the replay is closed. */
struct cody_replay_info {
    struct cody_recording_header header;
    struct cody_certificate signer;
    const uint8_t *body; /* header.body_size bytes, for cody_action_decode */
    uint32_t actions;
    uint32_t jobs;
    const struct cody_binding *bindings; /* a buffer is named by its index here */
    uint32_t binding_count;
    uint64_t gpu_bytes;  /* the most that is allocated through the port, page tables included */
    uint64_t host_bytes; /* the most that is allocated through the host */
};

/* More on the latest load or run. A field that does not apply is zero. */
struct cody_replay_report {
    enum cody_status status;
    uint32_t attempts;
    uint32_t resumed_jobs; /* those that a checkpoint made unnecessary */

    uint32_t index;            /* the place of `action` in the body, from 1 */
    struct cody_action action; /* which was refused or failed; its site is the driver's line */
    uint32_t job;              /* how many jobs had been started */
    uint32_t job_status;       /* the GPU's code for how the job ended */
    uint32_t mmu_status;       /* the MMU's, if it faulted */
    uint64_t fault_address;

    uint32_t which; /* the feature that differs, or the buffer that is unbound */
    uint64_t found; /* the register's value on this GPU, or the bytes needed */
    uint64_t limit; /* the bytes allowed */
};

struct cody_replay;

/* Returns NULL without memory. */
struct cody_replay *cody_replay_open(const struct cody_replay_config *config);

/*
 * Checks a file's signature, that it is for this GPU, every action in it, and its memory against
 * the caps, all on a private copy. It takes the GPU for a moment and allocates none of its memory.
 * A replay loads once: after a failure, ask for the report and close it.
 */
enum cody_status cody_replay_load(struct cody_replay *replay, const void *file, size_t size);
const struct cody_replay_info *cody_replay_info(const struct cody_replay *replay);
const struct cody_replay_report *cody_replay_report(const struct cody_replay *replay);

/* The first buffer of that role and name, or with NULL of any name; else binding_count. */
uint32_t cody_replay_find(const struct cody_replay *replay, enum cody_role role, const char *name);

/* By value: copies an input, a weight or a state, of exactly its size. It serves all later runs. */
enum cody_status cody_replay_bind(struct cody_replay *replay, uint32_t buffer, const void *data,
                                  size_t size);
/* Binds every weight and state from an intact weights file (`cody pack`) for this plan. */
enum cody_status cody_replay_bind_weights(struct cody_replay *replay, const void *file,
                                          size_t size);
/* By value: copies out an output or a state, of exactly its size, after a run that succeeded. */
enum cody_status cody_replay_read(struct cody_replay *replay, uint32_t buffer, void *data,
                                  size_t size);
/*
 * By address: the buffer's own memory, to fill or read between runs, until it is chained or closed.
 * An input or a weight counts as bound from here on, and its cache lines are cleaned for each run.
 */
enum cody_status cody_replay_address(struct cody_replay *replay, uint32_t buffer, void **address);
/*
 * In place, for what is too large to copy or to clean for each run: unbinds an input, a weight or a
 * state, and gives its memory to fill. No run starts until it has been committed.
 */
enum cody_status cody_replay_unbind(struct cody_replay *replay, uint32_t buffer, void **address);
/* Binds what such a buffer holds, or one that was by address. Its address then serves no more. */
enum cody_status cody_replay_commit(struct cody_replay *replay, uint32_t buffer);
/*
 * Makes an input or a weight the very memory of another replay's buffer of the same type and size,
 * on the same port and host: one layer's output becomes the next one's input without a copy.
 * A cache chains to a cache. The two may be closed in any order.
 */
enum cody_status cody_replay_chain(struct cody_replay *replay, uint32_t buffer,
                                   struct cody_replay *from, uint32_t from_buffer);
/*
 * Makes a cache the caller's own memory, from the same port and of exactly its mapping's size,
 * until a call with NULL. The caller cleans and invalidates it, and frees it unless a run has been
 * stuck.
 */
enum cody_status cody_replay_lend(struct cody_replay *replay, uint32_t buffer,
                                  const struct cody_dma *dma);

/*
 * Takes the GPU, runs the recording from its start, and resets and releases the GPU, unless it is
 * kept. Only inputs, weights, states, caches and outputs are left in its memory. If the run fails
 * or is preempted, the outputs are zeroed too, the states are as they were before, and the replay
 * can run again.
 */
enum cody_status cody_replay_run(struct cody_replay *replay);
/*
 * Whether the latest run failed because a kernel set the error word, and by which of the plan's
 * checks. The number depends on the data as an output does, so `quiet` leaves it to this call.
 */
bool cody_replay_failed_check(const struct cody_replay *replay, uint32_t *number);
/*
 * After CODY_PREEMPTED: runs on from the latest checkpoint, or without one from the start. Binding
 * drops the checkpoint; what is bound by address or chained must not have changed.
 */
enum cody_status cody_replay_resume(struct cody_replay *replay);
/* Resets and releases a GPU that has been kept, if there is one. The next run takes it again. */
enum cody_status cody_replay_release(struct cody_replay *replay);

/* Scrubs and frees everything. Takes NULL too. */
void cody_replay_close(struct cody_replay *replay);

#endif
