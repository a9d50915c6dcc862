/* Launches a kernel on a grid, with its arguments as they are at the call. */
#include <stdlib.h>
#include <string.h>

#include "opencl/command.h"
#include "opencl/kernel.h"
#include "opencl/library.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/report.h"

struct grid {
    cl_uint dimensions;
    const size_t *offset, *global, *local;
};

static cl_int check_arguments(cl_kernel kernel)
{
    const struct cody_kernel_info *info = kernel->info;

    for (size_t i = 0; i < info->parameter_count; i++)
        if (info->parameters[i]->kind == CODY_PARAMETER_OPAQUE)
            return icd_unsupported(ICD_OPAQUE_PARAMETERS, CL_INVALID_KERNEL_ARGS);
    for (size_t i = 0; i < info->parameter_count; i++) {
        const struct icd_argument *argument = &kernel->arguments[i];

        if (!argument->set || (argument->mem && !icd_is(argument->mem, ICD_MEM)))
            return CL_INVALID_KERNEL_ARGS;
    }
    return icd_kernel_local_size(kernel) > CODY_LAUNCH_MAX_LOCAL ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static cl_int check_group(cl_kernel kernel, const struct grid *grid)
{
    const size_t *required = kernel->info->required_group;
    size_t items = 1;
    bool is_ragged = false;

    if (!grid->local)
        return required[0] ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
    for (cl_uint axis = 0; axis < 3; axis++) {
        size_t size = axis < grid->dimensions ? grid->local[axis] : 1;

        if (size > CODY_LAUNCH_MAX_GROUP)
            return CL_INVALID_WORK_ITEM_SIZE;
        if (!size || (required[0] && size != required[axis]))
            return CL_INVALID_WORK_GROUP_SIZE;
        is_ragged |= axis < grid->dimensions && grid->global[axis] % size;
        items *= size;
    }
    if (is_ragged && !cody_program_info(kernel->program->executable)->non_uniform)
        return CL_INVALID_WORK_GROUP_SIZE;
    if (is_ragged && required[0])
        return icd_unsupported(ICD_RAGGED_REQUIRED_GROUPS, CL_INVALID_WORK_GROUP_SIZE);
    return items > icd_kernel_max_group(kernel) ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int check_grid(cl_kernel kernel, const struct grid *grid)
{
    if (grid->dimensions < 1 || grid->dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    for (cl_uint axis = 0; axis < grid->dimensions; axis++) {
        if (!grid->global || !grid->global[axis])
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (grid->offset && grid->offset[axis] > SIZE_MAX - grid->global[axis])
            return CL_INVALID_GLOBAL_OFFSET;
    }
    return check_group(kernel, grid);
}

static cl_int check(const struct icd_request *request, cl_kernel kernel, const struct grid *grid)
{
    cl_int status = icd_request_check(request);

    if (status)
        return status;
    if (!icd_is(kernel, ICD_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->object.context != request->queue->object.context)
        return CL_INVALID_CONTEXT;
    status = check_grid(kernel, grid);
    return status ? status : check_arguments(kernel);
}

/* One allocation: the arguments, the objects to hold, which `work` gets, and the values. */
static struct cody_launch_argument *capture(cl_kernel kernel, struct icd_work *work)
{
    size_t count = kernel->info->parameter_count, value_bytes = 0;

    for (size_t i = 0; i < count; i++)
        value_bytes += kernel->arguments[i].value ? kernel->arguments[i].size : 0;
    struct cody_launch_argument *arguments =
        malloc(count * sizeof(*arguments) + (count + 1) * sizeof(void *) + value_bytes);

    if (!arguments)
        return NULL;
    void **objects = (void **)(arguments + count);
    char *values = (char *)(objects + count + 1);

    for (size_t i = 0; i < count; i++) {
        const struct icd_argument *from = &kernel->arguments[i];

        objects[i] = from->mem;
        arguments[i] = (struct cody_launch_argument){from->mem ? from->mem->storage : NULL,
                                                     from->mem ? from->mem->origin : 0,
                                                     from->value ? values : NULL, from->size};
        if (from->value)
            values = mempcpy(values, from->value, from->size);
    }
    objects[count] = kernel;
    work->objects = objects;
    work->object_count = count + 1;
    return work->owned = arguments;
}

static bool run(const void *launch, struct cody_failure *failure)
{
    return cody_context_launch(icd_library(), launch, failure);
}

static cl_int enqueue(const struct icd_request *request, cl_kernel kernel, struct grid grid)
{
    ICD_LOCKED;
    cl_int status = check(request, kernel, &grid);

    if (status)
        return status;
    struct cody_launch launch = {kernel->program->executable, kernel->index,
                                 .dimensions = grid.dimensions};
    struct icd_work work = {run, &launch, .size = sizeof(launch)};

    for (cl_uint axis = 0; axis < grid.dimensions; axis++) {
        launch.offset[axis] = grid.offset ? grid.offset[axis] : 0;
        launch.global[axis] = grid.global[axis];
        launch.local[axis] = grid.local ? grid.local[axis] : 0;
    }
    launch.arguments = capture(kernel, &work);
    return launch.arguments ? icd_enqueue(request, &work) : CL_OUT_OF_HOST_MEMORY;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint num_events, const cl_event *wait_list, cl_event *event)
{
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_NDRANGE_KERNEL, CL_FALSE);

    return enqueue(&request, kernel, (struct grid){work_dim, offset, global, local});
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint num_events,
                     const cl_event *wait_list, cl_event *event)
{
    const struct icd_request request = ICD_REQUEST(CL_COMMAND_TASK, CL_FALSE);
    const size_t one = 1;

    return enqueue(&request, kernel, (struct grid){1, NULL, &one, &one});
}
