/* Events, user events, callbacks and threads. */
#include <pthread.h>
#include <unistd.h>

#include "tests/opencl/api/api.h"

#define THREADS 4
#define ROUNDS 300
#define CHAIN 100000

static cl_event fill_after(cl_command_queue on, cl_mem mem, cl_int value, cl_event before)
{
    cl_event event;

    OK(clEnqueueFillBuffer(on, mem, &value, sizeof(value), 0, sizeof(value), before != NULL,
                           before ? &before : NULL, &event));
    return event;
}

TEST(an_event_tells_of_its_command)
{
    cl_mem mem = new_buffer(4, NULL);
    cl_event event = fill_after(queue, mem, 1, NULL);

    OK(clWaitForEvents(1, &event));
    assert_int_equal(status_of(event), CL_COMPLETE);
    assert_int_equal(INFO(cl_uint, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE),
                     CL_COMMAND_FILL_BUFFER);
    assert_ptr_equal(INFO(void *, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE), queue);
    FAILS(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &(cl_ulong){0}, NULL),
          CL_PROFILING_INFO_NOT_AVAILABLE);
    FAILS(clSetUserEventStatus(event, CL_COMPLETE), CL_INVALID_EVENT);
    FAILS(clEnqueueMarkerWithWaitList(queue, 0, &event, NULL), CL_INVALID_EVENT_WAIT_LIST);
    FAILS(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    OK(clReleaseEvent(event));
    OK(clReleaseMemObject(mem));
}

TEST(profiling_times_ascend)
{
    cl_event event = fill_after(new_queue(CL_QUEUE_PROFILING_ENABLE), new_buffer(4, NULL), 1, NULL);
    cl_ulong before = 1;

    OK(clWaitForEvents(1, &event));
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; name++) {
        cl_ulong time = INFO(cl_ulong, clGetEventProfilingInfo, event, name);

        assert_true(time >= before);
        before = time;
    }
}

TEST(a_user_event_holds_up_its_queue_and_whoever_waits_for_that)
{
    cl_command_queue first = new_queue(0), second = new_queue(0);
    cl_mem a = new_buffer(4, &(cl_int){0}), b = new_buffer(4, &(cl_int){0});
    cl_event gate = new_user_event(), held = fill_after(first, a, 1, gate);
    cl_event behind = fill_after(first, a, 2, NULL), copied;

    OK(clEnqueueCopyBuffer(second, a, b, 0, 0, 4, 1, &behind, &copied));
    OK(clReleaseCommandQueue(first));
    assert_int_equal(read_int(a, 0), 0);
    OK(clReleaseMemObject(a));
    assert_true(status_of(held) > CL_RUNNING && status_of(copied) > CL_RUNNING);
    assert_int_equal(status_of(gate), CL_SUBMITTED);
    FAILS(clSetUserEventStatus(gate, CL_RUNNING), CL_INVALID_VALUE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    FAILS(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    OK(clFinish(second));
    assert_int_equal(read_int(b, 0), 2);
}

TEST(a_user_events_error_ends_the_commands_that_wait_for_it)
{
    only_on_cody();
    cl_command_queue own = new_queue(0);
    cl_mem mem = new_buffer(4, &(cl_int){3});
    cl_event gate = new_user_event(), held = fill_after(own, mem, 1, gate);
    atomic_int reached = CL_QUEUED;

    OK(clSetEventCallback(held, CL_COMPLETE, note_status, &reached));
    OK(clSetUserEventStatus(gate, -100));
    await(&reached, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    FAILS(clFinish(own), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    OK(clFinish(own));
    FAILS(clWaitForEvents(1, &held), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    FAILS(clEnqueueReadBuffer(own, mem, CL_TRUE, 0, 4, &(cl_int){0}, 1, &gate, NULL),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(read_int(mem, 0), 3);
}

static void *open_later(void *gate)
{
    usleep(20000);
    clSetUserEventStatus(gate, CL_COMPLETE);
    return NULL;
}

TEST(a_blocking_read_waits_for_another_threads_user_event)
{
    cl_mem mem = new_buffer(4, &(cl_int){0});
    cl_event gate = new_user_event();
    pthread_t thread;

    fill_after(queue, mem, 9, gate);
    pthread_create(&thread, NULL, open_later, gate);
    assert_int_equal(read_int(mem, 0), 9);
    pthread_join(thread, NULL);
}

static void open_gate(cl_event event, cl_int reached, void *gate)
{
    (void)reached;
    clReleaseEvent(event);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

TEST(a_callback_may_call_opencl)
{
    cl_event first = new_user_event(), second = new_user_event();
    cl_event event = fill_after(queue, new_buffer(4, NULL), 1, first);
    atomic_int submitted = CL_QUEUED, late = CL_QUEUED;

    OK(clSetEventCallback(event, CL_SUBMITTED, note_status, &submitted));
    OK(clSetEventCallback(event, CL_COMPLETE, open_gate, second));
    OK(clFlush(queue));
    OK(clSetUserEventStatus(first, CL_COMPLETE));
    OK(clWaitForEvents(1, &second));
    await(&submitted, CL_SUBMITTED);
    OK(clSetEventCallback(second, CL_COMPLETE, note_status, &late));
    await(&late, CL_COMPLETE);
}

static void chain(cl_event event, cl_int reached, void *links)
{
    (void)reached;
    if (++*(atomic_int *)links < CHAIN)
        clSetEventCallback(event, CL_COMPLETE, chain, links);
}

TEST(a_long_chain_of_callbacks_does_not_overflow_the_stack)
{
    only_on_cody();
    atomic_int links = 0;

    chain(fill_after(queue, new_buffer(4, NULL), 1, NULL), CL_COMPLETE, &links);
    await(&links, CHAIN);
}

/* cmocka's assertions are for the main thread. */
static void *churn(void *wrong)
{
    for (cl_int i = 0; i < ROUNDS; i++) {
        cl_mem mem = clCreateBuffer(context, 0, 4096, NULL, NULL);
        cl_int value = -1;

        clEnqueueFillBuffer(queue, mem, &i, sizeof(i), 0, 4096, NO_EVENTS);
        clEnqueueReadBuffer(queue, mem, CL_TRUE, 4092, sizeof(value), &value, NO_EVENTS);
        *(atomic_int *)wrong += clReleaseMemObject(mem) || value != i;
    }
    return NULL;
}

TEST(threads_share_a_queue)
{
    pthread_t threads[THREADS];
    atomic_int wrong = 0;

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, &wrong);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong, 0);
}

int test_events(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_tells_of_its_command),
        cmocka_unit_test(profiling_times_ascend),
        cmocka_unit_test(a_user_event_holds_up_its_queue_and_whoever_waits_for_that),
        cmocka_unit_test(a_user_events_error_ends_the_commands_that_wait_for_it),
        cmocka_unit_test(a_blocking_read_waits_for_another_threads_user_event),
        cmocka_unit_test(a_callback_may_call_opencl),
        cmocka_unit_test(a_long_chain_of_callbacks_does_not_overflow_the_stack),
        cmocka_unit_test(threads_share_a_queue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
