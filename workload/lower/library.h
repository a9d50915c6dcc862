/* The GLSL functions in workload/kernels/math, each of which a kernel gets by naming it. */
#ifndef CODY_WORKLOAD_LOWER_LIBRARY_H
#define CODY_WORKLOAD_LOWER_LIBRARY_H

#include "workload/graph/arena.h"
#include "workload/target.h"

/* Those that the code needs, each after those that it needs. */
const char *lower_library(struct ir_graph *arena, const struct cody_target *target,
                          const char *code);
/* Whether the code has that identifier. */
bool lower_mentions(const char *code, const char *name);

#endif
