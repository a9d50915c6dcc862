#include "workload/workload.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "proto/core/bundle.h"
#include "workload/compile.h"
#include "workload/json/plan.h"
#include "workload/language/decoder.h"
#include "workload/source.h"

static bool decode(struct cody_workload *workload, struct cody_error *error)
{
    const struct cody_buffer *bytes = &workload->bytes, *annex = &workload->annex_bytes;
    struct cody_plan *plan = &workload->plan;

    workload->memory = cody_alloc(cody_plan_memory(bytes->data, bytes->size), 1);
    const char *problem = cody_plan_decode(plan, bytes->data, bytes->size, workload->memory);

    if (problem || (problem = cody_annex_decode(&workload->annex, annex->data, annex->size)))
        return cody_fail(error, "%s", problem);
    cody_sha256(bytes->data, bytes->size, workload->digest);
    workload->bindings = cody_alloc(plan->buffer_count, sizeof(*workload->bindings));
    for (uint32_t i = 0; i < plan->buffer_count; i++)
        workload->bindings[i] = plan->buffers[i].binding;
    struct cody_reader recipe = workload->annex.recipe;

    return cody_sha256_matches(recipe.at, recipe.left, plan->recipe_digest) ||
           cody_fail(error, "the plan's recipe is damaged or cut off");
}

static struct cody_writer writer_into(struct cody_buffer *buffer, const struct cody_writer *measure)
{
    return (struct cody_writer){cody_buffer_extend(buffer, measure->used), measure->used, 0};
}

bool cody_workload_encode(struct cody_workload *workload, const struct cody_plan *plan,
                          const struct cody_annex *annex, struct cody_error *error)
{
    uint8_t recipe_digest[CODY_DIGEST_SIZE];
    struct cody_plan own = *plan;
    struct cody_writer writer = {0};

    own.recipe_digest = NULL;
    if (annex && plan->version != 1) {
        if (annex->recipe) {
            cody_sha256(annex->recipe, annex->recipe_size, recipe_digest);
            own.recipe_digest = recipe_digest;
        }
        cody_annex_encode(&writer, annex);
        writer = writer_into(&workload->annex_bytes, &writer);
        cody_annex_encode(&writer, annex);
    }
    writer = (struct cody_writer){0};
    cody_plan_encode(&writer, &own);
    writer = writer_into(&workload->bytes, &writer);
    cody_plan_encode(&writer, &own);
    return decode(workload, error);
}

void cody_workload_file(const struct cody_workload *workload, struct cody_buffer *file)
{
    cody_buffer_add(file, workload->bytes.data, workload->bytes.size);
    cody_buffer_add(file, workload->annex_bytes.data, workload->annex_bytes.size);
}

const struct cody_target *cody_workload_choose_target(const struct cody_workload_options *options)
{
    const struct cody_target *gpus = cody_target_find(options->gpu_target);

    return options->target ? options->target : gpus ? gpus : cody_target_default();
}

/* Only the compiler names layers in the annex. Version 1 has none, and release 0.1 only Malis. */
const char *cody_workload_target(const struct cody_workload *workload)
{
    const struct cody_plan *plan = &workload->plan;

    if (plan->target || cody_plan_language(plan) != CODY_LANGUAGE_GLSL)
        return plan->target;
    return plan->version == 1 || workload->annex.layer_names.left ? cody_target_default()->name
                                                                  : NULL;
}

static void close_source(struct cody_source *source)
{
    if (source)
        cody_source_close(source);
    free(source);
}

void cody_workload_free(struct cody_workload *workload)
{
    close_source(workload->model);
    cody_buffer_free(&workload->bytes);
    cody_buffer_free(&workload->annex_bytes);
    cody_buffer_free(&workload->weights);
    free(workload->bindings);
    free(workload->memory);
    *workload = (struct cody_workload){0};
}

