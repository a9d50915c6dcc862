/* Launches: their arguments, their grids, and when their batch runs. */
#include "tests/opencl/api/api.h"

static const char *source =
    "kernel void add(global int *y, int n) { y[get_global_id(0)] += SCALE * n; }\n"
    "kernel void ids(global int *y) {\n"
    "    y[get_global_id(1) * 4 + get_global_id(0)] = 10 * get_work_dim() + get_global_id(1);\n"
    "}\n"
    "__attribute__((reqd_work_group_size(4, 1, 1)))\n"
    "kernel void sum(global int *y, constant int *x, local int *shared) {\n"
    "    shared[get_local_id(0)] = x[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    y[get_global_id(0)] = shared[0] + shared[1] + shared[2] + shared[3];\n"
    "}\n"
    "kernel void is_null(global int *y, global int *x) { *y = !x; }\n";

cl_program new_program(void)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);

    OK(clBuildProgram(program, 1, &device, "-D SCALE=1 -cl-kernel-arg-info", NULL, NULL));
    return program;
}

static void set_mem(cl_kernel kernel, cl_uint index, cl_mem mem)
{
    OK(clSetKernelArg(kernel, index, sizeof(void *), &mem));
}

static cl_kernel new_kernel(cl_program program, const char *name, cl_mem y)
{
    cl_kernel kernel = clCreateKernel(program, name, &status);

    OK(status);
    set_mem(kernel, 0, y);
    return kernel;
}

cl_kernel new_add(cl_program program, cl_mem y, cl_int amount)
{
    cl_kernel kernel = new_kernel(program, "add", y);

    OK(clSetKernelArg(kernel, 1, sizeof(amount), &amount));
    return kernel;
}

static cl_int launch(cl_kernel kernel, size_t global, size_t local)
{
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, NO_EVENTS);
}

TEST(bad_arguments_and_grids_are_refused)
{
    cl_mem y = new_buffer(32, NULL);
    cl_kernel add = new_kernel(new_program(), "add", y), sum = new_kernel(new_program(), "sum", y);

    FAILS(launch(add, 8, 4), CL_INVALID_KERNEL_ARGS);
    FAILS(clSetKernelArg(add, 2, 4, "abc"), CL_INVALID_ARG_INDEX);
    FAILS(clSetKernelArg(add, 1, 2, "abc"), CL_INVALID_ARG_SIZE);
    FAILS(clSetKernelArg(add, 1, 4, NULL), CL_INVALID_ARG_VALUE);
    FAILS(clSetKernelArg(add, 0, 1, &y), CL_INVALID_ARG_SIZE);
    FAILS(clSetKernelArg(sum, 2, 4, "abc"), CL_INVALID_ARG_VALUE);
    OK(clSetKernelArg(add, 1, 4, "abc"));
    FAILS(launch(add, 8, 3), CL_INVALID_WORK_GROUP_SIZE);
    FAILS(clEnqueueNDRangeKernel(queue, add, 4, NULL, (size_t[]){1, 1, 1, 1}, NULL, NO_EVENTS),
          CL_INVALID_WORK_DIMENSION);
    set_mem(sum, 1, y);
    OK(clSetKernelArg(sum, 2, 16, NULL));
    FAILS(launch(sum, 8, 2), CL_INVALID_WORK_GROUP_SIZE);
}

TEST(an_option_allows_groups_that_do_not_divide_the_grid)
{
    only_on_cody();
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_mem y = new_buffer(32, (cl_int[8]){0});

    OK(clBuildProgram(program, 1, &device, "-D SCALE=1 -cl-arm-non-uniform-work-group-size", NULL,
                      NULL));
    FAILS(launch(new_kernel(program, "sum", y), 7, 4), CL_INVALID_WORK_GROUP_SIZE);
    OK(launch(new_add(program, y, 5), 7, 4));
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(read_int(y, i), i < 7 ? 5 : 0);
}

