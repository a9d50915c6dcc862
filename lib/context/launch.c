/* cody_context_launch: holds a launch against its kernel, and chooses what it leaves open. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/context/context.h"

/* Several warps on any Mali, and small enough for every core to get a group of a modest grid. */
#define CHOSEN_GROUP 128u

#define refuse(error, ...) cody_fail_as(error, CODY_CAUSE_ARGUMENT, __VA_ARGS__)

static size_t largest_divisor(size_t number, size_t most)
{
    while (number % most)
        most--;
    return most;
}

static bool check_grid(const struct cody_launch *launch, const struct cody_kernel_info *kernel,
                       struct cody_cl_grid *grid, struct cody_error *error)
{
    size_t room = MIN(kernel->max_group, CHOSEN_GROUP);
    uint64_t threads = 1, group = 1;

    if (launch->dimensions < 1 || launch->dimensions > 3)
        return refuse(error, "a grid has 1 to 3 dimensions, and this has %u", launch->dimensions);
    for (unsigned axis = 0; axis < 3; axis++) {
        bool is_given = axis < launch->dimensions;
        size_t global = is_given ? launch->global[axis] : 1,
               local = is_given ? launch->local[axis] : 1;
        size_t offset = is_given ? launch->offset[axis] : 0,
               required = kernel->required_group[axis];

        if (!global || global > CODY_OPENCL_MAX_THREADS / threads ||
            offset > CODY_OPENCL_MAX_THREADS - global)
            return refuse(error, "a grid has 1 to %u work-items, and no ID past that",
                          CODY_OPENCL_MAX_THREADS);
        if (!local)
            local = required ? required : largest_divisor(global, MAX(room / group, 1));
        if (global % local && (required || !launch->program->compiled.info.non_uniform))
            return refuse(error, "groups of %zu do not divide a grid of %zu", local, global);
        if (required && local != required)
            return refuse(error, "it requires groups of %zux%zux%zu", kernel->required_group[0],
                          kernel->required_group[1], kernel->required_group[2]);
        if (local > kernel->max_group / group)
            return refuse(error, "its groups have at most %zu work-items", kernel->max_group);
        threads *= global;
        group *= local;
        grid->offsets[axis] = (uint32_t)offset;
        grid->global[axis] = (uint32_t)global;
        grid->local[axis] = (uint32_t)local;
    }
    return true;
}

static bool check_argument(const struct cody_context *context,
                           const struct cody_parameter_info *parameter,
                           const struct cody_launch_argument *argument, struct cody_error *error)
{
    const struct cody_mem *mem = argument->mem;

    switch (parameter->kind) {
    case CODY_PARAMETER_OPAQUE:
        return cody_fail_as(error, CODY_CAUSE_UNSUPPORTED, "cody has no such type");
    case CODY_PARAMETER_VALUE:
        return (argument->value && argument->size == parameter->size) ||
               refuse(error, "it takes a value of %zu bytes", parameter->size);
    case CODY_PARAMETER_LOCAL:
        return (argument->size && argument->size <= CODY_LAUNCH_MAX_LOCAL) ||
               refuse(error, "it takes 1 to %u bytes of local memory", CODY_LAUNCH_MAX_LOCAL);
    default:
        return !mem ||
               (mem->context == context && argument->offset < mem->size &&
                argument->offset % CODY_MEM_ALIGNMENT == 0) ||
               refuse(error, "it takes this context's memory, at a multiple of %u bytes within it",
                      CODY_MEM_ALIGNMENT);
    }
}

static bool check_arguments(const struct cody_context *context, const struct cody_launch *launch,
                            const struct cody_kernel_info *kernel, struct cody_error *error)
{
    size_t pointers = 0, values = 0, local = kernel->local_size;

    if (kernel->parameter_count && !lib_given(launch->arguments, "list of arguments", error))
        return false;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct cody_parameter_info *parameter = kernel->parameters[i];

        if (!check_argument(context, parameter, &launch->arguments[i], error))
            return cody_fail_within(error, "parameter `%.100s %.100s`", parameter->type,
                                    parameter->name);
        pointers += parameter->kind != CODY_PARAMETER_VALUE;
        values += parameter->size;
        local += parameter->kind == CODY_PARAMETER_LOCAL ? launch->arguments[i].size : 0;
    }
    if (pointers > CODY_LAUNCH_MAX_POINTERS || values > CODY_LAUNCH_MAX_VALUES)
        return cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                            "it takes over the limit of %u pointers, or of %u bytes of values",
                            CODY_LAUNCH_MAX_POINTERS, CODY_LAUNCH_MAX_VALUES);
    return local <= CODY_LAUNCH_MAX_LOCAL ||
           cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                        "it uses %zu bytes of local memory, and the limit is %u", local,
                        CODY_LAUNCH_MAX_LOCAL);
}