/* One byte past a limit is enough for the decoder to refuse it. */
static size_t at_most(size_t size, size_t limit)
{
    return size > limit ? limit + 1 : size;
}

bool cody_workload_read(struct cody_workload *workload, const uint8_t *file, size_t size,
                        struct cody_error *error)
{
    if (cody_is_bundle(file, size)) {
        struct cody_bundle_layout layout;
        const char *wrong = cody_bundle_split(cody_reader_of(file, size), size, &layout);

        if (wrong)
            return cody_fail(error, "%s", wrong);
        file += CODY_BUNDLE_HEADER_SIZE + (size_t)layout.manifest;
        size = layout.plan;
    }
    size_t extent = cody_plan_extent(file, size);

    cody_buffer_add(&workload->bytes, file, at_most(extent, CODY_PLAN_MAX_SIZE));
    cody_buffer_add(&workload->annex_bytes, file + extent,
                    at_most(size - extent, CODY_ANNEX_MAX_SIZE));
    return decode(workload, error) &&
           (!workload->plan.compile_only || cody_fail(error, CODY_PLAN_ONLY_COMPILED));
}

bool cody_workload_prompt(const struct cody_workload *workload, struct cody_workload *prompt,
                          struct cody_error *error)
{
    return cody_workload_read(prompt, workload->annex.prompt_plan.at,
                              workload->annex.prompt_plan.left, error);
}

static bool check_not_compiling(const struct cody_workload_options *options,
                                struct cody_error *error)
{
    const char *option = options->output_count  ? "--output"
                         : options->fixed_count ? "--fix"
                         : options->precision   ? "--precision"
                         : options->context     ? "--context"
                         : options->target      ? "--target"
                         : options->trace       ? "--print-graph"
                                                : NULL;

    return !option ||
           cody_fail(error, "%s is for a model, and this is a plan; leave it out", option);
}

/* A plan's shapes are fixed, so --shape can only repeat them. */
static bool check_shapes(const struct cody_plan *plan, const struct cody_workload_options *options,
                         struct cody_error *error)
{
    for (size_t i = 0; i < options->shape_count; i++) {
        const struct cody_binding *given = &options->shapes[i];
        bool found = false;

        for (uint32_t j = 0; j < plan->buffer_count && !found; j++) {
            const struct cody_binding *input = &plan->buffers[j].binding;

            found = input->role == CODY_ROLE_INPUT && input->rank == given->rank &&
                    (!given->name || !strcmp(given->name, input->name)) &&
                    !memcmp(input->dims, given->dims, given->rank * sizeof(*given->dims));
        }
        if (!found)
            return cody_fail(error, "a plan's shapes are fixed; change them in its JSON, or pack "
                                    "the model with that --shape");
    }
    return check_not_compiling(options, error);
}

struct cody_weights_request cody_workload_request(const struct cody_workload *workload)
{
    return (struct cody_weights_request){.version = workload->plan.version,
                                         .plan_digest = workload->digest,
                                         .annex = workload->annex,
                                         .bindings = workload->bindings,
                                         .binding_count = workload->plan.buffer_count};
}

bool cody_workload_send_weights(const struct cody_workload *workload, struct cody_sink *sink,
                                struct cody_error *error)
{
    struct cody_weights_request request = cody_workload_request(workload);

    request.sink = sink;
    return cody_weights_compute(workload->model->model, &request, error) ||
           cody_source_fail(workload->model, error);
}

/* A file that a JSON plan lacks is found out before the dry run. A compiler has read its tensors.
 */
static bool read_tensors(struct cody_model_file *model, struct cody_error *error)
{
    struct cody_tensor tensor;

    for (uint32_t i = 0; i < model->tensor_count; i++)
        if (!model->tensor(model, i, &tensor, error))
            return cody_fail_within(error, "tensor '%.200s'", model->tensor_name(model, i));
    return true;
}

