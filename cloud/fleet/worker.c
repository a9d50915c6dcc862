#include "cloud/fleet/worker.h"

#include "cloud/fleet/schema.h"

bool cody_worker_open(struct cody_worker *worker, uv_loop_t *loop, const char *database,
                      unsigned outage_seconds, struct cody_error *error)
{
    *worker = (struct cody_worker){.loop = loop, .outage_seconds = outage_seconds};
    worker->request.data = worker;
    STAILQ_INIT(&worker->tasks);
    worker->sql = cody_database_open(database, error);
    return worker->sql && cody_revocations_refresh(&worker->revocations, worker->sql, error);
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
    cody_revocations_free(&worker->revocations);
    cody_sql_close(worker->sql);
}

enum cody_standing cody_worker_standing(struct cody_worker *worker, const struct cody_peer *peer,
                                        struct cody_error *why)
{
    char name[CODY_REVOCATION_SIZE];
    bool fresh = cody_revocations_refresh(&worker->revocations, worker->sql, why);

    if (cody_revoked(&worker->revocations, peer, name)) {
        cody_error_set(why,
                       "this device's certificate is revoked (%s): ask the cloud's operator "
                       "for a new token",
                       name);
        return CODY_REVOKED;
    }
    if (fresh ||
        uv_hrtime() - worker->revocations.confirmed < worker->outage_seconds * 1000000000ull)
        return CODY_IN_GOOD_STANDING;
    cody_error_set(why, "the cloud's database is away, so it cannot check for revocations");
    return CODY_STANDING_UNKNOWN;
}
