/* The matrices' sum, by a kernel of one line. */
#include "bench/opencl/program.h"

void program_enqueue(cl_context context, cl_command_queue queue, cl_mem a, cl_mem b, cl_mem result)
{
    const char *source = "kernel void sum(global float *a, global float *b, global float *c)\n"
                         "{ size_t i = get_global_id(0); c[i] = a[i] + b[i]; }\n";
    const size_t count = (size_t)PROGRAM_SIDE * PROGRAM_SIDE;
    const cl_mem arguments[] = {a, b, result};
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);

    program_check(status, "clCreateProgramWithSource");
    program_check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "sum", &status);

    program_check(status, "clCreateKernel");
    for (cl_uint i = 0; i < 3; i++)
        program_check(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]), "clSetKernelArg");
    program_check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL),
                  "clEnqueueNDRangeKernel");
}
