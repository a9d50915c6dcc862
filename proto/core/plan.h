/*
 * A plan is a workload without its data: buffers, kernels as source text, and dispatches in order.
 * Its digest is the SHA-256 of its bytes. docs/models.md gives the encoding.
 */
#ifndef CODY_PROTO_CORE_PLAN_H
#define CODY_PROTO_CORE_PLAN_H

#include "proto/core/binding.h"

#define CODY_PLAN_VERSION 1u
#define CODY_PLAN_MAX_SIZE (32u << 20)
#define CODY_PLAN_MAX_BUFFERS 8192u
#define CODY_PLAN_MAX_KERNELS 4096u
#define CODY_PLAN_MAX_DISPATCHES 65536u
#define CODY_PLAN_MAX_MEMORY (3ull << 30) /* all buffers; a GPU address space has under 4 GiB */
#define CODY_KERNEL_MAX_SOURCE (1u << 20)

/* What Mesa offers on a Mali. */
#define CODY_DISPATCH_MAX_SLICES 8u
#define CODY_DISPATCH_MAX_GROUPS 65535u
#define CODY_DISPATCH_MAX_LOCAL 256u
#define CODY_SLICE_MAX_SIZE (128u << 20)

/* Slices start at multiples of this, and buffers are allocated in them, so that vec4s fit. */
#define CODY_SLICE_ALIGNMENT 16u

struct cody_plan_buffer {
    struct cody_binding binding;
    const uint8_t *bytes; /* a constant's; otherwise NULL */
};

enum cody_language {
    CODY_LANGUAGE_GLSL = 1, /* GLSL ES 3.10 */
    CODY_LANGUAGE_OPENCL,   /* OpenCL C; the kernel's name is its entry point */
    CODY_LANGUAGE_LAST = CODY_LANGUAGE_OPENCL,
};

struct cody_kernel {
    uint8_t language;
    const char *name;
    const char *source;
};

enum cody_slice_use {
    CODY_SLICE_READ = 1 << 0,
    CODY_SLICE_WRITTEN = 1 << 1,
};

/* Part of a buffer. A dispatch's slice number N is its kernel's storage block at binding N. */
struct cody_slice {
    uint32_t buffer;
    uint32_t offset;
    uint32_t size;
    uint8_t use;
};

struct cody_dispatch {
    const char *layer; /* the label of the layer that starts here; NULL within a layer */
    uint32_t kernel;
    uint32_t groups[3];
    uint32_t local[3]; /* zeros where the source states it, as GLSL does */
    uint32_t slice_count;
    struct cody_slice slices[CODY_DISPATCH_MAX_SLICES];
};

struct cody_plan {
    uint32_t buffer_count;
    uint32_t kernel_count;
    uint32_t dispatch_count;
    struct cody_plan_buffer *buffers;
    struct cody_kernel *kernels;
    struct cody_dispatch *dispatches;
};

/* Whether the bytes start as a plan of any version does. */
bool cody_is_plan(const void *data, size_t size);
/* The bytes of memory that decoding needs: at most 16 MiB, whatever the data. */
size_t cody_plan_memory(const void *data, size_t size);
/*
 * Decodes and checks a plan. Its arrays go into `memory`, which is aligned as by malloc, and its
 * texts point into `data`. Returns NULL, or what is wrong.
 */
const char *cody_plan_decode(struct cody_plan *plan, const void *data, size_t size, void *memory);
void cody_plan_encode(struct cody_writer *writer, const struct cody_plan *plan);

/* The bytes to allocate for a buffer: its tensor's, rounded up to CODY_SLICE_ALIGNMENT. */
uint64_t cody_plan_buffer_size(const struct cody_plan_buffer *buffer);

#endif
