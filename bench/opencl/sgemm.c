/* The matrices' product, by CLBlast. */
#include "bench/opencl/program.h"

#include <clblast_c.h>

void program_enqueue(cl_context context, cl_command_queue queue, cl_mem a, cl_mem b, cl_mem result)
{
    const size_t n = PROGRAM_SIDE;

    (void)context;
    program_check(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n,
                               n, 1, a, 0, n, b, 0, n, 0, result, 0, n, &queue, NULL),
                  "CLBlastSgemm");
}
