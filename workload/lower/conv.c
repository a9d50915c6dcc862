/* The grids and the sizes of conv.glsl and winograd.glsl. */
#include <string.h>

#include "workload/graph/build.h"
#include "workload/lower/blocks.h"
#include "workload/lower/sizes.h"
#include "workload/lower/split.h"
#include "workload/lower/storage.h"
#include "workload/passes/passes.h"
#include "workload/target.h"

#define POINTS 16
#define MIN_CHUNK 16 /* patches */
#define MAX_CHUNK 28
#define ROUND_SIZE 512    /* patches times panels, by which a workgroup's work is measured */
#define MIN_UNIT_PANELS 8 /* with fewer, transforming the inputs again for each costs too much */
#define MAX_UNIT_PANELS 16
/* Enough workgroups to fill a GPU, and few enough that their scratch memory stays small. */
#define MIN_WORKGROUPS 16
#define MAX_WORKGROUPS 64
#define SCRATCH_SIZE (4 << 20)

static bool leaves_input(const struct ir_window *window, const int64_t in[IR_AXES])
{
    for (unsigned i = 0; i < IR_AXES; i++)
        if (window->pad[i] > 0 ||
            (window->out[i] - 1) * window->stride[i] - window->pad[i] + ir_window_reach(window, i) >
                in[i])
            return true;
    return false;
}

static void add_input(struct lower_kernel *k, const struct ir_value *anchor, const int64_t *in)
{
    enum ir_method method = anchor->product->method;
    int64_t inputs = anchor->operands[0]->shape.dims[method == IR_INTERLEAVED ? 1 + IR_AXES : 1] /
                     anchor->product->groups;

    lower_add_window(k, in, method == IR_INTERLEAVED ? inputs : 1);
    /* Halves that stay so until they are used take fewer registers. */
    lower_define(k, "X4",
                 lower_storage_of(k->program, anchor->operands[0]).type == CODY_TYPE_FLOAT16
                     ? "mediump vec4"
                     : "T4");
    lower_define_int(k, "PLANES", method == IR_DIRECT ? 0 : inputs);
    lower_size(k, "CHANNEL", method == IR_INTERLEAVED ? 1 : ir_volume(in));
    lower_size(k, "GROUP_SIZE",
               (method == IR_DIRECT ? ir_ceil_div(inputs, 4) : inputs) * ir_volume(in));
}

struct variant {
    int64_t tile;
    bool is_padded, is_pointwise;
};

static struct variant choose_variant(const struct lower_kernel *k, const struct ir_value *anchor)
{
    const struct ir_window *window = anchor->window;
    const int64_t *in = ir_window_input(anchor);
    const struct cody_target *target = k->target;
    bool is_planar = ir_reads_elements(anchor);

    /* Narrow panels are rare, so they have just the kernel that checks its bounds. */
    if (anchor->product->width < (is_planar ? target->planar_width : TARGET_CONV_WIDTH))
        return (struct variant){ir_volume(window->out) < target->conv_tile ? 1 : target->conv_tile,
                                true, false};
    if (is_planar || leaves_input(window, in))
        return (struct variant){is_planar ? target->planar_tile : target->conv_tile,
                                leaves_input(window, in), false};
    bool is_pointwise =
        ir_volume(window->kernel) == 1 && !memcmp(in, window->out, sizeof(window->out));

    return (struct variant){is_pointwise && lower_is_stock(k) ? target->product_tile
                                                              : target->conv_tile,
                            false, is_pointwise};
}

void lower_conv(struct lower_kernel *k, const struct ir_value *anchor)
{
    const struct ir_product *product = anchor->product;
    const struct ir_value *filter = anchor->operands[1];
    const int64_t *in = ir_window_input(anchor);
    int64_t pixels = ir_volume(product->window.out), panels = filter->shape.dims[0];
    int64_t panel_size = lower_panel_size(k->program, anchor->operands[1]),
            images = anchor->shape.dims[0];
    struct variant variant = choose_variant(k, anchor);
    int64_t lanes = ir_ceil_div(pixels, variant.tile);
    int64_t row_panels = panel_size ? ir_min(panels, lower_rows_in_slice(panel_size)) : panels;
    int64_t invocations = lanes * images * product->groups; /* for each panel */

    k->step->name = "conv";
    k->local = TARGET_WORKGROUP;
    k->step->groups[0] = ir_ceil_div(invocations * row_panels, k->local);
    k->step->groups[1] = ir_ceil_div(panels, row_panels);
    k->step->row_size = row_panels * panel_size;
    lower_start_blocks(k, variant.tile);
    lower_add_divide(k, ir_max(invocations * panels, pixels));
    add_input(k, anchor, in);
    lower_define_int(k, "WIDTH", product->width);
    lower_define_bool(k, "PADDED", variant.is_padded);
    lower_define_bool(k, "POINTWISE", variant.is_pointwise);
    lower_divisor(k, "LANES", lanes);
    lower_divisor(k, "IMAGES", images);
    lower_divisor(k, "GROUPS", product->groups);
    /* The last run of pixels overlaps the one before. */
    lower_size(k, "OFFSETS", ir_min(lanes, pixels - lanes), ir_min(2 * lanes, pixels - lanes),
               pixels - lanes);
    lower_size(k, "INVOCATIONS", invocations * panels);
    lower_size(k, "ROW_INVOCATIONS", invocations * row_panels);
    lower_size(k, "ROW_PANELS", row_panels);
    lower_size(k, "TAP_SIZE", filter->shape.dims[3] * product->width);
    lower_size(k, "PANEL_SIZE", ir_count(filter) / 4 / panels / product->groups);
    lower_add_function(k, k->target->glsl.conv);
}

