/*
 * One guest VM, which executes one plan and turns it into a stream of commits.
 *
 * Everything runs on the caller's libuv loop and never blocks it. No callback is made from inside
 * one of these functions. The guest knows nothing of modes, history or prediction: given the same
 * image, GPU, plan and answers, its stream is the same, byte for byte, cloned or booted cold.
 *
 * The stream runs from the driver's probe to the last job, with no teardown. It holds:
 *   READ      the register's stable bits as its mask, value 0; never one with no such bit
 *   POLL, WRITE (maybe CODY_LIVE_SYMBOLIC), DELAY; any of these may be CODY_LIVE_DEPENDENT
 *   SUBMIT    in place of all those but the identity's READs, if the family has command streams
 *   WAIT_IRQ  for CODY_IRQ_JOB, after a job's start; answer the lines raised, or 0 for a timeout
 *   ATTACH    in place of the writes of the page tables' address
 *   MAP and UNMAP, one of each for a buffer object
 *   UPLOAD    CODY_LIVE_PAGES, before a job's start; a page at most once while it is mapped,
 *             unless no job can write it, and then only bytes that were zero differ
 *   BIND      after its MAP, for each buffer of the plan's but a constant, described as in the
 *             plan; the size is the tensor's
 * No action carries CODY_LIVE_END_COMMIT. Only the form is checked here: the verifier is the judge.
 */
#ifndef CODY_CLOUD_VM_VM_H
#define CODY_CLOUD_VM_VM_H

#include <uv.h>

#include "cloud/vm/image.h"
#include "cloud/vm/options.h"
#include "proto/core/identity.h"

struct cody_vm;
struct cody_vm_pin;

/* Starts warming a VM for this GPU. The image has to outlive it; the rest is copied. */
struct cody_vm *cody_vm_start(uv_loop_t *loop, const struct cody_image *image,
                              const struct cody_gpu_identity *gpu,
                              const struct cody_vm_options *options, struct cody_error *error);
bool cody_vm_is_warm(const struct cody_vm *vm);
/* In `failed`: true if QEMU exited or was killed, rather than the plan being refused. */
bool cody_vm_died(const struct cody_vm *vm);
/* QEMU's process id, or 0 while there is none. */
int cody_vm_pid(const struct cody_vm *vm);

/* Keeps a warm VM's snapshot in memory for later clones, even once it has left the cache. */
struct cody_vm_pin *cody_vm_pin(const struct cody_vm *vm);
/* Takes NULL too. */
void cody_vm_unpin(struct cody_vm_pin *pin);

/*
 * Executes an encoded plan. Call it once, warm or not; the plan and the events are copied. It ends
 * with one call of `done`, `compiled` or `failed`, after which the VM can only be destroyed.
 */
void cody_vm_run(struct cody_vm *vm, const void *plan, size_t size,
                 const struct cody_vm_events *events, void *user);
/*
 * Answers the pending commit, from inside its callback or later, with one result for each of its
 * actions that has one (cody_action_has_result), in order.
 */
void cody_vm_answer(struct cody_vm *vm, const uint32_t *results);
/* Whether these results are not those that the snapshot was made on, and so would cost a boot. */
bool cody_vm_would_boot_cold(const struct cody_vm *vm, const uint32_t *results);
/*
 * Before an answer: the guest need not wait for up to `count` of the results after it, but may take
 * each to be what it was last told at that place. The stream is the same, and comes sooner.
 */
void cody_vm_allow_presuming(struct cody_vm *vm, uint32_t count);
/* The results that the guest has presumed for the pending commit, or NULL. No others answer it. */
const uint32_t *cody_vm_presumed(const struct cody_vm *vm);

/*
 * At any time, from any callback too; none follows. Takes NULL. The process, the descriptors and
 * the memory are gone once the loop has run a little further.
 */
void cody_vm_destroy(struct cody_vm *vm);

#endif
