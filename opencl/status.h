/* An event's life: it is made, and its status falls, which calls its callbacks. */
#ifndef CODY_OPENCL_STATUS_H
#define CODY_OPENCL_STATUS_H

#include "opencl/types.h"

/* A command's event, or with no queue a user event. NULL without memory. */
cl_event icd_event_new(cl_context context, cl_command_queue queue, cl_command_type type);
/* An error becomes its queue's too. */
void icd_event_set(cl_event event, cl_int status);
/* Posts the callbacks whose status the event has reached. */
void icd_event_post_due(cl_event event);
/* Nanoseconds, on the clock of profiling. */
cl_ulong icd_now(void);

#endif
