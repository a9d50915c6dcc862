/* Builds, binaries, separate compilation, and what a kernel tells of itself. */
#include <stdlib.h>
#include <string.h>

#include "tests/opencl/api/api.h"

static cl_program from_source(const char *source)
{
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static void note_build(cl_program program, void *place)
{
    cl_build_status reached = CL_BUILD_NONE;

    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof(reached), &reached,
                          NULL);
    *(atomic_int *)place = reached;
}

static void assert_adds(cl_program program, cl_int amount, cl_int sum)
{
    cl_mem y = new_buffer(4, &(cl_int){1});

    OK(clEnqueueTask(queue, new_add(program, y, amount), NO_EVENTS));
    assert_int_equal(read_int(y, 0), sum);
}

TEST(an_error_is_in_the_log_and_the_callback_comes)
{
    cl_program program = from_source("kernel void k(global int *y) { *y = undeclared; }");
    atomic_int reached = CL_BUILD_NONE;
    char log[4096];

    FAILS(clBuildProgram(program, 0, NULL, NULL, note_build, &reached), CL_BUILD_PROGRAM_FAILURE);
    await(&reached, CL_BUILD_ERROR);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(log), log, NULL));
    assert_non_null(strstr(log, "undeclared"));
    REFUSES(clCreateKernel(program, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    OK(clReleaseProgram(program));
}

TEST(a_kernel_describes_itself)
{
    cl_program program = new_program();
    cl_kernel kernel = clCreateKernel(program, "sum", NULL);
    size_t group[3];
    char text[64];

    assert_int_equal(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 4);
    OK(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof(text), text, NULL));
    assert_int_equal(strlen(text), strlen("add;ids;sum;is_null"));
    assert_int_equal(INFO(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 3);
    OK(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_NAME, sizeof(text), text, NULL));
    assert_string_equal(text, "shared");
    assert_int_equal(INFO(cl_uint, clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                     CL_KERNEL_ARG_ADDRESS_LOCAL);
    OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof(group),
                                group, NULL));
    assert_memory_equal(group, ((size_t[]){4, 1, 1}), sizeof(group));
    REFUSES(clCreateKernel(program, "absent", &status), CL_INVALID_KERNEL_NAME);
    FAILS(clCreateKernelsInProgram(program, 1, &kernel, NULL), CL_INVALID_VALUE);
    FAILS(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
}

TEST(a_binary_builds_the_same_program)
{
    cl_program program = new_program();
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const unsigned char *binary = malloc(size);

    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL));
    OK(clReleaseProgram(program));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
    free((void *)binary);
    OK(status);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_adds(program, 2, 3);
}

static cl_program new_object(void)
{
    cl_program header = from_source("#define TWICE(x) (2 * (x))\n");
    cl_program object = from_source("#include \"maths/twice.h\"\n"
                                    "kernel void add(global int *y, int n) { *y += TWICE(n); }");

    OK(clCompileProgram(object, 0, NULL, NULL, 1, &header, &(const char *){"maths/twice.h"}, NULL,
                        NULL));
    OK(clReleaseProgram(header));
    return object;
}

TEST(an_object_with_embedded_headers_links)
{
    cl_program object = new_object();

    assert_int_equal(INFO(cl_uint, clGetProgramBuildInfo, object, device, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    cl_program linked = clLinkProgram(context, 1, &device, NULL, 1, &object, NULL, NULL, &status);

    OK(status);
    OK(clReleaseProgram(object));
    assert_adds(linked, 2, 5);
}

TEST(several_objects_and_libraries_are_refused)
{
    only_on_cody();
    cl_program objects[] = {new_object(), new_object()};

    REFUSES(clLinkProgram(context, 0, NULL, NULL, 2, objects, NULL, NULL, &status),
            CL_LINK_PROGRAM_FAILURE);
    REFUSES(clLinkProgram(context, 0, NULL, "-create-library", 1, objects, NULL, NULL, &status),
            CL_INVALID_LINKER_OPTIONS);
    FAILS(clCompileProgram(objects[0], 0, NULL, NULL, 1, &objects[1], &(const char *){"../up.h"},
                           NULL, NULL),
          CL_INVALID_VALUE);
}

TEST(a_kernel_with_a_sampler_is_refused)
{
    only_on_cody();
    cl_program program = from_source("kernel void k(sampler_t sampler) {}");

    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);

    FAILS(clSetKernelArg(kernel, 0, sizeof(void *), &(cl_sampler){NULL}), CL_INVALID_SAMPLER);
    FAILS(clEnqueueTask(queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
}

int test_programs(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_is_in_the_log_and_the_callback_comes),
        cmocka_unit_test(a_kernel_describes_itself),
        cmocka_unit_test(a_binary_builds_the_same_program),
        cmocka_unit_test(an_object_with_embedded_headers_links),
        cmocka_unit_test(several_objects_and_libraries_are_refused),
        cmocka_unit_test(a_kernel_with_a_sampler_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
