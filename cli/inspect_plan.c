#include "cli/inspect_plan.h"

#include <inttypes.h>

#include "cli/listing.h"
#include "client/seal/bundle.h"
#include "workload/layers.h"

static uint64_t buffer_bytes(const struct cody_plan *plan)
{
    uint64_t sum = 0;

    for (uint32_t i = 0; i < plan->buffer_count; i++)
        sum += cody_plan_buffer_size(&plan->buffers[i]);
    return sum;
}

static const char *target_of(const struct cody_workload *workload)
{
    const char *target = cody_workload_target(workload);

    return target ? target : "any";
}

static void describe_dispatch(struct cody_buffer *text, const struct cody_plan *plan,
                              const struct cody_dispatch *dispatch)
{
    static const char *const uses[] = {"", "reads", "writes", "updates"};

    cody_buffer_printf(text, "%s in %ux%ux%u groups", plan->kernels[dispatch->kernel].name,
                       dispatch->groups[0], dispatch->groups[1], dispatch->groups[2]);
    if (dispatch->offsets[0] || dispatch->offsets[1] || dispatch->offsets[2])
        cody_buffer_printf(text, " from (%u, %u, %u)", dispatch->offsets[0], dispatch->offsets[1],
                           dispatch->offsets[2]);
    for (uint32_t i = 0; i < dispatch->slice_count; i++) {
        const struct cody_slice *slice = cody_dispatch_slice(dispatch, i);

        cody_buffer_printf(text, "%s %s %s", i ? "," : ":", uses[slice->use],
                           plan->buffers[slice->buffer].binding.name);
    }
}

static void print_text(const struct cody_workload *workload, bool with_dispatches)
{
    const struct cody_plan *plan = &workload->plan;
    struct cody_layer_walk layer = {.names = workload->annex.layer_names};
    struct cody_buffer line = {0};

    cli_print_field("format", "plan, version %u", plan->version);
    cli_print_digest("plan", workload->digest);
    cli_print_digest("recipe", plan->recipe_digest);
    cli_print_field("size", "%zu bytes for the cloud, %zu that stay here", workload->bytes.size,
                    workload->annex_bytes.size);
    cli_print_field("memory", "%" PRIu64 " bytes of buffers", buffer_bytes(plan));
    cli_print_field("kernels", "%u, in %s", plan->kernel_count,
                    cody_plan_language(plan) == CODY_LANGUAGE_GLSL ? "GLSL" : "OpenCL C");
    cli_print_field("target", "%s", target_of(workload));
    cli_print_field("dispatches", "%u", plan->dispatch_count);
    cli_print_bindings(workload->bindings, plan->buffer_count);
    cli_print_texts("checks", workload->annex.checks);
    for (uint32_t number = 0; cody_layer_next(plan, &layer); number++) {
        bool both = *layer.label && !cody_text_equal(layer.name, layer.label);

        cli_print_field(number ? "" : "layers", "%u %s%s%s%s", number, layer.name, both ? " (" : "",
                        both ? layer.label : "", both ? ")" : "");
        for (uint32_t i = layer.first; with_dispatches && i < layer.end; i++) {
            cody_buffer_printf(&line, "%15s", "");
            describe_dispatch(&line, plan, &plan->dispatches[i]);
            cli_print_line(&line);
        }
    }
}

static cJSON *layer_json(const struct cody_plan *plan, const struct cody_layer_walk *layer,
                         bool with_dispatches)
{
    cJSON *object = cJSON_CreateObject();

    cli_json_text(object, "name", layer->name);
    cli_json_text(object, "label", layer->label);
    cJSON_AddNumberToObject(object, "dispatch_count", layer->end - layer->first);
    cJSON *list = with_dispatches ? cJSON_AddArrayToObject(object, "dispatches") : NULL;

    for (uint32_t i = layer->first; list && i < layer->end; i++) {
        const struct cody_dispatch *dispatch = &plan->dispatches[i];
        const double groups[] = {dispatch->groups[0], dispatch->groups[1], dispatch->groups[2]};
        cJSON *item = cJSON_CreateObject();
        struct cody_buffer text = {0};

        cli_json_text(item, "kernel", plan->kernels[dispatch->kernel].name);
        cJSON_AddItemToObject(item, "groups", cJSON_CreateDoubleArray(groups, 3));
        describe_dispatch(&text, plan, dispatch);
        cli_json_buffer(item, "text", &text);
        cJSON_AddItemToArray(list, item);
    }
    return object;
}

