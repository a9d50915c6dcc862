/* The events of the commands that wait in the library's batch, which end when that does. */
#ifndef CODY_OPENCL_BATCH_H
#define CODY_OPENCL_BATCH_H

#include "opencl/types.h"

/*
 * Follows each call of the library, since any may end the batch. Unless the call was `done`,
 * reports its failure and returns OpenCL's error for it.
 */
cl_int icd_batch_update(cl_context caller, bool done, const struct cody_failure *failure);
/* The same for the call that handed over this event's command. */
cl_int icd_batch_add(cl_event event, bool done, const struct cody_failure *failure);
/* Returns whether any event was waiting. `name` is the OpenCL function that needs them. */
bool icd_batch_run(const char *name);
/* Runs it if a flushed command has a callback, for which the program may be waiting. */
void icd_batch_run_for_callbacks(const char *name);

#endif
