/* The object model: what is made, what is refused, and how long each lasts. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/opencl/api/api.h"

TEST(every_entry_of_the_dispatch_table_is_filled)
{
    only_on_cody();
    void *const *table = *(void *const **)platform;

    for (size_t i = 0; i < sizeof(cl_icd_dispatch) / sizeof(*table); i++)
        assert_non_null(table[i]);
}

TEST(a_query_checks_its_name_and_its_room)
{
    char small[2];
    size_t size;

    OK(clGetDeviceInfo(device, CL_DEVICE_VERSION, 0, NULL, &size));
    assert_true(size > sizeof("OpenCL 1.2"));
    FAILS(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof(small), small, NULL), CL_INVALID_VALUE);
    FAILS(clGetDeviceInfo(device, CL_PLATFORM_NAME, 0, NULL, &size), CL_INVALID_VALUE);
    assert_ptr_equal(INFO(void *, clGetDeviceInfo, device, CL_DEVICE_PLATFORM), platform);
    FAILS(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &(cl_device_id){0}, NULL),
          CL_DEVICE_NOT_FOUND);
}

TEST(a_context_keeps_its_properties_and_refuses_bad_ones)
{
    const cl_context_properties ours = (cl_context_properties)platform;
    cl_context_properties given[] = {CL_CONTEXT_PLATFORM, ours, 0, ours, 0}, kept[3];
    cl_context made = clCreateContextFromType(given, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, &status);

    OK(status);
    OK(clGetContextInfo(made, CL_CONTEXT_PROPERTIES, sizeof(kept), kept, NULL));
    assert_memory_equal(kept, given, sizeof(kept));
    OK(clRetainContext(made));
    assert_int_equal(INFO(cl_uint, clGetContextInfo, made, CL_CONTEXT_REFERENCE_COUNT), 2);
    OK(clReleaseContext(made));
    OK(clReleaseContext(made));
    given[2] = CL_CONTEXT_PLATFORM;
    REFUSES(clCreateContext(given, 1, &device, NULL, NULL, &status), CL_INVALID_PROPERTY);
    REFUSES(clCreateContext(NULL, 1, &device, NULL, given, &status), CL_INVALID_VALUE);
}

TEST(a_context_lasts_while_its_objects_do_and_has_only_its_own)
{
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem mem = clCreateBuffer(other, 0, 4, NULL, NULL);

    OK(clReleaseContext(other));
    assert_ptr_equal(INFO(void *, clGetMemObjectInfo, mem, CL_MEM_CONTEXT), other);
    assert_int_equal(INFO(cl_uint, clGetContextInfo, other, CL_CONTEXT_NUM_DEVICES), 1);
    FAILS(clEnqueueWriteBuffer(queue, mem, CL_TRUE, 0, 4, "abc", NO_EVENTS), CL_INVALID_CONTEXT);
    OK(clReleaseMemObject(mem));
}

TEST(a_stale_handle_or_one_of_another_kind_is_refused)
{
    only_on_cody();
    cl_mem mem = new_buffer(4, NULL);

    FAILS(clFinish((cl_command_queue)mem), CL_INVALID_COMMAND_QUEUE);
    FAILS(clRetainMemObject((cl_mem)queue), CL_INVALID_MEM_OBJECT);
    OK(clReleaseMemObject(mem));
    FAILS(clEnqueueWriteBuffer(queue, mem, CL_TRUE, 0, 4, "abc", NO_EVENTS), CL_INVALID_MEM_OBJECT);
}

TEST(a_buffer_checks_its_flags_and_its_size)
{
    cl_ulong most = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    char host[4];

    REFUSES(clCreateBuffer(context, 0, 0, NULL, &status), CL_INVALID_BUFFER_SIZE);
    REFUSES(clCreateBuffer(context, 0, most + 1, NULL, &status), CL_INVALID_BUFFER_SIZE);
    REFUSES(clCreateBuffer(context, 0, 4, host, &status), CL_INVALID_HOST_PTR);
    REFUSES(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &status), CL_INVALID_HOST_PTR);
    REFUSES(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &status),
            CL_INVALID_VALUE);
    REFUSES(clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host, &status),
            CL_INVALID_VALUE);
}

TEST(a_sub_buffer_inherits_flags_and_gains_no_access)
{
    const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    cl_mem parent = clCreateBuffer(context, flags, 512, NULL, NULL);
    cl_mem sub = new_sub_buffer(parent, 128, 384);
    char byte;

    assert_int_equal(INFO(cl_mem_flags, clGetMemObjectInfo, sub, CL_MEM_FLAGS), flags);
    assert_int_equal(INFO(size_t, clGetMemObjectInfo, sub, CL_MEM_OFFSET), 128);
    FAILS(clEnqueueReadBuffer(queue, sub, CL_TRUE, 0, 1, &byte, NO_EVENTS), CL_INVALID_OPERATION);
    REFUSES(new_sub_buffer(sub, 0, 1), CL_INVALID_MEM_OBJECT);
    REFUSES(new_sub_buffer(parent, 128, 385), CL_INVALID_VALUE);
    REFUSES(new_sub_buffer(parent, 64, 1), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    REFUSES(new_sub_buffer(parent, 0, 0), CL_INVALID_BUFFER_SIZE);
    REFUSES(clCreateSubBuffer(parent, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                              &(cl_buffer_region){0, 1}, &status),
            CL_INVALID_VALUE);
    OK(clReleaseMemObject(sub));
    OK(clReleaseMemObject(parent));
}

static atomic_int digits;

static void add_digit(cl_mem mem, void *digit)
{
    (void)mem;
    digits = 10 * digits + (*(char *)digit - '0');
}

TEST(destructors_come_latest_first_and_after_those_of_sub_buffers)
{
    cl_mem parent = new_buffer(256, NULL), sub = new_sub_buffer(parent, 128, 128);

    OK(clSetMemObjectDestructorCallback(parent, add_digit, "3"));
    OK(clSetMemObjectDestructorCallback(parent, add_digit, "2"));
    OK(clSetMemObjectDestructorCallback(sub, add_digit, "1"));
    OK(clReleaseMemObject(parent));
    assert_int_equal(digits, 0);
    OK(clReleaseMemObject(sub));
    await(&digits, 123);
}

TEST(a_program_that_is_not_built_has_its_source_and_no_kernel)
{
    const char *parts[] = {"kernel voidXX", " k() {}"};
    cl_program program = clCreateProgramWithSource(context, 2, parts, (size_t[]){11, 0}, NULL);
    char source[32];

    OK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof(source), source, NULL));
    assert_string_equal(source, "kernel void k() {}");
    assert_int_equal(INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS),
                     CL_BUILD_NONE);
    REFUSES(clCreateKernel(program, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    FAILS(clBuildProgram(program, 1, NULL, "", NULL, NULL), CL_INVALID_VALUE);
    OK(clReleaseProgram(program));
}

TEST(the_exit_of_a_forked_child_leaves_the_parent_its_memory)
{
    only_on_cody();
    cl_mem mem = new_buffer(4, &(cl_int){7});
    int ending;

    fflush(NULL);
    pid_t child = fork();

    if (!child)
        exit(clReleaseMemObject(mem) || clFinish(queue) != CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
    assert_int_equal(read_int(mem, 0), 7);
    OK(clReleaseMemObject(mem));
}

int test_objects(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_entry_of_the_dispatch_table_is_filled),
        cmocka_unit_test(a_query_checks_its_name_and_its_room),
        cmocka_unit_test(a_context_keeps_its_properties_and_refuses_bad_ones),
        cmocka_unit_test(a_context_lasts_while_its_objects_do_and_has_only_its_own),
        cmocka_unit_test(a_stale_handle_or_one_of_another_kind_is_refused),
        cmocka_unit_test(a_buffer_checks_its_flags_and_its_size),
        cmocka_unit_test(a_sub_buffer_inherits_flags_and_gains_no_access),
        cmocka_unit_test(destructors_come_latest_first_and_after_those_of_sub_buffers),
        cmocka_unit_test(a_program_that_is_not_built_has_its_source_and_no_kernel),
        cmocka_unit_test(the_exit_of_a_forked_child_leaves_the_parent_its_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
