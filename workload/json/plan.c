#include "workload/json/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/text.h"
#include "proto/core/weights.h"
#include "workload/json/reader.h"
#include "workload/recipe/recipe.h"

#define VERSION 1

struct json_plan {
    struct cody_model_file file; /* first, so that one's address is the other's */
    struct cody_plan_reader reader;
    struct json_tensor {
        const struct cody_binding *binding;
        json_object *node;
        uint8_t *data; /* once it has been read */
    } *tensors;
};

bool cody_is_json_plan(const char *path, const uint8_t *data, size_t size)
{
    const char *dot = strrchr(path, '.');
    struct cody_buffer text = {0};
    struct cody_error ignored;

    if (dot && (!strcasecmp(dot, ".json") || !strcasecmp(dot, ".jsonc")))
        return true;
    bool is_object = size <= CODY_JSON_MAX_SIZE && cody_text_decode(data, size, &text, &ignored) &&
                     text.data[strspn((const char *)text.data, " \t\n")] == '{';

    cody_buffer_free(&text);
    return is_object;
}

static void read_head(struct cody_plan_reader *reader)
{
    struct cody_json *json = &reader->json;

    cody_json_children(json, json->root, json_type_object, SIZE_MAX);
    json_object *version = cody_json_optional(json, json->root, "version");

    if (!version)
        cody_json_fail(json, json->root, "a plan begins with \"version\": %d", VERSION);
    if (cody_read_whole(reader, version, VERSION, INT32_MAX) > VERSION)
        cody_json_fail(json, version, "the plan has a newer format; update cody");
    cody_json_keys(json, json->root, "version, define, buffers, kernels, dispatches");
    cody_read_defines(reader, cody_json_optional(json, json->root, "define"));
    cody_read_buffers(reader, cody_json_required(json, json->root, "buffers"));
}

/* A tensor is handed on as integers of its elements' size, so that no bit of it changes. */
static struct cody_binding as_bits(struct cody_binding binding)
{
    static const uint8_t types[] = {[1] = CODY_TYPE_UINT8,
                                    [2] = CODY_TYPE_UINT16,
                                    [4] = CODY_TYPE_INT32,
                                    [8] = CODY_TYPE_INT64};

    binding.type = types[cody_type_size(binding.type)];
    return binding;
}

static bool read_tensor(struct cody_model_file *file, uint32_t number, struct cody_tensor *tensor,
                        struct cody_error *error)
{
    struct json_plan *plan = (struct json_plan *)file;
    struct json_tensor *own = &plan->tensors[number];

    plan->reader.json.error = error;
    if (!own->data) {
        own->data = cody_alloc(cody_binding_size(own->binding), 1);
        cody_read_contents(&plan->reader, own->node, own->binding, own->data);
    }
    *tensor =
        (struct cody_tensor){as_bits(*own->binding).type, cody_shape_of(own->binding), own->data};
    return !plan->reader.json.failed;
}

static const char *tensor_name(struct cody_model_file *file, uint32_t number)
{
    return ((struct json_plan *)file)->tensors[number].binding->name;
}

static void add_binding(struct cody_buffer *structure, const struct cody_binding *binding)
{
    struct cody_writer writer = {0};

    cody_binding_encode(&writer, binding);
    writer = (struct cody_writer){cody_buffer_extend(structure, writer.used), writer.used, 0};
    cody_binding_encode(&writer, binding);
}

/* Recipes store the tensors' numbers and the digest, so neither may change. */
static void list_tensors(struct json_plan *plan)
{
    struct cody_json *json = &plan->reader.json;
    struct cody_json_child buffer = cody_json_children(
        json, cody_json_required(json, json->root, "buffers"), json_type_object, SIZE_MAX);
    struct cody_buffer structure = {0};

    plan->tensors = cody_alloc(plan->reader.plan.buffer_count, sizeof(*plan->tensors));
    cody_buffer_printf(&structure, "cody JSON plan");
    while (cody_json_next(json, &buffer)) {
        const struct cody_binding *binding = &plan->reader.plan.buffers[buffer.index].binding;

        if (cody_weights_cover(binding))
            plan->tensors[plan->file.tensor_count++] =
                (struct json_tensor){binding, buffer.node, NULL};
        if (cody_weights_cover(binding) || binding->role == CODY_ROLE_INPUT ||
            binding->role == CODY_ROLE_OUTPUT)
            add_binding(&structure, binding);
    }
    cody_sha256(structure.data, structure.size, plan->file.structure);
    cody_buffer_free(&structure);
}

