#include "opencl/command.h"

#include <stdlib.h>
#include <string.h>

#include "opencl/batch.h"
#include "opencl/library.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/status.h"

struct command {
    TAILQ_ENTRY(command) link;
    const char *name;
    cl_event event;
    bool (*run)(const void *arguments, struct cody_failure *failure);
    void *arguments, *owned;
    size_t wait_count, held_count;
    void *held[]; /* the wait list, and then the work's objects */
};

static TAILQ_HEAD(, command) deferred = TAILQ_HEAD_INITIALIZER(deferred);

cl_int icd_request_check(const struct icd_request *request)
{
    if (!icd_is(request->queue, ICD_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!request->wait_count != !request->waits)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; request->waits && i < request->wait_count; i++) {
        if (!icd_is(request->waits[i], ICD_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (request->waits[i]->object.context != request->queue->object.context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_int icd_request_check_mem(const struct icd_request *request, cl_mem mem)
{
    cl_int status = icd_request_check(request);

    if (status)
        return status;
    if (!icd_is(mem, ICD_MEM))
        return CL_INVALID_MEM_OBJECT;
    return mem->object.context == request->queue->object.context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

static struct command *command_new(const struct icd_request *request, const struct icd_work *work)
{
    size_t count = request->wait_count + work->object_count;
    struct command *command = malloc(sizeof(*command) + count * sizeof(void *) + work->size);
    cl_command_queue queue = request->queue;
    cl_event event = command ? icd_event_new(queue->object.context, queue, request->type) : NULL;

    if (!event) {
        free(command);
        free(work->owned);
        return NULL;
    }
    *command = (struct command){.name = request->name,
                                .event = icd_hold(event),
                                .run = work->run,
                                .arguments = command->held + count,
                                .owned = work->owned,
                                .wait_count = request->wait_count};
    for (size_t i = 0; i < request->wait_count; i++)
        command->held[command->held_count++] = icd_hold(request->waits[i]);
    for (size_t i = 0; i < work->object_count; i++)
        command->held[command->held_count++] = icd_hold(work->objects[i]);
    if (work->size)
        memcpy(command->arguments, work->arguments, work->size);
    return command;
}

static void command_free(struct command *command)
{
    for (size_t i = 0; i < command->held_count; i++)
        icd_drop(command->held[i]);
    icd_drop(command->event);
    free(command->owned);
    free(command);
}

/* The library keeps the order of all queues, so a command need only be handed over first. */
static bool holds_up(cl_event event)
{
    return event->status == (event->queue ? CL_QUEUED : CL_SUBMITTED);
}

static bool is_ready(const struct command *command)
{
    for (size_t i = 0; i < command->wait_count; i++)
        if (holds_up(command->held[i]))
            return false;
    return command->event->number == command->event->queue->submitted;
}

/* A read fails after an unreported failure, since its event may be all that is looked at. */
static cl_int earlier_failure(const struct command *command)
{
    cl_command_type type = command->event->type;

    for (size_t i = 0; i < command->wait_count; i++)
        if (((cl_event)command->held[i])->status < 0)
            return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT ||
        type == CL_COMMAND_MAP_BUFFER)
        return command->event->queue->failure;
    return CL_SUCCESS;
}

/* Frees the command. Returns an error only if the library failed now. */
static cl_int submit(struct command *command)
{
    cl_event event = command->event;
    cl_int earlier = earlier_failure(command), status = CL_SUCCESS;
    struct cody_failure failure;

    event->queue->submitted++;
    event->submitted = icd_now();
    icd_event_set(event, earlier ? earlier : CL_SUBMITTED);
    if (!earlier) {
        cody_context_label(icd_library(), command->name);
        status = icd_batch_add(event, !command->run || command->run(command->arguments, &failure),
                               &failure);
    }
    command_free(command);
    return status;
}

/* A write blocks only until its data has been taken, unless the program is to see its event. */
static bool has_to_wait(const struct icd_request *request, cl_event event)
{
    bool writes =
        request->type == CL_COMMAND_WRITE_BUFFER || request->type == CL_COMMAND_WRITE_BUFFER_RECT;

    return request->blocking && !(writes && !request->event_out && event->status == CL_SUBMITTED);
}

cl_int icd_enqueue(const struct icd_request *request, const struct icd_work *work)
{
    struct command *command = command_new(request, work);
    cl_int status = CL_SUCCESS;

    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    cl_event event = command->event;

    if (is_ready(command))
        status = submit(command);
    else
        TAILQ_INSERT_TAIL(&deferred, command, link);
    if (has_to_wait(request, event))
        status = icd_wait(event, request->name);
    if (request->event_out && !status)
        *request->event_out = event;
    else
        icd_release(event, ICD_EVENT);
    return status;
}

/* One pass does it, since a command waits only for older ones. */
void icd_commands_resume(void)
{
    for (struct command *command = TAILQ_FIRST(&deferred), *next; command; command = next) {
        next = TAILQ_NEXT(command, link);
        if (is_ready(command)) {
            TAILQ_REMOVE(&deferred, command, link);
            submit(command);
        }
    }
    icd_wake();
}

/* Even a wait for a user event runs the batch, one of whose callbacks may set that event. */
cl_int icd_wait(cl_event event, const char *name)
{
    cl_command_queue queue = event->queue;

    if (queue)
        queue->flushed = queue->enqueued;
    while (event->status > CL_COMPLETE) {
        if (icd_objects_abandoned())
            return CL_OUT_OF_RESOURCES;
        if (!icd_batch_run(name))
            icd_sleep();
    }
    if (!queue)
        return event->status;
    cl_int status = event->status ? event->status : queue->failure;

    queue->failure = CL_SUCCESS;
    return status;
}
