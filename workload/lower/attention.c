/* Writes the two products, which read the queries, keys, values and masks wherever those lie. */
#include "workload/lower/attention.h"

#include "workload/kernels/glsl.h"
#include "workload/lower/element.h"
#include "workload/lower/loop.h"
#include "workload/lower/put.h"
#include "workload/target.h"

#define QUERY_TILE 4   /* the lanes of a vec4 */
#define KEYS_A_ROUND 4 /* while values are weighed */
#define MIN_TEAM 4
#define MAX_SCRATCH (16 << 20) /* bytes; further dispatches use it again */

struct attention {
    struct lower_kernel *k;
    struct ir_value *dots, *scores, *values;
    int64_t batches, queries, keys, depth, columns;
    int64_t query_tile, key_tile, column_tile;
};

/* A function of a team's `tile` in the making. */
struct body {
    struct lower_scope scope;
    struct lower_index batch, query; /* the first of the tile */
    char sums;                       /* the letter of those that products are added to */
};

/* The last tile moves back to end with its axis, so some results are made twice, and alike. */
static struct lower_index start_of(struct lower_index number, int64_t tile, int64_t size)
{
    struct lower_scope *scope = number.scope;
    struct lower_index start = lower_mad(number, tile, lower_constant(scope, 0));

    if (size % tile == 0)
        return start;
    const char *text =
        ir_text(scope->arena, "min(%s,%" PRId64 ")", lower_index_glsl(start), size - tile);

    return lower_variable(scope, lower_let(scope, "int", text), size - tile + 1);
}

static void begin_body(const struct attention *a, struct body *body)
{
    int64_t tiles = ir_ceil_div(a->queries, a->query_tile);

    body->scope = (struct lower_scope){.arena = a->k->arena};
    body->sums = 'a';
    body->batch = lower_variable(&body->scope, "tile", a->batches * tiles);
    body->query = start_of(lower_divide(&body->batch, tiles), a->query_tile, a->queries);
}

/* In a value of the shape [batches, rows, columns]. */
static struct lower_index place(const struct body *body, const struct ir_value *matrices,
                                struct lower_index row, struct lower_index column)
{
    return lower_mad(lower_mad(body->batch, matrices->shape.dims[1], row), matrices->shape.dims[2],
                     column);
}

static const char *element(const struct attention *a, const struct body *body,
                           struct ir_value *matrices, struct lower_index row,
                           struct lower_index column)
{
    return lower_element(a->k, matrices, place(body, matrices, row, column)).glsl;
}

static void declare_sums(struct body *body, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        lower_line(&body->scope, ir_text(body->scope.arena, "vec4 a%" PRId64 "=vec4(0);", i));
}

static const char *sum_at(struct body *body, int64_t vector, int64_t lane)
{
    return ir_text(body->scope.arena, "%c%" PRId64 ".%c", body->sums, vector, "xyzw"[lane]);
}

static void multiply_add(struct body *body, const char *sum, const char *one, const char *other)
{
    lower_line(&body->scope, ir_text(body->scope.arena, "%s+=%s*%s;", sum, one, other));
}

/* Where the target asks for it, a round has sums of its own. Mesa drops the addition of -0. */
static void begin_round(const struct attention *a, struct body *body, int64_t count)
{
    if (!a->k->target->sums_rounds)
        return;
    body->sums = 'r';
    for (int64_t i = 0; i < count; i++)
        lower_line(&body->scope, ir_text(a->k->arena, "vec4 r%" PRId64 "=vec4(-0.);", i));
}

static void end_round(const struct attention *a, struct body *body, int64_t count)
{
    body->sums = 'a';
    for (int64_t i = 0; a->k->target->sums_rounds && i < count; i++)
        lower_line(&body->scope, ir_text(a->k->arena, "a%" PRId64 "+=r%" PRId64 ";", i, i));
}

