/* The lifetimes of OpenCL's objects. One lasts while the program or the driver refers to it. */
#ifndef CODY_OPENCL_OBJECT_H
#define CODY_OPENCL_OBJECT_H

#include "opencl/types.h"

/*
 * Zeroed, with one reference; or NULL. `fini`, if any, frees what the object owns. If it holds the
 * object instead, it is called again when that hold is dropped.
 */
void *icd_object_new(size_t size, enum icd_kind kind, cl_context context,
                     void (*fini)(void *object));
/* Whether a handle, which may be any pointer at all, is such an object. */
bool icd_is(const void *handle, enum icd_kind kind);

/* For clRetain and clRelease. */
cl_int icd_retain(void *handle, enum icd_kind kind);
cl_int icd_release(void *handle, enum icd_kind kind);

/* These take NULL too. The first returns its argument. */
void *icd_hold(void *object);
void icd_drop(void *object);

/* For a function that creates: gives the program the status, and on success the object. */
void *icd_created(void *object, cl_int status, cl_int *status_out);

/* From now on no handle is valid. Releases still succeed, since destructors make them. */
void icd_objects_abandon(void);
bool icd_objects_abandoned(void);

#endif
