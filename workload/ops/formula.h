/*
 * Applies a formula to every element of up to three broadcast operands. Constants are computed at
 * once; otherwise the formula fuses into the step that made an operand, or else gets a step.
 */
#ifndef CODY_WORKLOAD_OPS_FORMULA_H
#define CODY_WORKLOAD_OPS_FORMULA_H

#include "workload/compiler/value.h"

/* The formulas that the host computes too: those of shape arithmetic, and of preparing weights. */
enum cody_fold {
    CODY_FOLD_NEVER,
    CODY_FOLD_SAME,
    CODY_FOLD_ADD,
    CODY_FOLD_SUB,
    CODY_FOLD_MUL,
    CODY_FOLD_DIV,
    CODY_FOLD_MOD,
    CODY_FOLD_FMOD,
    CODY_FOLD_POW,
    CODY_FOLD_MIN,
    CODY_FOLD_MAX,
    CODY_FOLD_NEG,
    CODY_FOLD_ABS,
    CODY_FOLD_SQRT,
    CODY_FOLD_FLOOR,
    CODY_FOLD_CEIL,
    CODY_FOLD_EQUAL,
    CODY_FOLD_LESS,
    CODY_FOLD_GREATER,
    CODY_FOLD_NOT,
    CODY_FOLD_WHERE,
    CODY_FOLD_DEQUANTISE, /* (a - c) * b */
};

struct cody_formula {
    const char *glsl; /* an expression of a, b and c, which is converted to the result's type */
    enum cody_fold fold;
    const char *helper; /* a function that it calls */
};

/* These take operands of any type, and compute in float. */
extern const struct cody_formula cody_float_add, cody_float_sub, cody_float_mul, cody_float_div;

double cody_fold(enum cody_fold fold, double a, double b, double c);

struct cody_operands {
    const struct cody_value *values[3]; /* up to the first NULL */
};

/*
 * An operand that is not shared may be overwritten. So an operator that reads a value again
 * afterwards marks it as shared first.
 */
struct cody_value *cody_apply_to(struct cody_compiler *c, struct cody_formula formula,
                                 unsigned type, struct cody_operands operands);
#define cody_apply(c, formula, type, ...)                                                          \
    cody_apply_to(c, formula, type, (struct cody_operands){{__VA_ARGS__}})
#define CODY_FORMULA(text) ((struct cody_formula){.glsl = (text)})

#endif