/* Leaves a vector of sums for each key. */
static void make_dots(const struct attention *a, struct body *body, struct lower_index key)
{
    declare_sums(body, a->key_tile);
    struct lower_loop loop = lower_loop_begin(&body->scope, "0", 1, a->depth / 4);

    begin_round(a, body, a->key_tile);
    for (int64_t c = 0; c < a->key_tile; c++) {
        for (int64_t i = 0; i < 4 * a->query_tile; i++) {
            struct lower_index d = lower_mad(loop.counter, 4, lower_constant(&body->scope, i % 4));
            const char *query =
                element(a, body, a->dots->operands[0], lower_shift(body->query, i / 4), d);

            multiply_add(body, sum_at(body, c, i / 4), query,
                         element(a, body, a->dots->operands[1], d, lower_shift(key, c)));
        }
    }
    end_round(a, body, a->key_tile);
    lower_loop_end(&loop);
}

static void add_score(const struct attention *a)
{
    struct body body;

    begin_body(a, &body);
    struct lower_index key =
        start_of(lower_variable(&body.scope, "block", ir_ceil_div(a->keys, a->key_tile)),
                 a->key_tile, a->keys);

    make_dots(a, &body, key);
    lower_line(
        &body.scope,
        ir_text(a->k->arena,
                "int partial=own+KEYS+(block&TEAM-1);vec4 z=vec4(0),top=LOAD_S(partial);own+=%s;",
                lower_index_glsl(key)));
    for (int64_t c = 0; c < a->key_tile; c++) {
        for (int64_t r = 0; r < a->query_tile; r++) {
            struct lower_index at =
                place(&body, a->scores, lower_shift(body.query, r), lower_shift(key, c));

            lower_provide(a->dots, at, sum_at(&body, c, r));
            lower_line(&body.scope, ir_text(a->k->arena, "z.%c=%s;", "xyzw"[r],
                                            lower_element(a->k, a->scores, at).glsl));
        }
        lower_line(&body.scope,
                   ir_text(a->k->arena, "STORE_S(own+%" PRId64 ",z);top=max(top,z);", c));
    }
    lower_line(&body.scope, "STORE_S(partial,top);");
    lower_add_scope(a->k, "score(int tile,int block,int own)", &body.scope);
}

/* Adds a key's value to the sums, of which each query has a row. */
static void weigh_key(const struct attention *a, struct body *body, struct lower_index key,
                      struct lower_index column)
{
    lower_line(&body->scope, ir_text(a->k->arena, "z=LOAD_S(own+%s);", lower_index_glsl(key)));
    for (int64_t c = 0; c < a->column_tile; c++) {
        const char *value = element(a, body, a->values, key, lower_shift(column, c));

        for (int64_t r = 0; r < a->query_tile; r++)
            multiply_add(body, sum_at(body, (r * a->column_tile + c) / 4, c % 4), value,
                         ir_text(a->k->arena, "z.%c", "xyzw"[r]));
    }
}

static void put_results(const struct attention *a, struct body *body, struct lower_index column)
{
    const struct ir_value *anchor = a->k->step->group->anchor;

    for (int64_t i = 0; i < a->query_tile * a->column_tile; i += 4) {
        struct lower_index at = place(body, anchor, lower_shift(body->query, i / a->column_tile),
                                      lower_shift(column, i % a->column_tile));

        at = lower_through_view(&anchor->attention->places, at);
        lower_divide(&at, 4);
        lower_line(&body->scope,
                   ir_text(a->k->arena, "put(%s,0,0,a%" PRId64 ");", lower_index_glsl(at), i / 4));
    }
}

