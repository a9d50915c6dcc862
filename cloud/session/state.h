/*
 * What a session's files share: session.c (its life, and the VM's events), send.c (from the
 * log to the client) and answer.c (from the client to the log).
 */
#ifndef CODY_CLOUD_SESSION_STATE_H
#define CODY_CLOUD_SESSION_STATE_H

#include "cloud/session/log.h"
#include "cloud/session/pages.h"
#include "cloud/session/session.h"
#include "cloud/session/stream.h"

enum cody_speculation {
    CODY_SPECULATE_NEVER,
    /* The paper's: whole commits, from history, and nothing that rests on one leaves the cloud. */
    CODY_SPECULATE_STALLING,
    /* The client checks each prediction before it goes on, so the cloud never stalls. */
    CODY_SPECULATE_CHECKED,
};

/* A mode is a choice of techniques. */
struct cody_techniques {
    bool metastate_only; /* compressed deltas of what the CPU wrote, in place of all pages */
    bool deferral;       /* a round trip for a commit, in place of one for each access */
    enum cody_speculation speculation;
};

enum cody_cloud_session_wait {
    CODY_WAIT_NOTHING,
    CODY_WAIT_ANSWERS, /* until the client owes none */
    CODY_WAIT_BACKLOG, /* until the connection has taken what was sent */
    CODY_WAIT_END,     /* the host is about to be told */
};

enum cody_vm_phase {
    CODY_VM_RUNS,
    CODY_VM_OWED, /* it waits for the results of the commit that starts at `commit` */
    CODY_VM_DONE,
    CODY_VM_FAILED, /* with `error`, which stands only if no prediction led there */
};

struct cody_cloud_session {
    struct cody_cloud_session_setup setup;
    struct cody_techniques techniques;
    struct cody_history history, seed;
    struct cody_log log;
    struct cody_action_stream stream;
    struct cody_unsent unsent;

    struct cody_vm *vm;
    enum cody_vm_phase phase;
    enum cody_cloud_session_wait wait;
    bool externalises; /* of the pending commit */
    bool compiling;    /* the guest has a compile-only plan */
    bool finishing;    /* the awaited answer is the last */

    /* Places in the log. confirmed <= sent; after a rollback the VM's two lag behind both. */
    size_t confirmed;       /* the client has run all before this */
    size_t sent;            /* all before this is in the stream */
    size_t predicted;       /* just after the last prediction */
    size_t commit, emitted; /* the VM's latest commit, and its end */

    uint32_t jobs_started;
    uint32_t ordinal_at_check; /* at the last job start or confirmation */
    uint32_t first_wrong;      /* the ordinal of the first misprediction, met or forced */
    uint64_t poll_started_ns;  /* of the loop that runs in the cloud; 0 if none does */
    bool poll_expired;         /* the read now on its way is that loop's last */

    uv_timer_t timer;
    bool succeeded;
    enum cody_blame blame; /* goes with `error` */
    struct cody_outcome outcome;
    struct cody_error error;
};

/* Ends the session, a failure unless `succeeded`, with `error` as it stands. */
void cody_cloud_session_end(struct cody_cloud_session *session);
/* Starts a VM at the log's beginning, in place of any present one. */
void cody_cloud_session_boot(struct cody_cloud_session *session);
/* Sends what can be sent, and answers the VM once its commit needs nothing more. */
void cody_cloud_session_advance(struct cody_cloud_session *session);
/* True if the hello gave this register's value. */
bool cody_cloud_session_feature(const struct cody_cloud_session *session,
                                const struct cody_action *action, uint32_t *value);

#endif
