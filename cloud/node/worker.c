#include "cloud/node/worker.h"

void cody_worker_init(struct cody_worker *worker, uv_loop_t *loop)
{
    *worker = (struct cody_worker){.loop = loop};
    worker->request.data = worker;
    STAILQ_INIT(&worker->tasks);
}

bool cody_worker_open(struct cody_worker *worker, uv_loop_t *loop, const char *database,
                      unsigned outage_seconds, struct cody_error *error)
{
    cody_worker_init(worker, loop);
    worker->outage_seconds = outage_seconds;
    bool opened = cody_ledger_open(&worker->ledger, database, true, error);

    worker->sql = worker->ledger.store;
    return opened;
}

static void work(uv_work_t *request)
{
    struct cody_worker *worker = request->data;

    worker->current->work(worker->current, worker);
}

static void worked(uv_work_t *request, int status);

static void start_next(struct cody_worker *worker)
{
    worker->current = STAILQ_FIRST(&worker->tasks);
    if (!worker->current)
        return;
    STAILQ_REMOVE_HEAD(&worker->tasks, link);
    uv_queue_work(worker->loop, &worker->request, work, worked);
}

static void worked(uv_work_t *request, int status)
{
    struct cody_worker *worker = request->data;

    (void)status;
    worker->current->done(worker->current);
    start_next(worker);
}

void cody_worker_add(struct cody_worker *worker, struct cody_task *task)
{
    STAILQ_INSERT_TAIL(&worker->tasks, task, link);
    if (!worker->current)
        start_next(worker);
}

void cody_worker_close(struct cody_worker *worker)
{
    cody_ledger_close(&worker->ledger);
}

enum cody_cert_status cody_worker_cert_status(struct cody_worker *worker,
                                              const struct cody_peer *peer, struct cody_error *why)
{
    struct cody_ledger *ledger = &worker->ledger;
    struct cody_error ignored;
    bool fresh = cody_ledger_check(ledger, &ignored) &&
                 cody_registry_judge(ledger->store, true, peer, why, &ignored);
    bool judged = fresh || cody_registry_judge(ledger->witness, false, peer, why, &ignored);

    if (judged && why->text[0])
        return CODY_CERT_REVOKED;
    if (fresh || (judged && !ledger->lost &&
                  uv_hrtime() - ledger->confirmed < worker->outage_seconds * 1000000000ull))
        return CODY_CERT_GOOD;
    cody_error_set(why, "the cloud's database is %s, so it cannot check for revocations",
                   ledger->lost ? "lost" : "away");
    return CODY_CERT_UNKNOWN;
}
