/* The plan of the VM's tests. */
#ifndef CODY_TESTS_VM_PLANS_H
#define CODY_TESTS_VM_PLANS_H

#include <stdbool.h>

#include "base/memory.h"

enum {
    PLAN_INPUT,
    PLAN_WEIGHT,
    PLAN_SCRATCH,
    PLAN_OUTPUT,
    PLAN_CONSTANT,
    PLAN_BUFFERS
};

struct plan_shape {
    unsigned jobs;
    unsigned groups[3];     /* of each job */
    unsigned shared_floats; /* 0 for no shared variable */
    unsigned weight_mib;    /* 0 for a small weight */
    unsigned constant_size;
    const char *extra_source; /* the second line of each kernel */
    bool ends_badly;          /* the last dispatch lacks a buffer */
};

void plan_make(struct cody_buffer *bytes, const struct plan_shape *shape);

#endif