static bool compile(struct cody_workload *workload, const struct cody_source *source,
                    const struct cody_workload_options *options, struct cody_error *error)
{
    if (source->kind == CODY_SOURCE_JSON)
        return cody_json_plan_compile(source->model, workload, error) &&
               check_shapes(&workload->plan, options, error) &&
               (!options->keep_model || read_tensors(source->model, error));
    if (source->kind != CODY_SOURCE_GGUF)
        return options->context ? cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                                               "--context is for a language model; leave it out")
                                : cody_compile(source->model, options, workload, error);
    if (options->shape_count || options->output_count || options->fixed_count ||
        options->precision || options->trace)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "of the compiler's options, a language model takes only --context "
                            "and --target");
    return cody_language_compile(source->model, options, workload, error);
}

/* The weights come by the way that a later replay takes, so the two cannot differ. */
static bool pack(struct cody_workload *workload, struct cody_source *source,
                 const struct cody_workload_options *options, struct cody_error *error)
{
    bool packed = cody_source_parse(source, error) && compile(workload, source, options, error);

    if (!packed || !options->with_weights)
        return packed;
    struct cody_weights_request request = cody_workload_request(workload);

    packed = cody_weights_compute(source->model, &request, error);
    workload->weights = request.weights;
    return packed;
}

bool cody_workload_load(struct cody_workload *workload, const char *path,
                        const struct cody_workload_options *options, struct cody_error *error)
{
    struct cody_source *source = cody_alloc(1, sizeof(*source));
    bool loaded;

    *workload = (struct cody_workload){0};
    if (!cody_source_open(source, path, error)) {
        free(source);
        return false;
    }
    if (source->kind == CODY_SOURCE_PLAN || source->kind == CODY_SOURCE_BUNDLE)
        loaded = cody_workload_read(workload, source->file.data, source->file.size, error) &&
                 check_shapes(&workload->plan, options, error);
    else if (source->kind == CODY_SOURCE_WEIGHTS)
        loaded = cody_fail(error, "this is a weights file; give the plan or the model");
    else
        loaded = pack(workload, source, options, error);
    loaded = loaded || cody_source_fail(source, error);
    if (options->keep_model && source->model)
        workload->model = source;
    else
        close_source(source);
    if (!loaded)
        cody_workload_free(workload);
    return loaded;
}

bool cody_workload_load_weighted(struct cody_workload *workload, const char *path,
                                 const char *apart, const struct cody_workload_options *options,
                                 struct cody_error *error)
{
    struct cody_workload_options own = *options;

    own.with_weights = !apart;
    if (!cody_workload_load(workload, path, &own, error))
        return false;
    if (!apart)
        return true;
    struct cody_weights_request request = cody_workload_request(workload);
    bool read = cody_weights_read(apart, &request, 1, options->notice, error);

    workload->weights = request.weights;
    if (read)
        return true;
    cody_buffer_wipe(&workload->weights);
    cody_workload_free(workload);
    return false;
}

bool cody_shape_parse(char *text, struct cody_binding *shape, struct cody_error *error)
{
    char *equals = strrchr(text, '='), *at = equals ? equals + 1 : text;

    *shape = (struct cody_binding){.name = equals ? text : NULL, .role = CODY_ROLE_INPUT};
    if (!strcmp(at, "scalar")) {
        if (equals)
            *equals = 0;
        return true;
    }
    while (isdigit((unsigned char)*at) && shape->rank < CODY_MAX_RANK) {
        unsigned long long dim = strtoull(at, &at, 10);

        if (dim > CODY_MAX_ELEMENTS)
            break;
        shape->dims[shape->rank++] = (uint32_t)dim;
        if (!*at) {
            if (equals)
                *equals = 0;
            return true;
        }
        at += strchr("xX,", *at) != NULL;
    }
    return cody_fail(
        error, "--shape %s: expected up to 8 sizes, as in NAME=1x3x224x224, or NAME=scalar", text);
}
