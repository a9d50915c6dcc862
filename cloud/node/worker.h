/* Runs a server's database calls off its loop, one at a time and in order. */
#ifndef CODY_CLOUD_NODE_WORKER_H
#define CODY_CLOUD_NODE_WORKER_H

#include <sys/queue.h>
#include <uv.h>

#include "cloud/store/ledger.h"
#include "cloud/store/registry.h"

struct cody_worker;

/* The first member of the caller's own struct, which the caller leaves alone until `done`. */
struct cody_task {
    void (*work)(struct cody_task *task, struct cody_worker *worker); /* on another thread */
    void (*done)(struct cody_task *task);                             /* on the loop */
    STAILQ_ENTRY(cody_task) link;
};

struct cody_worker {
    /* For tasks, while they work. */
    struct cody_ledger ledger;
    struct cody_sql *sql; /* the ledger's store */
    unsigned outage_seconds;

    uv_loop_t *loop;
    uv_work_t request;
    struct cody_task *current;
    STAILQ_HEAD(, cody_task) tasks;
};

enum cody_cert_status {
    CODY_CERT_GOOD,
    CODY_CERT_REVOKED,
    CODY_CERT_UNKNOWN
};

/* For tasks that bring a database of their own. It needs no closing. */
void cody_worker_init(struct cody_worker *worker, uv_loop_t *loop);
/* Blocks. Fails without the database, since a node has to know what is revoked. */
bool cody_worker_open(struct cody_worker *worker, uv_loop_t *loop, const char *database,
                      unsigned outage_seconds, struct cody_error *error);
void cody_worker_add(struct cody_worker *worker, struct cody_task *task);
/* Once the loop has ended. */
void cody_worker_close(struct cody_worker *worker);

/*
 * For a task. Asks the database, and while that is away goes by the witness, for up to
 * `outage_seconds`. Unless the status is good, `why` is for the device's user.
 */
enum cody_cert_status cody_worker_cert_status(struct cody_worker *worker,
                                              const struct cody_peer *peer, struct cody_error *why);

#endif
