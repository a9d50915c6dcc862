/* cody_mem. The CPU does a transfer at once, unless a command that waits uses its memory. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "lib/context/context.h"

static struct cody_mem *new_mem(struct cody_context *context, size_t size, struct cody_error *error)
{
    struct cody_cl_command command = {
        .op = CODY_CL_NEW, .to.mem = context->mem_count, .size = {(uint32_t)size}};

    if (!size || size > CODY_MEM_MAX_SIZE) {
        cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                     "memory has 1 byte to %u MiB, and this would have %zu bytes",
                     CODY_MEM_MAX_SIZE >> 20, size);
        return NULL;
    }
    if (!lib_context_note(context, &command, error))
        return NULL;
    context->mem_count++;
    struct cody_mem *mem = cody_alloc(1, sizeof(*mem));
    CODY_UNDO(allocated, free, mem);

    *mem = (struct cody_mem){.context = context, .size = size, .number = command.to.mem};
    if (!(mem->pages = lib_pages_new(context, size, error))) {
        free(mem);
        return NULL;
    }
    mem->pages->owner = mem;
    LIST_INSERT_HEAD(&context->mems, mem, link);
    return mem;
}

struct cody_mem *cody_mem_new(struct cody_context *context, size_t size,
                              struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_CONTEXT (&call, context, "context")
        call.done = (call.result = new_mem(context, size, &call.error));
    lib_leave(&call, CODY_CAUSE_MEMORY, failure);
    return call.result;
}

void cody_mem_free(struct cody_mem *mem)
{
    int cancel_state;

    if (!mem)
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    mem->pages->owner = NULL;
    lib_pages_drop(mem->context, mem->pages);
    LIST_REMOVE(mem, link);
    free(mem);
    pthread_setcancelstate(cancel_state, NULL);
}

static bool check_range(const struct cody_mem *mem, size_t offset, size_t size,
                        struct cody_error *error)
{
    return (offset <= mem->size && size <= mem->size - offset) ||
           cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                        "%zu bytes at %zu lie outside memory of %zu bytes", size, offset,
                        mem->size);
}

static struct cody_cl_rows place_in(const struct cody_mem *mem, size_t offset)
{
    return (struct cody_cl_rows){.mem = mem->number, .offset = (uint32_t)offset};
}

/* A write or a fill. */
static void store(struct cody_context *context, struct lib_pages *pages, size_t offset,
                  const struct cody_cl_command *command)
{
    size_t size = command->size[0], step = command->op == CODY_CL_FILL ? command->size[1] : size;
    uint8_t *to = lib_pages_open(context, pages, offset, size);

    for (size_t at = 0; at < size; at += step)
        memcpy(to + at, command->data, step);
    lib_pages_written(context, pages, offset, size);
}

/* What replaces all of a memory needs no job: the batch keeps the old pages. */
static bool store_or_add(struct cody_mem *mem, struct cody_cl_command command,
                         struct cody_error *error)
{
    struct cody_context *context = mem->context;
    bool is_whole = command.size[0] == mem->size;
    struct lib_pages *fresh = NULL;

    if (!command.size[0])
        return true;
    if (!lib_batch_make_room(context, error) || !lib_context_note(context, &command, error))
        return false;
    if (!mem->pages->in_batch) {
        store(context, mem->pages, command.to.offset, &command);
        return true;
    }
    if (is_whole || command.op == CODY_CL_WRITE) {
        if (!(fresh = lib_pages_new(context, command.size[0], error)))
            return false;
        store(context, fresh, 0, &command);
    }
    if (is_whole) {
        mem->pages->owner = NULL;
        mem->pages = fresh;
        fresh->owner = mem;
        return true;
    }
    command.to.mem = lib_batch_hold(context, mem->pages);
    if (fresh)
        command = (struct cody_cl_command){.op = CODY_CL_COPY,
                                           .to = command.to,
                                           .from.mem = lib_batch_hold(context, fresh),
                                           .size = {command.size[0], 1, 1}};
    lib_batch_add(context, &command, NULL);
    return true;
}

bool cody_mem_write(struct cody_mem *mem, size_t offset, const void *data, size_t size,
                    struct cody_failure *failure)
{
    struct cody_context *const context = mem ? mem->context : NULL;
    struct lib_call call;

    LIB_TRY_CONTEXT (&call, context, "memory")
        call.done = lib_given(data, "data", &call.error) &&
                    check_range(mem, offset, size, &call.error) &&
                    store_or_add(mem,
                                 (struct cody_cl_command){.op = CODY_CL_WRITE,
                                                          .to = place_in(mem, offset),
                                                          .size = {(uint32_t)size},
                                                          .data = data},
                                 &call.error);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}

static bool check_pattern(size_t offset, size_t size, size_t pattern, struct cody_error *error)
{
    return (pattern && pattern <= CODY_CL_MAX_PATTERN && !(pattern & (pattern - 1)) &&
            (offset | size) % pattern == 0) ||
           cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                        "a pattern's size is a power of two up to %u that divides the offset and "
                        "the size, and this one's is %zu",
                        CODY_CL_MAX_PATTERN, pattern);
}