static bool is_memory(const struct cody_parameter_info *parameter)
{
    return parameter->kind == CODY_PARAMETER_GLOBAL || parameter->kind == CODY_PARAMETER_CONSTANT;
}

/* The journal knows a memory by its number, and the batch by its place in the plan. */
static bool add(struct cody_context *context, const struct cody_launch *launch,
                struct cody_cl_command *command, struct cody_error *error)
{
    const struct cody_kernel_info *kernel = launch->program->compiled.info.kernels[launch->kernel];
    struct cody_cl_argument *arguments = cody_alloc(kernel->parameter_count, sizeof(*arguments));
    CODY_UNDO(allocated, free, arguments);

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct cody_launch_argument *given = &launch->arguments[i];

        if (!is_memory(kernel->parameters[i]))
            arguments[i] =
                (struct cody_cl_argument){.size = (uint32_t)given->size, .value = given->value};
        else if (given->mem)
            arguments[i] = (struct cody_cl_argument){.mem = given->mem->number,
                                                     .offset = (uint32_t)given->offset};
        else
            arguments[i].mem = CODY_CL_NULL;
    }
    command->launch.arguments = arguments;
    bool done = lib_context_note(context, command, error);

    for (size_t i = 0; done && i < kernel->parameter_count; i++)
        if (is_memory(kernel->parameters[i]) && launch->arguments[i].mem)
            arguments[i].mem = lib_batch_hold(context, launch->arguments[i].mem->pages);
    if (done)
        lib_batch_add(context, command, launch->program);
    free(arguments);
    return done;
}

static bool add_parts(struct cody_context *context, const struct cody_launch *launch,
                      const struct cody_cl_grid *grid, struct cody_error *error)
{
    struct cody_cl_command command = {.op = CODY_CL_LAUNCH,
                                      .launch = {.program = &launch->program->compiled,
                                                 .kernel = (uint32_t)launch->kernel,
                                                 .dimensions = launch->dimensions}};

    for (unsigned part = 0; part < CODY_CL_MAX_PARTS; part++)
        if (cody_cl_grid_part(grid, part, &command.launch) &&
            !add(context, launch, &command, error))
            return false;
    return true;
}

/* A failure drops the batch, in which some of the parts would otherwise run alone. */
static bool add_ragged(struct cody_context *context, struct cody_launch launch,
                       const struct cody_cl_grid *grid, struct cody_error *error)
{
    if (!(launch.program = lib_program_for_grid(launch.program, grid, error)))
        return false;
    CODY_UNDO(made, lib_program_undo, launch.program);
    CODY_UNDO(begun, lib_batch_drop, context);
    bool done = add_parts(context, &launch, grid, error);

    if (!done)
        lib_batch_drop(context);
    cody_program_free(launch.program);
    return done;
}

static bool launch_kernel(struct cody_context *context, const struct cody_launch *launch,
                          struct cody_error *error)
{
    const struct cody_program *program = launch->program;

    if (!program || program->context != context ||
        launch->kernel >= program->compiled.info.kernel_count)
        return refuse(error, "a launch needs a kernel of one of this context's programs");
    const struct cody_kernel_info *kernel = program->compiled.info.kernels[launch->kernel];
    struct cody_cl_grid grid;

    if (!check_grid(launch, kernel, &grid, error) ||
        !check_arguments(context, launch, kernel, error))
        return cody_fail_within(error, "kernel %.100s", kernel->name);
    if (!lib_batch_make_room(context, error))
        return false;
    return cody_cl_grid_is_ragged(&grid) ? add_ragged(context, *launch, &grid, error)
                                         : add_parts(context, launch, &grid, error);
}

bool cody_context_launch(struct cody_context *context, const struct cody_launch *launch,
                         struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_CONTEXT (&call, context, "context")
        call.done =
            lib_given(launch, "launch", &call.error) && launch_kernel(context, launch, &call.error);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}
