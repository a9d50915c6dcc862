/*
 * Where a language model's weights lie in the GPU's memory, and the recipe that puts them there.
 *
 * A matrix keeps its blocks' bits, in another order: [panels, blocks, words, 16 rows], so that a
 * cache line holds the same word of a panel's rows. Where a block is not whole words, its float16
 * scale lies apart, as [panels, blocks, 16 rows]. Each tensor's rows are padded to two panels.
 */
#ifndef CODY_WORKLOAD_LANGUAGE_WEIGHTS_H
#define CODY_WORKLOAD_LANGUAGE_WEIGHTS_H

#include "workload/language/network.h"
#include "workload/recipe/contents.h"

#define LM_ROW_MULTIPLE 32
#define LM_ALIGNMENT 256 /* of a slice, for any GLES */

/* A buffer, which each plan that uses it numbers for itself. */
struct lm_buffer {
    struct cody_binding binding;
    struct recipe_buffer recipe; /* of a weight */
};

/* A kernel's view of a type. A float type's blocks are eight weights. */
struct lm_format {
    const char *name, *glsl;
    int64_t block, words;
    int64_t first_half; /* of the words, in the file's block */
    int64_t scale_half; /* likewise, or -1 if no scale lies apart */
};

/* The rows of one or more tensors of one type. */
struct lm_matrix {
    struct lm_format format;
    struct lm_buffer *buffer;
    int64_t rows, blocks;
    int64_t words, halves; /* offsets */
};

struct lm_weights {
    struct ir_graph *graph;
    const struct gguf_file *file;
    struct ir_list buffers;
    struct lm_buffer *vectors; /* every norm and bias, as float32 */
};

struct lm_weights lm_weights_start(struct ir_graph *graph, const struct gguf_file *file);
struct lm_buffer *lm_weights_buffer(struct lm_weights *weights, const char *name);
struct lm_matrix lm_weights_matrix(struct lm_weights *weights, struct lm_buffer *buffer,
                                   const struct lm_part *parts, size_t count);
/* Each returns a place in `vectors`, in floats, which is a multiple of 4. */
int64_t lm_weights_vector(struct lm_weights *weights, const struct gguf_tensor *vector);
int64_t lm_weights_frequencies(struct lm_weights *weights, const struct lm_rotary *rotary);
/* Those of the parts' padded rows, one after the other, or -1 if none of them has any. */
int64_t lm_weights_biases(struct lm_weights *weights, const struct lm_part *parts, size_t count);
struct cody_reader lm_weights_recipe(const struct lm_weights *weights);

static inline int64_t lm_padded_rows(const struct gguf_tensor *matrix)
{
    return ir_round_up((int64_t)matrix->dims[1], LM_ROW_MULTIPLE);
}

#endif
