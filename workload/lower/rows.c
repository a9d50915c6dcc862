/*
 * A team of invocations takes a row, or four that share their vec4s. It sweeps along once for each
 * reduction, and once more to make the root. Members take the rounds of a sweep in turn, and pass
 * their partial results through scratch memory.
 */
#include "workload/lower/rows.h"

#include "workload/lower/element.h"
#include "workload/lower/loop.h"
#include "workload/lower/put.h"
#include "workload/passes/rows.h"
#include "workload/target.h"

struct team {
    struct lower_kernel *k;
    struct lower_scope scope;
    int64_t length; /* of the root's rows */
    int64_t size, invocations;
    struct ir_layout across; /* of the rows, if it takes four */
    struct lower_index at;   /* its number */
    struct lower_lanes rows;
};

static struct ir_layout layout_of(const struct lower_kernel *k, const struct ir_value *value)
{
    return k->program->fusion->layouts[value->position];
}

/* Four rows go together wherever that makes the stores or the loads vec4s. */
static struct ir_layout choose_across(const struct lower_kernel *k, int64_t length)
{
    const struct ir_group *group = k->step->group;
    struct ir_layout root = layout_of(k, group->root);

    if (length > 1)
        return root.inner == length ? (struct ir_layout){root.channels, 1} : (struct ir_layout){0};
    const struct ir_value *terms = group->anchor->operands[0];

    if (!root.channels &&
        ir_layout_equal(layout_of(k, terms), (struct ir_layout){4, terms->shape.dims[1]}))
        return (struct ir_layout){4, 1};
    return root;
}

/* How one row of a value is cut into vec4s, in the order of its memory; zeroed if it is not. */
static struct ir_layout blocks_along(struct ir_layout layout, int64_t length)
{
    if (ir_keeps_rows_apart(layout, length))
        return (struct ir_layout){length / layout.inner, layout.inner};
    return length % 4 ? (struct ir_layout){0} : (struct ir_layout){length, 1};
}

static struct lower_loop begin_sweep(struct team *team, struct ir_layout along, int64_t length)
{
    return lower_loop_begin(&team->scope, team->size > 1 ? "member" : "0", team->size,
                            along.channels ? ir_layout_vectors(along, length) : length);
}

/* The elements of a round, in a value whose rows have that length. */
static struct lower_lanes lanes_of(struct team *team, struct ir_layout along, int64_t length,
                                   struct lower_index round)
{
    struct lower_lanes lanes = team->rows;

    if (along.channels) {
        struct lower_index inner = lower_divide(&round, along.inner);

        return lower_block_lanes(team->k, along, team->at, round, inner);
    }
    lanes.at = lower_mad(lanes.at, length, round);
    for (unsigned j = 0; j < lanes.count; j++)
        lanes.lanes[j].index = lower_mad(lanes.lanes[j].index, length, round);
    return lanes;
}

static struct lower_element part_of(struct team *team, const char *vector, unsigned j)
{
    return (struct lower_element){ir_text(team->k->arena, "%s.%c", vector, "xyzw"[j]), true};
}

static void combine(struct team *team, const struct ir_value *reduction, struct lower_element total,
                    struct lower_element term)
{
    const char *combined = lower_apply(&team->scope, *reduction->number, reduction->type,
                                       reduction->type, (struct lower_element[]){total, term});

    lower_line(&team->scope, ir_text(team->k->arena, "%s=%s;", total.glsl, combined));
}

/* Leaves a member's results in the vector `total`, a lane for each of the team's rows. */
static void sweep(struct team *team, const struct ir_value *reduction, const char *total)
{
    struct ir_value *terms = reduction->operands[0];
    int64_t length = terms->shape.dims[1];
    struct ir_layout along = blocks_along(layout_of(team->k, terms), length);

    if (team->across.channels || along.channels % 4)
        along = (struct ir_layout){0};
    struct lower_loop loop = begin_sweep(team, along, length);
    struct lower_lanes lanes = lanes_of(team, along, length, loop.counter);

    for (unsigned j = 0; j < lanes.count; j++)
        if (!lanes.lanes[j].is_spare)
            combine(team, reduction, part_of(team, total, j),
                    lower_element(team->k, terms, lanes.lanes[j].index));
    lower_loop_end(&loop);
    for (unsigned j = 1; along.channels && j < 4; j++)
        combine(team, reduction, part_of(team, total, 0), part_of(team, total, j));
}

