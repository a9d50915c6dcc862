/* The passes between a front end and lowering, in their order. validate.h has what each leaves. */
#ifndef CODY_WORKLOAD_PASSES_PASSES_H
#define CODY_WORKLOAD_PASSES_PASSES_H

#include "workload/graph/build.h"

/* The rounds of an invocation's loop, so that no job runs for long. */
#define IR_MAX_LOOP 20000

/* Makes one IR_ATTEND of two products with a softmax between them. */
void ir_find_attention(struct ir_graph *graph);
/* Makes a small window over a large image of few channels a function of shifted views. */
void ir_unroll_stencils(struct ir_graph *graph);
/* Makes what follows a layer part of it, where that is of a common kind: see struct ir_finish. */
void ir_absorb(struct ir_graph *graph);
/* Cuts work into what one kernel does well, and arranges filters as their kernels read them. */
void ir_tile(struct ir_graph *graph);
/* Decides which constants the host computes, as weights, and leaves the rest to the GPU. */
void ir_hoist(struct ir_graph *graph);
/* Leaves it to the GPU to compute large weights from the small integers that they are made of. */
void ir_dequantise_on_gpu(struct ir_graph *graph);
/* Puts 32-bit types in place of all others, with the wrapping, rounding and checks that it takes.
 */
void ir_narrow(struct ir_graph *graph);
/* Puts in memory, in the layout that it needs, whatever a kernel reads as an array. */
void ir_store_arrays(struct ir_graph *graph);

/* The weight that holds a constant. It has the type `type`, which the GPU holds alike. */
struct ir_value *ir_weight(struct ir_value *constant, unsigned type);
/* The name of the first of the model's tensors on a constant's way, or NULL. */
const char *ir_source_name(const struct ir_value *constant);

#endif
