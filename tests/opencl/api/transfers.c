/* Reads, writes, copies, fills and maps, against a model in the host's memory. */
#include <stdlib.h>
#include <string.h>

#include "tests/opencl/api/api.h"

#define SIZE 1024u
#define SUB_ORIGIN 256u
#define STEPS 3000

/* Two buffers, and a sub-buffer of the first. */
static struct view {
    cl_mem mem;
    unsigned char *model;
    size_t size;
} views[3];

struct box {
    size_t origin[3], row, slice;
};

static size_t below(size_t limit)
{
    return (size_t)random() % limit;
}

static void scramble(unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)random();
}

/* With regions of at most 8 x 4 x 3, it ends within the smallest view. */
static struct box some_box(const size_t region[3])
{
    size_t row = region[0] + below(6);

    return (struct box){{below(64), below(4), below(4)}, row, row * (region[1] + below(3))};
}

static size_t byte_of(const struct box *box, const size_t region[3], size_t i)
{
    return box->origin[0] + i % region[0] +
           (box->origin[1] + i / region[0] % region[1]) * box->row +
           (box->origin[2] + i / region[0] / region[1]) * box->slice;
}

static void move(unsigned char *to, const struct box *to_box, const unsigned char *from,
                 const struct box *from_box, const size_t region[3])
{
    for (size_t i = 0; i < region[0] * region[1] * region[2]; i++)
        to[byte_of(to_box, region, i)] = from[byte_of(from_box, region, i)];
}

static bool share_a_byte(const unsigned char *to, const struct box *to_box,
                         const unsigned char *from, const struct box *from_box,
                         const size_t region[3])
{
    size_t count = region[0] * region[1] * region[2];

    for (size_t i = 0; i < count * count; i++)
        if (to + byte_of(to_box, region, i / count) == from + byte_of(from_box, region, i % count))
            return true;
    return false;
}

static void write_run(const struct view *view)
{
    size_t offset = below(view->size), size = 1 + below(view->size - offset);

    scramble(view->model + offset, size);
    OK(clEnqueueWriteBuffer(queue, view->mem, CL_TRUE, offset, size, view->model + offset,
                            NO_EVENTS));
}

static void fill_run(const struct view *view)
{
    size_t unit = (size_t)1 << below(8), units = view->size / unit;
    size_t first = below(units), count = 1 + below(units - first);
    unsigned char pattern[128];

    scramble(pattern, unit);
    OK(clEnqueueFillBuffer(queue, view->mem, pattern, unit, first * unit, count * unit, NO_EVENTS));
    for (size_t i = first; i < first + count; i++)
        memcpy(view->model + i * unit, pattern, unit);
}

