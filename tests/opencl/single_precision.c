/* Preloaded, this fails CLBlast's tests of every precision but single at once, to save time. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

__attribute__((visibility("default"))) cl_program clCreateProgramWithSource(cl_context context,
                                                                            cl_uint count,
                                                                            const char **strings,
                                                                            const size_t *lengths,
                                                                            cl_int *errcode_ret)
{
    static const char line[] = "#define PRECISION ";
    __typeof__(clCreateProgramWithSource) *create;
    const char *precision = strstr(strings[0], line);

    *(void **)&create = dlsym(RTLD_NEXT, "clCreateProgramWithSource");
    if (!precision || !strncmp(precision + strlen(line), "32\n", 3))
        return create(context, count, strings, lengths, errcode_ret);
    *errcode_ret = CL_INVALID_OPERATION;
    return NULL;
}
