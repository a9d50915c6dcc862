/* An ordinary OpenCL program, which knows nothing of cody, is main.c and one of these. */
#ifndef CODY_BENCH_OPENCL_PROGRAM_H
#define CODY_BENCH_OPENCL_PROGRAM_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define PROGRAM_SIDE 128

/* Enqueues the work that makes a square matrix of floats from two. */
void program_enqueue(cl_context context, cl_command_queue queue, cl_mem a, cl_mem b, cl_mem result);
/* Exits unless the status is success. */
void program_check(cl_int status, const char *call);

#endif
