/* The dispatches that read a matrix: products, and lookups of a row. */
#ifndef CODY_WORKLOAD_LANGUAGE_PRODUCTS_H
#define CODY_WORKLOAD_LANGUAGE_PRODUCTS_H

#include "workload/language/program.h"

/* What becomes of a product's sums, after any bias. */
enum lm_ending {
    LM_STORED,
    LM_GELU,
    LM_GATED,  /* times the SiLU of what is in their place */
    LM_SWIGLU, /* the SiLU of the first half of the rows, times the second half */
};

/* How a token's product is cut along its depth, so that more invocations have work. */
struct lm_parts {
    int64_t count, span; /* in weights */
};

struct lm_product {
    const struct lm_matrix *matrix;
    int64_t first, rows; /* of the matrix; multiples of LM_ROW_MULTIPLE */
    struct lm_buffer *x, *y, *vectors;
    int64_t into, stride; /* the place of the first row's result, and the results in all */
    int64_t bias;         /* of the first row, among the vectors; or -1 */
    enum lm_ending ending;
    struct lm_parts parts; /* only for LM_STORED without a bias; zeroed for one */
};

/* For matrices of one depth, whose results lie together. */
struct lm_parts lm_parts_of(const struct lm_program *program, const struct lm_matrix *matrices,
                            size_t count);
void lm_multiply(struct lm_program *program, struct lm_product product);
/* Puts each token's row in the stream, or adds that of its position. */
void lm_look_up(struct lm_program *program, const struct lm_matrix *table, bool by_position,
                struct lm_buffer *stream);

#endif
