/*
 * The snapshot of a warm guest, for one machine and one set of GPU features: loaded from the cache,
 * or built if it is missing or damaged. A loop's VMs share one copy, and processes share a build.
 *
 * Clones map sealed files in memory and never the cache's file, which QEMU would insist on opening
 * for writing. So no VM can change what a later one starts from.
 */
#ifndef CODY_CLOUD_VM_SNAPSHOT_H
#define CODY_CLOUD_VM_SNAPSHOT_H

#include <uv.h>

#include "cloud/vm/qemu.h"
#include "cloud/vm/snapshot_file.h"
#include "proto/core/identity.h"

struct cody_snapshot;

/* One VM's hold on a snapshot. The holder fills in the first two fields. */
struct cody_snapshot_hold {
    /* Called once, from the loop: with the descriptors of the parts, or with NULL and a reason. */
    void (*ready)(void *user, const int *parts, const char *failure, bool died);
    void *user;
    struct cody_snapshot *snapshot;
    struct cody_snapshot_hold *next;
    bool is_told;
};

/* `limit` is the number of snapshots that the cache may keep. */
bool cody_snapshot_acquire(struct cody_snapshot_hold *hold, uv_loop_t *loop,
                           const struct cody_machine *machine, const struct cody_gpu_identity *gpu,
                           unsigned limit, struct cody_error *error);
/* A further hold on what `original` holds, which is never told anything. */
void cody_snapshot_share(struct cody_snapshot_hold *hold,
                         const struct cody_snapshot_hold *original);
/* At any time, also if nothing is held. The last release ends a build. */
void cody_snapshot_release(struct cody_snapshot_hold *hold);
/* QEMU would not restore it: removes it from the cache, so that the next VM builds it anew. */
void cody_snapshot_discard(struct cody_snapshot_hold *hold);

#endif
