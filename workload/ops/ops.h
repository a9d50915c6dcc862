/* ONNX's operators. Each file has a table of those that it compiles, ended by a NULL name. */
#ifndef CODY_WORKLOAD_OPS_OPS_H
#define CODY_WORKLOAD_OPS_OPS_H

#include "workload/compiler/node.h"

extern const struct cody_operator cody_conv_operators[], cody_elementwise_operators[],
    cody_matmul_operators[], cody_move_operators[], cody_norm_operators[], cody_pool_operators[],
    cody_quantised_operators[], cody_reduce_operators[], cody_resize_operators[],
    cody_shape_operators[], cody_join_operators[];

/* NULL if there is none. */
const struct cody_operator *cody_operator_find(const char *name);

/* What operators build on. Each is defined in the file of the operator that it is named after. */

/* Takes the attributes from the node. */
struct cody_value *cody_conv(struct cody_compiler *c, const struct cody_node *node,
                             const struct cody_value *x, const struct cody_value *w);
struct cody_value *cody_matmul(struct cody_compiler *c, const struct cody_value *a,
                               const struct cody_value *b);
/* move.c: the elements of a view, in row-major order. */
struct cody_value *cody_rearrange(struct cody_compiler *c, const struct cody_value *x,
                                  const struct cody_view *view);
struct cody_value *cody_gather(struct cody_compiler *c, const struct cody_value *x,
                               const struct cody_value *indices, unsigned axis);

#endif
