/* A JSON plan's "buffers". */
#include <stdlib.h>
#include <string.h>

#include "base/output.h"
#include "proto/core/annex.h"
#include "proto/core/weights.h"
#include "workload/files/beside.h"
#include "workload/files/input.h"
#include "workload/json/reader.h"
#include "workload/tensor.h"

static uint8_t read_role(struct cody_json *json, json_object *node)
{
    static const char *const names[] = {
        [CODY_ROLE_INPUT] = "input",       [CODY_ROLE_WEIGHT] = "weight",
        [CODY_ROLE_OUTPUT] = "output",     [CODY_ROLE_SCRATCH] = "scratch",
        [CODY_ROLE_CONSTANT] = "constant", [CODY_ROLE_STATE] = "state",
        [CODY_ROLE_STATUS] = "status",
    };
    const char *name = cody_json_text(json, node, CODY_MAX_NAME);

    for (unsigned role = 1; name && role < CODY_COUNT(names); role++)
        if (!strcasecmp(name, names[role]))
            return (uint8_t)role;
    cody_json_fail(json, node,
                   "the roles are input, weight, output, scratch, constant, state and status");
    return 0;
}

/* NumPy's names come first here, so int8 is a byte; in an argument it is OpenCL's vector. */
static uint8_t read_type(struct cody_json *json, json_object *node)
{
    const char *name = node ? cody_json_text(json, node, CODY_MAX_NAME) : "float32";
    unsigned lanes;

    for (unsigned type = 1; name && type <= CODY_TYPE_UINT64; type++)
        if (cody_type_size(type) && !strcasecmp(name, cody_type_name(type)))
            return (uint8_t)type;
    unsigned type = name ? cody_type_named(name, &lanes) : 0;

    if (!type || lanes > 1)
        cody_json_fail(json, node,
                       "the types are float16 to float64, int8 to int64, uint8 to "
                       "uint64 and bool; a vector's size goes into the shape");
    return (uint8_t)type;
}

/* A constant travels, so it is confined as a source is. Weights may lie anywhere. */
static char *path_of(struct cody_json *json, json_object *file, const struct cody_binding *binding)
{
    const char *name = cody_json_text(json, file, CODY_MAX_NAME), *slash = strrchr(json->path, '/');
    struct cody_error error;

    if (!name)
        return NULL;
    int folder = slash && *name != '/' ? (int)(slash + 1 - json->path) : 0;
    char *path = binding->role == CODY_ROLE_CONSTANT
                     ? cody_path_beside(json->path, name, "the constant", "plan", &error)
                     : cody_format("%.*s%s", folder, json->path, name);

    if (!path)
        cody_json_fail(json, file, "%s", error.text);
    return path;
}

static void read_file(struct cody_json *json, json_object *file, const struct cody_binding *binding,
                      uint8_t *to)
{
    char *path = path_of(json, file, binding);
    struct cody_error error;
    bool is_image;

    if (path &&
        !cody_input_read(path, binding, &(struct cody_normalisation){0}, to, &is_image, &error))
        cody_json_fail(json, file, "%s", error.text);
    free(path);
}

/* No output may replace a weight's file, even if this command does not read it. */
static void spare_file(struct cody_json *json, json_object *file,
                       const struct cody_binding *binding)
{
    char *path = path_of(json, file, binding);
    struct cody_error error;

    if (path && !cody_outputs_spare(path, &error))
        cody_json_fail(json, file, "%s", error.text);
    free(path);
}

void cody_read_contents(struct cody_plan_reader *reader, json_object *buffer,
                        const struct cody_binding *binding, uint8_t *to)
{
    json_object *file = cody_json_optional(&reader->json, buffer, "file");
    json_object *values = cody_json_optional(&reader->json, buffer, "values");

    if (file)
        read_file(&reader->json, file, binding, to);
    else if (values)
        cody_read_elements(reader, values, binding->type, to,
                           cody_binding_size(binding) / cody_type_size(binding->type));
    else if (binding->role != CODY_ROLE_STATE)
        cody_json_fail(&reader->json, buffer, "give its contents with \"file\" or \"values\"");
}

