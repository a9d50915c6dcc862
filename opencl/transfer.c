/* Commands on a run of a buffer's bytes: reads, writes, fills and maps. */
#include <stdlib.h>
#include <string.h>

#include "opencl/command.h"
#include "opencl/lock.h"
#include "opencl/mem.h"
#include "opencl/object.h"

#define MAX_PATTERN 128u

struct transfer {
    cl_mem mem;
    size_t offset, size;
    void *host;
    size_t pattern_size;
    char pattern[MAX_PATTERN];
};

static bool run_read(const void *arguments, struct cody_failure *failure)
{
    const struct transfer *read = arguments;

    return cody_mem_read(read->mem->storage, read->mem->origin + read->offset, read->host,
                         read->size, failure);
}

static bool run_write(const void *arguments, struct cody_failure *failure)
{
    const struct transfer *write = arguments;

    return cody_mem_write(write->mem->storage, write->mem->origin + write->offset, write->host,
                          write->size, failure);
}

static bool run_fill(const void *arguments, struct cody_failure *failure)
{
    const struct transfer *fill = arguments;

    return cody_mem_fill(fill->mem->storage, fill->mem->origin + fill->offset, fill->size,
                         fill->pattern, fill->pattern_size, failure);
}

static cl_int enqueue(const struct icd_request *request,
                      bool (*run)(const void *, struct cody_failure *),
                      const struct transfer *transfer, void *owned)
{
    return icd_enqueue(request, &(struct icd_work){run, transfer, sizeof(*transfer),
                                                   (void *[]){transfer->mem}, 1, owned});
}

static cl_int check(const struct icd_request *request, const struct transfer *transfer)
{
    cl_int status = icd_request_check_mem(request, transfer->mem);

    if (status)
        return status;
    return icd_mem_has(transfer->mem, transfer->offset, transfer->size) ? CL_SUCCESS
                                                                        : CL_INVALID_VALUE;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem mem, cl_bool blocking, size_t offset,
                           size_t size, void *ptr, cl_uint num_events, const cl_event *wait_list,
                           cl_event *event)
{
    ICD_LOCKED;
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_READ_BUFFER, blocking);
    const struct transfer read = {mem, offset, size, .host = ptr};
    cl_int status = check(&request, &read);

    if (status || !ptr)
        return status ? status : CL_INVALID_VALUE;
    return icd_mem_host_reads(mem) ? enqueue(&request, run_read, &read, NULL)
                                   : CL_INVALID_OPERATION;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem mem, cl_bool blocking, size_t offset,
                            size_t size, const void *ptr, cl_uint num_events,
                            const cl_event *wait_list, cl_event *event)
{
    ICD_LOCKED;
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_WRITE_BUFFER, blocking);
    const struct transfer write = {mem, offset, size, .host = (void *)ptr};
    cl_int status = check(&request, &write);

    if (status || !ptr)
        return status ? status : CL_INVALID_VALUE;
    return icd_mem_host_writes(mem) ? enqueue(&request, run_write, &write, NULL)
                                    : CL_INVALID_OPERATION;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem mem, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint num_events,
                           const cl_event *wait_list, cl_event *event)
{
    ICD_LOCKED;
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_FILL_BUFFER, CL_FALSE);
    struct transfer fill = {mem, offset, size, .pattern_size = pattern_size};
    cl_int status = icd_request_check_mem(&request, mem);

    if (status)
        return status;
    if (!pattern || __builtin_popcountll(pattern_size) != 1 || pattern_size > MAX_PATTERN ||
        (offset | size) & (pattern_size - 1) || offset > mem->size || size > mem->size - offset)
        return CL_INVALID_VALUE;
    memcpy(fill.pattern, pattern, pattern_size);
    return enqueue(&request, size ? run_fill : NULL, &fill, NULL);
}

static cl_int check_map_flags(cl_mem mem, cl_map_flags flags)
{
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION &&
        flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))
        return CL_INVALID_VALUE;
    if ((flags & CL_MAP_READ && !icd_mem_host_reads(mem)) ||
        (flags & ~(cl_map_flags)CL_MAP_READ && !icd_mem_host_writes(mem)))
        return CL_INVALID_OPERATION;
    return CL_SUCCESS;
}

/* Zeroed, so that what a program leaves unwritten is the same in every run. */
static struct icd_mapping *mapping_new(cl_mem mem, size_t offset, size_t size, bool writable)
{
    size_t whole = sizeof(struct icd_mapping) + (mem->host ? 0 : size);
    void *memory;

    if (posix_memalign(&memory, _Alignof(struct icd_mapping), whole))
        return NULL;
    struct icd_mapping *mapping = memset(memory, 0, whole);

    mapping->pointer = mem->host ? mem->host + offset : mapping->copy;
    mapping->offset = offset;
    mapping->size = size;
    mapping->writable = writable;
    return mapping;
}

static cl_int map(const struct icd_request *request, cl_map_flags flags, struct transfer *read)
{
    cl_mem mem = read->mem;
    struct icd_mapping *mapping = mapping_new(mem, read->offset, read->size, flags != CL_MAP_READ);

    if (!mapping)
        return CL_OUT_OF_HOST_MEMORY;
    read->host = mapping->pointer;
    icd_hold(mem); /* a blocking map releases the lock */
    cl_int status =
        enqueue(request, flags == CL_MAP_WRITE_INVALIDATE_REGION ? NULL : run_read, read, NULL);

    if (status)
        free(mapping);
    else
        LIST_INSERT_HEAD(&mem->mappings, mapping, link);
    icd_drop(mem);
    return status;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem mem, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint num_events, const cl_event *wait_list,
                         cl_event *event, cl_int *errcode_ret)
{
    ICD_LOCKED;
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_MAP_BUFFER, blocking);
    struct transfer read = {mem, offset, .size = size};
    cl_int status = check(&request, &read);

    if (!status)
        status = check_map_flags(mem, flags);
    if (!status)
        status = map(&request, flags, &read);
    if (errcode_ret)
        *errcode_ret = status;
    return status ? NULL : read.host;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem mem, void *ptr, cl_uint num_events,
                               const cl_event *wait_list, cl_event *event)
{
    ICD_LOCKED;
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE);
    cl_int status = icd_request_check_mem(&request, mem);
    struct icd_mapping *mapping;

    if (status)
        return status;
    LIST_FOREACH (mapping, &mem->mappings, link)
        if (mapping->pointer == ptr)
            break;
    if (!mapping)
        return CL_INVALID_VALUE;
    const struct transfer write = {mem, mapping->offset, mapping->size, .host = ptr};

    LIST_REMOVE(mapping, link);
    return enqueue(&request, mapping->writable ? run_write : NULL, &write, mapping);
}

/* There is one device, and the host has no copy that lasts, so nothing moves. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint num_mems, const cl_mem *mems,
                                  cl_mem_migration_flags flags, cl_uint num_events,
                                  const cl_event *wait_list, cl_event *event)
{
    ICD_LOCKED;
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE);
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    cl_int status = icd_request_check(&request);

    if (!status && (!num_mems || !mems || flags & ~known))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; !status && i < num_mems; i++)
        status = icd_request_check_mem(&request, mems[i]);
    return status ? status : icd_enqueue(&request, &(struct icd_work){0});
}
