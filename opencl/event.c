/* OpenCL's functions on events. */
#include "opencl/batch.h"
#include "opencl/command.h"
#include "opencl/info.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/status.h"

typedef void(CL_CALLBACK *event_notify)(cl_event, cl_int, void *);

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    ICD_LOCKED;

    if (!icd_is(context, ICD_CONTEXT))
        return icd_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    cl_event event = icd_event_new(context, NULL, CL_COMMAND_USER);

    return icd_created(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, errcode_ret);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    ICD_LOCKED;

    if (!icd_is(event, ICD_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (event->status <= CL_COMPLETE)
        return CL_INVALID_OPERATION;
    icd_event_set(event, status);
    icd_commands_resume();
    icd_batch_run_for_callbacks(__func__);
    return CL_SUCCESS;
}

cl_int clRetainEvent(cl_event event)
{
    ICD_LOCKED;

    return icd_retain(event, ICD_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
    ICD_LOCKED;

    return icd_release(event, ICD_EVENT);
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *events)
{
    ICD_LOCKED;
    cl_int status = CL_SUCCESS;

    if (!num_events || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < num_events; i++) {
        if (!icd_is(events[i], ICD_EVENT))
            return CL_INVALID_EVENT;
        if (events[i]->object.context != events[0]->object.context)
            return CL_INVALID_CONTEXT;
    }
    /* A callback or another thread may release one meanwhile. */
    for (cl_uint i = 0; i < num_events; i++)
        icd_hold(events[i]);
    for (cl_uint i = 0; i < num_events; i++)
        if (icd_wait(events[i], __func__))
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    for (cl_uint i = 0; i < num_events; i++)
        icd_drop(events[i]);
    return status;
}

static void call_notify(const struct icd_callback *callback)
{
    ((event_notify)callback->function)(callback->object, callback->status, callback->user);
}

cl_int clSetEventCallback(cl_event event, cl_int status, event_notify notify, void *user_data)
{
    ICD_LOCKED;

    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || status < CL_COMPLETE || status > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct icd_callback *callback =
        icd_callback_new(call_notify, (void (*)(void))notify, user_data, NULL);

    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    callback->status = status;
    STAILQ_INSERT_TAIL(&event->callbacks, callback, link);
    icd_event_post_due(event);
    icd_batch_run_for_callbacks(__func__);
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value,
                      size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return icd_answer_pointer(query, event->queue);
    case CL_EVENT_CONTEXT:
        return icd_answer_pointer(query, event->object.context);
    case CL_EVENT_COMMAND_TYPE:
        return ICD_ANSWER(query, cl_command_type, event->type);
    case CL_EVENT_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, event->object.references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        icd_hold(event);
        if (event->queue && event->status > CL_COMPLETE) /* the program may be polling */
            icd_batch_run(__func__);
        cl_int status = event->status;

        icd_drop(event);
        return ICD_ANSWER(query, cl_int, status);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value,
                               size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(event, ICD_EVENT))
        return CL_INVALID_EVENT;
    if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE) ||
        event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
        return ICD_ANSWER(query, cl_ulong, event->queued);
    case CL_PROFILING_COMMAND_SUBMIT:
        return ICD_ANSWER(query, cl_ulong, event->submitted);
    case CL_PROFILING_COMMAND_START:
        return ICD_ANSWER(query, cl_ulong, event->started);
    case CL_PROFILING_COMMAND_END:
        return ICD_ANSWER(query, cl_ulong, event->ended);
    default:
        return CL_INVALID_VALUE;
    }
}