static void map_run(const struct view *view)
{
    static const cl_map_flags kinds[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    cl_map_flags flags = kinds[below(4)];
    size_t offset = below(view->size), size = 1 + below(view->size - offset);
    void *mapped =
        clEnqueueMapBuffer(queue, view->mem, CL_TRUE, flags, offset, size, NO_EVENTS, &status);

    OK(status);
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
        assert_memory_equal(mapped, view->model + offset, size);
    if (flags != CL_MAP_READ) {
        scramble(view->model + offset, size);
        memcpy(mapped, view->model + offset, size);
    }
    OK(clEnqueueUnmapMemObject(queue, view->mem, mapped, NO_EVENTS));
}

static void copy_run(const struct view *to)
{
    const struct view *from = &views[below(3)];
    const size_t region[] = {1 + below(256), 1, 1};
    const struct box a = {.origin = {below(to->size - region[0])}};
    const struct box b = {.origin = {below(from->size - region[0])}};
    bool overlap = share_a_byte(to->model, &a, from->model, &b, region);

    FAILS(clEnqueueCopyBuffer(queue, from->mem, to->mem, b.origin[0], a.origin[0], region[0],
                              NO_EVENTS),
          overlap ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
    if (!overlap)
        move(to->model, &a, from->model, &b, region);
}

static void copy_box(const struct view *to)
{
    const struct view *from = &views[below(3)];
    const size_t region[] = {1 + below(8), 1 + below(4), 1 + below(3)};
    struct box a = some_box(region), b = some_box(region);

    if (to == from) /* as the specification demands */
        b.row = a.row, b.slice = a.slice;
    bool overlap = share_a_byte(to->model, &a, from->model, &b, region);

    FAILS(clEnqueueCopyBufferRect(queue, from->mem, to->mem, b.origin, a.origin, region, b.row,
                                  b.slice, a.row, a.slice, NO_EVENTS),
          overlap ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
    if (!overlap)
        move(to->model, &a, from->model, &b, region);
}

static void write_box(const struct view *view)
{
    const size_t region[] = {1 + below(8), 1 + below(4), 1 + below(3)};
    struct box a = some_box(region), b = some_box(region);
    unsigned char host[SIZE];

    scramble(host, sizeof(host));
    OK(clEnqueueWriteBufferRect(queue, view->mem, CL_TRUE, a.origin, b.origin, region, a.row,
                                a.slice, b.row, b.slice, host, NO_EVENTS));
    move(view->model, &a, host, &b, region);
}

static void read_box(const struct view *view)
{
    const size_t region[] = {1 + below(8), 1 + below(4), 1 + below(3)};
    struct box a = some_box(region), b = some_box(region);
    unsigned char host[SIZE], expected[SIZE];

    scramble(host, sizeof(host));
    memcpy(expected, host, sizeof(host));
    OK(clEnqueueReadBufferRect(queue, view->mem, CL_TRUE, a.origin, b.origin, region, a.row,
                               a.slice, b.row, b.slice, host, NO_EVENTS));
    move(expected, &b, view->model, &a, region);
    assert_memory_equal(host, expected, sizeof(host));
}

TEST(random_transfers_agree_with_the_model)
{
    static void (*const steps[])(const struct view *) = {write_run, fill_run,  map_run, copy_run,
                                                         copy_box,  write_box, read_box};
    static unsigned char models[2][SIZE];
    unsigned char bytes[SIZE];

    srandom(1);
    for (size_t i = 0; i < 2; i++)
        views[i] = (struct view){new_buffer(SIZE, models[i]), models[i], SIZE};
    views[2] = (struct view){new_sub_buffer(views[0].mem, SUB_ORIGIN, SIZE - SUB_ORIGIN),
                             models[0] + SUB_ORIGIN, SIZE - SUB_ORIGIN};
    for (int i = 0; i < STEPS; i++) {
        const struct view *changed = &views[below(3)], *read = &views[below(3)];

        steps[below(sizeof(steps) / sizeof(*steps))](changed);
        OK(clEnqueueReadBuffer(queue, read->mem, CL_TRUE, 0, read->size, bytes, NO_EVENTS));
        assert_memory_equal(bytes, read->model, read->size);
    }
}

TEST(a_buffer_on_the_programs_memory_maps_to_it)
{
    static cl_int host[64] = {[40] = 5};
    cl_mem mem = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof(host), host, NULL);

    assert_int_equal(read_int(mem, 40), 5);
    OK(clEnqueueFillBuffer(queue, mem, &(cl_int){6}, 4, 0, sizeof(host), NO_EVENTS));
    cl_int *mapped = clEnqueueMapBuffer(queue, mem, CL_TRUE, CL_MAP_WRITE, 160, 8, NO_EVENTS, NULL);

    assert_ptr_equal(mapped, &host[40]);
    assert_int_equal(INFO(cl_uint, clGetMemObjectInfo, mem, CL_MEM_MAP_COUNT), 1);
    host[41] = host[40] + 1;
    FAILS(clEnqueueUnmapMemObject(queue, mem, host, NO_EVENTS), CL_INVALID_VALUE);
    OK(clEnqueueUnmapMemObject(queue, mem, mapped, NO_EVENTS));
    assert_int_equal(read_int(mem, 41), 7);
    OK(clReleaseMemObject(mem));
}

TEST(what_lies_outside_a_buffer_is_refused)
{
    const size_t zero[3] = {0}, region[] = {4, 4, 1};
    cl_mem mem = new_buffer(16, NULL);
    char host[64];

    FAILS(clEnqueueReadBuffer(queue, mem, CL_TRUE, 1, 16, host, NO_EVENTS), CL_INVALID_VALUE);
    FAILS(clEnqueueWriteBuffer(queue, mem, CL_TRUE, 0, 4, NULL, NO_EVENTS), CL_INVALID_VALUE);
    FAILS(clEnqueueFillBuffer(queue, mem, host, 3, 0, 12, NO_EVENTS), CL_INVALID_VALUE);
    FAILS(clEnqueueFillBuffer(queue, mem, host, 4, 2, 4, NO_EVENTS), CL_INVALID_VALUE);
    FAILS(clEnqueueFillBuffer(queue, mem, host, 4, 4, 16, NO_EVENTS), CL_INVALID_VALUE);
    for (size_t pitch = 3; pitch <= 5; pitch++)
        FAILS(clEnqueueReadBufferRect(queue, mem, CL_TRUE, zero, zero, region, pitch, 0, 0, 0, host,
                                      NO_EVENTS),
              pitch == 4 ? CL_SUCCESS : CL_INVALID_VALUE);
    OK(clReleaseMemObject(mem));
}

TEST(an_offset_that_wraps_is_refused)
{
    only_on_cody();
    const size_t zero[3] = {0}, far[] = {0, SIZE_MAX / 4 + 1, 0}, region[] = {4, 1, 1};
    cl_mem mem = new_buffer(16, NULL);
    char host[4];

    FAILS(clEnqueueReadBuffer(queue, mem, CL_TRUE, SIZE_MAX, 2, host, NO_EVENTS), CL_INVALID_VALUE);
    FAILS(clEnqueueReadBufferRect(queue, mem, CL_TRUE, far, zero, region, 0, 0, 0, 0, host,
                                  NO_EVENTS),
          CL_INVALID_VALUE);
    OK(clReleaseMemObject(mem));
}

int test_transfers(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_transfers_agree_with_the_model),
        cmocka_unit_test(a_buffer_on_the_programs_memory_maps_to_it),
        cmocka_unit_test(what_lies_outside_a_buffer_is_refused),
        cmocka_unit_test(an_offset_that_wraps_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
