#include "workload/opencl/ragged.h"

#include <inttypes.h>

/* The work-item functions whose answers in a part are not the whole grid's. */
static const char *const replaced[] = {"get_global_offset", "get_global_size", "get_num_groups",
                                       "get_group_id"};

bool cody_cl_grid_is_ragged(const struct cody_cl_grid *grid)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (grid->global[axis] % grid->local[axis])
            return true;
    return false;
}

/* A part's number has a bit for each axis on which it is the remainder. */
bool cody_cl_grid_part(const struct cody_cl_grid *grid, unsigned part,
                       struct cody_cl_launch *launch)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t rest = grid->global[axis] % grid->local[axis], whole = grid->global[axis] - rest;
        bool is_rest = part >> axis & 1;

        if (!(is_rest ? rest : whole))
            return false;
        launch->offsets[axis] = grid->offsets[axis] + (is_rest ? whole : 0);
        launch->groups[axis] = is_rest ? 1 : whole / grid->local[axis];
        launch->local[axis] = is_rest ? rest : grid->local[axis];
    }
    return true;
}

static void add_table(struct cody_buffer *text, const char *name, const uint32_t values[3],
                      unsigned beyond)
{
    cody_buffer_printf(text, "static size_t cody_%s(uint d) { return ", name);
    for (unsigned axis = 0; axis < 3; axis++)
        cody_buffer_printf(text, "d == %u ? %" PRIu32 "u : ", axis, values[axis]);
    cody_buffer_printf(text, "%uu; }\n", beyond);
}

/* As constants, since no argument is in reach of every function, and a grid travels anyway. */
static void add_functions(struct cody_buffer *text, const struct cody_cl_grid *grid)
{
    uint32_t groups[3];

    for (unsigned axis = 0; axis < 3; axis++)
        groups[axis] = (grid->global[axis] - 1) / grid->local[axis] + 1;
    add_table(text, "get_global_offset", grid->offsets, 0);
    add_table(text, "get_global_size", grid->global, 1);
    add_table(text, "get_num_groups", groups, 1);
    add_table(text, "get_enqueued_local_size", grid->local, 1);
    cody_buffer_printf(text, "static size_t cody_get_group_id(uint d) {\n"
                             "  if (d > 2) return 0;\n"
                             "  uint id = get_global_id(d) - cody_get_global_offset(d);\n"
                             "  return id / (uint)cody_get_enqueued_local_size(d);\n}\n");
}

static void add_source(struct cody_buffer *text, const char *source)
{
    for (size_t i = 0; i < CODY_COUNT(replaced); i++)
        cody_buffer_printf(text, "#define %s cody_%s\n", replaced[i], replaced[i]);
    cody_buffer_printf(text, "#line 1\n%s\n\n", source);
    /* Without its macro, a function would quietly tell of the part. */
    for (size_t i = 0; i < CODY_COUNT(replaced); i++)
        cody_buffer_printf(text, "#ifndef %s\n#error non-uniform groups forbid #undef %s\n#endif\n",
                           replaced[i], replaced[i]);
}

bool cody_cl_program_for_grid(struct cody_cl_program *program,
                              const struct cody_cl_program *original,
                              const struct cody_cl_grid *grid, struct cody_error *error)
{
    struct cody_workload request = {0};

    add_functions(&program->text, grid);
    add_source(&program->text, original->info.source);
    cody_buffer_printf(&program->option_text, "%s", original->info.options);
    program->options = original->options;
    program->info.source = (char *)program->text.data;
    program->info.options = (char *)program->option_text.data;
    /* The request only gives the digest: the kernels and their parameters are the original's. */
    bool done =
        cody_cl_program_request(program, &request, error) &&
        cody_cl_program_answer(program, original->answer.data, original->answer.size, error);

    cody_workload_free(&request);
    return done;
}
