/* A client's hello, checked and unpacked. */
#ifndef CODY_CLOUD_SESSION_HELLO_H
#define CODY_CLOUD_SESSION_HELLO_H

#include "base/error.h"
#include "base/memory.h"
#include "proto/core/identity.h"
#include "proto/net/wire.pb-c.h"

#define CODY_MAX_FORCED_MISPREDICTIONS 16u

struct cody_hello {
    struct cody_gpu_identity gpu;
    struct cody_buffer plan;
    uint8_t plan_digest[CODY_DIGEST_SIZE];
    bool compile_only; /* as the plan's header says */
    Cody__Mode mode;
    uint32_t spool;
    uint32_t confidence;
    uint32_t progress_ms;
    bool fresh, may_rerun;
    uint32_t mispredict[CODY_MAX_FORCED_MISPREDICTIONS]; /* 0 where unused */
};

/* Checks the form of all but the plan, which is only inflated, up to `plan_limit` bytes. */
bool cody_hello_parse(const Cody__Hello *message, size_t plan_limit, struct cody_hello *hello,
                      struct cody_error *error);
void cody_hello_free(struct cody_hello *hello);

#endif
