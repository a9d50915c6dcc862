/* Tracks what a call holds, so that it can fail when memory runs out (base/unwind.h). */
#ifndef CODY_LIB_UNWIND_H
#define CODY_LIB_UNWIND_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/unwind.h"

struct lib_scope {
    jmp_buf unwound;
    struct cody_undo *steps; /* the latest first */
    /* A hash set of the blocks that the call has allocated and not freed. */
    void **slots;
    size_t capacity, used, live;
    bool keeps_all; /* its blocks may be in a handle by now, so a failure frees none */
    struct lib_scope *outer;
};

/* Makes it this thread's scope. The caller then sets `unwound`. */
void lib_scope_enter(struct lib_scope *scope);
/* What is still allocated or held is the caller's from here on. */
void lib_scope_leave(struct lib_scope *scope);
/* NULL outside a call. */
struct lib_scope *lib_scope_current(void);

#endif
