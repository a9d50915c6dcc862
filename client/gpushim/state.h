/* What gpushim.c (the conversation) and run.c (the cloud's actions on the GPU) share. */
#ifndef CODY_CLIENT_GPUSHIM_STATE_H
#define CODY_CLIENT_GPUSHIM_STATE_H

#include "client/gpushim/gpushim.h"
#include "client/gpushim/shadow.h"
#include "client/gpushim/spool.h"
#include "proto/net/canonical.h"

struct cody_gpushim {
    struct cody_gpushim_config config;
    struct cody_spool spool;
    struct cody_canonical log;
    struct cody_shadow shadow;
    struct cody_exec *exec; /* while the GPU is held */

    uint32_t epoch;
    uint64_t executed;
    struct cody_buffer results; /* uint32_t, for the next answer */
    struct cody_buffer written; /* UPLOADs, for the next answer */
    bool compile_only;          /* the plan is, and so the GPU is never taken */
    bool started;               /* a batch has come */
    bool finished;              /* the whole log has run */

    struct cody_gpushim_result result;
};

bool cody_gpushim_batch(struct cody_gpushim *shim, const Cody__Batch *batch,
                        struct cody_error *error);
/* Resets, scrubs and releases the GPU, if it is held. */
enum cody_status cody_gpushim_release(struct cody_gpushim *shim);

#endif