TEST(every_kind_of_argument_and_an_offset_arrive)
{
    cl_program program = new_program();
    cl_mem y = new_buffer(512, (cl_int[128]){0}), x = new_buffer(16, (cl_int[]){1, 2, 3, 4});
    cl_kernel ids = new_kernel(program, "ids", y);
    cl_kernel sum = new_kernel(program, "sum", new_sub_buffer(y, 128, 16));
    cl_kernel is_null = new_kernel(program, "is_null", new_sub_buffer(y, 256, 4));

    OK(clEnqueueNDRangeKernel(queue, ids, 2, (size_t[]){1, 2}, (size_t[]){2, 1}, NULL, NO_EVENTS));
    set_mem(sum, 1, x);
    OK(clSetKernelArg(sum, 2, 16, NULL));
    OK(launch(sum, 4, 4));
    set_mem(is_null, 1, NULL);
    OK(clEnqueueTask(queue, is_null, NO_EVENTS));
    for (size_t i = 0; i < 16; i++)
        assert_int_equal(read_int(y, i), i == 9 || i == 10 ? 22 : 0);
    assert_int_equal(read_int(y, 35), 10);
    assert_int_equal(read_int(y, 64), 1);
}

TEST(a_deferred_launch_has_the_arguments_of_its_call)
{
    cl_program program = new_program();
    cl_mem y = new_buffer(4, &(cl_int){1});
    cl_kernel add = new_add(program, y, 2);
    cl_event gate = new_user_event();

    OK(clEnqueueTask(queue, add, 1, &gate, NULL));
    OK(clSetKernelArg(add, 1, 4, &(cl_int){100}));
    OK(clReleaseKernel(add));
    OK(clReleaseProgram(program));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(read_int(y, 0), 3);
}

TEST(a_flush_brings_a_callback_whichever_comes_first)
{
    cl_kernel add = new_add(new_program(), new_buffer(4, NULL), 1);

    for (int flush_first = 0; flush_first < 2; flush_first++) {
        atomic_int reached = CL_QUEUED;
        cl_event event;

        OK(clEnqueueTask(queue, add, 0, NULL, &event));
        if (flush_first)
            OK(clFlush(queue));
        OK(clSetEventCallback(event, CL_COMPLETE, note_status, &reached));
        if (!flush_first)
            OK(clFlush(queue));
        await(&reached, CL_COMPLETE);
    }
}

static cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    return INFO(cl_ulong, clGetEventProfilingInfo, event, name);
}

static cl_ulong duration_of(cl_event event)
{
    return time_of(event, CL_PROFILING_COMMAND_END) - time_of(event, CL_PROFILING_COMMAND_START);
}

TEST(a_blocking_write_lets_the_batch_wait)
{
    cl_mem y = new_buffer(4, NULL);
    cl_kernel add = new_add(new_program(), y, 1);
    atomic_int reached = CL_QUEUED;
    cl_int value = 41;
    cl_event event;

    only_on_cody();
    OK(clEnqueueTask(queue, add, 0, NULL, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, note_status, &reached));
    OK(clEnqueueWriteBuffer(queue, y, CL_TRUE, 0, sizeof(value), &value, NO_EVENTS));
    value = 0;
    OK(clEnqueueTask(queue, add, NO_EVENTS));
    assert_int_equal(reached, CL_QUEUED);
    assert_int_equal(read_int(y, 0), 42);
    assert_int_equal(reached, CL_COMPLETE);
}

TEST(a_poll_runs_the_batch_whose_launches_share_its_replays_time)
{
    only_on_cody();
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_kernel add = new_add(new_program(), new_buffer(4, NULL), 1);
    cl_event first, marker, second;

    OK(clEnqueueTask(timed, add, 0, NULL, &first));
    OK(clEnqueueMarker(timed, &marker));
    OK(clFlush(timed));
    OK(clEnqueueTask(timed, add, 0, NULL, &second));
    assert_int_equal(status_of(first), CL_COMPLETE);
    assert_true(duration_of(first) > 0 && duration_of(marker) == 0);
    assert_int_equal(duration_of(first), duration_of(second));
    /* The batch is new, and was recorded between its submission and its start. */
    assert_true(time_of(first, CL_PROFILING_COMMAND_START) -
                    time_of(second, CL_PROFILING_COMMAND_SUBMIT) >
                2 * duration_of(first));
}

int test_kernels(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_and_grids_are_refused),
        cmocka_unit_test(an_option_allows_groups_that_do_not_divide_the_grid),
        cmocka_unit_test(every_kind_of_argument_and_an_offset_arrive),
        cmocka_unit_test(a_deferred_launch_has_the_arguments_of_its_call),
        cmocka_unit_test(a_flush_brings_a_callback_whichever_comes_first),
        cmocka_unit_test(a_blocking_write_lets_the_batch_wait),
        cmocka_unit_test(a_poll_runs_the_batch_whose_launches_share_its_replays_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
