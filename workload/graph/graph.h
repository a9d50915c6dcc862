/*
 * The compiler's graph, which knows no file format. A value is one operation and the tensor that it
 * gives, with a fixed shape. Values never change, equal ones are made once, and each comes after
 * its operands. Front ends add them through build.h; a pass makes a new list of them from the old.
 */
#ifndef CODY_WORKLOAD_GRAPH_GRAPH_H
#define CODY_WORKLOAD_GRAPH_GRAPH_H

#include <setjmp.h>

#include "workload/graph/arena.h"
#include "workload/graph/function.h"

#define IR_MAX_OPERANDS 5u
#define IR_MAX_CONCAT 4u
#define IR_MAX_VIEW_RANK 16u
#define IR_MAX_VALUES 2000000u
#define IR_AXES 3u /* of a window. A tensor with fewer has leading ones of size 1. */

enum ir_op {
    /* What the host can compute too. Recipes store these numbers. */
    IR_SOURCE = 1, /* the model's tensor `number` */
    IR_LITERAL,    /* `bytes`, in the host's type. They are structure, and may reach the cloud. */
    IR_IOTA,       /* 0, 1, 2 and so on, in row-major order */
    IR_MAP,        /* `map` of operands of the value's own shape */
    IR_VIEW,       /* the elements that `view` picks, in row-major order */
    IR_CONCAT,     /* along the axis `number` */
    IR_PAD,        /* the first operand placed as `pad` says, amid the second, a scalar */
    IR_TAKE,       /* of [outer, n, inner] by [m] indices, which are clamped: [outer, m, inner] */
    IR_INVERT,     /* of [m] indices: for each place, 1 + the last that names it, or else 0 */
    IR_REDUCE,     /* of [m, n] by the function `number`: [m] */
    IR_LAST_CONSTANT_OP = IR_REDUCE,

    /* What only the GPU computes. */
    IR_INPUT,  /* `port` */
    IR_OUTPUT, /* `port` */
    IR_MATMUL, /* of [batch, rows, depth] and [batch or 1, depth, columns]; `product` */
    IR_CONV,   /* of [n, channels, 3 axes] and [outputs, inputs, 3 axes]; `product` */
    IR_WINDOW, /* `window` over [n, channels, 3 axes], with any filter as [channels, taps] */
    IR_KERNEL, /* `kernel`, which is written by hand */

    /* What passes add. */
    IR_WEIGHT, /* the constant `weight`, which the host computes and the GPU reads */
    IR_STORE,  /* its operand, in memory and in `layout` */
    IR_DOTS,   /* as IR_MATMUL, but only within the first operand of one IR_ATTEND; `number` */
    /*
     * `attention`: the softmax of [batch, queries, keys] times [batch, keys, size]. Any third
     * operand is a scalar, which replaces weights that are NaN.
     */
    IR_ATTEND,
    IR_OP_END,
};

/* Attributes are compared by their bytes, so none has padding. */
struct ir_map {
    int64_t function;
    const char *text; /* of a function that may fail */
};

/* Its axes are its own: none has size 1, and no two neighbours could be one. */
struct ir_view {
    int64_t rank, offset;
    struct ir_view_axis {
        int64_t size, stride;
    } axes[IR_MAX_VIEW_RANK];
};

/* Place p of an axis goes to before + p * spread, if the result has that place. */
struct ir_pad {
    int64_t before[CODY_MAX_RANK], spread[CODY_MAX_RANK];
};

enum ir_finish_activation {
    IR_ACTIVATE_RELU = 1,
    IR_ACTIVATE_CLAMP,      /* between the first parameter and the second */
    IR_ACTIVATE_LEAKY,      /* x * first, below 0 */
    IR_ACTIVATE_SIGMOID,    /* 1 / (1 + exp(-x)) */
    IR_ACTIVATE_SWISH,      /* x times that */
    IR_ACTIVATE_HARD_SWISH, /* x * clamp(x * first + second, 0, 1) */
    IR_ACTIVATE_DIVIDE,     /* x / first; only after a pool */
};

