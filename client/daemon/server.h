/*
 * gpushimd's state. The event loop (server.c) talks to callers and keeps the queue. One request at
 * a time runs on a worker thread (work.c), which alone touches the GPU and the callers' models.
 */
#ifndef CODY_CLIENT_DAEMON_SERVER_H
#define CODY_CLIENT_DAEMON_SERVER_H

#include <stdatomic.h>
#include <sys/queue.h>
#include <uv.h>

#include "client/daemon/message.h"
#include "client/daemon/peers.h"
#include "client/host/model.h"
#include "client/record/record.h"

struct cody_server_options {
    const char *socket;
    struct cody_gpu *gpu;
    const struct cody_address *cloud; /* NULL starts a private one for each recording */
    struct cody_peers callers, yielders;
    uint64_t max_gpu_bytes; /* for all callers together */
    uint64_t max_store_bytes;
    uint64_t checkpoint_jobs;
    uint32_t job_timeout_us; /* 0 is the default */
    bool allow_simulated;
};

struct cody_caller {
    uv_pipe_t pipe;
    struct cody_server *server;
    TAILQ_ENTRY(cody_caller) in_all, in_queue;
    uid_t uid;
    bool may_yield;

    /* The request: first its length, then itself. */
    uint8_t prefix[CODY_FRAME_PREFIX_SIZE];
    size_t received;
    struct cody_buffer request;
    int descriptor; /* that came with it, or -1 */
    uint64_t kind;
    struct cody_reader fields;
    struct cody_buffer reply;
    uv_write_t write;

    bool answering; /* from a whole request until its reply has left */
    bool queued;
    bool yields;
    bool awaits_yield;
    bool wants_causes;
    bool hang_up; /* after the reply */
    atomic_bool gone, cancelled;

    /* The worker's. */
    struct cody_model model;
    uint64_t gpu_bytes;
    bool interrupted; /* the request has to be taken up again */
    bool scrubbed;
};

TAILQ_HEAD(cody_callers, cody_caller);

struct cody_server {
    struct cody_server_options options;
    uv_pipe_t listener;
    uv_signal_t signals[3];
    uv_work_t work;
    struct cody_callers all, queue;
    struct cody_caller *working;
    size_t buffered; /* bytes of requests */
    atomic_uint yields;
    uv_timer_t loan;

    /* The worker's; the loop reads them while it is idle. */
    struct cody_trusted *trusted;
    struct cody_caller *borrower; /* whose dry run holds the GPU between its requests */
    /* The last request's. If that was a step, the GPU is kept for the same caller's next. */
    struct cody_caller *keeper;
    uint64_t kept_for;

    /* The worker's; the loop only reports them. */
    atomic_uint_least64_t gpu_bytes, recordings, replays, preemptions;
};

/* Serves until SIGTERM, SIGINT or SIGHUP, and then scrubs every caller's memory. */
bool cody_server_run(const struct cody_server_options *options, struct cody_error *error);

/* Writes a line to standard error, from either thread. */
void cody_caller_log(const struct cody_caller *caller, const char *event, const char *reason);

/* Makes the reply that of a failure, on either thread. */
void cody_caller_fail(struct cody_caller *caller, enum cody_cause cause, const char *reason);
/* On the worker, or while that is idle: gives up a GPU that a language model has kept. */
void cody_server_let_go(struct cody_server *server);
/* On the worker: answers the caller's request, or marks it interrupted, or scrubs one that left. */
void cody_server_work(struct cody_caller *caller);

#endif
