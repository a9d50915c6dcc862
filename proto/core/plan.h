/*
 * A plan is a workload without its data: buffers, kernels as source text, and dispatches in order.
 * Its digest is the SHA-256 of its bytes. docs/formats.md gives the encoding.
 */
#ifndef CODY_PROTO_CORE_PLAN_H
#define CODY_PROTO_CORE_PLAN_H

#include "proto/core/binding.h"

#define CODY_PLAN_MAGIC 0x4e414c5059444f43ull /* "CODYPLAN" */
#define CODY_PLAN_VERSION 2u
#define CODY_PLAN_MAX_SIZE (32u << 20)
#define CODY_PLAN_MAX_BUFFERS 8192u
#define CODY_PLAN_MAX_KERNELS 4096u
#define CODY_PLAN_MAX_DISPATCHES 65536u
#define CODY_PLAN_MAX_MEMORY (3ull << 30)    /* all buffers; a GPU address space has under 4 GiB */
#define CODY_PLAN_MAX_MORE_SLICES (1u << 17) /* the `more_slices` of all dispatches */
#define CODY_KERNEL_MAX_SOURCE (1u << 20)
#define CODY_TARGET_MAX_NAME 15u

/* What Mesa offers on every GPU that is served. */
#define CODY_DISPATCH_MAX_SLICES 8u
#define CODY_DISPATCH_MAX_GROUPS 65535u
#define CODY_OPENCL_MAX_SLICES 64u
#define CODY_OPENCL_MAX_THREADS 0xffffffffu /* in a dispatch, and past an axis's offset */
#define CODY_DISPATCH_MAX_LOCAL 256u
#define CODY_SLICE_MAX_SIZE (128u << 20)
#define CODY_DISPATCH_MAX_ARGUMENTS 64u
#define CODY_ARGUMENT_MAX_VALUE 128u        /* bytes, as of a long16 */
#define CODY_ARGUMENT_MAX_LOCAL (32u << 10) /* bytes */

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

/* Starts a line of GLSL that goes on with "LINE FILE": where the next line was written. */
#define CODY_GLSL_ORIGIN "//#line "

/* The options of clBuildProgram that can travel. Their places here are stored. */
#define CODY_BUILD_OPTIONS                                                                         \
    "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-single-precision-constant", "-cl-denorms-are-zero",     \
        "-cl-opt-disable", "-cl-mad-enable", "-cl-no-signed-zeros",                                \
        "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math", "-w",    \
        "-Werror"

#define CODY_BUILD_OPTION_COUNT (sizeof((const char *[]){CODY_BUILD_OPTIONS}) / sizeof(char *))

struct cody_kernel {
    uint8_t language;
    const char *name;
    const char *source; /* OpenCL kernels with the same pointer share one copy in the plan */
    uint32_t options;   /* a bit for each of CODY_BUILD_OPTIONS */
};

enum cody_slice_use {
    CODY_SLICE_READ = 1 << 0,
    CODY_SLICE_WRITTEN = 1 << 1,
};

/* Part of a buffer. In GLSL, a dispatch's slice number N is the storage block at binding N. */
struct cody_slice {
    uint32_t buffer;
    uint32_t offset;
    uint32_t size;
    uint8_t use;
};

/*
 * An OpenCL dispatch has an argument for each of its kernel's parameters, in their order.
 * A GLSL dispatch has only values, and its argument number N is the uniform at location N.
 */
enum cody_argument_kind {
    CODY_ARGUMENT_BUFFER = 1, /* __global or __constant: the dispatch's next slice */
    CODY_ARGUMENT_VALUE,      /* a scalar or a vector */
    CODY_ARGUMENT_LOCAL,      /* __local memory */
    CODY_ARGUMENT_LAST = CODY_ARGUMENT_LOCAL,
};

struct cody_argument {
    uint8_t kind;
    uint8_t type;         /* of a value's elements */
    uint32_t size;        /* in bytes, of a value or of local memory */
    const uint8_t *bytes; /* a value's, not aligned */
};

struct cody_dispatch {
    const char *layer; /* the label of the layer that starts here; NULL within a layer */
    uint32_t kernel;
    uint32_t groups[3];
    uint32_t local[3]; /* zeros where the source states it, as GLSL does */
    uint32_t slice_count;
    struct cody_slice slices[CODY_DISPATCH_MAX_SLICES];
    uint32_t argument_count;
    uint32_t arguments_size;
    const uint8_t *arguments; /* encoded, for cody_argument_decode */
    /* Only in OpenCL. */
    struct cody_slice *more_slices; /* those past CODY_DISPATCH_MAX_SLICES */
    uint32_t dimensions;            /* get_work_dim; 0 leaves out the last axes of one thread */
    uint32_t offsets[3];            /* get_global_offset */
};

