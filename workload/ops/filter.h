/*
 * The filter of a convolution, or the right side of a matrix product, in the order in which the
 * kernel reads it: [panel][group][tap][input][4 * width outputs], with zeros past the last input
 * and output. Inputs are rounded up to a multiple of four.
 */
#ifndef CODY_WORKLOAD_OPS_FILTER_H
#define CODY_WORKLOAD_OPS_FILTER_H

#include "workload/compiler/step.h"

struct cody_filter {
    const struct cody_value *value; /* group by group, with the taps innermost */
    int64_t groups, outputs, inputs, taps;
    int64_t output_stride, input_stride;
    bool flipped; /* the taps are read backwards */
    int64_t width;
    struct cody_storage *storage;
};

/* Sets `storage`: among the weights for a constant, and otherwise from a step. */
void cody_filter_arrange(struct cody_compiler *c, struct cody_filter *filter);
/* As the step's first input, w. Defines its sizes and makes each panel a row of workgroups. */
void cody_filter_bind(struct cody_step *step, const struct cody_filter *filter);

#endif
