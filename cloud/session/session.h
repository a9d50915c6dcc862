/*
 * One client's dry run: it carries a VM's commits to the client in the requested mode, predicts
 * their results, keeps the log, and rolls the VM back when the client reports a wrong prediction.
 * Its host owns the connection, the keys and the store. For a compile-only plan it sends nothing,
 * and only waits for the VM's answer.
 */
#ifndef CODY_CLOUD_SESSION_SESSION_H
#define CODY_CLOUD_SESSION_SESSION_H

#include <uv.h>

#include "cloud/session/hello.h"
#include "cloud/session/outcome.h"

struct cody_cloud_session;
struct cody_vm;

/* Whose doing a failed run is. */
enum cody_blame {
    CODY_BLAME_CLIENT, /* its answers do not fit what it was sent, or its hello */
    CODY_BLAME_GPU,    /* a fault, a failed job or a timeout, as the client reported it */
    CODY_BLAME_PLAN,   /* the guest could not execute it, or not within the limits */
    CODY_BLAME_CLOUD,  /* a VM was killed or did not start: the same request may yet succeed */
};

struct cody_cloud_session_host {
    /* A VM for the request's GPU, which the session destroys. Called again for each rollback. */
    struct cody_vm *(*take_vm)(void *user, struct cody_error *error);
    /* Must not destroy the session. */
    void (*send)(void *user, const Cody__FromCloud *message);
    /* Bytes sent but not yet written. As it falls, the host calls cody_cloud_session_drained. */
    size_t (*backlog)(void *user);
    /*
     * The last call, made from the loop and never from within a cody_cloud_session_ function.
     * `outcome` is NULL on failure. The host sends Signed, Compiled or Refusal, and may destroy
     * the session here.
     */
    void (*ended)(void *user, const struct cody_outcome *outcome, const struct cody_error *error);
};

struct cody_cloud_session_setup {
    uv_loop_t *loop;
    const struct cody_hello *hello;     /* outlives the session */
    const struct cody_history *history; /* the tenant's; copied; may be NULL */
    const struct cody_history *seed;    /* the operator's; copied; may be NULL */
    const struct cody_cloud_session_host *host;
    void *user;
};

struct cody_cloud_session *cody_cloud_session_start(const struct cody_cloud_session_setup *setup);
void cody_cloud_session_answer(struct cody_cloud_session *session, const Cody__Answer *answer);
void cody_cloud_session_drained(struct cody_cloud_session *session);
/* True while the session is blocked on its client, for the host's timeout on silent peers. */
bool cody_cloud_session_awaits_client(const struct cody_cloud_session *session);
Cody__Progress cody_cloud_session_progress(const struct cody_cloud_session *session);
/* NULL once the VM has ended. */
const struct cody_vm *cody_cloud_session_vm(const struct cody_cloud_session *session);
/* In `ended`, after a failure. */
enum cody_blame cody_cloud_session_blame(const struct cody_cloud_session *session);
/* At any time; no callback follows. */
void cody_cloud_session_destroy(struct cody_cloud_session *session);

#endif
