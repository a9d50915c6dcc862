/* A decoder as a GGUF file describes it: its sizes, and which tensor plays which part. */
#ifndef CODY_WORKLOAD_LANGUAGE_NETWORK_H
#define CODY_WORKLOAD_LANGUAGE_NETWORK_H

#include "workload/gguf/file.h"
#include "workload/graph/graph.h"

/* A matrix or a norm's gains, with its bias. Either is NULL if the model has none. */
struct lm_part {
    const struct gguf_tensor *weight, *bias;
};

struct lm_layer {
    struct lm_part attention_norm, feed_norm, query_norm, key_norm;
    struct lm_part qkv[3]; /* or only the first, if that holds all three */
    struct lm_part out, gate, up, down;
};

struct lm_rotary {
    int64_t size;     /* a head's, or 0 with learned positions */
    bool is_adjacent; /* neighbours make a pair, and not elements that are half of that apart */
    double gain;
    float *turns;                       /* of each pair, for each position */
    const struct gguf_tensor *divisors; /* of those, or NULL */
};

struct lm_network {
    const struct gguf_file *file;
    int64_t width, hidden, heads, kv_heads, head_size, vocabulary, context, layer_count;
    double epsilon;
    bool centres; /* layer norms, in place of root mean squares */
    struct lm_rotary rotary;
    const struct gguf_tensor *embedding, *positions, *output; /* the last may be the first */
    struct lm_part output_norm;
    struct lm_layer *layers;
};

/* Refuses through the graph, which owns the result. A context of 0 is the default. */
struct lm_network *lm_network_read(struct ir_graph *graph, const struct gguf_file *file,
                                   uint64_t context);

#endif
