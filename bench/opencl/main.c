/*
 * Usage: PROGRAM INPUT OUTPUT
 *
 * Computes a matrix from the two in INPUT on the first GPU. Prints the clock once it has it.
 */
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "bench/opencl/program.h"

static float operands[2][PROGRAM_SIDE * PROGRAM_SIDE], result[PROGRAM_SIDE * PROGRAM_SIDE];

void program_check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        errx(1, "%s gives %d", call, status);
}

static cl_mem upload(cl_context context, float *matrix)
{
    cl_int status;
    cl_mem mem = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(result), matrix, &status);

    program_check(status, "clCreateBuffer");
    return mem;
}

static void compute(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;

    program_check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    program_check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);

    program_check(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);

    program_check(status, "clCreateCommandQueue");
    cl_mem a = upload(context, operands[0]), b = upload(context, operands[1]);
    cl_mem c = upload(context, result);

    program_enqueue(context, queue, a, b, c);
    program_check(clEnqueueReadBuffer(queue, c, CL_TRUE, 0, sizeof(result), result, 0, NULL, NULL),
                  "clEnqueueReadBuffer");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: %s INPUT OUTPUT", argv[0]);
    FILE *file = fopen(argv[1], "rb");
    struct timespec now;

    if (!file || fread(operands, sizeof(operands), 1, file) != 1 || fclose(file))
        errx(1, "cannot read %s", argv[1]);
    compute();
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%lld.%09ld\n", (long long)now.tv_sec, now.tv_nsec);
    file = fopen(argv[2], "wb");
    if (!file || fwrite(result, sizeof(result), 1, file) != 1 || fclose(file))
        err(1, "%s", argv[2]);
    return 0;
}