static void read_status(struct cody_plan_reader *reader, json_object *node,
                        struct cody_binding *binding)
{
    struct cody_json *json = &reader->json;

    cody_json_keys(json, node, "role, checks");
    if (reader->checks)
        cody_json_fail(json, node, "a plan has one status buffer");
    struct cody_json_child check = cody_json_children(
        json, cody_json_required(json, node, "checks"), json_type_array, CODY_PLAN_MAX_DISPATCHES);

    *binding = (struct cody_binding){binding->name, CODY_ROLE_STATUS, CODY_TYPE_UINT32, 1, {1}};
    reader->checks = cody_resize(reader->checks, CODY_PLAN_MAX_DISPATCHES, sizeof(*reader->checks));
    while (cody_json_next(json, &check))
        reader->checks[reader->check_count++] =
            cody_json_text(json, check.node, CODY_ANNEX_MAX_TEXT);
}

static void read_buffer(struct cody_plan_reader *reader, const char *name, json_object *node,
                        struct cody_plan_buffer *buffer)
{
    struct cody_json *json = &reader->json;
    struct cody_binding *binding = &buffer->binding;

    binding->name = name;
    if (!*name || strlen(name) > CODY_MAX_NAME)
        cody_json_fail(json, node, "a name has 1 to %u bytes", CODY_MAX_NAME);
    cody_json_keys(json, node, "role, type, shape, file, values, checks");
    binding->role = read_role(json, cody_json_required(json, node, "role"));
    if (binding->role == CODY_ROLE_STATUS) {
        read_status(reader, node, binding);
        return;
    }
    cody_json_keys(json, node, "role, type, shape, file, values");
    binding->type = read_type(json, cody_json_optional(json, node, "type"));
    binding->rank = (uint8_t)cody_read_sizes(reader, cody_json_required(json, node, "shape"), 0,
                                             CODY_MAX_ELEMENTS, binding->dims, CODY_MAX_RANK);
    json_object *file = cody_json_optional(json, node, "file");
    json_object *values = cody_json_optional(json, node, "values");
    uint64_t size = cody_binding_size(binding);

    if (size > CODY_MAX_BUFFER_SIZE ||
        size > CODY_MAX_ELEMENTS * (uint64_t)cody_type_size(binding->type))
        cody_json_fail(json, node, "this is over the limit of 2 GiB or 2^30 elements");
    if (file && values)
        cody_json_fail(json, values, "give \"file\" or \"values\", not both");
    if ((file || values) && binding->role != CODY_ROLE_CONSTANT && !cody_weights_cover(binding))
        cody_json_fail(json, file ? file : values,
                       "only a weight, a state or a constant has contents; inputs come by --input");
    if (cody_weights_cover(binding))
        spare_file(json, file, binding);
    if (binding->role == CODY_ROLE_CONSTANT && cody_read_grow(reader, node, size)) {
        uint8_t *bytes = cody_alloc(size, 1);

        cody_read_contents(reader, node, binding, bytes);
        buffer->bytes = bytes;
    }
}

void cody_read_buffers(struct cody_plan_reader *reader, json_object *buffers)
{
    struct cody_plan *plan = &reader->plan;
    struct cody_json_child each =
        cody_json_children(&reader->json, buffers, json_type_object, CODY_PLAN_MAX_BUFFERS);
    uint64_t total = 0;

    plan->buffers = cody_alloc(CODY_PLAN_MAX_BUFFERS, sizeof(*plan->buffers));
    while (cody_json_next(&reader->json, &each)) {
        struct cody_plan_buffer *buffer = &plan->buffers[plan->buffer_count++];

        read_buffer(reader, each.key, each.node, buffer);
        if ((total += cody_binding_size(&buffer->binding)) > CODY_PLAN_MAX_MEMORY)
            cody_json_fail(&reader->json, each.node,
                           "with this, the buffers are over the limit of 3 GiB");
    }
}
