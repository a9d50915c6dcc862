#include "tests/vm/plans.h"

#include <stdlib.h>

#include "proto/core/plan.h"

#define ELEMENTS 64u

enum {
    INPUT,
    WEIGHT,
    SCRATCH,
    OUTPUT,
    CONSTANT,
    BUFFERS
};

static char *make_source(const char *extra, const char *body)
{
    return cody_format("#version 310 es\n%s\n"
                       "layout(local_size_x = 16) in;\n"
                       "layout(std430, binding = 0) buffer A { float a[]; };\n"
                       "layout(std430, binding = 1) buffer B { float b[]; };\n"
                       "layout(std430, binding = 2) buffer C { float c[]; };\n"
                       "shared float tile[16];\n"
                       "void main() { uint i = gl_GlobalInvocationID.x; %s }\n",
                       extra, body);
}

static struct cody_dispatch make_dispatch(uint32_t kernel)
{
    const uint32_t buffers[2][3] = {{INPUT, WEIGHT, SCRATCH}, {SCRATCH, CONSTANT, OUTPUT}};
    struct cody_dispatch dispatch = {.kernel = kernel, .groups = {4, 1, 1}, .slice_count = 3};

    for (unsigned i = 0; i < 3; i++)
        dispatch.slices[i] = (struct cody_slice){buffers[kernel][i], 0, 4 * ELEMENTS,
                                                 i < 2 ? CODY_SLICE_READ : CODY_SLICE_WRITTEN};
    return dispatch;
}

void plan_make(struct cody_buffer *bytes, unsigned jobs, unsigned weight_mib,
               unsigned constant_size, const char *extra)
{
    uint8_t *constant = cody_alloc(constant_size, 1);
    /* The second uses what has made Mesa's uploads differ: a buffer's length, and shared memory. */
    char *sources[] = {
        make_source(extra, "c[i] = a[i] * b[i];"),
        make_source(extra, "tile[i & 15u] = a[i]; barrier();"
                           "c[i] = tile[~i & 15u] + b[i] * float(a.length());"),
    };
    struct cody_kernel kernels[] = {{CODY_LANGUAGE_GLSL, "product", sources[0]},
                                    {CODY_LANGUAGE_GLSL, "mirror", sources[1]}};
    struct cody_plan_buffer buffers[BUFFERS] = {
        {.binding = {"x", CODY_ROLE_INPUT, CODY_TYPE_FLOAT32, 1, {ELEMENTS + 1}}},
        {.binding = {"w", CODY_ROLE_WEIGHT, CODY_TYPE_FLOAT32, 1, {ELEMENTS + (weight_mib << 18)}}},
        {.binding = {"t", CODY_ROLE_SCRATCH, CODY_TYPE_FLOAT32, 1, {ELEMENTS}}},
        {.binding = {"y", CODY_ROLE_OUTPUT, CODY_TYPE_FLOAT32, 1, {ELEMENTS}}},
        {.binding = {"k", CODY_ROLE_CONSTANT, CODY_TYPE_UINT8, 1, {constant_size}},
         .bytes = constant},
    };
    struct cody_dispatch *dispatches = cody_alloc(jobs, sizeof(*dispatches));
    struct cody_plan plan = {BUFFERS, CODY_COUNT(kernels), jobs, buffers, kernels, dispatches};
    struct cody_writer writer = {0};

    for (unsigned i = 0; i < constant_size; i++)
        constant[i] = (uint8_t)(i % 251 + 1);
    for (unsigned i = 0; i < jobs; i++)
        dispatches[i] = make_dispatch(i % 2);
    cody_plan_encode(&writer, &plan);
    writer = (struct cody_writer){cody_buffer_extend(bytes, writer.used), writer.used, 0};
    cody_plan_encode(&writer, &plan);
    free(dispatches);
    free(sources[0]);
    free(sources[1]);
    free(constant);
}
