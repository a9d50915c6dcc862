/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * DriverShim is linked with the rewritten driver, and stands where its GPU would be.
 * These are the calls between its files. Those in panfrost/, panthor/ and v3d/ go with one driver
 * each, and those in mali/ with the first two.
 *
 * It takes no locks: the guest has one CPU and a kernel that does not preempt, and a submission
 * returns only when its job has ended.
 */
#ifndef CODY_CLOUD_GUEST_DRIVERSHIM_SHIM_H
#define CODY_CLOUD_GUEST_DRIVERSHIM_SHIM_H

#include <drm/drm_drv.h>
#include <linux/compiler.h>

#include "cloud/guest/drivershim/control.h"
#include "cloud/guest/drivershim/ring.h"
#include "proto/core/action.h"

/* link.c: the guest's end of the ring. */
int cody_link_open(void);
/* Adds to the open commit. A memory action may close it, so these go before register actions. */
void cody_link_add(const struct cody_action *action);
/* Closes the open commit, and waits for its results if it has any. Never sleeps. */
void cody_link_commit(bool externalises, u32 *results);
/* Commits a WAIT_IRQ, sleeps unless it presumes, and returns the lines raised. */
u32 cody_link_wait_irq(void);
/* Sleeps until the plan's next part has come, and returns its size. */
size_t cody_link_plan(const u8 **part);
/* Sends a message without a payload, and sleeps until its reply. */
void cody_link_tell(enum cody_message_kind kind);
/* Likewise, with a payload that fits an empty batch. */
void cody_link_send(enum cody_message_kind kind, const void *payload, size_t size);
/* From any context. The first failure counts, and the daemon then destroys the VM. */
void cody_link_fail(const char *format, ...) __printf(1, 2);
#define CODY_REFUSAL "the workload cannot be recorded: "

/* device.c: starts DriverShim as the driver allocates its device, before any register access. */
const struct drm_driver *cody_device_interpose(const struct drm_driver *original,
                                               struct device *parent);

/* queues.c: notes where the driver has mapped its registers, and returns that. */
void __iomem *cody_queues_place(void __iomem *mapped);

/* presume.c: the results of the open commit, by those of the last like it. */
void cody_presume_note(const struct cody_action *action);
bool cody_presume_results(u32 *results);
void cody_presume_learn(const u32 *results);
void cody_presume_next_commit(void);

/* control.c */
int cody_control_open(void);
/* Whether the runner has yet to ask for its plan. */
bool cody_control_is_warming_up(void);

/* memory.c: buffer objects and the GPU's address space. */
void cody_memory_interpose(struct drm_driver *driver);
/* Notes an object that the driver has mapped, with its cody_access. A failure ends the run. */
void cody_memory_add(struct drm_gem_object *object, u64 va, u32 access);
/* Likewise, but its MAP waits for its BIND or for cody_memory_demand(). */
void cody_memory_add_on_demand(struct drm_gem_object *object, u64 va);
void cody_memory_demand(struct drm_gem_object *object);
/* Takes any address, and acts on that of an object's start. */
void cody_memory_remove(u64 va);
bool cody_memory_is_empty(void);
int cody_memory_bind(const struct cody_control_bind *bind);
int cody_memory_shelve(unsigned shelf);
int cody_memory_unshelve(unsigned shelf);
/* From the first job on, adds a MAP for each object that has none yet. */
void cody_memory_send_maps(void);
/* Copies what the CPU wrote within one page, and keeps that whole object from the GPU. */
int cody_memory_withhold(u64 va, void *to, size_t size);
/* Uploads what the CPU wrote to the objects that have a MAP, and takes their pages away from it. */
void cody_memory_start_job(void);
void cody_memory_end_job(void);

/* jobs.c, in each driver's folder: submission and interrupts. */
int cody_jobs_interpose(struct drm_driver *driver);

#endif
