/* Commands on rows of bytes: copies between buffers, and the Rect reads and writes. */
#include <stdlib.h>
#include <string.h>

#include "opencl/command.h"
#include "opencl/library.h"
#include "opencl/lock.h"
#include "opencl/mem.h"

/* One side of a command, as the program gives it. The host's has no buffer. */
struct side {
    cl_mem mem;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

struct rect {
    struct cody_region to, from;
    size_t size[3];
    char *host;
};

/* Adds `count` times `pitch`, unless that overflows. */
static bool advance(size_t *offset, size_t count, size_t pitch)
{
    size_t bytes;

    return !__builtin_mul_overflow(count, pitch, &bytes) &&
           !__builtin_add_overflow(*offset, bytes, offset);
}

/* Checks a side, and fills in the pitches that were left to the driver. */
static bool place(struct cody_region *rows, const struct side *side, const size_t size[3])
{
    size_t row = side->row_pitch ? side->row_pitch : size[0], least = 0;

    if (!side->origin || row < size[0] || !advance(&least, size[1], row))
        return false;
    size_t slice = side->slice_pitch ? side->slice_pitch : least;
    size_t start = side->origin[0], span = size[0];

    if (slice < least || slice % row || !advance(&start, side->origin[1], row) ||
        !advance(&start, side->origin[2], slice) || !advance(&span, size[1] - 1, row) ||
        !advance(&span, size[2] - 1, slice))
        return false;
    *rows = (struct cody_region){NULL, start, row, slice};
    if (!side->mem)
        return span <= SIZE_MAX - start;
    rows->mem = side->mem->storage;
    rows->offset += side->mem->origin;
    return icd_mem_has(side->mem, start, span);
}

static bool describe(struct rect *rect, const struct side *to, const struct side *from,
                     const size_t *region)
{
    if (!region || !region[0] || !region[1] || !region[2])
        return false;
    memcpy(rect->size, region, sizeof(rect->size));
    return place(&rect->to, to, region) && place(&rect->from, from, region);
}

static size_t row_count(const struct rect *rect)
{
    return rect->size[1] * rect->size[2];
}

static size_t row_offset(const struct rect *rect, const struct cody_region *rows, size_t row)
{
    return rows->offset + row % rect->size[1] * rows->row_pitch +
           row / rect->size[1] * rows->slice_pitch;
}

/* Each side's rows ascend, so they are walked as in a merge. */
static bool overlaps(const struct rect *rect)
{
    size_t i = 0, j = 0;

    while (rect->to.mem == rect->from.mem && i < row_count(rect) && j < row_count(rect)) {
        size_t to = row_offset(rect, &rect->to, i), from = row_offset(rect, &rect->from, j);

        if (to + rect->size[0] <= from)
            i++;
        else if (from + rect->size[0] <= to)
            j++;
        else
            return true;
    }
    return false;
}

static bool run_copy(const void *arguments, struct cody_failure *failure)
{
    const struct rect *rect = arguments;

    return cody_mem_copy(&rect->to, &rect->from, rect->size, failure);
}

/* The rows without gaps, on the host and on the GPU, so that one transfer moves them all. */
struct staging {
    struct cody_region rows;
    char *bytes;
    size_t size;
};

static bool staging_init(struct staging *staging, const struct rect *rect,
                         struct cody_failure *failure)
{
    staging->size = rect->size[0] * row_count(rect);
    staging->rows = (struct cody_region){NULL, 0, rect->size[0], rect->size[0] * rect->size[1]};
    staging->bytes = malloc(staging->size);
    if (!staging->bytes) {
        *failure = (struct cody_failure){CODY_ERROR_MEMORY, .text = "out of memory"};
        return false;
    }
    staging->rows.mem = cody_mem_new(icd_library(), staging->size, failure);
    return staging->rows.mem;
}

static void staging_fini(struct staging *staging)
{
    cody_mem_free(staging->rows.mem);
    free(staging->bytes);
}

/* The batch runs first, so that the copy is the CPU's and no part of a recording. */
static bool run_read(const void *arguments, struct cody_failure *failure)
{
    const struct rect *rect = arguments;
    struct staging staging = {0};
    bool done = cody_context_finish(icd_library(), failure) &&
                staging_init(&staging, rect, failure) &&
                cody_mem_copy(&staging.rows, &rect->from, rect->size, failure) &&
                cody_mem_read(staging.rows.mem, 0, staging.bytes, staging.size, failure);

    for (size_t row = 0; done && row < row_count(rect); row++)
        memcpy(rect->host + row_offset(rect, &rect->to, row), staging.bytes + row * rect->size[0],
               rect->size[0]);
    staging_fini(&staging);
    return done;
}

static bool run_write(const void *arguments, struct cody_failure *failure)
{
    const struct rect *rect = arguments;
    struct staging staging;
    bool done = staging_init(&staging, rect, failure);

    for (size_t row = 0; done && row < row_count(rect); row++)
        memcpy(staging.bytes + row * rect->size[0], rect->host + row_offset(rect, &rect->from, row),
               rect->size[0]);
    done = done && cody_mem_write(staging.rows.mem, 0, staging.bytes, staging.size, failure) &&
           cody_mem_copy(&rect->to, &staging.rows, rect->size, failure);
    staging_fini(&staging);
    return done;
}

static cl_int copy(const struct icd_request *request, struct side to, struct side from,
                   const size_t *region)
{
    ICD_LOCKED;
    cl_int status = icd_request_check_mem(request, from.mem);
    struct rect rect = {0};

    if (status || (status = icd_request_check_mem(request, to.mem)))
        return status;
    if (!describe(&rect, &to, &from, region) ||
        (to.mem == from.mem && rect.to.row_pitch != rect.from.row_pitch &&
         rect.to.slice_pitch != rect.from.slice_pitch))
        return CL_INVALID_VALUE;
    if (overlaps(&rect))
        return CL_MEM_COPY_OVERLAP;
    return icd_enqueue(request, &(struct icd_work){run_copy, &rect, sizeof(rect),
                                                   (void *[]){to.mem, from.mem}, 2, NULL});
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src, cl_mem dst, size_t src_offset,
                           size_t dst_offset, size_t size, cl_uint num_events,
                           const cl_event *wait_list, cl_event *event)
{
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_COPY_BUFFER, CL_FALSE);

