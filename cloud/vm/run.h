/*
 * A VM's stages with a plan: the probe's stored commits go to the caller, and then the guest's own.
 * An answer that was not as presumed makes a guest boot cold and repeat the probe.
 */
#ifndef CODY_CLOUD_VM_RUN_H
#define CODY_CLOUD_VM_RUN_H

#include "cloud/vm/state.h"

/* Each returns false if nothing more can be done for now. The last two take `vm->message`. */
bool cody_vm_begin_run(struct cody_vm *vm);
bool cody_vm_step_replaying(struct cody_vm *vm);
bool cody_vm_step_resyncing(struct cody_vm *vm);
bool cody_vm_step_live(struct cody_vm *vm);
bool cody_vm_step_compiling(struct cody_vm *vm);
/* Takes the results of the commit that was delivered last. */
void cody_vm_pass_answer(struct cody_vm *vm, const uint32_t *results);
/* Whether the pending commit is one of the stored probe's, and these are not its results. */
bool cody_vm_leaves_probe(const struct cody_vm *vm, const uint32_t *results);

#endif