enum ir_residual {
    IR_RESIDUAL_BEFORE = 1, /* the activation */
    IR_RESIDUAL_AFTER,
    IR_RESIDUAL_GATE, /* before it, a factor for each channel of each image; only after a pool */
};

/*
 * What a product or a window does with its results, once the pass `absorb` has set it. Its last
 * operands are then parameters, and any residual to add. The parameters are [blocks, 4, 4]: for
 * each block of four channels a scale, a shift, and the activation's first and second.
 */
struct ir_finish {
    int64_t operands;   /* 0 if it does nothing */
    int64_t activation; /* enum ir_finish_activation, or 0 */
    int64_t residual;   /* enum ir_residual, or 0 */
    int64_t pools;      /* whether it ends with the maximum of each 2x2; only with IR_WINOGRAD */
};

/* Result p of an axis depends on the places p * stride + tap * dilation - pad. */
struct ir_window {
    int64_t kernel[IR_AXES], stride[IR_AXES], dilation[IR_AXES], pad[IR_AXES], out[IR_AXES];
    int64_t function; /* of IR_WINDOW: IR_ADD or IR_MAXIMUM, over the places that exist */
    struct ir_finish finish;
};

enum ir_method {
    IR_DIRECT,
    IR_PLANAR,      /* the same, from a row-major input of few channels */
    IR_INTERLEAVED, /* the same again, but the first operand has its channels last */
    IR_WINOGRAD,    /* the filter's taps are the 16 points of F(2x2, 3x3) */
};

struct ir_product {
    struct ir_window window; /* of IR_CONV, but for its finish */
    int64_t groups;          /* of IR_CONV */
    /*
     * 0 until the pass `tile`. After it the second operand is [panels, groups or batch, taps,
     * inputs rounded up to 4, 4 * width]: a panel is `width` blocks of four outputs.
     */
    int64_t width;
    int64_t method; /* of IR_CONV: enum ir_method */
};

/*
 * The body defines `void run(int i)`, which is called for each i below `invocations`, in any order.
 * It reads its operands as x0[], x1[] and so on, and reads and writes its result as y[]. All are
 * row-major arrays of float, int or uint, as ir_gpu_type says, and T is the type of x0. It may call
 * the functions in workload/kernels/math.
 */
struct ir_kernel {
    const char *name, *body;
    const char *defines; /* lines that come before the body */
    int64_t invocations;
    int64_t cleared; /* whether y[] has to start as zeros */
};

struct ir_attention {
    struct ir_view places; /* where each result lies in the value; blocks of four stay whole */
};

struct ir_port {
    const char *name;
    int64_t type, rank, dims[CODY_MAX_RANK]; /* as the caller sees it */
};

/*
 * Row-major if zeroed. Otherwise elements count as [outer, channels, inner], and lie as [outer,
 * blocks, inner, 4]: a block is four channels, and the last one's spare lanes are zero.
 */
struct ir_layout {
    int64_t channels, inner;
};

/* The part of the model that a value comes from. */
struct ir_origin {
    const char *label;  /* its kind, such as "Conv", which the cloud may see */
    const char *name;   /* the model's name for it, which stays on the device */
    const char *result; /* the model's name for the tensor that it makes, or NULL */
};

struct ir_value {
    struct ir_graph *graph;
    const struct ir_origin *origin; /* may be NULL */
    uint32_t id;                    /* above those of its operands */
    uint32_t position;              /* in the graph's list */
    bool constant;                  /* the host can compute it from the model's tensors */
    const uint8_t *elements;        /* of a constant, once ir_read has computed them */