/* The invocations across a chunk that leave the fewest idle in the last. */
static int64_t choose_lanes(int64_t patches, int64_t tile)
{
    int64_t needed = ir_ceil_div(patches, tile), best = ir_min(needed, MIN_CHUNK / tile);

    for (int64_t lanes = MIN_CHUNK / tile + 1; lanes <= MAX_CHUNK / tile; lanes++)
        if (20 * ir_round_up(needed, lanes) < 19 * ir_round_up(needed, best))
            best = lanes;
    return best;
}

static int64_t choose_workgroups(int64_t units, int64_t unit_size, int64_t unit_rounds)
{
    int64_t count = ir_max(MIN_WORKGROUPS, ir_min(MAX_WORKGROUPS, SCRATCH_SIZE / unit_size));
    int64_t turns = ir_min(ir_ceil_div(units, count), ir_max(1, 2 * IR_MAX_LOOP / unit_rounds));

    return ir_ceil_div(units, turns);
}

void lower_winograd(struct lower_kernel *k, const struct ir_value *anchor)
{
    const struct ir_window *window = anchor->window;
    const int64_t *in = ir_window_input(anchor), *filter = anchor->operands[1]->shape.dims;
    int64_t panels = filter[0], groups = filter[1], blocks = filter[3] / 4;
    int64_t tile = k->target->product_tile;
    int64_t across = ir_ceil_div(window->out[2], 2);
    int64_t patches = across * ir_ceil_div(window->out[1], 2), lanes = choose_lanes(patches, tile);
    int64_t chunk = lanes * tile, chunks = ir_ceil_div(patches, chunk);
    int64_t parts = chunks * groups * anchor->shape.dims[0];
    bool is_ample = parts * ir_ceil_div(panels, MAX_UNIT_PANELS) >= MIN_WORKGROUPS;
    int64_t ranges = ir_ceil_div(panels, is_ample ? MAX_UNIT_PANELS : MIN_UNIT_PANELS);
    int64_t unit_panels = ir_ceil_div(panels, ranges);
    int64_t unit_size = POINTS * chunk * (blocks + TARGET_CONV_WIDTH * unit_panels) * 16;
    int64_t rounds = ir_ceil_div(POINTS * chunk * unit_panels, ROUND_SIZE) * (blocks + 2);

    k->step->name = "winograd";
    k->local = k->target->winograd_workgroup;
    k->step->most_groups[0] = choose_workgroups(parts * ranges, unit_size, rounds);
    /* Where it will be split, a workgroup takes one unit, so that each dispatch has many. */
    k->step->groups[0] =
        lower_is_long(k->program, k->step) ? parts * ranges : k->step->most_groups[0];
    lower_start_blocks(k, 4);
    lower_bind_scratch(k, k->step->most_groups[0] * unit_size / 16,
                       k->target->pairs_halves &&
                           k->program->fusion->storage[anchor->position].is_loose);
    lower_add_divide(k, ir_max(parts * ranges, patches));
    lower_define_int(k, "PATCHES", tile);
    lower_divisor(k, "ACROSS", across);
    lower_divisor(k, "CHUNK", chunk);
    lower_divisor(k, "CHUNKS", chunks);
    lower_divisor(k, "LANES", lanes);
    lower_divisor(k, "UNIT_PANELS", unit_panels);
    lower_divisor(k, "RANGES", ranges);
    lower_divisor(k, "GROUPS", groups);
    lower_size(k, "IN", in[2], in[1]);
    lower_size(k, "OUT", window->out[2], window->out[1]);
    lower_size(k, "PAD", window->pad[2], window->pad[1]);
    lower_size(k, "BLOCKS", blocks);
    lower_size(k, "PANELS", panels);
    lower_size(k, "LAST_PATCH", patches - 1);
    lower_size(k, "TAP_SIZE", filter[3] * TARGET_CONV_WIDTH);
    lower_size(k, "IN_POINT", blocks * chunk);
    lower_size(k, "OUT_POINT", TARGET_CONV_WIDTH * unit_panels * chunk);
    lower_size(k, "SCRATCH", unit_size / 16);
    lower_size(k, "UNITS", parts * ranges);
    lower_size(k, "WORKGROUPS", k->step->groups[0]);
    lower_flag(k, "POOLS", window->finish.pools);
    lower_add_function(k, k->target->glsl.winograd);
}