bool cody_mem_fill(struct cody_mem *mem, size_t offset, size_t size, const void *pattern,
                   size_t pattern_size, struct cody_failure *failure)
{
    struct cody_context *const context = mem ? mem->context : NULL;
    struct lib_call call;

    LIB_TRY_CONTEXT (&call, context, "memory")
        call.done =
            lib_given(pattern, "pattern", &call.error) &&
            check_range(mem, offset, size, &call.error) &&
            check_pattern(offset, size, pattern_size, &call.error) &&
            store_or_add(mem,
                         (struct cody_cl_command){.op = CODY_CL_FILL,
                                                  .to = place_in(mem, offset),
                                                  .size = {(uint32_t)size, (uint32_t)pattern_size},
                                                  .data = pattern},
                         &call.error);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}

static bool read_mem(struct cody_mem *mem, size_t offset, void *data, size_t size,
                     struct cody_error *error)
{
    struct cody_cl_command command = {
        .op = CODY_CL_READ, .from = place_in(mem, offset), .size = {(uint32_t)size}, .data = data};

    if (!lib_given(data, "data", error) || !check_range(mem, offset, size, error) ||
        (mem->pages->in_batch && !lib_batch_run(mem->context, error)))
        return false;
    if (!size)
        return true;
    memcpy(data, lib_pages_open(mem->context, mem->pages, offset, size), size);
    return lib_context_note(mem->context, &command, error);
}

bool cody_mem_read(struct cody_mem *mem, size_t offset, void *data, size_t size,
                   struct cody_failure *failure)
{
    struct cody_context *const context = mem ? mem->context : NULL;
    struct lib_call call;

    LIB_TRY_CONTEXT (&call, context, "memory")
        call.done = read_mem(mem, offset, data, size, &call.error);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}

/* Gives the bytes from the first row's start to the last one's end. Rows may not overlap. */
static bool check_rows(const struct cody_region *rows, const size_t size[3],
                       struct cody_cl_rows *place, size_t *extent, struct cody_error *error)
{
    const size_t pitches[] = {size[1] > 1 ? rows->row_pitch : 0,
                              size[2] > 1 ? rows->slice_pitch : 0};

    *extent = size[0];
    for (unsigned i = 0; i < 2; i++) {
        if (size[i + 1] > 1 && (pitches[i] < *extent || pitches[i] > CODY_MEM_MAX_SIZE ||
                                size[i + 1] > CODY_MEM_MAX_SIZE))
            return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                                "a copy's rows or slices overlap, or lie outside their memory");
        *extent += pitches[i] * (size[i + 1] - 1);
    }
    *place = (struct cody_cl_rows){rows->mem->number, (uint32_t)rows->offset, (uint32_t)pitches[0],
                                   (uint32_t)pitches[1]};
    return check_range(rows->mem, rows->offset, *extent, error);
}

static size_t row_at(const struct cody_cl_rows *rows, const uint32_t size[3], size_t row)
{
    return row % size[1] * rows->row_pitch + row / size[1] * rows->slice_pitch;
}

/* Each side's rows rise, so one walk along both finds any that meet. */
static bool overlaps(const struct cody_cl_command *copy)
{
    size_t rows = (size_t)copy->size[1] * copy->size[2];

    for (size_t i = 0, j = 0; copy->to.mem == copy->from.mem && i < rows && j < rows;) {
        size_t to = copy->to.offset + row_at(&copy->to, copy->size, i);
        size_t from = copy->from.offset + row_at(&copy->from, copy->size, j);

        if (to + copy->size[0] <= from)
            i++;
        else if (from + copy->size[0] <= to)
            j++;
        else
            return true;
    }
    return false;
}

static bool copy_rows(const struct cody_region *to, const struct cody_region *from,
                      const size_t size[3], struct cody_error *error)
{
    struct cody_context *context = to->mem->context;
    struct cody_cl_command copy = {
        .op = CODY_CL_COPY, .size = {(uint32_t)size[0], (uint32_t)size[1], (uint32_t)size[2]}};
    size_t to_extent, from_extent;

    if (!from || !from->mem || from->mem->context != context)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "a copy needs two memories of one context");
    if (!size[0] || !size[1] || !size[2])
        return true;
    if (!check_rows(to, size, &copy.to, &to_extent, error) ||
        !check_rows(from, size, &copy.from, &from_extent, error))
        return false;
    if (overlaps(&copy))
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "a copy would write bytes that it reads");
    if (!lib_batch_make_room(context, error) || !lib_context_note(context, &copy, error))
        return false;
    if (to->mem->pages->in_batch || from->mem->pages->in_batch) {
        copy.to.mem = lib_batch_hold(context, to->mem->pages);
        copy.from.mem = lib_batch_hold(context, from->mem->pages);
        lib_batch_add(context, &copy, NULL);
        return true;
    }
    const uint8_t *source = lib_pages_open(context, from->mem->pages, from->offset, from_extent);
    uint8_t *target = lib_pages_open(context, to->mem->pages, to->offset, to_extent);

    for (size_t row = 0; row < size[1] * size[2]; row++)
        memcpy(target + row_at(&copy.to, copy.size, row),
               source + row_at(&copy.from, copy.size, row), size[0]);
    lib_pages_written(context, to->mem->pages, to->offset, to_extent);
    return true;
}

bool cody_mem_copy(const struct cody_region *to, const struct cody_region *from,
                   const size_t size[3], struct cody_failure *failure)
{
    struct cody_context *const context = to && to->mem ? to->mem->context : NULL;
    struct lib_call call;

    LIB_TRY_CONTEXT (&call, context, "memory")
        call.done = lib_given(size, "size", &call.error) && copy_rows(to, from, size, &call.error);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}
