/*
 * One compilation: its memory, which is freed all at once, and its refusals. A refusal does not
 * return but unwinds to cody_compile, so that an operator reads like its specification.
 */
#ifndef CODY_WORKLOAD_COMPILER_COMPILER_H
#define CODY_WORKLOAD_COMPILER_COMPILER_H

#include <inttypes.h>
#include <setjmp.h>

#include "workload/files/onnx.h"
#include "workload/workload.h"

/* Of pointers. Empty when zeroed. */
struct cody_list {
    void **items;
    size_t count;
};

struct cody_compiler {
    struct cody_onnx *onnx;
    const struct cody_workload_options *options;
    int64_t opset;
    void *names; /* graph.c's tree */

    const Onnx__NodeProto *node; /* being compiled, if any */
    const char *next_layer;      /* the label with which the next step starts a layer */
    uint32_t layer_count;
    struct cody_list steps;
    struct cody_list ports; /* the storage of each input and output */
    const char *notice;

    struct cody_allocation *allocations;
    size_t allocated;
    struct cody_error *error;
    jmp_buf refused;
};

_Noreturn void cody_refuse(struct cody_compiler *c, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define cody_require(c, condition, ...) ((condition) ? (void)0 : cody_refuse(c, __VA_ARGS__))

/* Zeroed. */
void *cody_new(struct cody_compiler *c, size_t count, size_t size) __attribute__((returns_nonnull));
const char *cody_text(struct cody_compiler *c, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
const char *cody_vtext(struct cody_compiler *c, const char *format, va_list args)
    __attribute__((format(printf, 2, 0), returns_nonnull));
void cody_list_add(struct cody_compiler *c, struct cody_list *list, void *item);
void cody_compiler_free(struct cody_compiler *c);

/* For a >= 0 and b > 0. */
static inline int64_t cody_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t cody_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t cody_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
