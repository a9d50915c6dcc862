/* The runner (runner.h) for plans in OpenCL C. */
#include "cloud/guest/runner/opencl.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cloud/guest/runner/runner.h"

#define MAX_PLATFORMS 16u

struct cody_runner {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    char name[256];
    const struct cody_plan *plan;
    cl_program *programs; /* only the first kernel of a source and options holds its program */
    cl_kernel *kernels;
    cl_mem *buffers;
    cl_mem mapped;
    void *mapping;
};

static bool find_device(cl_device_id *device)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;

    /* Rusticl offers only the devices named here. The guest has named its own. */
    setenv("RUSTICL_ENABLE", "llvmpipe", 0);
    setenv("RUSTICL_FEATURES", "fp16", 0);
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, device, NULL))
            return true;
    return false;
}

struct cody_runner *cody_runner_start(struct cody_error *error)
{
    struct cody_runner *runner = cody_alloc(1, sizeof(*runner));

    if (!find_device(&runner->device) ||
        !(runner->context = clCreateContext(NULL, 1, &runner->device, NULL, NULL, NULL)) ||
        !(runner->queue = clCreateCommandQueue(runner->context, runner->device, 0, NULL))) {
        cody_error_set(error, "this machine has no OpenCL device; install mesa-opencl-icd");
        cody_runner_stop(runner);
        return NULL;
    }
    clGetDeviceInfo(runner->device, CL_DEVICE_NAME, sizeof(runner->name), runner->name, NULL);
    return runner;
}

void cody_runner_stop(struct cody_runner *runner)
{
    if (runner->queue)
        clReleaseCommandQueue(runner->queue);
    for (uint32_t i = 0; runner->plan && i < runner->plan->kernel_count; i++) {
        if (runner->kernels[i])
            clReleaseKernel(runner->kernels[i]);
        if (runner->programs[i])
            clReleaseProgram(runner->programs[i]);
    }
    for (uint32_t i = 0; runner->plan && i < runner->plan->buffer_count; i++)
        if (runner->buffers[i])
            clReleaseMemObject(runner->buffers[i]);
    if (runner->context)
        clReleaseContext(runner->context);
    free(runner->programs);
    free(runner->kernels);
    free(runner->buffers);
    free(runner);
}

const char *cody_runner_renderer(const struct cody_runner *runner)
{
    return runner->name;
}

/* Gives the log's first error, since warnings may come before it. */
static cl_program build(const struct cody_runner *runner, const struct cody_kernel *kernel,
                        struct cody_error *error)
{
    struct cody_opencl_build built = cody_opencl_build(runner->context, runner->device, kernel);
    const char *line = strstr(built.log, " error: ");

    if (!line)
        line = built.log;
    while (line > built.log && line[-1] != '\n')
        line--;
    if (!built.program)
        cody_error_set(error, "kernel %s does not compile: %.*s", kernel->name,
                       (int)strcspn(line, "\n"), line);
    free(built.log);
    return built.program;
}

/*
 * Rusticl has loaded libclc with its device, and a first dispatch costs little. A larger kernel
 * here would cost a clone from outside a pool more time than it saves one from within.
 */
bool cody_runner_warm_up(struct cody_runner *runner, struct cody_error *error)
{
    static const struct cody_kernel kernel = {
        .language = CODY_LANGUAGE_OPENCL,
        .name = "warm_up",
        .source = "kernel void warm_up(global float *b, int n) {\n"
                  "    int at = get_global_id(0);\n"
                  "    if (at < n) b[at] = sqrt(b[at]) + n;\n"
                  "}\n",
    };
    cl_program program = build(runner, &kernel, error);

    return program && !clReleaseProgram(program);
}

bool cody_runner_describe(struct cody_runner *runner, const struct cody_kernel *kernel,
                          struct cody_writer *answer, struct cody_error *error)
{
    struct cody_opencl_build built = cody_opencl_build(runner->context, runner->device, kernel);
    bool done = cody_opencl_describe(&built, runner->device, answer, error);

    if (built.program)
        clReleaseProgram(built.program);
    free(built.log);
    return done;
}

static bool is_same_build(const struct cody_kernel *one, const struct cody_kernel *other)
{
    return one->options == other->options &&
           (one->source == other->source || !strcmp(one->source, other->source));
}

static bool create_kernel(struct cody_runner *runner, uint32_t index, struct cody_error *error)
{
    const struct cody_kernel *kernels = runner->plan->kernels;
    char names[512] = "";
    uint32_t first = 0;

    while (!is_same_build(&kernels[first], &kernels[index]))
        first++;
    if (first == index && !(runner->programs[index] = build(runner, &kernels[index], error)))
        return false;
    runner->kernels[index] = clCreateKernel(runner->programs[first], kernels[index].name, NULL);
    if (runner->kernels[index])
        return true;
    clGetProgramInfo(runner->programs[first], CL_PROGRAM_KERNEL_NAMES, sizeof(names), names, NULL);
    return cody_fail(error, "the source of kernel %s has no __kernel function of that name%s%s",
                     kernels[index].name, names[0] ? "; it has " : "", names);
}

static bool create_buffer(struct cody_runner *runner, uint32_t index, struct cody_error *error)
{
    const struct cody_plan_buffer *buffer = &runner->plan->buffers[index];
    size_t size = cody_plan_buffer_size(buffer);
    cl_ulong limit = 0;
    void *padded = NULL;

    if (buffer->bytes)
        padded = memcpy(cody_alloc(size, 1), buffer->bytes, cody_binding_size(&buffer->binding));
    runner->buffers[index] = clCreateBuffer(
        runner->context, padded ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE, size, padded, NULL);
    free(padded);
    clGetDeviceInfo(runner->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(limit), &limit, NULL);
    return runner->buffers[index] ||
           cody_fail(error, "OpenCL has no memory for the %zu bytes of buffer %s; its limit is %zu",
                     size, buffer->binding.name, (size_t)limit);
}

