#include "opencl/object.h"

#include <search.h>
#include <stdlib.h>

static const cl_int invalid[] = {
    [ICD_CONTEXT] = CL_INVALID_CONTEXT, [ICD_QUEUE] = CL_INVALID_COMMAND_QUEUE,
    [ICD_MEM] = CL_INVALID_MEM_OBJECT,  [ICD_PROGRAM] = CL_INVALID_PROGRAM,
    [ICD_KERNEL] = CL_INVALID_KERNEL,   [ICD_EVENT] = CL_INVALID_EVENT,
};

static void *living; /* a tree, so that a stale handle is refused without being read */
static bool abandoned;

static int compare(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void *icd_object_new(size_t size, enum icd_kind kind, cl_context context,
                     void (*fini)(void *object))
{
    struct icd_object *object = calloc(1, size);

    if (!object || !tsearch(object, &living, compare)) {
        free(object);
        return NULL;
    }
    *object = (struct icd_object){&icd_dispatch, kind, 1, 0, icd_hold(context), fini};
    return object;
}

bool icd_is(const void *handle, enum icd_kind kind)
{
    const struct icd_object *object = handle;

    return object && !abandoned && tfind(object, &living, compare) && object->kind == kind;
}

static void collect(struct icd_object *object)
{
    cl_context context = object->context;

    if (object->references || object->holds || abandoned)
        return;
    if (object->fini)
        object->fini(object);
    if (object->holds)
        return;
    tdelete(object, &living, compare);
    free(object);
    icd_drop(context);
}

cl_int icd_retain(void *handle, enum icd_kind kind)
{
    struct icd_object *object = handle;

    if (!icd_is(handle, kind))
        return abandoned ? CL_SUCCESS : invalid[kind];
    object->references++;
    return CL_SUCCESS;
}

cl_int icd_release(void *handle, enum icd_kind kind)
{
    struct icd_object *object = handle;

    if (!icd_is(handle, kind) || !object->references)
        return abandoned ? CL_SUCCESS : invalid[kind];
    object->references--;
    collect(object);
    return CL_SUCCESS;
}

void *icd_hold(void *object)
{
    if (object)
        ((struct icd_object *)object)->holds++;
    return object;
}

void icd_drop(void *object)
{
    if (!object)
        return;
    ((struct icd_object *)object)->holds--;
    collect(object);
}

void *icd_created(void *object, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    if (status && object)
        icd_release(object, ((struct icd_object *)object)->kind);
    return status ? NULL : object;
}

void icd_objects_abandon(void)
{
    abandoned = true;
}

bool icd_objects_abandoned(void)
{
    return abandoned;
}
