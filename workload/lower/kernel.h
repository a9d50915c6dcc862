/* A kernel's text in the making. */
#ifndef CODY_WORKLOAD_LOWER_KERNEL_H
#define CODY_WORKLOAD_LOWER_KERNEL_H

#include "workload/lower/index.h"
#include "workload/lower/step.h"
#include "workload/target.h"

struct lower_kernel {
    struct lower_program *program;
    struct lower_step *step;
    const struct cody_target *target;
    struct ir_graph *arena; /* which lasts only as long as the making */

    struct lower_block {
        const char *name, *element; /* of an array; NULL for words that lower_load reads */
        unsigned words;             /* that lower_load reads at once: those of a block */
        bool read_singly;           /* some load is of fewer */
        const char *base;           /* the uniform that holds `offset`, once that is chosen */
        int64_t offset;
    } blocks[CODY_DISPATCH_MAX_SLICES];
    bool reads_result;
    bool fixed_sizes;         /* see sizes.h */
    struct ir_table uniforms; /* from a key to the GLSL of its uniform */

    int64_t local;
    struct ir_list defines, functions;
};

/* "float", "int" or "uint"; and their vectors of four. */
const char *lower_scalar_type(unsigned type);
const char *lower_vector_type(unsigned type);

void lower_define(struct lower_kernel *k, const char *name, const char *text);
void lower_define_int(struct lower_kernel *k, const char *name, int64_t number);
/* As an ivec3 whose x is the last of the three. */
void lower_define_ivec3(struct lower_kernel *k, const char *name, const int64_t numbers[3]);
void lower_add_function(struct lower_kernel *k, const char *text);

/* Declares NAME[], an array of `element` that is the value's memory. */
void lower_bind_array(struct lower_kernel *k, const char *name, const char *element,
                      struct ir_value *value);
/* Defines STORE_Y1(i, v), which stores a single float of a result that is bound as blocks too. */
void lower_bind_elements_of_result(struct lower_kernel *k);
/* Defines LOAD_S(i) and STORE_S(i, v), for so many vec4s that a workgroup's invocations may share.
 */
void lower_bind_scratch(struct lower_kernel *k, int64_t vectors, bool is_half);
/* The element at a place, as it lies, of an input's, a weight's or a root's memory. */
const char *lower_load(struct lower_kernel *k, struct ir_value *value, struct lower_index place);
/* A statement that fails the run with the text, unless the int `ok` is true. */
const char *lower_check(struct lower_kernel *k, const char *ok, const char *text);

const char *lower_source(struct lower_kernel *k);

#endif