bool cody_runner_load(struct cody_runner *runner, const struct cody_plan *plan,
                      cody_buffer_created *created, void *context, struct cody_error *error)
{
    if (cody_plan_language(plan) != CODY_LANGUAGE_OPENCL)
        return cody_fail(error, "this runner compiles only OpenCL C");
    runner->plan = plan;
    runner->programs = cody_alloc(plan->kernel_count, sizeof(cl_program));
    runner->kernels = cody_alloc(plan->kernel_count, sizeof(cl_kernel));
    runner->buffers = cody_alloc(plan->buffer_count, sizeof(cl_mem));
    for (uint32_t i = 0; i < plan->kernel_count; i++)
        if (!create_kernel(runner, i, error))
            return false;
    for (uint32_t i = 0; i < plan->buffer_count; i++)
        if (!create_buffer(runner, i, error) ||
            (created && !created(context, &plan->buffers[i], error)))
            return false;
    return true;
}

/* Rusticl would launch the kernel all the same. */
static bool check_local_memory(const struct cody_runner *runner, cl_kernel kernel,
                               struct cody_error *error)
{
    cl_ulong used = 0;

    clGetKernelWorkGroupInfo(kernel, runner->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(used), &used,
                             NULL);
    return used <= CODY_ARGUMENT_MAX_LOCAL ||
           cody_fail(error, "it uses %zu bytes of local memory, and the limit is %u", (size_t)used,
                     CODY_ARGUMENT_MAX_LOCAL);
}

static bool enqueue(const struct cody_runner *runner, cl_kernel kernel,
                    const struct cody_dispatch *dispatch, struct cody_error *error)
{
    size_t offsets[3], global[3], local[3], required[3] = {0};
    cl_uint dimensions = dispatch->dimensions ? dispatch->dimensions : 1;

    for (unsigned axis = 0; axis < 3; axis++) {
        offsets[axis] = dispatch->offsets[axis];
        local[axis] = dispatch->local[axis];
        global[axis] = local[axis] * dispatch->groups[axis];
        if (axis >= dimensions && offsets[axis] + global[axis] > 1)
            dimensions = axis + 1;
    }
    clGetKernelWorkGroupInfo(kernel, runner->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                             sizeof(required), required, NULL);
    if (required[0] && memcmp(required, local, sizeof(local)) != 0)
        return cody_fail(error,
                         "the kernel requires workgroups of %zux%zux%zu, and the plan gives "
                         "%zux%zux%zu",
                         required[0], required[1], required[2], local[0], local[1], local[2]);
    cl_int status = clEnqueueNDRangeKernel(runner->queue, kernel, dimensions, offsets, global,
                                           local, 0, NULL, NULL);

    return !status || cody_fail(error, "OpenCL refused it (error %d)", status);
}

bool cody_runner_dispatch(const struct cody_runner *runner, const struct cody_dispatch *dispatch,
                          struct cody_error *error)
{
    cl_kernel kernel = runner->kernels[dispatch->kernel];
    cl_mem slices[CODY_OPENCL_MAX_SLICES] = {0};
    cl_int status = CL_SUCCESS;
    uint32_t count;

    for (count = 0; !status && count < dispatch->slice_count; count++) {
        const struct cody_slice *slice = cody_dispatch_slice(dispatch, count);

        slices[count] =
            clCreateSubBuffer(runner->buffers[slice->buffer], 0, CL_BUFFER_CREATE_TYPE_REGION,
                              &(cl_buffer_region){slice->offset, slice->size}, &status);
    }
    bool done = (!status || cody_fail(error, "OpenCL refused a slice (error %d)", status)) &&
                cody_opencl_set_arguments(kernel, dispatch, slices, error) &&
                check_local_memory(runner, kernel, error) &&
                enqueue(runner, kernel, dispatch, error);

    while (count--)
        if (slices[count])
            clReleaseMemObject(slices[count]);
    return done;
}

/*
 * The queue is in order, and needs no barriers. Rusticl's own thread submits the jobs, but only
 * from the one flush on, while this thread waits; so no order of threads shows in the stream.
 */
bool cody_runner_run(struct cody_runner *runner, bool barriers, struct cody_error *error)
{
    const struct cody_plan *plan = runner->plan;

    (void)barriers;
    for (uint32_t i = 0; i < plan->dispatch_count; i++)
        if (!cody_runner_dispatch(runner, &plan->dispatches[i], error))
            return cody_fail_within(error, "dispatch %u (kernel %s)", i + 1,
                                    plan->kernels[plan->dispatches[i].kernel].name);
    cl_int status = clFinish(runner->queue);

    return !status || cody_fail(error, "the dispatches failed (OpenCL error %d)", status);
}

void *cody_runner_map(struct cody_runner *runner, uint32_t buffer, bool fill,
                      struct cody_error *error)
{
    const struct cody_binding *binding = &runner->plan->buffers[buffer].binding;
    cl_int status;

    runner->mapped = runner->buffers[buffer];
    runner->mapping = clEnqueueMapBuffer(runner->queue, runner->mapped, CL_TRUE,
                                         fill ? CL_MAP_WRITE : CL_MAP_READ, 0,
                                         cody_binding_size(binding), 0, NULL, NULL, &status);
    if (!runner->mapping)
        cody_error_set(error, "cannot map buffer %s (OpenCL error %d)", binding->name, status);
    return runner->mapping;
}

void cody_runner_unmap(struct cody_runner *runner)
{
    clEnqueueUnmapMemObject(runner->queue, runner->mapped, runner->mapping, 0, NULL, NULL);
}
