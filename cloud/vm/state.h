/* A VM's state, its guest and its time limit, which all of its stages share. */
#ifndef CODY_CLOUD_VM_STATE_H
#define CODY_CLOUD_VM_STATE_H

#include "cloud/vm/bindings.h"
#include "cloud/vm/guest.h"
#include "cloud/vm/options.h"
#include "cloud/vm/snapshot.h"

enum cody_vm_stage {
    FETCHING,  /* its snapshot */
    RESTORING, /* a clone */
    BOOTING,   /* cold, or a clone from its checkpoint, on presumed answers */
    WARM,      /* without a plan yet */
    REPLAYING, /* the probe's stored commits */
    RESYNCING, /* cold, on the caller's answers, since one of them was not as presumed */
    LIVE,
    COMPILING, /* in place of those three, for a compile-only plan: all on presumed answers */
    ENDED,
};

struct cody_vm {
    enum cody_vm_stage stage;
    void (*advance)(void *vm); /* takes every step that can be taken; only from the loop */
    struct cody_machine machine;
    struct cody_gpu_identity gpu;
    struct cody_vm_options options;
    struct cody_snapshot_hold hold;
    struct cody_guest *guest;
    uv_idle_t soon;
    uv_timer_t deadline;
    uint64_t time_left_ms;
    unsigned open_handles;
    bool is_advancing, is_destroyed, has_failed, died;
    struct cody_error failure;

    struct cody_buffer probe; /* its commits, as ring messages */
    size_t probe_at;

    bool has_plan, owes_answer;
    struct cody_vm_events events;
    void *user;
    struct cody_buffer plan;
    size_t plan_sent;
    struct cody_bindings bindings;
    unsigned jobs;
    uint32_t presumable; /* after the pending commit */
    struct cody_message message;
    uint32_t mismatch[CODY_RING_MAX_ACTIONS]; /* the answer that was not as presumed */
};

/* `advance` reports it. Returns true, as a step does that has got somewhere. */
__attribute__((format(printf, 2, 3))) bool cody_vm_fail(struct cody_vm *vm, const char *format,
                                                        ...);
void cody_vm_end(struct cody_vm *vm);

/* The clock starts with `max_seconds`, and is paused while the caller owes an answer. */
void cody_vm_start_clock(struct cody_vm *vm);
void cody_vm_pause_clock(struct cody_vm *vm);
void cody_vm_resume_clock(struct cody_vm *vm);

/* In place of any earlier guest. `parts` is a snapshot's, or NULL for a cold boot. */
void cody_vm_start_guest(struct cody_vm *vm, enum cody_vm_stage stage, const int *parts);
void cody_vm_stop_guest(struct cody_vm *vm);

#endif
