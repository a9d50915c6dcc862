/* What the device lacks. The caller counts the lines on standard error. */
#include "tests/opencl/api/api.h"

TEST(each_call_gets_its_error)
{
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    const unsigned char *elf = (const unsigned char *)"\177ELF";
    cl_int taken;

    for (int i = 0; i < 2; i++) {
        REFUSES(clCreateImage2D(context, 0, &format, 1, 1, 0, NULL, &status), CL_INVALID_OPERATION);
        FAILS(clEnqueueFillImage(queue, NULL, NULL, NULL, NULL, NO_EVENTS), CL_INVALID_OPERATION);
        REFUSES(clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &status),
                CL_INVALID_OPERATION);
        assert_null(clSVMAlloc(context, CL_MEM_READ_WRITE, 4, 0));
        REFUSES(clCreatePipe(context, 0, 4, 4, NULL, &status), CL_INVALID_OPERATION);
        REFUSES(clCreateProgramWithIL(context, elf, 4, &status), CL_INVALID_OPERATION);
        FAILS(clEnqueueNativeKernel(queue, NULL, NULL, 0, 0, NULL, NULL, NO_EVENTS),
              CL_INVALID_OPERATION);
        FAILS(clCreateSubDevices(device, equally, 0, NULL, &(cl_uint){0}), CL_INVALID_VALUE);
        REFUSES(clCreateFromGLBuffer(context, 0, 1, &status), CL_INVALID_CONTEXT);
        REFUSES(clCreateProgramWithBinary(context, 1, &device, &(size_t){4}, &elf, &taken, &status),
                CL_INVALID_BINARY);
        assert_int_equal(taken, CL_INVALID_BINARY);
        FAILS(clGetHostTimer(device, &(cl_ulong){0}), CL_INVALID_OPERATION);
    }
}

TEST(a_bad_build_option_is_told_to_the_context_each_time)
{
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){" "}, NULL, NULL);

    for (unsigned i = 1; i <= 2; i++) {
        FAILS(clBuildProgram(program, 0, NULL, "-nonsense", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
        assert_int_equal(notices, i);
    }
}

int test_unsupported(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_gets_its_error),
        cmocka_unit_test(a_bad_build_option_is_told_to_the_context_each_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