static inline const struct cody_slice *cody_dispatch_slice(const struct cody_dispatch *dispatch,
                                                           uint32_t index)
{
    return index < CODY_DISPATCH_MAX_SLICES
               ? &dispatch->slices[index]
               : &dispatch->more_slices[index - CODY_DISPATCH_MAX_SLICES];
}

static inline struct cody_slice *cody_dispatch_edit_slice(struct cody_dispatch *dispatch,
                                                          uint32_t index)
{
    return (struct cody_slice *)cody_dispatch_slice(dispatch, index);
}

/* The length of its `more_slices`. */
static inline uint32_t cody_dispatch_more_slices(const struct cody_dispatch *dispatch)
{
    return dispatch->slice_count > CODY_DISPATCH_MAX_SLICES
               ? dispatch->slice_count - CODY_DISPATCH_MAX_SLICES
               : 0;
}

struct cody_plan {
    uint32_t buffer_count;
    uint32_t kernel_count;
    uint32_t dispatch_count;
    struct cody_plan_buffer *buffers;
    struct cody_kernel *kernels;
    struct cody_dispatch *dispatches;
    uint32_t version;             /* to encode, 0 is the latest */
    const uint8_t *recipe_digest; /* or NULL; the recipe is in the annex */
    /* One OpenCL source and nothing else, which a cloud answers with compiled.h and no dry run. */
    bool compile_only;
    /* What the compiler lowered it for. NULL for Malis, whose plans came first, or for no GPU. */
    const char *target;
};

/* The refusal of such a plan, by those who make or read recordings. */
#define CODY_PLAN_ONLY_COMPILED "this plan is only a request to compile, and has nothing to run"

enum cody_plan_field {
    CODY_PLAN_FIELD_RECIPE = 1,
    CODY_PLAN_FIELD_COMPILE_ONLY,
    CODY_PLAN_FIELD_MORE_SLICES,
    CODY_PLAN_FIELD_TARGET,
    CODY_PLAN_FIELDS = CODY_PLAN_FIELD_TARGET,
};

enum cody_kernel_field {
    CODY_KERNEL_FIELD_OPTIONS = 1,
    CODY_KERNEL_FIELD_SOURCE_OF,
    CODY_KERNEL_FIELDS = CODY_KERNEL_FIELD_SOURCE_OF,
};

enum cody_dispatch_field {
    CODY_DISPATCH_FIELD_DIMENSIONS = 1,
    CODY_DISPATCH_FIELD_OFFSETS,
    CODY_DISPATCH_FIELDS = CODY_DISPATCH_FIELD_OFFSETS,
};

/* Whether the bytes start as a plan of any version does. */
bool cody_is_plan(const void *data, size_t size);
/* How many of a file's bytes are the plan; the rest is its annex. All, if that cannot be told. */
size_t cody_plan_extent(const void *file, size_t size);
/* Decodes all but a plan's three arrays. Returns NULL, or what is wrong. */
const char *cody_plan_peek(struct cody_plan *plan, const void *data, size_t size);
/* Whether the bytes are a plan with a sound header that has `compile_only`. */
bool cody_plan_is_compile_only(const void *data, size_t size);
/* The bytes of memory that decoding needs: at most 16 MiB, whatever the data. */
size_t cody_plan_memory(const void *data, size_t size);
/*
 * Decodes and checks a plan. Its arrays go into `memory`, which is aligned as by malloc, and its
 * texts point into `data`. Returns NULL, or what is wrong.
 */
const char *cody_plan_decode(struct cody_plan *plan, const void *data, size_t size, void *memory);
void cody_plan_encode(struct cody_writer *writer, const struct cody_plan *plan);
/* The length of all its dispatches' `more_slices`. */
uint32_t cody_plan_more_slices(const struct cody_plan *plan);

void cody_argument_encode(struct cody_writer *writer, const struct cody_argument *argument);
/* Cannot fail on the `argument_count` arguments of a decoded dispatch. */
bool cody_argument_decode(struct cody_reader *reader, struct cody_argument *argument);

/* Of a decoded plan, whose kernels are all in one language. */
static inline enum cody_language cody_plan_language(const struct cody_plan *plan)
{
    return plan->kernels[0].language;
}

/* The bytes to allocate for a buffer: its tensor's, in one or more whole CODY_SLICE_ALIGNMENTs. */
uint64_t cody_plan_buffer_size(const struct cody_plan_buffer *buffer);

#endif
