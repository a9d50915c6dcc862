/*
 * What every clEnqueue function shares. A command goes to the library at once, unless a user event
 * holds it up. Then it is deferred, and so is the rest of its queue.
 */
#ifndef CODY_OPENCL_COMMAND_H
#define CODY_OPENCL_COMMAND_H

#include "opencl/types.h"

struct icd_request {
    const char *name; /* of the OpenCL function */
    cl_command_type type;
    cl_command_queue queue;
    cl_bool blocking;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event_out;
};

/* In a function whose parameters have these names. */
#define ICD_REQUEST(type, blocking) {__func__, type, queue, blocking, num_events, wait_list, event}

struct icd_work {
    bool (*run)(const void *arguments, struct cody_failure *failure); /* NULL for a marker */
    const void *arguments;                                            /* copied */
    size_t size;
    void *const *objects; /* held until it has run; any may be NULL */
    size_t object_count;
    void *owned; /* freed then, or on a failure */
};

/* Checks the queue and the wait list. */
cl_int icd_request_check(const struct icd_request *request);
/* The same, and that the buffer is one of the queue's context. */
cl_int icd_request_check_mem(const struct icd_request *request, cl_mem mem);
/* Takes a checked request. */
cl_int icd_enqueue(const struct icd_request *request, const struct icd_work *work);

/* Hands over the deferred commands that nothing holds up any more. */
void icd_commands_resume(void);
/* Waits until a held event has ended. Returns its error, or else its queue's unreported one. */
cl_int icd_wait(cl_event event, const char *name);

#endif
