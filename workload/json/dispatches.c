/* A JSON plan's "dispatches": loops are unrolled here, and names become numbers. */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "workload/json/reader.h"

/* A loop may make no dispatch, so the steps are limited too. */
#define MAX_STEPS (4 * CODY_PLAN_MAX_DISPATCHES)
#define OPENCL_ALIGNMENT 128u /* of a sub-buffer: that of the largest type */
#define WORD 4u

struct walk {
    struct cody_plan_reader *reader;
    struct cody_json *json;
    struct hsearch_data buffers, kernels; /* from a name to its number */
    bool is_opencl;
    uint32_t steps;
};

static void index_names(struct cody_json *json, const char *key, struct hsearch_data *table)
{
    json_object *object = cody_json_required(json, json->root, key);
    struct cody_json_child member = cody_json_children(json, object, json_type_object, SIZE_MAX);
    ENTRY *entered;

    if (!hcreate_r(2 * (size_t)json_object_object_length(object) + 1, table))
        cody_out_of_memory();
    while (cody_json_next(json, &member))
        hsearch_r((ENTRY){(char *)member.key, (void *)member.index}, ENTER, &entered, table);
}

static uint32_t find(struct walk *walk, json_object *node, struct hsearch_data *table)
{
    const char *name = cody_json_text(walk->json, node, CODY_MAX_NAME);
    ENTRY *found;

    if (name && hsearch_r((ENTRY){(char *)name, NULL}, FIND, &found, table))
        return (uint32_t)(uintptr_t)found->data;
    cody_json_fail(walk->json, node, "\"%s\" has no \"%s\"",
                   table == &walk->buffers ? "buffers" : "kernels", name ? name : "");
    return 0;
}

static void read_range(struct walk *walk, json_object *node, const struct cody_binding *binding,
                       struct cody_slice *slice)
{
    json_object *offset = cody_json_optional(walk->json, node, "offset");
    json_object *count = cody_json_optional(walk->json, node, "count");
    uint32_t alignment = walk->is_opencl ? OPENCL_ALIGNMENT : CODY_SLICE_ALIGNMENT;
    int64_t element = cody_type_size(binding->type);
    int64_t length = (int64_t)cody_binding_size(binding) / element;
    int64_t first = cody_read_whole(walk->reader, offset, 0, length - 1);

    length = count ? cody_read_whole(walk->reader, count, 1, length - first) : length - first;
    slice->offset = (uint32_t)(first * element);
    slice->size = (uint32_t)((length * element + WORD - 1) / WORD * WORD);
    if (slice->offset % alignment)
        cody_json_fail(walk->json, offset,
                       "this is %" PRId64 ", and has to be a multiple of %" PRId64 " (%u bytes)",
                       first, alignment / element, alignment);
    if (slice->size > CODY_SLICE_MAX_SIZE)
        cody_json_fail(walk->json, node,
                       "a kernel sees at most 128 MiB of a buffer; give \"offset\" and \"count\"");
}

static void read_slice(struct walk *walk, json_object *node, json_object *name, unsigned use,
                       struct cody_dispatch *dispatch)
{
    uint32_t buffer = find(walk, name, &walk->buffers);
    uint32_t most = walk->is_opencl ? CODY_OPENCL_MAX_SLICES : CODY_DISPATCH_MAX_SLICES;

    if (dispatch->slice_count == most)
        cody_json_fail(walk->json, node, "over the limit of %u buffers in a dispatch", most);
    if (walk->json->failed)
        return;
    if (dispatch->slice_count == CODY_DISPATCH_MAX_SLICES)
        dispatch->more_slices =
            cody_alloc(most - CODY_DISPATCH_MAX_SLICES, sizeof(*dispatch->more_slices));
    const struct cody_binding *binding = &walk->reader->plan.buffers[buffer].binding;
    struct cody_slice *slice = cody_dispatch_edit_slice(dispatch, dispatch->slice_count++);

    *slice = (struct cody_slice){.buffer = buffer, .use = (uint8_t)use};
    read_range(walk, node, binding, slice);
    if (use & CODY_SLICE_WRITTEN &&
        (binding->role == CODY_ROLE_INPUT || binding->role == CODY_ROLE_WEIGHT ||
         binding->role == CODY_ROLE_CONSTANT))
        cody_json_fail(walk->json, name,
                       "%s is read-only; only an output, a scratch or a state can be written",
                       binding->name);
}

static void read_value(struct walk *walk, const char *key, json_object *node,
                       struct cody_argument *argument, uint8_t *bytes)
{
    unsigned lanes, type = cody_type_named(key, &lanes), size = cody_type_size(type);

