#include "opencl/mem.h"

#include <stdlib.h>

#include "opencl/batch.h"
#include "opencl/info.h"
#include "opencl/library.h"
#include "opencl/lock.h"
#include "opencl/object.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

typedef void(CL_CALLBACK *mem_notify)(cl_mem, void *);

bool icd_mem_has(cl_mem mem, size_t offset, size_t size)
{
    return size && offset <= mem->size && size <= mem->size - offset;
}

bool icd_mem_host_reads(cl_mem mem)
{
    return !(mem->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS));
}

bool icd_mem_host_writes(cl_mem mem)
{
    return !(mem->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS));
}

static void fini(void *object)
{
    cl_mem mem = object;
    struct icd_callback *callback;

    while ((callback = STAILQ_FIRST(&mem->destructors))) {
        STAILQ_REMOVE_HEAD(&mem->destructors, link);
        icd_callback_post(callback, mem);
    }
    if (mem->object.holds)
        return;
    for (struct icd_mapping *mapping = LIST_FIRST(&mem->mappings), *next; mapping; mapping = next) {
        next = LIST_NEXT(mapping, link);
        free(mapping);
    }
    if (mem->parent)
        icd_drop(mem->parent);
    else
        cody_mem_free(mem->storage);
}

static cl_mem mem_new(cl_context context, cl_mem_flags flags, size_t size)
{
    cl_mem mem = icd_object_new(sizeof(*mem), ICD_MEM, context, fini);

    if (!mem)
        return NULL;
    mem->flags = flags;
    mem->size = size;
    STAILQ_INIT(&mem->destructors);
    return mem;
}

static bool are_valid(cl_mem_flags flags)
{
    return !(flags & ~(cl_mem_flags)(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)) &&
           __builtin_popcountll(flags & KERNEL_ACCESS) <= 1 &&
           __builtin_popcountll(flags & HOST_ACCESS) <= 1 &&
           (!(flags & CL_MEM_USE_HOST_PTR) || (flags & HOST_POINTER) == CL_MEM_USE_HOST_PTR);
}

static cl_int check_buffer(cl_context context, cl_mem_flags flags, size_t size, const void *host)
{
    if (!icd_is(context, ICD_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!are_valid(flags))
        return CL_INVALID_VALUE;
    if (!size || size > CODY_MEM_MAX_SIZE)
        return CL_INVALID_BUFFER_SIZE;
    return !host == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) ? CL_SUCCESS
                                                                            : CL_INVALID_HOST_PTR;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    ICD_LOCKED;
    cl_int status = check_buffer(context, flags, size, host_ptr);
    cl_mem mem = status ? NULL : mem_new(context, flags ? flags : CL_MEM_READ_WRITE, size);
    struct cody_failure failure;

    if (!mem)
        return icd_created(NULL, status ? status : CL_OUT_OF_HOST_MEMORY, errcode_ret);
    mem->host = flags & CL_MEM_USE_HOST_PTR ? host_ptr : NULL;
    cody_context_label(icd_library(), __func__);
    bool done = (mem->storage = cody_mem_new(icd_library(), size, &failure)) &&
                (!host_ptr || cody_mem_write(mem->storage, 0, host_ptr, size, &failure));

    return icd_created(mem, icd_batch_update(context, done, &failure), errcode_ret);
}

/* A sub-buffer may give up access that its parent has, and gain none. */
static bool narrows(cl_mem_flags flags, cl_mem_flags parent)
{
    cl_mem_flags kernel = flags & KERNEL_ACCESS, host = flags & HOST_ACCESS;

    if (kernel && parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY) && !(parent & kernel))
        return false;
    return !host || host == CL_MEM_HOST_NO_ACCESS || !(parent & HOST_ACCESS) || parent & host;
}

static cl_mem_flags inherit(cl_mem_flags flags, cl_mem_flags parent)
{
    return flags | (parent & HOST_POINTER) | (flags & KERNEL_ACCESS ? 0 : parent & KERNEL_ACCESS) |
           (flags & HOST_ACCESS ? 0 : parent & HOST_ACCESS);
}

static cl_int check_sub_buffer(cl_mem parent, cl_mem_flags flags, const cl_buffer_region *region)
{
    if (!icd_is(parent, ICD_MEM) || parent->parent)
        return CL_INVALID_MEM_OBJECT;
    if (!are_valid(flags) || flags & HOST_POINTER || !narrows(flags, parent->flags) || !region)
        return CL_INVALID_VALUE;
    if (!region->size)
        return CL_INVALID_BUFFER_SIZE;
    if (!icd_mem_has(parent, region->origin, region->size))
        return CL_INVALID_VALUE;
    return region->origin % CODY_MEM_ALIGNMENT ? CL_MISALIGNED_SUB_BUFFER_OFFSET : CL_SUCCESS;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *info, cl_int *errcode_ret)
{
    ICD_LOCKED;
    const cl_buffer_region *region = type == CL_BUFFER_CREATE_TYPE_REGION ? info : NULL;
    cl_int status = check_sub_buffer(parent, flags, region);

    if (status)
        return icd_created(NULL, status, errcode_ret);
    cl_mem mem = mem_new(parent->object.context, inherit(flags, parent->flags), region->size);

    if (!mem)
        return icd_created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    mem->parent = icd_hold(parent);
    mem->storage = parent->storage;
    mem->origin = region->origin;
    mem->host = parent->host ? parent->host + region->origin : NULL;
    return icd_created(mem, CL_SUCCESS, errcode_ret);
}

cl_int clRetainMemObject(cl_mem mem)
{
    ICD_LOCKED;

    return icd_retain(mem, ICD_MEM);
}

cl_int clReleaseMemObject(cl_mem mem)
{
    ICD_LOCKED;

    return icd_release(mem, ICD_MEM);
}

static void call_destructor(const struct icd_callback *callback)
{
    ((mem_notify)callback->function)(callback->object, callback->user);
}

cl_int clSetMemObjectDestructorCallback(cl_mem mem, mem_notify notify, void *user_data)
{
    ICD_LOCKED;

    if (!icd_is(mem, ICD_MEM))
        return CL_INVALID_MEM_OBJECT;
    if (!notify)
        return CL_INVALID_VALUE;
    struct icd_callback *callback =
        icd_callback_new(call_destructor, (void (*)(void))notify, user_data, NULL);

    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    STAILQ_INSERT_HEAD(&mem->destructors, callback, link); /* the latest is called first */
    return CL_SUCCESS;
}

static cl_uint count_mappings(cl_mem mem)
{
    const struct icd_mapping *mapping;
    cl_uint count = 0;

    LIST_FOREACH (mapping, &mem->mappings, link)
        count++;
    return count;
}

cl_int clGetMemObjectInfo(cl_mem mem, cl_mem_info name, size_t size, void *value, size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(mem, ICD_MEM))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_MEM_TYPE:
        return ICD_ANSWER(query, cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return ICD_ANSWER(query, cl_mem_flags, mem->flags);
    case CL_MEM_SIZE:
        return ICD_ANSWER(query, size_t, mem->size);
    case CL_MEM_HOST_PTR:
        return icd_answer_pointer(query, mem->host);
    case CL_MEM_MAP_COUNT:
        return ICD_ANSWER(query, cl_uint, count_mappings(mem));
    case CL_MEM_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, mem->object.references);
    case CL_MEM_CONTEXT:
        return icd_answer_pointer(query, mem->object.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return icd_answer_pointer(query, mem->parent);
    case CL_MEM_OFFSET:
        return ICD_ANSWER(query, size_t, mem->origin);
    default:
        return CL_INVALID_VALUE;
    }
}
