#include <stdlib.h>

#include "cloud/session/state.h"
#include "cloud/vm/vm.h"

/* A wrong prediction can leave the driver waiting for ever: after this, the client checks. */
#define SILENT_VM_MS 5000u

static const struct cody_techniques modes[] = {
    [CODY__MODE__NAIVE] = {false, false, CODY_SPECULATE_NEVER},
    [CODY__MODE__M] = {true, false, CODY_SPECULATE_NEVER},
    [CODY__MODE__MD] = {true, true, CODY_SPECULATE_NEVER},
    [CODY__MODE__MDS] = {true, true, CODY_SPECULATE_STALLING},
    [CODY__MODE__STREAM] = {true, true, CODY_SPECULATE_CHECKED},
};

static void drop_vm(struct cody_cloud_session *session)
{
    uv_timer_stop(&session->timer);
    cody_vm_destroy(session->vm);
    session->vm = NULL;
}

static void tell_host(uv_timer_t *timer)
{
    struct cody_cloud_session *session = timer->data;

    session->setup.host->ended(session->setup.user, session->succeeded ? &session->outcome : NULL,
                               &session->error);
}

void cody_cloud_session_end(struct cody_cloud_session *session)
{
    drop_vm(session);
    session->wait = CODY_WAIT_END;
    uv_timer_start(&session->timer, tell_host, 0, 0);
}

static void on_silence(uv_timer_t *timer)
{
    struct cody_cloud_session *session = timer->data;

    if (session->jobs_started && session->stream.spooled)
        cody_action_stream_flush(&session->stream, CODY__DUE__EXECUTE);
}

static void vm_ended(struct cody_cloud_session *session, enum cody_vm_phase phase)
{
    drop_vm(session);
    session->phase = phase;
    if (session->setup.hello->compile_only)
        cody_cloud_session_end(session);
    else
        cody_cloud_session_advance(session);
}

/* What the VM has presumed goes to the client as any prediction does. */
static void note_presumed(struct cody_cloud_session *session, const struct cody_action *actions,
                          size_t count)
{
    const uint32_t *results = cody_vm_presumed(session->vm);
    struct cody_log_entry *entries = session->log.entries + session->emitted;

    for (size_t i = 0; results && i < count; i++) {
        if (!cody_action_has_result(&actions[i]))
            continue;
        if (session->emitted + i >= session->sent &&
            cody_result_is_possible(&actions[i], *results)) {
            entries[i].presumed = true;
            entries[i].result = *results;
        }
        results++;
    }
}

static void on_commit(void *user, const struct cody_action *actions, size_t count,
                      bool externalises)
{
    struct cody_cloud_session *session = user;

    if (!cody_log_put(&session->log, session->emitted, actions, count, &session->error)) {
        session->blame = CODY_BLAME_PLAN;
        vm_ended(session, CODY_VM_FAILED);
        return;
    }
    note_presumed(session, actions, count);
    session->commit = session->emitted;
    session->emitted += count;
    session->externalises = externalises;
    session->phase = CODY_VM_OWED;
    uv_timer_start(&session->timer, on_silence, SILENT_VM_MS, 0);
    cody_cloud_session_advance(session);
}

static void on_failed(void *user, const char *reason)
{
    struct cody_cloud_session *session = user;
    size_t job;
    const char *cause = cody_log_gpu_failure(&session->log, session->commit, &job);

    if (cause && job)
        cody_error_set(&session->error, "%s, at dispatch %zu of the dry run: %s", cause, job,
                       reason);
    else
        cody_error_set(&session->error, "%s", reason);
    session->blame = cody_vm_died(session->vm) ? CODY_BLAME_CLOUD
                     : cause                   ? CODY_BLAME_GPU
                                               : CODY_BLAME_PLAN;
    vm_ended(session, CODY_VM_FAILED);
}

static void on_done(void *user)
{
    struct cody_cloud_session *session = user;

    if (session->emitted < session->log.count)
        on_failed(session, "after a rollback the VM ended early");
    else
        vm_ended(session, CODY_VM_DONE);
}

static void on_compiling(void *user)
{
    ((struct cody_cloud_session *)user)->compiling = true;
}