    if (!type)
        cody_json_fail(walk->json, node,
                       "unknown key; expected read, write, update, local, or a type such as int");
    else if (!walk->is_opencl && (size != WORD || lanes > 4))
        cody_json_fail(walk->json, node,
                       "a uniform is an int, a uint, a float, or a vector of 2 to 4");
    else
        cody_read_elements(walk->reader, node, type, bytes, lanes);
    /* In OpenCL C, a vector of three takes the room of four. */
    lanes += walk->is_opencl && lanes == 3;
    *argument = (struct cody_argument){CODY_ARGUMENT_VALUE, (uint8_t)type, lanes * size, bytes};
}

static void read_argument(struct walk *walk, json_object *node, struct cody_dispatch *dispatch,
                          struct cody_writer *writer)
{
    static const struct {
        const char *key, *keys;
        unsigned use;
    } uses[] = {
        {"read", "read, offset, count", CODY_SLICE_READ},
        {"write", "write, offset, count", CODY_SLICE_WRITTEN},
        {"update", "update, offset, count", CODY_SLICE_READ | CODY_SLICE_WRITTEN},
    };
    struct cody_argument argument = {.kind = CODY_ARGUMENT_BUFFER};
    uint8_t bytes[CODY_ARGUMENT_MAX_VALUE] = {0};
    bool is_single =
        json_object_is_type(node, json_type_object) && json_object_object_length(node) == 1;
    struct cody_json_child only =
        cody_json_children(walk->json, is_single ? node : NULL, json_type_object, 1);
    size_t use = 0;

    while (use < CODY_COUNT(uses) && !cody_json_optional(walk->json, node, uses[use].key))
        use++;
    if (use < CODY_COUNT(uses)) {
        cody_json_keys(walk->json, node, uses[use].keys);
        read_slice(walk, node, cody_json_optional(walk->json, node, uses[use].key), uses[use].use,
                   dispatch);
    } else if (!cody_json_next(walk->json, &only)) {
        cody_json_fail(walk->json, node,
                       "expected one argument, such as {\"read\": \"x\"} or {\"int\": 1}");
    } else if (strcmp(only.key, "local") != 0) {
        read_value(walk, only.key, only.node, &argument, bytes);
    } else {
        argument.kind = CODY_ARGUMENT_LOCAL;
        argument.size =
            (uint32_t)cody_read_whole(walk->reader, only.node, 1, CODY_ARGUMENT_MAX_LOCAL);
        if (!walk->is_opencl)
            cody_json_fail(walk->json, node, "in GLSL, declare a shared variable in the kernel");
    }
    if (!walk->json->failed && (walk->is_opencl || argument.kind == CODY_ARGUMENT_VALUE)) {
        cody_argument_encode(writer, &argument);
        dispatch->argument_count++;
    }
}

static void read_arguments(struct walk *walk, json_object *list, struct cody_dispatch *dispatch)
{
    /* Before its bytes, a value has a kind, a type and a size of two bytes. */
    uint8_t encoded[CODY_DISPATCH_MAX_ARGUMENTS * (4 + CODY_ARGUMENT_MAX_VALUE)];
    struct cody_writer writer = {encoded, sizeof(encoded), 0};
    struct cody_json_child item =
        cody_json_children(walk->json, list, json_type_array, CODY_DISPATCH_MAX_ARGUMENTS);

    while (cody_json_next(walk->json, &item))
        read_argument(walk, item.node, dispatch, &writer);
    if (writer.used && cody_read_grow(walk->reader, list, writer.used)) {
        dispatch->arguments = memcpy(cody_alloc(writer.used, 1), encoded, writer.used);
        dispatch->arguments_size = (uint32_t)writer.used;
    }
}

static void read_axes(struct walk *walk, json_object *node, uint32_t most, uint32_t sizes[3])
{
    sizes[0] = sizes[1] = sizes[2] = 1;
    if (!cody_read_sizes(walk->reader, node, 1, most, sizes, 3))
        cody_json_fail(walk->json, node, "expected 1 to 3 sizes");
}

static void read_grid(struct walk *walk, json_object *node, struct cody_dispatch *dispatch)
{
    json_object *groups = cody_json_optional(walk->json, node, "groups");
    json_object *global = cody_json_optional(walk->json, node, "global");
    json_object *local = cody_json_optional(walk->json, node, "local");
    uint32_t *size = dispatch->local;
    uint32_t most = walk->is_opencl ? INT32_MAX : CODY_DISPATCH_MAX_GROUPS;

    if (!groups == !global)
        cody_json_fail(walk->json, node, "give either \"groups\", or \"global\" and \"local\"");
    if (!local && (global || walk->is_opencl))
        cody_json_fail(walk->json, node, "\"local\", the size of a workgroup, is missing");
    if (local)
        read_axes(walk, local, CODY_DISPATCH_MAX_LOCAL, size);
    if (size[0] * size[1] * size[2] > CODY_DISPATCH_MAX_LOCAL)
        cody_json_fail(walk->json, local, "a workgroup has at most %u invocations",
                       CODY_DISPATCH_MAX_LOCAL);
    read_axes(walk, groups ? groups : global, groups ? most : INT32_MAX, dispatch->groups);
    for (unsigned axis = 0; global && local && axis < 3; axis++) {
        dispatch->groups[axis] = (dispatch->groups[axis] + size[axis] - 1) / size[axis];
        if (dispatch->groups[axis] > most)
            cody_json_fail(walk->json, global,
                           "this makes %u workgroups on an axis, over the limit of %u",
                           dispatch->groups[axis], most);
    }
}

