/* What a VM's caller gives it: limits and callbacks. */
#ifndef CODY_CLOUD_VM_OPTIONS_H
#define CODY_CLOUD_VM_OPTIONS_H

#include "proto/core/action.h"

#define CODY_VM_DEFAULT_MEMORY_MIB 1024u
#define CODY_VM_DEFAULT_SECONDS 600u
#define CODY_VM_DEFAULT_JOBS 100000u
#define CODY_VM_DEFAULT_SNAPSHOTS 16u

/* A number left at 0 takes its default. */
struct cody_vm_options {
    unsigned memory_mib;    /* the guest's RAM */
    unsigned max_seconds;   /* for warming up, and again for the run, less the waits for answers */
    unsigned max_jobs;      /* in a run */
    unsigned max_snapshots; /* in the cache; those unused for longest go */
    bool cold;              /* boots from nothing, and neither uses nor makes a snapshot */
    /*
     * Optional. Called once, unless cody_vm_run() came first: with NULL when the VM is warm, or
     * with the reason why it never will be. If a warm VM dies while idle it is called again, with
     * the reason. The VM still has to be destroyed.
     */
    void (*warmed)(void *user, const char *failure);
    void *user;
    /* Optional. QEMU would not restore the snapshot, so the VM boots cold, which is slower. */
    void (*not_restored)(const char *reason);
};

struct cody_vm_events {
    /*
     * The actions stay valid until they are answered. `externalises` says that the driver is about
     * to show its state in a message, which is where the paper's speculation stalls; only then may
     * `count` be 0. Every commit is answered, even with no results.
     */
    void (*commit)(void *user, const struct cody_action *actions, size_t count, bool externalises);
    /* The last job has ended. */
    void (*done)(void *user);
    /* One line: the runner's, the driver's or this module's. May come while an answer is owed. */
    void (*failed)(void *user, const char *reason);
    /* A compile-only plan has these in place of `commit` and `done`. The guest has the plan. */
    void (*compiling)(void *user);
    /* The guest's answer (proto/core/compiled.h), of which only the size has been checked. */
    void (*compiled)(void *user, const uint8_t *answer, size_t size);
};

#endif
