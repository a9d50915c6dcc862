/* The plan of the VM's tests. */
#ifndef CODY_TESTS_VM_PLANS_H
#define CODY_TESTS_VM_PLANS_H

#include "base/memory.h"

/*
 * Encodes `jobs` dispatches over an input, a weight of `weight_mib` (0 for a small one), a scratch
 * buffer, an output and a constant of `constant_size` bytes. `extra` joins each kernel's source.
 */
void plan_make(struct cody_buffer *bytes, unsigned jobs, unsigned weight_mib,
               unsigned constant_size, const char *extra);

#endif
