#include "opencl/status.h"

#include <stdlib.h>
#include <time.h>

#include "opencl/lock.h"
#include "opencl/object.h"

/* Only a user event that was never set still has callbacks. */
static void fini(void *object)
{
    cl_event event = object;
    struct icd_callback *callback;

    while ((callback = STAILQ_FIRST(&event->callbacks))) {
        STAILQ_REMOVE_HEAD(&event->callbacks, link);
        free(callback);
    }
    icd_drop(event->queue);
}

cl_event icd_event_new(cl_context context, cl_command_queue queue, cl_command_type type)
{
    cl_event event = icd_object_new(sizeof(*event), ICD_EVENT, context, fini);

    if (!event)
        return NULL;
    event->queue = icd_hold(queue);
    event->number = queue ? queue->enqueued++ : 0;
    event->type = type;
    event->status = queue ? CL_QUEUED : CL_SUBMITTED;
    event->queued = icd_now();
    STAILQ_INIT(&event->callbacks);
    return event;
}

void icd_event_set(cl_event event, cl_int status)
{
    event->status = status;
    if (status < 0 && event->queue && !event->queue->failure)
        event->queue->failure = status;
    icd_event_post_due(event);
}

void icd_event_post_due(cl_event event)
{
    struct icd_callback *callback = STAILQ_FIRST(&event->callbacks), *next;

    STAILQ_INIT(&event->callbacks);
    for (; callback; callback = next) {
        next = STAILQ_NEXT(callback, link);
        if (event->status < 0)
            callback->status = event->status;
        if (event->status <= callback->status)
            icd_callback_post(callback, event);
        else
            STAILQ_INSERT_TAIL(&event->callbacks, callback, link);
    }
}

cl_ulong icd_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (cl_ulong)now.tv_sec * ICD_NS_PER_SECOND + (cl_ulong)now.tv_nsec;
}
