#include "workload/target.h"

#include <strings.h>

#include "workload/kernels/glsl.h"
#include "workload/kernels/v3d/glsl.h"
#include "workload/kernels/v3d/math/glsl.h"
#include "workload/language/kernels/glsl.h"
#include "workload/language/kernels/v3d/glsl.h"

/* Each has the largest tiles that Mesa keeps in registers. */
static const struct cody_target targets[] = {
    /* Bifrost and Valhall: 64 registers, and operations in the order in which they are written. */
    {
        .name = "mali",
        .conv_tile = 3,
        .product_tile = 4,
        .planar_width = 4,
        .planar_tile = 2,
        .depthwise_tile = 4,
        .wide_depthwise_tile = 4,
        .matmul_tile = 4,
        .key_tile = 8,
        .column_tile = 8,
        .prompt_tile = 6,
        .winograd_workgroup = 128, /* the most that every GLES allows */
        .pairs_halves = true,
        .glsl = {CODY_GLSL_CONV, CODY_GLSL_WINOGRAD, CODY_GLSL_WINDOW, CODY_GLSL_MATMUL,
                 CODY_GLSL_TALL_MATMUL, LM_GLSL_TOKEN_PRODUCT, LM_GLSL_PROMPT_PRODUCT, NULL},
        .math = (const struct cody_glsl_function[]){{0}},
    },
    /*
     * V3D 4.2: 64 registers, with two threads. Every sum
     * takes two of them, since its round has one of its own.
     */
    {
        .name = "v3d",
        .conv_tile = 2,
        .product_tile = 2,
        .planar_width = 2,
        .planar_tile = 2,
        .depthwise_tile = 4,
        .wide_depthwise_tile = 2,
        .matmul_tile = 2,
        .key_tile = 2,
        .column_tile = 4,
        .prompt_tile = 2,
        .winograd_workgroup = 32, /* eight fill the GPU, and few invocations are left over */
        .sums_rounds = true,
        .glsl = {V3D_GLSL_CONV, V3D_GLSL_WINOGRAD, V3D_GLSL_DEPTHWISE,
                 "#define SPAN 1\n" V3D_GLSL_MATMUL, "#define SPAN 2\n" V3D_GLSL_MATMUL,
                 LM_V3D_GLSL_TOKEN_PRODUCT, LM_V3D_GLSL_PROMPT_PRODUCT, V3D_GLSL_TWO_THREADS},
        .math = (const struct cody_glsl_function[]){V3D_MATH_GLSL_TABLE{0}},
    },
};

const struct cody_target *cody_target_default(void)
{
    return targets;
}

const struct cody_target *cody_target_find(const char *name)
{
    for (size_t i = 0; name && i < CODY_COUNT(targets); i++)
        if (!strcasecmp(name, targets[i].name))
            return &targets[i];
    return NULL;
}

const char *cody_target_in_plan(const struct cody_target *target)
{
    return target == cody_target_default() ? NULL : target->name;
}
