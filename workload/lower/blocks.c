#include "workload/lower/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "workload/graph/build.h"
#include "workload/kernels/glsl.h"
#include "workload/lower/element.h"
#include "workload/lower/put.h"
#include "workload/lower/sizes.h"
#include "workload/lower/storage.h"
#include "workload/target.h"

static struct ir_layout layout_of(const struct lower_kernel *k, const struct ir_value *value)
{
    return k->program->fusion->layouts[value->position];
}

bool lower_is_stock(const struct lower_kernel *k)
{
    const struct ir_group *group = k->step->group;

    return ir_copy_of(group->root).source == group->anchor &&
           group->anchor->type == CODY_TYPE_FLOAT32;
}

static void add_place_of(struct lower_kernel *k, struct ir_layout blocks)
{
    lower_size(k, "OUT_BLOCKS", ir_ceil_div(blocks.channels, 4));
    lower_size(k, "INNER", blocks.inner);
    lower_add_function(k, "int place_of(int outer,int block,int inner){return "
                          "(outer*OUT_BLOCKS+block)*INNER+inner;}\n");
}

/* The root is in those blocks, or else `scatters` and is row-major. */
static void add_stock_put(struct lower_kernel *k, struct ir_layout blocks, bool scatters,
                          bool channels_last)
{
    lower_bind_result(k, true);
    if (lower_storage_of(k->program, k->step->group->root).type)
        lower_define(k, "STORE_Y1(i,v)", ""); /* what is narrow is never scattered */
    else
        lower_bind_elements_of_result(k);
    lower_size(k, "SKEW", k->program->fusion->shares[k->step->group->root->position].skew / 4);
    lower_size(k, "CHANNELS", blocks.channels);
    lower_size(k, "WHOLE_BLOCKS", scatters ? 0 : blocks.channels / 4);
    lower_flag(k, "SCATTERS", scatters);
    lower_size(k, "TO", blocks.channels * blocks.inner, channels_last ? 1 : blocks.inner,
               channels_last ? blocks.channels : 1);
    lower_add_function(k, CODY_GLSL_PUT);
}

static void add_put(struct lower_kernel *k)
{
    const struct ir_group *group = k->step->group;
    bool is_swapped = ir_copy_of(group->root).rows;

    if (lower_is_stock(k))
        return add_stock_put(
            k, ir_kernel_layout(group->anchor),
            is_swapped || !ir_layout_equal(layout_of(k, group->root), layout_of(k, group->anchor)),
            is_swapped);
    lower_put_block(k);
    lower_add_function(k, "void put_tile(int block,ivec2 at[TILE],T4 v[TILE]){\n"
                          "for(int t=0;t<TILE;t++)put(at[t].x,block,at[t].y,v[t]);\n}\n");
}

static void add_finish(struct lower_kernel *k, const struct ir_value *anchor)
{
    static const char *const activations[] = {"NONE",    "RELU",  "CLAMP",      "LEAKY",
                                              "SIGMOID", "SWISH", "HARD_SWISH", "DIVIDE"};
    const struct ir_finish *finish = &anchor->window->finish;
    struct ir_value *const *operands = anchor->operands + anchor->operand_count - finish->operands;

    if (!finish->operands)
        return lower_define(k, "finish(group,block,at,v)", "");
    lower_bind_blocks(k, "P", operands[0]);
    /* A stock kernel has the binding even if it never reads it. */
    if (finish->residual || lower_is_stock(k))
        lower_bind_blocks(k, "R", finish->residual ? operands[1] : anchor->operands[0]);
    else
        lower_define(k, "LOAD_R(i)", "vec4(0)");
    for (size_t i = 0; i < sizeof(activations) / sizeof(*activations); i++)
        lower_define_int(k, activations[i], (int64_t)i);
    lower_define_int(k, "BEFORE", IR_RESIDUAL_BEFORE);
    lower_define_int(k, "AFTER", IR_RESIDUAL_AFTER);
    lower_define_int(k, "GATE", IR_RESIDUAL_GATE);
    lower_define_int(k, "IS_POOL", !ir_has_filter(anchor));
    lower_size(k, "ACTIVATION", finish->activation);
    lower_size(k, "RESIDUAL", finish->residual);
    lower_add_function(k, CODY_GLSL_FINISH);
}