static void read_dispatch(struct walk *walk, json_object *node)
{
    struct cody_plan *plan = &walk->reader->plan;
    struct cody_json *json = walk->json;

    cody_json_keys(json, node, "kernel, groups, global, local, args, layer");
    if (plan->dispatch_count == CODY_PLAN_MAX_DISPATCHES)
        cody_json_fail(json, node, "over the limit of %u dispatches", CODY_PLAN_MAX_DISPATCHES);
    if (json->failed)
        return;
    struct cody_dispatch *dispatch = &plan->dispatches[plan->dispatch_count++];

    dispatch->kernel = find(walk, cody_json_required(json, node, "kernel"), &walk->kernels);
    dispatch->layer = cody_json_text(json, cody_json_optional(json, node, "layer"), CODY_MAX_NAME);
    if (dispatch->layer)
        cody_read_grow(walk->reader, node, strlen(dispatch->layer));
    read_grid(walk, node, dispatch);
    read_arguments(walk, cody_json_required(json, node, "args"), dispatch);
}

static void read_list(struct walk *walk, json_object *list);

static void take_step(struct walk *walk, json_object *node)
{
    if (++walk->steps > MAX_STEPS)
        cody_json_fail(walk->json, node, "the loops take more than the limit of %u steps",
                       MAX_STEPS);
}

static void read_loop(struct walk *walk, json_object *node)
{
    struct cody_plan_reader *reader = walk->reader;
    struct cody_json *json = walk->json;

    cody_json_keys(json, node, "for, from, to, step, do");
    json_object *name = cody_json_required(json, node, "for"),
                *body = cody_json_required(json, node, "do");
    json_object *start = cody_json_optional(json, node, "from");
    json_object *stride = cody_json_optional(json, node, "step");
    int64_t from = start ? cody_read_whole(reader, start, INT32_MIN, INT32_MAX) : 0;
    int64_t to =
        cody_read_whole(reader, cody_json_required(json, node, "to"), INT32_MIN, INT32_MAX);
    int64_t step = stride ? cody_read_whole(reader, stride, INT32_MIN, INT32_MAX) : 1;

    if (!step)
        cody_json_fail(json, stride, "a loop with a step of 0 would never end");
    struct cody_variable *variable =
        cody_read_variable(reader, name, cody_json_text(json, name, CODY_MAX_NAME));

    if (!variable)
        return;
    for (int64_t at = from; !json->failed && (step > 0 ? at < to : at > to); at += step) {
        variable->value = at;
        take_step(walk, node);
        read_list(walk, body);
        if (json->failed)
            cody_error_set(json->error, "%s (%s = %" PRId64 ")", json->error->text, variable->name,
                           at);
    }
    reader->scope.count--;
}

static void read_list(struct walk *walk, json_object *list)
{
    struct cody_json_child item = cody_json_children(walk->json, list, json_type_array, SIZE_MAX);

    while (cody_json_next(walk->json, &item)) {
        json_object *node = item.node;

        take_step(walk, node);
        if (cody_json_optional(walk->json, node, "for") ||
            cody_json_optional(walk->json, node, "do"))
            read_loop(walk, node);
        else
            read_dispatch(walk, node);
    }
}

static void free_indices(void *walk)
{
    hdestroy_r(&((struct walk *)walk)->buffers);
    hdestroy_r(&((struct walk *)walk)->kernels);
}

void cody_read_dispatches(struct cody_plan_reader *reader, json_object *dispatches)
{
    struct cody_json *json = &reader->json;
    struct walk walk = {reader, json,
                        .is_opencl = cody_plan_language(&reader->plan) == CODY_LANGUAGE_OPENCL};

    if (json->failed)
        return;
    reader->plan.dispatches =
        cody_alloc(CODY_PLAN_MAX_DISPATCHES, sizeof(*reader->plan.dispatches));
    CODY_UNDO(indexed, free_indices, &walk);

    index_names(json, "buffers", &walk.buffers);
    index_names(json, "kernels", &walk.kernels);
    read_list(&walk, dispatches);
    if (!reader->plan.dispatch_count)
        cody_json_fail(json, dispatches, "the plan has no dispatch");
    free_indices(&walk);
}
