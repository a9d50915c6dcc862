/* With the program kept and no cloud, so that every batch is dropped. */
#include "tests/opencl/api/api.h"

/* Returns the event of a launch on `owner`, after its batch has failed in another queue's call. */
static cl_event drop_launch(cl_command_queue owner, cl_mem y)
{
    unsigned before = notices;
    cl_event event;

    OK(clEnqueueNDRangeKernel(owner, new_add(new_program(), y, 1), 1, NULL, &(size_t){3}, NULL, 0,
                              NULL, &event));
    FAILS(clFinish(queue), CL_OUT_OF_RESOURCES);
    assert_int_equal(notices, before + 1);
    return event;
}

TEST(the_owning_queue_reports_a_failure_once)
{
    cl_command_queue owner = new_queue(0);
    cl_event event = drop_launch(owner, new_buffer(12, NULL));

    assert_int_equal(status_of(event), CL_OUT_OF_RESOURCES);
    OK(clFinish(queue));
    FAILS(clFinish(owner), CL_OUT_OF_RESOURCES);
    OK(clFinish(owner));
}

TEST(a_read_after_an_unreported_failure_fails)
{
    cl_command_queue owner = new_queue(0);
    cl_mem y = new_buffer(12, NULL);
    cl_event read;
    cl_int value;

    drop_launch(owner, y);
    OK(clEnqueueReadBuffer(owner, y, CL_FALSE, 0, 4, &value, 0, NULL, &read));
    assert_int_equal(status_of(read), CL_OUT_OF_RESOURCES);
    FAILS(clEnqueueReadBuffer(owner, y, CL_TRUE, 0, 4, &value, NO_EVENTS), CL_OUT_OF_RESOURCES);
}

TEST(a_launch_may_still_wait_at_exit)
{
    OK(clEnqueueTask(queue, new_add(new_program(), new_buffer(4, NULL), 1), NO_EVENTS));
}

int test_failures(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owning_queue_reports_a_failure_once),
        cmocka_unit_test(a_read_after_an_unreported_failure_fails),
        cmocka_unit_test(a_launch_may_still_wait_at_exit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
