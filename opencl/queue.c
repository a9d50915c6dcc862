/* Command queues, and the commands that only order others. Every queue runs in order. */
#include "opencl/batch.h"
#include "opencl/command.h"
#include "opencl/info.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/report.h"

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    ICD_LOCKED;

    if (!icd_is(context, ICD_CONTEXT))
        return icd_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (device != &icd_device)
        return icd_created(NULL, CL_INVALID_DEVICE, errcode_ret);
    if (properties & ~(cl_command_queue_properties)ICD_QUEUE_PROPERTIES)
        return icd_created(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_command_queue queue = icd_object_new(sizeof(*queue), ICD_QUEUE, context, NULL);

    if (queue)
        queue->properties = properties;
    return icd_created(queue, queue ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, errcode_ret);
}

/* Of OpenCL 2.0, but programs call it without asking for the version. */
cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    cl_command_queue_properties bits = 0;

    for (; properties && properties[0] == CL_QUEUE_PROPERTIES; properties += 2)
        bits = properties[1];
    if (bits & CL_QUEUE_ON_DEVICE)
        return icd_created(NULL, icd_unsupported(ICD_DEVICE_QUEUES, CL_INVALID_QUEUE_PROPERTIES),
                           errcode_ret);
    if (properties && properties[0])
        return icd_created(NULL, CL_INVALID_VALUE, errcode_ret);
    return clCreateCommandQueue(context, device, bits, errcode_ret);
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties properties,
                                 cl_bool enable, cl_command_queue_properties *old_properties)
{
    ICD_LOCKED;

    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (properties & ~(cl_command_queue_properties)ICD_QUEUE_PROPERTIES)
        return CL_INVALID_VALUE;
    if (old_properties)
        *old_properties = queue->properties;
    queue->properties = enable ? queue->properties | properties : queue->properties & ~properties;
    return CL_SUCCESS;
}

static cl_int flush(cl_command_queue queue, const char *name)
{
    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    queue->flushed = queue->enqueued;
    icd_batch_run_for_callbacks(name);
    return CL_SUCCESS;
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
    ICD_LOCKED;

    return icd_retain(queue, ICD_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    ICD_LOCKED;

    /* Wrappers retain and release as they copy a handle, which should not cut the batch. */
    if (icd_is(queue, ICD_QUEUE) && queue->object.references == 1)
        flush(queue, __func__);
    return icd_release(queue, ICD_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void *value, size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return icd_answer_pointer(query, queue->object.context);
    case CL_QUEUE_DEVICE:
        return icd_answer_pointer(query, &icd_device);
    case CL_QUEUE_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, queue->object.references);
    case CL_QUEUE_PROPERTIES:
        return ICD_ANSWER(query, cl_command_queue_properties, queue->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clFlush(cl_command_queue queue)
{
    ICD_LOCKED;

    return flush(queue, __func__);
}

static cl_int mark(struct icd_request request)
{
    ICD_LOCKED;
    cl_int status = icd_request_check(&request);

    return status ? status : icd_enqueue(&request, &(struct icd_work){0});
}

cl_int clFinish(cl_command_queue queue)
{
    return mark((struct icd_request){__func__, CL_COMMAND_MARKER, queue, .blocking = CL_TRUE});
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint num_events,
                                   const cl_event *wait_list, cl_event *event)
{
    return mark((struct icd_request)ICD_REQUEST(CL_COMMAND_MARKER, CL_FALSE));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint num_events,
                                    const cl_event *wait_list, cl_event *event)
{
    return mark((struct icd_request)ICD_REQUEST(CL_COMMAND_BARRIER, CL_FALSE));
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return event ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint num_events, const cl_event *events)
{
    if (!num_events || !events)
        return CL_INVALID_VALUE;
    cl_int status = clEnqueueBarrierWithWaitList(queue, num_events, events, NULL);

    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