static void on_compiled(void *user, const uint8_t *answer, size_t size)
{
    struct cody_cloud_session *session = user;

    cody_buffer_add(&session->outcome.compiled, answer, size);
    session->succeeded = true;
    cody_cloud_session_end(session);
}

void cody_cloud_session_boot(struct cody_cloud_session *session)
{
    static const struct cody_vm_events events = {on_commit, on_done, on_failed, on_compiling,
                                                 on_compiled};
    const struct cody_buffer *plan = &session->setup.hello->plan;

    drop_vm(session);
    session->commit = session->emitted = 0;
    session->blame = CODY_BLAME_CLOUD;
    session->phase = CODY_VM_RUNS;
    session->wait = CODY_WAIT_NOTHING;
    session->vm = session->setup.host->take_vm(session->setup.user, &session->error);
    if (session->vm)
        cody_vm_run(session->vm, plan->data, plan->size, &events, session);
    else
        cody_cloud_session_end(session);
}

static uint32_t first_forced_wrong(const struct cody_hello *hello)
{
    uint32_t first = UINT32_MAX;

    for (size_t i = 0; i < CODY_COUNT(hello->mispredict); i++)
        if (hello->mispredict[i] && hello->mispredict[i] < first)
            first = hello->mispredict[i];
    return first;
}

struct cody_cloud_session *cody_cloud_session_start(const struct cody_cloud_session_setup *setup)
{
    struct cody_cloud_session *session = cody_alloc(1, sizeof(*session));

    session->setup = *setup;
    session->techniques = modes[setup->hello->mode];
    session->first_wrong = first_forced_wrong(setup->hello);
    if (setup->history)
        session->history = *setup->history;
    if (setup->seed)
        session->seed = *setup->seed;
    cody_history_underlay(&session->history, &session->seed);
    session->log.family = cody_family_of(&setup->hello->gpu);
    session->outcome.history = &session->history;
    session->outcome.matched_seed = true;
    cody__counts__init(&session->outcome.counts);
    uv_timer_init(setup->loop, &session->timer);
    session->timer.data = session;
    session->stream.send = setup->host->send;
    session->stream.user = setup->user;
    session->stream.spool = setup->hello->spool;
    if (cody_action_stream_open(&session->stream, session->techniques.metastate_only)) {
        cody_cloud_session_boot(session);
    } else {
        cody_error_set(&session->error, "the cloud is out of memory");
        session->blame = CODY_BLAME_CLOUD;
        cody_cloud_session_end(session);
    }
    return session;
}

bool cody_cloud_session_feature(const struct cody_cloud_session *session,
                                const struct cody_action *action, uint32_t *value)
{
    if (action->op != CODY_OP_READ ||
        !cody_gpu_feature(&session->setup.hello->gpu, action->reg, value))
        return false;
    *value &= action->mask;
    return true;
}

bool cody_cloud_session_awaits_client(const struct cody_cloud_session *session)
{
    return session->wait == CODY_WAIT_ANSWERS || session->wait == CODY_WAIT_BACKLOG;
}

/* A VM plays the driver's probe as soon as it is warm, and compiles meanwhile. */
Cody__Progress cody_cloud_session_progress(const struct cody_cloud_session *session)
{
    Cody__Progress progress = CODY__PROGRESS__INIT;

    progress.stage = !session->emitted && !session->compiling ? CODY__STAGE__BOOTING
                     : !session->jobs_started                 ? CODY__STAGE__COMPILING
                                                              : CODY__STAGE__RUNNING;
    progress.count = session->jobs_started;
    return progress;
}

const struct cody_vm *cody_cloud_session_vm(const struct cody_cloud_session *session)
{
    return session->vm;
}

enum cody_blame cody_cloud_session_blame(const struct cody_cloud_session *session)
{
    return session->blame;
}

static void release(uv_handle_t *timer)
{
    struct cody_cloud_session *session = timer->data;

    cody_action_stream_close(&session->stream);
    cody_log_free(&session->log);
    cody_buffer_free(&session->unsent.ranges);
    cody_buffer_free(&session->outcome.body);
    cody_buffer_free(&session->outcome.compiled);
    free(session);
}

void cody_cloud_session_destroy(struct cody_cloud_session *session)
{
    drop_vm(session);
    uv_close((uv_handle_t *)&session->timer, release);
}