/* A kernel that stores whole blocks has them anyway, and one of a single result needs few. */
static void add_two_threads(struct lower_kernel *k, int64_t tile)
{
    if (tile == 1 || strstr(k->blocks[0].element, "vec4"))
        return lower_define(k, "take_two_threads()", "");
    lower_define(k, "Y", k->blocks[0].element);
    lower_add_function(k, k->target->glsl.two_threads);
}

void lower_start_blocks(struct lower_kernel *k, int64_t tile)
{
    struct ir_value *anchor = k->step->group->anchor;
    const char *vector = lower_vector_type(anchor->type);

    if (ir_has_filter(anchor))
        lower_bind_filter(k, anchor);
    if (ir_reads_elements(anchor))
        lower_bind_elements(k, "X", anchor->operands[0]);
    else
        lower_bind_blocks(k, "X", anchor->operands[0]);
    lower_define(k, "T4", vector);
    lower_define_int(k, "TILE", tile);
    add_place_of(k, ir_kernel_layout(anchor));
    add_finish(k, anchor);
    add_put(k);
    if (k->target->glsl.two_threads)
        add_two_threads(k, tile);
}

void lower_matmul(struct lower_kernel *k, const struct ir_value *anchor)
{
    const struct ir_value *filter = anchor->operands[1];
    int64_t rows = anchor->shape.dims[1], tile = ir_min(k->target->matmul_tile, rows);

    k->step->row_size = lower_panel_size(k->program, anchor->operands[1]);
    /* A filter that is computed as it is read needs the registers that a wider tile would take. */
    bool is_tall =
        rows >= TARGET_TALL_ROWS && anchor->product->width == TARGET_WARP && k->step->row_size;

    k->fixed_sizes = is_tall || !lower_is_stock(k) || !k->step->row_size;
    tile = tile > 1 && !k->fixed_sizes ? k->target->matmul_tile : tile;
    k->step->name = "matmul";
    k->local = is_tall ? TARGET_WORKGROUP : TARGET_WARP;
    k->step->groups[0] = ir_ceil_div(rows, is_tall ? tile * 2 * k->local / TARGET_WARP : tile);
    k->step->groups[1] = filter->shape.dims[0];
    k->step->groups[2] = filter->shape.dims[1];
    lower_start_blocks(k, tile);
    lower_size(k, "GROUPS", filter->shape.dims[1]);
    lower_size(k, "BLOCKS", ir_ceil_div(anchor->operands[0]->shape.dims[2], 4));
    lower_size(k, "WIDTH", anchor->product->width);
    lower_size(k, "ROWS", rows);
    lower_add_function(k, is_tall ? k->target->glsl.tall_matmul : k->target->glsl.matmul);
}

/* As an ivec3 whose x is the last of the three, each times its axis's stride. */
static void add_scaled(struct lower_kernel *k, const char *name, const int64_t numbers[IR_AXES],
                       const int64_t strides[IR_AXES])
{
    lower_size(k, name, numbers[2] * strides[2], numbers[1] * strides[1], numbers[0] * strides[0]);
}

void lower_add_window(struct lower_kernel *k, const int64_t in[IR_AXES], int64_t stride)
{
    const struct ir_value *anchor = k->step->group->anchor;
    const struct ir_window *window = anchor->window;
    int64_t strides[IR_AXES] = {stride * in[2] * in[1], stride * in[2], stride}, reach[IR_AXES];

    for (unsigned i = 0; i < IR_AXES; i++) {
        reach[i] = window->kernel[i] * window->dilation[i];
        ir_require(k->arena,
                   (reach[i] + labs(window->pad[i]) + (window->out[i] - 1) * window->stride[i]) *
                           strides[i] <=
                       INT32_MAX,
                   "the window is empty, or too large");
    }
    lower_define_bool(k, "DEEP", ir_window_is_deep(anchor));
    lower_divisor(k, "OUT_X", window->out[2]);
    lower_divisor(k, "OUT_Y", window->out[1]);
    add_scaled(k, "IN", in, strides);
    add_scaled(k, "STRIDE", window->stride, strides);
    add_scaled(k, "DILATION", window->dilation, strides);
    add_scaled(k, "PAD", window->pad, strides);
    if (anchor->op == IR_CONV)
        add_scaled(k, "REACH", reach, strides);
    lower_add_function(k, CODY_GLSL_WINDOW_PLACES);
}