static void add_weigh(const struct attention *a)
{
    int64_t rounds = a->keys / KEYS_A_ROUND, sums = a->query_tile * a->column_tile / 4;
    struct body body;

    begin_body(a, &body);
    struct lower_index zero = lower_constant(&body.scope, 0);
    struct lower_index column = lower_mad(
        lower_variable(&body.scope, "block", a->columns / a->column_tile), a->column_tile, zero);

    declare_sums(&body, sums);
    lower_line(&body.scope, "vec4 z;");
    if (rounds) {
        struct lower_loop loop = lower_loop_begin(&body.scope, "0", 1, rounds);

        begin_round(a, &body, sums);
        for (int64_t i = 0; i < KEYS_A_ROUND; i++)
            weigh_key(a, &body, lower_mad(loop.counter, KEYS_A_ROUND, lower_shift(zero, i)),
                      column);
        end_round(a, &body, sums);
        lower_loop_end(&loop);
    }
    for (int64_t key = rounds * KEYS_A_ROUND; key < a->keys; key++)
        weigh_key(a, &body, lower_shift(zero, key), column);
    put_results(a, &body, column);
    lower_add_scope(a->k, "weigh(int tile,int block,int own)", &body.scope);
}

static void add_mend(struct lower_kernel *k, const struct ir_value *anchor)
{
    struct lower_scope scope = {.arena = k->arena};

    if (anchor->operand_count == 2)
        return lower_define(k, "mend(weight)", "");
    const char *filler = lower_element(k, anchor->operands[2], lower_constant(&scope, 0)).glsl;

    lower_line(&scope, ir_text(k->arena, "weight=mix(weight,%s,isnan(weight));", filler));
    lower_add_scope(k, "mend(inout float weight)", &scope);
}

static void set_grid(const struct attention *a)
{
    struct lower_kernel *k = a->k;
    int64_t blocks = a->columns / a->column_tile;
    int64_t tiles = a->batches * ir_ceil_div(a->queries, a->query_tile);
    int64_t team = ir_max(MIN_TEAM, ir_min(TARGET_WARP, blocks & -blocks));

    k->local = ir_min(TARGET_WORKGROUP, ir_round_up(tiles * team, TARGET_WARP));
    int64_t teams = k->local / team, vectors = teams * (a->keys + 2 * team);

    k->step->groups[0] = ir_ceil_div(tiles, teams);
    k->step->most_groups[0] = ir_min(k->step->groups[0], MAX_SCRATCH / 16 / vectors);
    lower_bind_scratch(k, k->step->most_groups[0] * vectors, false);
    lower_define_int(k, "TEAM", team);
    lower_define_int(k, "TEAM_BITS", __builtin_ctzll(team));
    lower_define_int(k, "TEAMS", teams);
    lower_define_int(k, "TILE", a->query_tile);
    lower_define_int(k, "TILES", tiles);
    lower_define_int(k, "KEYS", a->keys);
    lower_define_int(k, "KEY_BLOCKS", ir_ceil_div(a->keys, a->key_tile));
    lower_define_int(k, "COLUMN_BLOCKS", blocks);
}

void lower_attention(struct lower_kernel *k)
{
    const struct ir_group *group = k->step->group;
    struct ir_value *scores = group->anchor->operands[0], *values = group->anchor->operands[1];
    const int64_t *dims = scores->shape.dims, columns = values->shape.dims[2];
    const struct attention a = {
        .k = k,
        .dots = group->dots,
        .scores = scores,
        .values = values,
        .batches = dims[0],
        .queries = dims[1],
        .keys = dims[2],
        .depth = group->dots->operands[0]->shape.dims[2],
        .columns = columns,
        .query_tile = ir_min(QUERY_TILE, dims[1]),
        .key_tile = ir_min(k->target->key_tile, dims[2]),
        .column_tile = columns % k->target->column_tile ? 4 : k->target->column_tile,
    };

    k->step->name = "attention";
    k->fixed_sizes = true;
    set_grid(&a);
    add_mend(k, group->anchor);
    lower_put_block(k);
    add_score(&a);
    add_weigh(&a);
    lower_add_function(k, CODY_GLSL_ATTENTION);
}
