#include "opencl/batch.h"

#include "opencl/library.h"
#include "opencl/object.h"
#include "opencl/report.h"
#include "opencl/status.h"

static STAILQ_HEAD(, _cl_event) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static struct cody_context_info seen; /* at the last update */

/* Only the whole batch is timed, so its jobs get equal shares, one after another. */
static void share_time(double seconds)
{
    cl_ulong replay = (cl_ulong)(seconds * ICD_NS_PER_SECOND), at = icd_now() - replay;
    size_t shares = 0;
    cl_event event;

    STAILQ_FOREACH (event, &waiting, link)
        shares += event->is_job;
    STAILQ_FOREACH (event, &waiting, link) {
        event->started = at > event->submitted ? at : event->submitted;
        event->ended = at = event->started + (shares && event->is_job ? replay / shares : 0);
    }
}

static void end_events(cl_int status)
{
    cl_event event;

    while ((event = STAILQ_FIRST(&waiting))) {
        STAILQ_REMOVE_HEAD(&waiting, link);
        if (status)
            icd_report_also(event->object.context);
        icd_event_set(event, status);
        icd_drop(event);
    }
}

cl_int icd_batch_update(cl_context caller, bool done, const struct cody_failure *failure)
{
    const struct cody_context_info *info = cody_context_info(icd_library());
    cl_int error = !done && failure->code == CODY_ERROR_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                                               : CL_OUT_OF_RESOURCES;

    if (!done)
        icd_report(caller, failure->text);
    if (info->failures != seen.failures) {
        end_events(error);
    } else if (info->batches != seen.batches || !info->waiting) {
        share_time(info->batches != seen.batches ? info->seconds : 0);
        end_events(CL_COMPLETE);
    }
    seen = *info;
    return done ? CL_SUCCESS : error;
}

cl_int icd_batch_add(cl_event event, bool done, const struct cody_failure *failure)
{
    const struct cody_context_info *info = cody_context_info(icd_library());
    bool has_run = info->batches != seen.batches;

    event->is_job = info->waiting > (has_run ? 0 : seen.waiting);
    cl_int status = icd_batch_update(event->object.context, done, failure);

    if (!status && info->waiting) {
        icd_hold(event);
        STAILQ_INSERT_TAIL(&waiting, event, link);
        return CL_SUCCESS;
    }
    /* The CPU has done it. If it ran the batch first, that time is not its own. */
    event->ended = icd_now();
    event->started = has_run ? event->ended : event->submitted;
    icd_event_set(event, status);
    return status;
}

bool icd_batch_run(const char *name)
{
    struct cody_failure failure;

    if (STAILQ_EMPTY(&waiting))
        return false;
    cody_context_label(icd_library(), name);
    end_events(icd_batch_update(NULL, cody_context_finish(icd_library(), &failure), &failure));
    return true;
}

void icd_batch_run_for_callbacks(const char *name)
{
    cl_event event;

    STAILQ_FOREACH (event, &waiting, link)
        if (!STAILQ_EMPTY(&event->callbacks) && event->number < event->queue->flushed)
            break;
    if (event)
        icd_batch_run(name);
}