/* For a kernel with an invocation for each vec4 of `count` elements in those blocks. */
static void run_for_each_block(struct lower_kernel *k, struct ir_layout blocks, int64_t count)
{
    int64_t vectors = ir_layout_vectors(blocks, count);

    k->local = TARGET_WORKGROUP;
    k->step->groups[0] = ir_ceil_div(vectors, k->local);
    lower_size(k, "INVOCATIONS", vectors);
    lower_divisor(k, "PIXELS", blocks.inner);
    lower_divisor(k, "BLOCKS", ir_ceil_div(blocks.channels, 4));
    lower_add_divide(k, vectors);
}

/* The commonest windows have their loops unrolled. Returns the rows that an invocation makes. */
static int64_t define_kernel(struct lower_kernel *k, const struct ir_value *anchor)
{
    const struct ir_window *window = anchor->window;
    int64_t size = window->kernel[2], step = window->stride[1];
    int64_t tile =
        size == 3 && step == 1 ? k->target->depthwise_tile : k->target->wide_depthwise_tile;
    bool is_square = !ir_window_is_deep(anchor) && window->kernel[1] == size;
    bool is_tiled = is_square && ir_has_filter(anchor) && (size == 3 || size == 5) && step <= 2 &&
                    window->dilation[1] == 1 && window->out[1] >= tile;

    if (is_tiled || (is_square && !ir_has_filter(anchor) &&
                     (window->function == IR_MAXIMUM ? size == 2 || size == 3 : size == 1)))
        lower_define_ivec3(k, "KERNEL", window->kernel);
    else
        lower_size(k, "KERNEL", size, window->kernel[1], window->kernel[0]);
    lower_define_int(k, "STEP", is_tiled ? step : 0);
    return is_tiled ? tile : 1;
}

void lower_window(struct lower_kernel *k, const struct ir_value *anchor)
{
    const struct ir_window *window = anchor->window;
    const int64_t *in = ir_window_input(anchor), tile = define_kernel(k, anchor);
    struct ir_layout tiles = ir_kernel_layout(anchor);

    k->step->name = ir_has_filter(anchor) ? "depthwise" : "pool";
    tiles.inner = window->out[0] * ir_ceil_div(window->out[1], tile) * window->out[2];
    lower_start_blocks(k, tile);
    run_for_each_block(k, tiles, anchor->shape.dims[0] * tiles.channels * tiles.inner);
    lower_add_window(k, in, 1);
    lower_size(k, "CHANNEL", ir_volume(in));
    lower_define_int(k, "WEIGHTED", ir_has_filter(anchor));
    lower_define_int(k, "MAXIMUM", window->function == IR_MAXIMUM);
    lower_define(k, "START", lower_identity(k->arena, window->function, anchor->type));
    lower_add_function(k, tile > 1 ? k->target->glsl.depthwise : CODY_GLSL_WINDOW);
}

bool lower_copy(struct lower_kernel *k)
{
    struct ir_value *root = k->step->group->root;
    struct ir_copy copy = ir_copy_of(root);
    struct ir_value *source = ir_stored_as(k->program->fusion, copy.source);
    struct ir_layout from = layout_of(k, source), to = layout_of(k, root);
    struct ir_layout blocks = from.channels ? from : to;
    /* The channels and the inner size, which a transposition has to have as its own. */
    struct ir_layout swapped = from.channels ? (struct ir_layout){copy.rows, copy.columns}
                                             : (struct ir_layout){copy.columns, copy.rows};

    if (source == root || root->type != CODY_TYPE_FLOAT32 || !from.channels == !to.channels ||
        (from.channels && lower_storage_of(k->program, root).type) ||
        !(source->op == IR_INPUT || k->program->fusion->rooted[source->position]) ||
        (copy.rows && !ir_layout_equal(ir_layout_of(swapped.channels, swapped.inner), blocks)))
        return false;
    blocks = copy.rows ? swapped : blocks;
    k->step->name = "copy";
    (from.channels ? lower_bind_blocks : lower_bind_elements)(k, "X", source);
    lower_define(k, "T4", "vec4");
    lower_define_int(k, "TILE", 1);
    lower_define_int(k, "BLOCKED", from.channels != 0);
    add_place_of(k, blocks);
    add_stock_put(k, blocks, from.channels, copy.rows);
    run_for_each_block(k, blocks, ir_count(root));
    if (!from.channels)
        lower_size(k, "FROM", blocks.channels * blocks.inner, copy.rows ? 1 : blocks.inner,
                   copy.rows ? blocks.channels : 1);
    lower_add_function(k, CODY_GLSL_COPY);
    return true;
}
