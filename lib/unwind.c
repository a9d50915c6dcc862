#include "lib/unwind.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 64u
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull

/* The linker's --wrap sends every free in cody's own code here, so that the scope sees it. */
void __wrap_free(void *block);
void __real_free(void *block);

/* Under another model, a thread's first use would allocate, and glibc aborts if that fails. */
static _Thread_local struct lib_scope *current __attribute__((tls_model("initial-exec")));
static const char vacated; /* its address marks a slot whose block has been freed */

/* The slot that holds the block, or else the empty one at which the search ends. */
static void **find(const struct lib_scope *scope, uintptr_t block)
{
    size_t at = (size_t)(block * GOLDEN_RATIO >> 32);

    while (scope->slots[at &= scope->capacity - 1] && (uintptr_t)scope->slots[at] != block)
        at++;
    return &scope->slots[at];
}

static bool holds_block(const void *slot)
{
    return slot && slot != &vacated;
}

static bool forget(struct lib_scope *scope, uintptr_t block)
{
    void **slot = scope->live ? find(scope, block) : NULL;

    if (!slot || !*slot)
        return false;
    *slot = (void *)&vacated;
    scope->live--;
    return true;
}

void cody_unwind_reserve(void)
{
    struct lib_scope *scope = current;

    if (!scope || 2 * (scope->used + 1) <= scope->capacity)
        return;
    void **old = scope->slots;
    size_t old_capacity = scope->capacity, capacity = FIRST_CAPACITY;

    while (capacity < 4 * scope->live)
        capacity *= 2;
    void **slots = calloc(capacity, sizeof(*slots));

    if (!slots)
        cody_out_of_memory();
    scope->slots = slots;
    scope->capacity = capacity;
    scope->used = scope->live;
    for (size_t i = 0; i < old_capacity; i++)
        if (holds_block(old[i]))
            *find(scope, (uintptr_t)old[i]) = old[i];
    __real_free(old);
}

/* A block from before the call stays its owner's when it grows. */
void cody_unwind_track(uintptr_t old, void *block)
{
    struct lib_scope *scope = current;

    if (!scope || scope->keeps_all || (old && !forget(scope, old)))
        return;
    *find(scope, (uintptr_t)block) = block;
    scope->used++;
    scope->live++;
}

void __wrap_free(void *block)
{
    if (current && block)
        forget(current, (uintptr_t)block);
    __real_free(block);
}

void cody_undo_add(struct cody_undo *step, void (*run)(void *what), void *what)
{
    if (!current)
        return;
    *step = (struct cody_undo){run, what, current->steps};
    current->steps = step;
}

void cody_undo_drop(struct cody_undo *step)
{
    if (!current)
        return;
    struct cody_undo **link = &current->steps;

    while (*link && *link != step)
        link = &(*link)->next;
    if (*link)
        *link = step->next;
}

/* The steps run while the frames that they lie in are still there. */
void cody_unwind(void)
{
    struct lib_scope *scope = current;

    if (!scope)
        return;
    for (struct cody_undo *step; (step = scope->steps);) {
        scope->steps = step->next;
        step->run(step->what);
    }
    for (size_t i = 0; i < scope->capacity; i++) {
        if (!holds_block(scope->slots[i]))
            continue;
        explicit_bzero(scope->slots[i], malloc_usable_size(scope->slots[i]));
        __wrap_free(scope->slots[i]);
    }
    longjmp(scope->unwound, 1);
}

void lib_scope_enter(struct lib_scope *scope)
{
    *scope = (struct lib_scope){.outer = current};
    current = scope;
}

void lib_scope_leave(struct lib_scope *scope)
{
    __real_free(scope->slots);
    current = scope->outer;
}

struct lib_scope *lib_scope_current(void)
{
    return current;
}
