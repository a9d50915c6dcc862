/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the deferral queue needs from its host: DriverShim in the guest's kernel, or a test.
 *
 * The driver calls these wherever it touches a register, so also under spinlocks and with
 * interrupts off.
 */
#ifndef CODY_SPECULATION_ENV_H
#define CODY_SPECULATION_ENV_H

#include "speculation/queue.h"

/*
 * The calling thread's queue; a hard interrupt counts as a thread of its own. A queue starts
 * zeroed. One that is idle (cody_queue_is_idle) may be given to another thread.
 */
struct cody_queue *cody_env_queue(void);

/* The offset of the register that the driver has mapped at `address`. */
uint32_t cody_env_register(const volatile void *address);

/*
 * Has the GPU execute the actions, and sets results[i] for each actions[i] that has a result.
 * With `externalises`, the driver is about to show its state to the world, and must not go on
 * before every result that it was given is known to be true. Only then may `count` be 0.
 */
void cody_env_commit(const struct cody_action *actions, unsigned count, uint32_t *results,
                     bool externalises);

#endif
