/* Grids that their groups do not divide. */
#include <string.h>

#include "tests/lib/context.h"

#define OPTION "-cl-arm-non-uniform-work-group-size"
#define AXES 4 /* one past the last, for which the answers are defined too */
#define MAX_ITEMS 128

/* What one work-item is told of one axis, and the last ID that its group shares with it. */
struct view {
    uint32_t id, local_id, local_size, group, groups, size, offset, last;
};

static const char source[] =
    "#define GET(what) get_##what(d)\n"
    "uint8 view(uint d, uint last) {\n"
    "    return (uint8)(GET(global_id), GET(local_id), GET(local_size), GET(group_id),\n"
    "                   GET(num_groups), GET(global_size), GET(global_offset), last);\n"
    "}\n"
    "kernel void look(global uint8 *y, uint axes) {\n"
    "    local uint last[4];\n"
    "    uint at = 0;\n"
    "    for (uint d = axes; d--;) {\n"
    "        at = at * GET(global_size) + GET(global_id) - GET(global_offset);\n"
    "        if (GET(local_id) == GET(local_size) - 1) last[d] = GET(global_id);\n"
    "    }\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (uint d = 0; d < axes; d++) y[at * axes + d] += view(d, last[d]);\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void four(global uint8 *y, uint n) {}\n";

static struct cody_program *build(const char *text, const char *options)
{
    struct cody_program *program = cody_program_build(context, text, options, &failure);

    assert_done(program);
    assert_true(cody_program_info(program)->built);
    return program;
}

static bool launch(struct cody_program *program, const char *name, struct cody_launch grid,
                   struct cody_mem *mem)
{
    const uint32_t axes = AXES;
    const struct cody_launch_argument arguments[] = {{.mem = mem},
                                                     {.value = &axes, .size = sizeof(axes)}};

    while (strcmp(cody_program_info(program)->kernels[grid.kernel]->name, name) != 0)
        grid.kernel++;
    grid.program = program;
    grid.arguments = arguments;
    return cody_context_launch(context, &grid, &failure);
}

static struct view view_of(uint32_t at, uint32_t offset, uint32_t global, uint32_t local)
{
    uint32_t start = at - at % local, end = start + local < global ? start + local : global;

    return (struct view){.id = offset + at,
                         .local_id = at - start,
                         .local_size = end - start,
                         .group = at / local,
                         .groups = (global + local - 1) / local,
                         .size = global,
                         .offset = offset,
                         .last = offset + end - 1};
}

static void assert_views(struct cody_mem *mem, const struct cody_launch *grid)
{
    struct view seen[MAX_ITEMS][AXES];

    assert_done(cody_mem_read(mem, 0, seen, sizeof(seen), &failure));
    for (uint32_t item = 0; item < MAX_ITEMS; item++) {
        struct view expected[AXES];
        uint32_t rest = item;

        for (unsigned axis = 0; axis < AXES; axis++) {
            bool is_given = axis < grid->dimensions;
            uint32_t global = is_given ? (uint32_t)grid->global[axis] : 1;

            expected[axis] = view_of(rest % global, is_given ? (uint32_t)grid->offset[axis] : 0,
                                     global, is_given ? (uint32_t)grid->local[axis] : 1);
            rest /= global;
        }
        if (rest)
            memset(expected, 0, sizeof(expected));
        assert_memory_equal(seen[item], expected, sizeof(expected));
    }
}

void each_item_of_a_ragged_grid_sees_the_whole(void **state)
{
    const struct cody_launch grids[] = {
        {.dimensions = 3, .offset = {100, 0, 9}, .global = {7, 5, 3}, .local = {3, 2, 2}},
        {.dimensions = 2, .offset = {0, 5}, .global = {3, 8}, .local = {16, 4}},
        {.dimensions = 1, .offset = {3}, .global = {12}, .local = {4}},
    };
    const size_t dispatches[] = {8, 9, 10};
    struct cody_program *first = build(source, OPTION);
    struct cody_program *again =
        build(cody_program_info(first)->source, cody_program_info(first)->options);
    struct cody_mem *mems[3];

    (void)state;
    for (size_t i = 0; i < 3; i++) {
        mems[i] = new_mem(NULL, sizeof(struct view[MAX_ITEMS][AXES]));
        assert_done(launch(i ? again : first, "look", grids[i], mems[i]));
        assert_int_equal(cody_context_info(context)->waiting, dispatches[i]);
    }
    cody_program_free(first);
    cody_program_free(again);
    for (size_t i = 0; i < 3; i++)
        assert_views(mems[i], &grids[i]);
}

void a_ragged_launch_that_would_be_wrong_fails(void **state)
{
    const struct cody_launch grid = {.dimensions = 1, .global = {5}, .local = {4}};
    const struct cody_launch huge = {.dimensions = 2, .global = {1, 1}, .local = {2, 1ull << 63}};
    struct cody_program *program = build(source, OPTION);
    struct cody_program *bare =
        build("#undef get_group_id\nkernel void k(global int *y, uint n) { *y = get_group_id(0); }",
              OPTION);
    struct cody_mem *mem = new_mem(NULL, 4);

    (void)state;
    assert_fails(launch(program, "four", grid, mem), CODY_ERROR_ARGUMENT, "do not divide");
    assert_fails(launch(program, "look", huge, mem), CODY_ERROR_ARGUMENT, "at most");
    /* More often than a batch has places for programs. */
    for (int i = 0; i < 20; i++)
        assert_done(launch(bare, "k", grid, mem));
    assert_int_equal(cody_context_info(context)->waiting, 40);
    assert_false(cody_context_finish(context, &failure));
    assert_non_null(strstr(failure.text, "#undef get_group_id"));
}