/* Every member combines all the partial results, in the same order. Scratch memory holds bits. */
static void exchange(struct team *team, const struct ir_value *reduction, const char *total,
                     int64_t place)
{
    struct ir_graph *arena = team->k->arena;
    const char *type = lower_vector_type(reduction->type);
    bool is_float = reduction->type == CODY_TYPE_FLOAT32;
    const char *load = ir_text(arena, "%s(%s(LOAD_S(%" PRId64 "+(i&-%" PRId64 ")+j)))", type,
                               is_float ? "" : "floatBitsToInt", place, team->size);

    lower_line(&team->scope,
               ir_text(arena, "STORE_S(%" PRId64 "+i,%s);\nmemoryBarrierBuffer();barrier();", place,
                       is_float ? total : ir_text(arena, "intBitsToFloat(ivec4(%s))", total)));
    lower_line(&team->scope,
               ir_text(arena, "{int j=0;%s=%s;}\nfor(int j=1;j<%" PRId64 ";j++){%s p=%s;", total,
                       load, team->size, type, load));
    for (unsigned j = 0; j < team->rows.count; j++)
        combine(team, reduction, part_of(team, total, j), part_of(team, "p", j));
    lower_line(&team->scope, "}");
}

static void reduce(struct team *team, unsigned number)
{
    struct ir_graph *arena = team->k->arena;
    const struct ir_value *reduction = team->k->step->group->reductions[number];
    const char *type = lower_vector_type(reduction->type), *total = ir_text(arena, "v%u", number);

    lower_line(&team->scope, ir_text(arena, "%s %s=%s(%s);", type, total, type,
                                     lower_identity(arena, *reduction->number, reduction->type)));
    sweep(team, reduction, total);
    if (team->size > 1)
        exchange(team, reduction, total, number * team->invocations);
    for (unsigned j = 0; j < team->rows.count; j++)
        if (!team->rows.lanes[j].is_spare)
            lower_provide(reduction, team->rows.lanes[j].index, part_of(team, total, j).glsl);
}

static void make_root(struct team *team)
{
    struct ir_layout along = {0};

    if (!team->across.channels)
        along = blocks_along(layout_of(team->k, team->k->step->group->root), team->length);
    struct lower_loop loop = begin_sweep(team, along, team->length);
    struct lower_lanes lanes = lanes_of(team, along, team->length, loop.counter);

    lower_store(team->k, &lanes, lanes.count == 4);
    lower_loop_end(&loop);
}

static int64_t longest_row(const struct ir_group *group)
{
    int64_t length = ir_count(group->root) / group->rows;

    for (unsigned i = 0; i < group->reduction_count; i++)
        length = ir_max(length, group->reductions[i]->operands[0]->shape.dims[1]);
    return length;
}

/* All of a workgroup has to reach each barrier, so those past the end are members with no rounds.
 */
static void form_teams(struct team *team, int64_t count)
{
    int64_t members = count * team->size;
    const char *start = "int at=i;";

    team->invocations = members;
    if (team->size > 1) {
        team->invocations =
            ir_round_up(members, members > TARGET_WORKGROUP ? TARGET_WORKGROUP : TARGET_WARP);
        start = ir_text(team->k->arena,
                        "int at=min(i>>%d,%" PRId64 "),member=i<%" PRId64 "?i&%" PRId64 ":1<<30;",
                        __builtin_ctzll(team->size), count - 1, members, team->size - 1);
    }
    lower_line(&team->scope, start);
    team->at = lower_variable(&team->scope, "at", count);
    team->rows = team->across.channels ? lower_lanes_at(team->k, team->across, team->at)
                                       : (struct lower_lanes){1, team->at, {{.index = team->at}}};
}

int64_t lower_rows(struct lower_kernel *k)
{
    const struct ir_group *group = k->step->group;
    struct team team = {
        .k = k,
        .scope.arena = k->arena,
        .length = ir_count(group->root) / group->rows,
    };

    team.across = choose_across(k, team.length);
    int64_t count =
        team.across.channels ? ir_layout_vectors(team.across, group->rows) : group->rows;

    team.size = ir_team_size(count, longest_row(group));
    form_teams(&team, count);
    if (team.size > 1 && group->reduction_count)
        lower_bind_scratch(k, group->reduction_count * team.invocations, false);
    for (unsigned i = group->reduction_count; i--;)
        reduce(&team, i);
    make_root(&team);
    lower_add_scope(k, "run(int i)", &team.scope);
    return team.invocations;
}
