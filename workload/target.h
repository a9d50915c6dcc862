/*
 * The GPUs that kernels are written and tiled for. Any plan is GLSL within the limits of
 * proto/core/plan.h, which all of them meet, so one that was lowered for another still runs.
 */
#ifndef CODY_WORKLOAD_TARGET_H
#define CODY_WORKLOAD_TARGET_H

#include "proto/core/plan.h"

/* What suits all of them. */
#define TARGET_WARP 16
#define TARGET_WORKGROUP 64
#define TARGET_CONV_WIDTH 2 /* blocks of four output channels */
#define TARGET_TALL_ROWS 32 /* from which a product has invocations to spare, for a wider tile */

#define CODY_TARGET_NAMES "mali or v3d"

/* A GLSL function that a kernel gets by naming it. A list of them ends with a NULL name. */
struct cody_glsl_function {
    const char *name, *source;
};

struct cody_target {
    const char *name; /* as in a family's table, and in a plan */

    /* A convolution's sums take 4 * width * tile registers, and its inputs 4 * tile. */
    int64_t conv_tile;    /* pixels, beside the state of the loops over a window */
    int64_t product_tile; /* with a single loop: a 1x1 filter, or a point of Winograd's */
    /* For an input that is read as single elements, which cost more. */
    int64_t planar_width, planar_tile;
    int64_t depthwise_tile;        /* rows, for 3x3 at a stride of 1 */
    int64_t wide_depthwise_tile;   /* for 5x5, or a stride of 2 */
    int64_t matmul_tile;           /* rows */
    int64_t key_tile, column_tile; /* of attention's two products */
    int64_t prompt_tile;           /* a language model's tokens, as `prompt_product` has it */
    int64_t winograd_workgroup;    /* a power of two */

    /* It multiplies two halves at once, so with fp16 a product may round its partial sums. */
    bool pairs_halves;
    /* A loop's round sums its own products, and only then adds them to what the loop carries. */
    bool sums_rounds;

    struct {
        const char *conv, *winograd, *depthwise, *matmul, *tall_matmul;
        const char *token_product, *prompt_product;
        const char *two_threads; /* or NULL: gets a tiled kernel all of a thread's registers */
    } glsl;
    const struct cody_glsl_function *math; /* before those in workload/kernels/math */
};

/* The Malis'. Their plans came first, and name no target. */
const struct cody_target *cody_target_default(void);
/* NULL for NULL, and for a name that this release does not know. */
const struct cody_target *cody_target_find(const char *name);
/* For a cody_plan's `target`. */
const char *cody_target_in_plan(const struct cody_target *target);

#endif
