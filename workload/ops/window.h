/* The sliding window of convolutions and pools, and the steps that prepare and run one. */
#ifndef CODY_WORKLOAD_OPS_WINDOW_H
#define CODY_WORKLOAD_OPS_WINDOW_H

#include "workload/compiler/node.h"
#include "workload/compiler/step.h"

/* Always three axes: a tensor with fewer has leading ones of size 1. */
#define CODY_AXES 3u

struct cody_window {
    unsigned first; /* the first axis that the tensor has */
    int64_t in[CODY_AXES], out[CODY_AXES], kernel[CODY_AXES];
    int64_t stride[CODY_AXES], dilation[CODY_AXES];
    int64_t pad[CODY_AXES], pad_end[CODY_AXES];
};

static inline int64_t cody_volume(const int64_t size[CODY_AXES])
{
    return size[0] * size[1] * size[2];
}

/* The input that one result depends on, along an axis. */
static inline int64_t cody_window_reach(const struct cody_window *window, unsigned axis)
{
    return (window->kernel[axis] - 1) * window->dilation[axis] + 1;
}

/* From a node's attributes. A convolution gives its filter's shape, and a pool NULL. */
struct cody_window cody_window_of(struct cody_compiler *c, const struct cody_node *node,
                                  const struct cody_shape *x, const struct cody_shape *filter);
struct cody_window cody_transposed_window_of(struct cody_compiler *c, const struct cody_node *node,
                                             const struct cody_shape *x,
                                             const struct cody_shape *filter);
/* The shape of the result. */
struct cody_shape cody_window_shape(struct cody_compiler *c, const struct cody_window *window,
                                    int64_t images, int64_t channels);

/*
 * A copy in blocks of four out of `channels`, of the size `out`, with zeros in its spare lanes and
 * around the input: place p of `in` goes to pad + p * stride. It is x itself if that is all so.
 */
const struct cody_value *cody_stage(struct cody_compiler *c, const struct cody_value *x,
                                    int64_t channels, const struct cody_window *placing);
/* The same without padding: rows of `inner` elements. `zeroed` is about the spare lanes. */
const struct cody_value *cody_in_blocks(struct cody_compiler *c, const struct cody_value *x,
                                        int64_t channels, int64_t inner, bool zeroed);

enum cody_window_kind {
    CODY_WINDOW_MAXIMUM,
    CODY_WINDOW_AVERAGE,
    CODY_WINDOW_AVERAGE_WITH_PADDING,
    CODY_WINDOW_WEIGHTED,
};

/* Slides the window over each channel. A weighted one takes a filter of channels by taps. */
struct cody_value *cody_slide(struct cody_compiler *c, const struct cody_value *x,
                              const struct cody_window *window, enum cody_window_kind kind,
                              const struct cody_value *filter);

#endif
