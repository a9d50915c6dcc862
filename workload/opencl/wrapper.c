#include "workload/opencl/wrapper.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* A type's alignment divides its size. */
size_t cody_cl_value_offset(size_t end, size_t size)
{
    size_t alignment = MIN(size & -size, CODY_MEM_ALIGNMENT);

    return roundup(end, alignment);
}

static const struct cody_kernel_info *kernel_of(const struct cody_cl_wrapper *wrapper)
{
    return wrapper->program->info.kernels[wrapper->kernel];
}

char *cody_cl_wrapper_name(const struct cody_cl_wrapper *wrapper)
{
    return cody_format("cody%.0" PRIx64 "%s%.0" PRIx64 "_%s", wrapper->nulls,
                       wrapper->indirect ? "x" : "", wrapper->indirect, kernel_of(wrapper)->name);
}

/* Mesa compiles every kernel that clang emits, and clang emits no internal function unused. */
void cody_cl_wrap_program(struct cody_buffer *text, const struct cody_cl_program *program)
{
    cody_buffer_printf(
        text,
        "#pragma clang attribute push(__attribute__((internal_linkage, "
        "always_inline)), apply_to = function)\n"
        "#line 1\n%s\n\n"
        "#pragma clang attribute pop\n"
        "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n",
        program->info.source);
}

void cody_cl_wrap_kernel(struct cody_buffer *text, const struct cody_cl_wrapper *wrapper)
{
    static const char *const spaces[] = {[CODY_PARAMETER_GLOBAL] = "__global",
                                         [CODY_PARAMETER_CONSTANT] = "__constant",
                                         [CODY_PARAMETER_LOCAL] = "__local"};
    const struct cody_kernel_info *kernel = kernel_of(wrapper);
    const size_t *required = kernel->required_group;
    char *name = cody_cl_wrapper_name(wrapper);
    struct cody_buffer call = {0};
    size_t end = CODY_CL_GUARD_SIZE;
    uint64_t indirect = wrapper->indirect;
    unsigned pointers = 0;

    cody_buffer_printf(text, "#undef %s\n__kernel ", kernel->name);
    if (required[0])
        cody_buffer_printf(text, "__attribute__((reqd_work_group_size(%zu, %zu, %zu))) ",
                           required[0], required[1], required[2]);
    cody_buffer_printf(text, "void %s(", name);
    cody_buffer_printf(&call, "%s(", kernel->name);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct cody_parameter_info *parameter = kernel->parameters[i];

        cody_buffer_printf(&call, "%s", i ? ", " : "");
        if (parameter->kind == CODY_PARAMETER_VALUE && indirect & 1) {
            cody_buffer_printf(text, "__global const void *cody_%zu, ", i);
            cody_buffer_printf(&call, "*(__global const %s *)cody_%zu", parameter->type, i);
        } else if (parameter->kind == CODY_PARAMETER_VALUE) {
            end = cody_cl_value_offset(end, parameter->size);
            cody_buffer_printf(&call, "*(__global const %s *)(cody_values + %zu)", parameter->type,
                               end);
            end += parameter->size;
        } else if (wrapper->nulls >> pointers++ & 1) {
            cody_buffer_printf(&call, "0");
        } else {
            cody_buffer_printf(text, "%s void *cody_%zu, ", spaces[parameter->kind], i);
            cody_buffer_printf(&call, "cody_%zu", i);
        }
        indirect >>= parameter->kind == CODY_PARAMETER_VALUE;
    }
    cody_buffer_printf(text,
                       "__global const char *cody_values) {\n"
                       "  if (*(__global const int *)cody_values) %s);\n}\n",
                       (char *)call.data);
    cody_buffer_free(&call);
    free(name);
}
