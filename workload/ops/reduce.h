/* Reductions over a set of axes, which pools and normalisations build on. */
#ifndef CODY_WORKLOAD_OPS_REDUCE_H
#define CODY_WORKLOAD_OPS_REDUCE_H

#include "workload/ops/formula.h"

struct cody_reduction {
    enum cody_fold combine; /* ADD, MUL, MIN or MAX */
    /* What is combined: GLSL of an element a, its position k and the centre c. NULL means a. */
    const char *term;
    const struct cody_value *centre; /* one element per result, or NULL */
    unsigned type;                   /* of the term, if not the input's */
    bool averages;
};

/* `axes` is a set of bits. They stay in the result, with size 1. */
struct cody_value *cody_reduce(struct cody_compiler *c, const struct cody_value *x, unsigned axes,
                               struct cody_reduction reduction);

static inline unsigned cody_axes_from(unsigned first, unsigned rank)
{
    return (1u << rank) - (1u << first);
}

#endif