    uint8_t op, type;
    unsigned operand_count;
    struct cody_shape shape;
    struct ir_value *operands[IR_MAX_OPERANDS];
    size_t attribute_size;
    union {
        const void *attribute;
        const int64_t *number;
        const uint8_t *bytes;
        const struct ir_map *map;
        const struct ir_view *view;
        const struct ir_pad *pad;
        const struct ir_port *port;
        const struct ir_product *product;
        const struct ir_window *window;
        const struct ir_kernel *kernel;
        const struct ir_attention *attention;
        struct ir_value *const *weight;
        const struct ir_layout *layout;
    };
};

struct ir_graph {
    struct cody_model_file *model;
    struct ir_list values;
    struct ir_list pinned; /* the sources that ir_read has looked at */

    /* A front end sets these as it goes, for the values that it adds next. */
    const struct ir_origin *origin;
    struct ir_value *guard; /* a scalar bool, or NULL. Where it is false, no ir_check fails. */
    /*
     * Under a guard, a check of constants is left to the front end, since they have to stay
     * constants and may never be reached. This constant, or NULL, says whether all of them pass.
     */
    struct ir_value *deferred;

    const struct cody_target *target; /* workload/target.h; set when the graph is compiled */
    const char *notice;               /* of a choice made for the user, or NULL */
    bool rounds_doubles;              /* the user has agreed that float64 is computed as float32 */
    bool stores_halves; /* and that layers' weights and results are rounded to float16 */

    struct cody_error *error;
    jmp_buf refused;
    struct ir_arena *arena;
    struct ir_table known, texts;
    uint32_t next_id;
    int64_t bytes_read; /* by ir_read */
};

/* The model may be NULL if no source is ever computed. */
struct ir_graph *ir_graph_new(struct cody_model_file *model);
void ir_graph_free(struct ir_graph *graph);
/* Calls `work`, and returns whether it came back without a refusal. It may be nested. */
bool ir_try(struct ir_graph *graph, void (*work)(struct ir_graph *, void *), void *context,
            struct cody_error *error);

/*
 * Returns the value with the draft's op, type, shape, operands and attribute, having validated and
 * added it if it is new. The attribute is copied. Front ends use build.h instead.
 */
struct ir_value *ir_emit(struct ir_graph *graph, const struct ir_value *draft);
/* The one copy of a text, for attributes. */
const char *ir_intern(struct ir_graph *graph, const char *text);

/* Drops the values that no output needs. Inputs stay. */
void ir_prune(struct ir_graph *graph);
/*
 * Runs a pass. `rewrite` gets each value in order, as a draft whose operands are already the new
 * ones, and returns its replacement: for no change, ir_emit of the draft.
 */
void ir_rewrite(struct ir_graph *graph,
                struct ir_value *(*rewrite)(struct ir_value *draft, const struct ir_value *old,
                                            void *context),
                void *context);

static inline int64_t ir_count(const struct ir_value *value)
{
    return cody_shape_count(&value->shape);
}

/* Whether it is a view that keeps every element in its place. */
bool ir_is_reshape(const struct ir_value *value);
/* Its elements, but for those that a broadcast repeats. */
int64_t ir_distinct_count(const struct ir_value *value);
/* Whether each of its elements is that number, as a literal of a float type. */
bool ir_is_number(const struct ir_value *value, double number);
/* What it is a reshape of, or else itself. */
struct ir_value *ir_unshaped(struct ir_value *value);

#define IR_SHAPE(...)                                                                              \
    ((struct cody_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
#define IR_SCALAR ((struct cody_shape){0})

/* These refuse a shape that is past the limits. */
void ir_require_shape(struct ir_graph *graph, const struct cody_shape *shape);
void ir_shape_append(struct ir_graph *graph, struct cody_shape *shape, int64_t size);
/* Checks an axis, which may count from the end. */
unsigned ir_checked_axis(struct ir_graph *graph, int64_t axis, unsigned rank);
/* NumPy's rule. */
struct cody_shape ir_shape_broadcast(struct ir_graph *graph, struct cody_shape one,
                                     struct cody_shape other);

#endif
