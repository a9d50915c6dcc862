/* The least of a GPU that the driver needs to complete jobs, and the ways that one can fail. */
#ifndef CODY_TESTS_VM_MODEL_H
#define CODY_TESTS_VM_MODEL_H

#include "proto/core/action.h"
#include "proto/core/identity.h"

struct model {
    struct cody_gpu_identity gpu;
    /*
     * "", or how every job ends: "page-fault" or "hang", on a Mali "job-fault" or "stopped", and on
     * a V3D "graphics". Or a Mali's "no-power".
     */
    const char *fault;
    unsigned sound_jobs; /* that end well before any of that */
    unsigned jobs;
    uint32_t job_events, mmu_events;
};

/* Returns the action's result, or 0 if it has none. */
uint32_t model_execute(struct model *model, const struct cody_action *action);

#endif
