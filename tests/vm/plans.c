#include "tests/vm/plans.h"

#include <stdlib.h>

#include "proto/core/plan.h"

#define ELEMENTS 64u

static char *make_source(const struct plan_shape *shape, const char *body)
{
    return cody_format("#version 310 es\n%s\n"
                       "layout(local_size_x = 16) in;\n"
                       "layout(std430, binding = 0) buffer A { float a[]; };\n"
                       "layout(std430, binding = 1) buffer B { float b[]; };\n"
                       "layout(std430, binding = 2) buffer C { float c[]; };\n"
                       "%s float tile[%u];\n"
                       "void main() { uint i = gl_GlobalInvocationID.x; %s }\n",
                       shape->extra_source, shape->shared_floats ? "shared" : "",
                       shape->shared_floats ? shape->shared_floats : 16, body);
}

static struct cody_dispatch make_dispatch(uint32_t kernel, const unsigned *groups)
{
    const uint32_t buffers[2][3] = {{PLAN_INPUT, PLAN_WEIGHT, PLAN_SCRATCH},
                                    {PLAN_SCRATCH, PLAN_CONSTANT, PLAN_OUTPUT}};
    struct cody_dispatch dispatch = {
        .kernel = kernel, .groups = {groups[0], groups[1], groups[2]}, .slice_count = 3};

    for (unsigned i = 0; i < 3; i++)
        dispatch.slices[i] = (struct cody_slice){buffers[kernel][i], 0, 4 * ELEMENTS,
                                                 i < 2 ? CODY_SLICE_READ : CODY_SLICE_WRITTEN};
    return dispatch;
}

void plan_make(struct cody_buffer *bytes, const struct plan_shape *shape)
{
    unsigned jobs = shape->jobs, constant_size = shape->constant_size;
    uint8_t *constant = cody_alloc(constant_size, 1);
    /* The second uses what has made Mesa's uploads differ: a buffer's length, and shared memory. */
    char *sources[] = {
        make_source(shape, "c[i] = a[i] * b[i];"),
        make_source(shape, "tile[i & 15u] = a[i]; barrier();"
                           "c[i] = tile[~i & 15u] + b[i] * float(a.length());"),
    };
    struct cody_kernel kernels[] = {{CODY_LANGUAGE_GLSL, "product", sources[0], 0},
                                    {CODY_LANGUAGE_GLSL, "mirror", sources[1], 0}};
    struct cody_plan_buffer buffers[PLAN_BUFFERS] = {
        {.binding = {"x", CODY_ROLE_INPUT, CODY_TYPE_FLOAT32, 1, {ELEMENTS + 1}}},
        {.binding =
             {"w", CODY_ROLE_WEIGHT, CODY_TYPE_FLOAT32, 1, {ELEMENTS + (shape->weight_mib << 18)}}},
        {.binding = {"t", CODY_ROLE_SCRATCH, CODY_TYPE_FLOAT32, 1, {ELEMENTS}}},
        {.binding = {"y", CODY_ROLE_OUTPUT, CODY_TYPE_FLOAT32, 1, {ELEMENTS}}},
        {.binding = {"k", CODY_ROLE_CONSTANT, CODY_TYPE_UINT8, 1, {constant_size}},
         .bytes = constant},
    };
    struct cody_dispatch *dispatches = cody_alloc(jobs, sizeof(*dispatches));
    struct cody_plan plan = {PLAN_BUFFERS, CODY_COUNT(kernels),         jobs, buffers, kernels,
                             dispatches,   .version = CODY_PLAN_VERSION};
    struct cody_writer writer = {0};

    for (unsigned i = 0; i < constant_size; i++)
        constant[i] = (uint8_t)(i % 251 + 1);
    for (unsigned i = 0; i < jobs; i++)
        dispatches[i] = make_dispatch(i % 2, shape->groups);
    dispatches[jobs - 1].slice_count -= shape->ends_badly;
    cody_plan_encode(&writer, &plan);
    writer = (struct cody_writer){cody_buffer_extend(bytes, writer.used), writer.used, 0};
    cody_plan_encode(&writer, &plan);
    free(dispatches);
    free(sources[0]);
    free(sources[1]);
    free(constant);
}