    return copy(&request, (struct side){dst, (size_t[3]){dst_offset}, 0, 0},
                (struct side){src, (size_t[3]){src_offset}, 0, 0}, (size_t[]){size, 1, 1});
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem src, cl_mem dst,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch, cl_uint num_events,
                               const cl_event *wait_list, cl_event *event)
{
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE);

    return copy(&request, (struct side){dst, dst_origin, dst_row_pitch, dst_slice_pitch},
                (struct side){src, src_origin, src_row_pitch, src_slice_pitch}, region);
}

static cl_int transfer(const struct icd_request *request, struct side buffer, struct side host,
                       const size_t *region, void *pointer)
{
    ICD_LOCKED;
    bool reads = request->type == CL_COMMAND_READ_BUFFER_RECT;
    cl_int status = icd_request_check_mem(request, buffer.mem);
    struct rect rect = {.host = pointer};

    if (status)
        return status;
    if (!pointer || !describe(&rect, reads ? &host : &buffer, reads ? &buffer : &host, region))
        return CL_INVALID_VALUE;
    if (!(reads ? icd_mem_host_reads : icd_mem_host_writes)(buffer.mem))
        return CL_INVALID_OPERATION;
    return icd_enqueue(request, &(struct icd_work){reads ? run_read : run_write, &rect,
                                                   sizeof(rect), (void *[]){buffer.mem}, 1, NULL});
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem mem, cl_bool blocking,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint num_events,
                               const cl_event *wait_list, cl_event *event)
{
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_READ_BUFFER_RECT, blocking);

    return transfer(
        &request, (struct side){mem, buffer_origin, buffer_row_pitch, buffer_slice_pitch},
        (struct side){NULL, host_origin, host_row_pitch, host_slice_pitch}, region, ptr);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem mem, cl_bool blocking,
                                const size_t *buffer_origin, const size_t *host_origin,
                                const size_t *region, size_t buffer_row_pitch,
                                size_t buffer_slice_pitch, size_t host_row_pitch,
                                size_t host_slice_pitch, const void *ptr, cl_uint num_events,
                                const cl_event *wait_list, cl_event *event)
{
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_WRITE_BUFFER_RECT, blocking);

    return transfer(
        &request, (struct side){mem, buffer_origin, buffer_row_pitch, buffer_slice_pitch},
        (struct side){NULL, host_origin, host_row_pitch, host_slice_pitch}, region, (void *)ptr);
}