static bool print_json(cJSON *object, const struct cody_workload *workload, bool with_dispatches,
                       struct cody_error *error)
{
    const struct cody_plan *plan = &workload->plan;
    struct cody_layer_walk layer = {.names = workload->annex.layer_names};

    cJSON_AddNumberToObject(object, "version", plan->version);
    cli_json_digest(object, "plan_sha256", workload->digest);
    cli_json_digest(object, "recipe_sha256", plan->recipe_digest);
    cJSON_AddNumberToObject(object, "plan_bytes", (double)workload->bytes.size);
    cJSON_AddNumberToObject(object, "annex_bytes", (double)workload->annex_bytes.size);
    cJSON_AddNumberToObject(object, "buffer_bytes", (double)buffer_bytes(plan));
    cli_json_text(object, "language",
                  cody_plan_language(plan) == CODY_LANGUAGE_GLSL ? "glsl" : "opencl");
    cli_json_text(object, "target", target_of(workload));
    cJSON_AddNumberToObject(object, "kernel_count", plan->kernel_count);
    cJSON_AddNumberToObject(object, "dispatch_count", plan->dispatch_count);
    cli_json_bindings(object, workload->bindings, plan->buffer_count);
    cli_json_texts(object, "checks", workload->annex.checks);
    cJSON *layers = cJSON_AddArrayToObject(object, "layers");

    while (cody_layer_next(plan, &layer))
        cJSON_AddItemToArray(layers, layer_json(plan, &layer, with_dispatches));
    return cli_json_print(object, error);
}

bool cli_inspect_plan(const struct cody_buffer *file, bool json, bool with_dispatches,
                      struct cody_error *error)
{
    struct cody_workload workload = {0};
    bool done = cody_workload_read(&workload, file->data, file->size, error);

    if (done && json)
        done = print_json(cJSON_CreateObject(), &workload, with_dispatches, error);
    else if (done)
        print_text(&workload, with_dispatches);
    cody_workload_free(&workload);
    return done;
}

static void print_bundle(const struct cody_bundle *bundle)
{
    const struct cody_publication *named = &bundle->manifest.bundle;

    cli_print_field("bundle", "%s:%u", named->name, named->version);
    cli_print_digest("owner", bundle->manifest.owner.bytes);
    cli_print_digest("manifest", bundle->manifest.digest.bytes);
    for (uint32_t i = 0; i < named->broker_count; i++)
        cli_print_field(i ? "" : "brokers", "%s", named->brokers[i]);
    cli_print_field("weights", "%" PRIu64 " bytes, sealed", bundle->layout.weights);
}

static cJSON *bundle_json(const struct cody_bundle *bundle)
{
    const struct cody_publication *named = &bundle->manifest.bundle;
    cJSON *all = cJSON_CreateObject(), *object = cJSON_AddObjectToObject(all, "bundle");

    cli_json_text(object, "name", named->name);
    cJSON_AddNumberToObject(object, "version", named->version);
    cli_json_digest(object, "owner", bundle->manifest.owner.bytes);
    cli_json_digest(object, "manifest", bundle->manifest.digest.bytes);
    cJSON_AddItemToObject(object, "brokers",
                          cJSON_CreateStringArray(named->brokers, (int)named->broker_count));
    cJSON_AddNumberToObject(object, "weights_bytes", (double)bundle->layout.weights);
    return all;
}

bool cli_inspect_bundle(const char *path, bool json, bool with_dispatches, struct cody_error *error)
{
    struct cody_bundle *bundle = cody_bundle_open(path, error);
    struct cody_workload workload = {0};
    bool done =
        bundle && cody_workload_load(&workload, path, &(struct cody_workload_options){0}, error);

    if (done && json) {
        done = print_json(bundle_json(bundle), &workload, with_dispatches, error);
    } else if (done) {
        print_bundle(bundle);
        print_text(&workload, with_dispatches);
    }
    cody_workload_free(&workload);
    cody_bundle_close(bundle);
    return done;
}
