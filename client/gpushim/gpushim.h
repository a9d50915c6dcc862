/*
 * GPUShim: the client's side of a dry run, as a state machine without I/O. It spools the cloud's
 * actions, takes the GPU only when they are due, runs them through the verifier, and stops at the
 * first result that differs from the cloud's prediction. So the GPU never acts on a wrong guess.
 */
#ifndef CODY_CLIENT_GPUSHIM_GPUSHIM_H
#define CODY_CLIENT_GPUSHIM_GPUSHIM_H

#include "base/error.h"
#include "base/memory.h"
#include "client/replay/exec.h"
#include "proto/net/wire.pb-c.h"

#define CODY_GPUSHIM_DEFAULT_SPOOL (16u << 20)
/* The most that a log may hold, and so the largest message that a cloud has reason to send. */
#define CODY_GPUSHIM_MAX_BODY (256u << 20)

/* What is asked of the cloud. Zeroed options are the defaults. */
struct cody_record_request {
    const uint8_t *plan;
    size_t plan_size;
    Cody__Mode mode;
    bool fresh;
    bool may_rerun;      /* see Hello in wire.proto */
    uint32_t spool;      /* bytes */
    uint32_t timeout_s;  /* for a silent cloud, which is asked for progress well within it */
    uint32_t confidence; /* these two: see Hello in wire.proto */
    uint32_t *mispredict;
    size_t mispredict_count;
    const uint8_t *report;
    size_t report_size;
};

/* All that is pointed to has to outlive the shim. */
struct cody_gpushim_config {
    struct cody_record_request request;
    struct cody_exec_config exec; /* the shim sets `live` and `guard_idle` */
    const struct cody_gpu_identity *gpu;
    struct cody_roots roots;

    void *user;
    void (*send)(void *user, const Cody__FromClient *message);
    /* Optional. The GPU is about to be taken, or has been released. */
    void (*holding)(void *user, bool held);
    /* Optional. An action, as the cloud sent it, has run. */
    void (*executed)(void *user, const struct cody_action *action, uint32_t result);
    /* Optional. The stage may be one that this client does not know. */
    void (*progress)(void *user, Cody__Stage stage, uint32_t count);
};

enum cody_gpushim_state {
    CODY_GPUSHIM_RUNNING,
    CODY_GPUSHIM_RECORDED,
    CODY_GPUSHIM_COMPILED, /* in place of that, for a compile-only plan */
    CODY_GPUSHIM_FAILED,
    CODY_GPUSHIM_TRY_AGAIN, /* a failure, after which the cloud invites a new connection */
};

struct cody_gpushim_result {
    struct cody_buffer header; /* signed, and checked against the request and the body */
    struct cody_buffer body;
    struct cody_buffer compiled; /* in place of those; only its size has been checked */
    Cody__Counts counts;
    uint32_t retry_after_ms; /* these four: see Refusal in wire.proto */
    bool busy, preempted;
    bool retry_fresh;
};

struct cody_gpushim;

/* Sends the hello. */
struct cody_gpushim *cody_gpushim_open(const struct cody_gpushim_config *config);
/* Takes one frame. In every state but RUNNING the GPU has been reset and released. */
enum cody_gpushim_state cody_gpushim_receive(struct cody_gpushim *shim, const uint8_t *frame,
                                             size_t size, struct cody_error *error);
const struct cody_gpushim_result *cody_gpushim_result(const struct cody_gpushim *shim);
/* At any time: resets, scrubs and releases the GPU, if the shim holds it. */
void cody_gpushim_close(struct cody_gpushim *shim);

#endif
