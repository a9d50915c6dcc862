/* Writes, fills and copies, against plain arrays. */
#include <stdlib.h>
#include <string.h>

#include "tests/lib/context.h"

#define MEMS 2
#define SIZE 9000u
#define STEPS 300

static uint8_t model[MEMS][SIZE];
static struct cody_mem *mems[MEMS];
static unsigned seed;

static size_t below(size_t bound)
{
    return (size_t)rand_r(&seed) % bound;
}

static void store(size_t which, bool is_fill)
{
    static uint8_t data[SIZE];
    size_t unit = is_fill ? 1u << below(8) : 1, offset = below(SIZE / unit) * unit;
    size_t size = (1 + below((SIZE - offset) / unit)) * unit;

    if (SIZE % unit == 0 && !below(10))
        offset = 0, size = SIZE;
    for (size_t i = 0; i < size; i++) {
        data[i] = (uint8_t)below(256);
        model[which][offset + i] = data[is_fill ? i % unit : i];
    }
    assert_done(is_fill ? cody_mem_fill(mems[which], offset, size, data, unit, &failure)
                        : cody_mem_write(mems[which], offset, data, size, &failure));
}

/* Within one half of a memory. */
static struct cody_region rows_for(size_t which, size_t half, const size_t size[3], size_t unit)
{
    size_t row_pitch = size[0] + unit * below(5);

    return (struct cody_region){mems[which], half * SIZE / 2 + unit * below(50), row_pitch,
                                row_pitch * size[1] + unit * below(5)};
}

static void copy(size_t target, size_t source)
{
    size_t unit = below(2) ? 4 : 1, half = below(2);
    const size_t size[] = {unit * (1 + below(40)), 1 + below(6), 1 + below(3)};
    struct cody_region to = rows_for(target, half, size, unit),
                       from = rows_for(source, !half, size, unit);

    for (size_t z = 0; z < size[2]; z++)
        for (size_t y = 0; y < size[1]; y++)
            memcpy(&model[target][to.offset + y * to.row_pitch + z * to.slice_pitch],
                   &model[source][from.offset + y * from.row_pitch + z * from.slice_pitch],
                   size[0]);
    assert_done(cody_mem_copy(&to, &from, size, &failure));
}

/* Later steps would hide an earlier one's mistake, so each step's memory is copied aside. */
static void run_steps(bool on_gpu)
{
    static uint8_t expected[STEPS][SIZE], found[STEPS][SIZE];
    struct cody_mem *history = new_mem(NULL, sizeof(found));
    uint64_t batches = cody_context_info(context)->batches;

    seed = 7;
    memset(model, 0, sizeof(model));
    for (size_t i = 0; i < MEMS; i++)
        mems[i] = new_mem(NULL, SIZE);
    for (size_t step = 0; step < STEPS; step++) {
        size_t which = below(MEMS), kind = below(3);

        if (on_gpu)
            occupy(mems[which]);
        if (kind)
            store(which, kind == 2);
        else
            copy(which, below(MEMS));
        memcpy(expected[step], model[which], SIZE);
        assert_done(cody_mem_copy(&(struct cody_region){.mem = history, .offset = step * SIZE},
                                  &(struct cody_region){.mem = mems[which]}, (size_t[]){SIZE, 1, 1},
                                  &failure));
    }
    for (size_t i = 0; i < MEMS; i++)
        cody_mem_free(mems[i]);
    assert_done(cody_mem_read(history, 0, found, sizeof(found), &failure));
    assert_int_equal(cody_context_info(context)->batches - batches, on_gpu);
    for (size_t step = 0; step < STEPS; step++)
        assert_memory_equal(found[step], expected[step], SIZE);
    cody_mem_free(history);
}

void transfers_agree_with_a_model_on_the_cpu(void **state)
{
    (void)state;
    run_steps(false);
}

void transfers_agree_with_a_model_on_the_gpu(void **state)
{
    (void)state;
    run_steps(true);
}

void a_bad_transfer_is_refused(void **state)
{
    struct cody_mem *mem = new_mem(NULL, 100);
    const struct cody_region left = {mem, 0, 20, 0}, right = {mem, 10, 20, 0};
    uint8_t data[128] = {0};

    (void)state;
    assert_fails(cody_mem_new(context, 0, &failure), CODY_ERROR_ARGUMENT, "1 byte to 128 MiB");
    assert_fails(cody_mem_new(context, CODY_MEM_MAX_SIZE + 1, &failure), CODY_ERROR_ARGUMENT,
                 "MiB");
    assert_fails(cody_mem_write(mem, 99, data, 2, &failure), CODY_ERROR_ARGUMENT, "outside");
    assert_fails(cody_mem_read(mem, SIZE_MAX, data, 2, &failure), CODY_ERROR_ARGUMENT, "outside");
    assert_fails(cody_mem_read(NULL, 0, data, 2, &failure), CODY_ERROR_ARGUMENT, "memory is NULL");
    assert_fails(cody_mem_fill(mem, 0, 9, data, 3, &failure), CODY_ERROR_ARGUMENT, "power of two");
    assert_fails(cody_mem_fill(mem, 2, 8, data, 4, &failure), CODY_ERROR_ARGUMENT, "divides");
    assert_done(cody_mem_copy(&left, &right, (size_t[]){10, 5, 1}, &failure));
    assert_fails(cody_mem_copy(&left, &right, (size_t[]){11, 2, 1}, &failure), CODY_ERROR_ARGUMENT,
                 "bytes that it reads");
    assert_fails(cody_mem_copy(&left, &right, (size_t[]){10, 6, 1}, &failure), CODY_ERROR_ARGUMENT,
                 "outside");
    assert_fails(cody_mem_copy(&left, &right, (size_t[]){21, 2, 1}, &failure), CODY_ERROR_ARGUMENT,
                 "overlap");
    cody_mem_free(mem);
}
