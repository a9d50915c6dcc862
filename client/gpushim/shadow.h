/*
 * For the paper's modes, which send the GPU's writes back with each interrupt: the cloud's view of
 * the GPU's memory, against which those writes are found.
 */
#ifndef CODY_CLIENT_GPUSHIM_SHADOW_H
#define CODY_CLIENT_GPUSHIM_SHADOW_H

#include "base/memory.h"
#include "client/replay/exec.h"

struct cody_shadow_mapping;

/* Empty when zeroed. */
struct cody_shadow {
    /* Covers data too, and gives changed pages whole. Else: deltas of pages that had an upload. */
    bool all_pages;
    struct cody_shadow_mapping *mappings;
};

/* Takes each action that has passed the verifier. */
void cody_shadow_follow(struct cody_shadow *shadow, const struct cody_action *action);
/* Calls `changed` with an UPLOAD for each of the GPU's writes since the last call. */
enum cody_status cody_shadow_collect(struct cody_shadow *shadow, struct cody_exec *exec,
                                     void (*changed)(void *user, const struct cody_action *upload),
                                     void *user);
void cody_shadow_free(struct cody_shadow *shadow);

#endif
