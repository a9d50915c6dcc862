/* Whole-number arithmetic in a JSON plan's texts, over its defines and loop variables. */
#ifndef CODY_WORKLOAD_JSON_EXPRESSION_H
#define CODY_WORKLOAD_JSON_EXPRESSION_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define CODY_MAX_EXPRESSION 256u /* bytes */
#define CODY_MAX_VARIABLES 256u

struct cody_variable {
    const char *name;
    int64_t value;
    const char *real; /* its spelling, if that has a point or an exponent */
    bool is_fraction; /* then it has no `value` */
};

struct cody_scope {
    struct cody_variable variables[CODY_MAX_VARIABLES];
    size_t count;
};

/* The length of the C identifier that the text starts with. */
size_t cody_identifier_length(const char *text);
/* The latest of that name, or NULL. */
const struct cody_variable *cody_scope_find(const struct cody_scope *scope, const char *name,
                                            size_t length);
/* As in C, but an overflow is an error. */
bool cody_expression_evaluate(const char *text, const struct cody_scope *scope, int64_t *value,
                              struct cody_error *error);

#endif