static void release(struct cody_plan_reader *reader)
{
    const struct cody_plan *plan = &reader->plan;

    for (uint32_t i = 0; i < plan->buffer_count; i++)
        free((void *)plan->buffers[i].bytes);
    for (uint32_t i = 0; i < plan->kernel_count; i++)
        free((void *)plan->kernels[i].source);
    for (uint32_t i = 0; i < plan->dispatch_count; i++) {
        free((void *)plan->dispatches[i].arguments);
        free(plan->dispatches[i].more_slices);
    }
    free(reader->checks);
    free(plan->buffers);
    free(plan->kernels);
    free(plan->dispatches);
    cody_json_close(&reader->json);
}

static void close_plan(struct cody_model_file *file)
{
    struct json_plan *plan = (struct json_plan *)file;

    for (uint32_t i = 0; i < file->tensor_count; i++)
        free(plan->tensors[i].data);
    free(plan->tensors);
    release(&plan->reader);
    free(plan);
}

struct cody_model_file *cody_json_plan_open(const char *path, const uint8_t *data, size_t size,
                                            struct cody_error *error)
{
    struct json_plan *plan = cody_alloc(1, sizeof(*plan));
    bool opened = cody_json_open(&plan->reader.json, path, data, size, error);

    plan->file = (struct cody_model_file){
        .tensor = read_tensor, .tensor_name = tensor_name, .close = close_plan};
    if (opened)
        read_head(&plan->reader);
    if (!opened || plan->reader.json.failed) {
        close_plan(&plan->file);
        return NULL;
    }
    list_tensors(plan);
    return &plan->file;
}

/* Trained states may exist only as a weights file for the plan's version 1. */
static bool find_former_digest(struct cody_plan plan, uint8_t digest[CODY_DIGEST_SIZE])
{
    struct cody_workload former = {0};
    struct cody_error ignored;

    plan.version = 1;
    bool exists = cody_workload_encode(&former, &plan, NULL, &ignored);

    memcpy(digest, former.digest, CODY_DIGEST_SIZE);
    cody_workload_free(&former);
    return exists;
}

static bool encode(struct json_plan *plan, struct cody_workload *workload, struct cody_error *error)
{
    const struct cody_plan_reader *reader = &plan->reader;
    struct cody_binding *copies = cody_alloc(plan->file.tensor_count, sizeof(*copies));
    struct cody_buffer recipe = {0};
    uint8_t former[CODY_DIGEST_SIZE];

    for (uint32_t i = 0; i < plan->file.tensor_count; i++)
        copies[i] = as_bits(*plan->tensors[i].binding);
    bool done = cody_recipe_of_copies(&plan->file, copies, &recipe, error);
    const struct cody_annex annex = {
        .recipe = recipe.data,
        .recipe_size = recipe.size,
        .checks = reader->checks,
        .check_count = reader->check_count,
        .former_digest = find_former_digest(reader->plan, former) ? former : NULL,
    };

    done = done && cody_workload_encode(workload, &reader->plan, &annex, error);
    cody_buffer_free(&recipe);
    free(copies);
    return done;
}

bool cody_json_plan_compile(struct cody_model_file *file, struct cody_workload *workload,
                            struct cody_error *error)
{
    struct json_plan *plan = (struct json_plan *)file;
    struct cody_json *json = &plan->reader.json;

    json->error = error;
    cody_read_kernels(&plan->reader, cody_json_required(json, json->root, "kernels"));
    cody_read_dispatches(&plan->reader, cody_json_required(json, json->root, "dispatches"));
    return !json->failed && encode(plan, workload, error);
}
