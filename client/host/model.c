#include "client/host/model.h"

#include <stdlib.h>
#include <string.h>

#include "client/host/describe.h"

/* The latest of the layers before the last that has an input or an output of that name. */
static struct cody_model_buffer find_earlier(const struct cody_model *model, const char *name)
{
    static const enum cody_role roles[] = {CODY_ROLE_OUTPUT, CODY_ROLE_INPUT};

    for (size_t layer = model->layer_count - 1; layer--;) {
        struct cody_replay *replay = model->layers[layer].replay;

        for (size_t i = 0; i < CODY_COUNT(roles); i++) {
            uint32_t index = cody_replay_find(replay, roles[i], name);

            if (index < cody_replay_info(replay)->binding_count)
                return (struct cody_model_buffer){replay, index};
        }
    }
    return (struct cody_model_buffer){0};
}

static void publish(struct cody_model *model, struct cody_replay *replay, uint32_t index)
{
    model->bindings = cody_resize(model->bindings, model->count + 1, sizeof(*model->bindings));
    model->buffers = cody_resize(model->buffers, model->count + 1, sizeof(*model->buffers));
    model->bindings[model->count] = cody_replay_info(replay)->bindings[index];
    model->buffers[model->count++] = (struct cody_model_buffer){replay, index};
}

static bool supply(struct cody_model *model, struct cody_replay *replay, uint32_t index,
                   struct cody_error *error)
{
    const struct cody_binding *binding = &cody_replay_info(replay)->bindings[index];
    struct cody_model_buffer source = find_earlier(model, binding->name);

    if (!source.replay) {
        publish(model, replay, index);
        return true;
    }
    enum cody_status status = cody_replay_chain(replay, index, source.replay, source.index);

    if (status)
        return cody_fail_as(error, cody_status_cause(status),
                            "its input %s does not chain to the layer before: %s", binding->name,
                            status == CODY_MISUSE ? "they differ in type or size"
                                                  : cody_status_text(status));
    return true;
}

/* An output that a later layer has taken, and that is marked as being for that, is not shown. */
static void hide_taken(struct cody_model *model, const char *name)
{
    if (strncmp(name, CODY_LAYER_TENSOR_MARK, strlen(CODY_LAYER_TENSOR_MARK)) != 0)
        return;
    size_t kept = 0;

    for (size_t i = 0; i < model->count; i++) {
        if (model->bindings[i].role == CODY_ROLE_OUTPUT && !strcmp(model->bindings[i].name, name))
            continue;
        model->bindings[kept] = model->bindings[i];
        model->buffers[kept++] = model->buffers[i];
    }
    model->count = kept;
}

static void keep_checks(struct cody_layer *layer, const struct cody_buffer *file)
{
    uint32_t count = cody_replay_info(layer->replay)->binding_count;

    if (cody_replay_find(layer->replay, CODY_ROLE_STATUS, NULL) == count)
        return;
    struct cody_reader checks = cody_recording_peek(file).annex.checks;

    cody_buffer_add(&layer->checks, checks.at, checks.left);
}

bool cody_model_add(struct cody_model *model, const struct cody_replay_config *config,
                    const struct cody_buffer *file, const char *path, const char *gpu,
                    struct cody_error *error)
{
    /* Room comes first, so that the model owns the replay from the start. */
    char *name = cody_format("%s", path);

    model->layers = cody_resize(model->layers, model->layer_count + 1, sizeof(*model->layers));
    struct cody_replay *replay = cody_replay_of(config, file, path, gpu, error);

    if (!replay) {
        free(name);
        return false;
    }
    const struct cody_replay_info *info = cody_replay_info(replay);

    model->layers[model->layer_count] = (struct cody_layer){replay, name, {0}};
    keep_checks(&model->layers[model->layer_count++], file);
    cody_weights_reader_add(&model->weights, replay);
    for (uint32_t i = 0; i < info->binding_count; i++) {
        if (info->bindings[i].role != CODY_ROLE_INPUT)
            continue;
        if (!supply(model, replay, i, error))
            return cody_fail_within(error, "%s", path);
        hide_taken(model, info->bindings[i].name);
    }
    for (uint32_t i = 0; i < info->binding_count; i++)
        if (info->bindings[i].role == CODY_ROLE_OUTPUT)
            publish(model, replay, i);
    return true;
}

bool cody_model_add_language(struct cody_model *model, const struct cody_replay_config *config,
                             const struct cody_buffer files[2], const char *path, const char *gpu,
                             struct cody_error *error)
{
    struct cody_replay_config own = *config;

    own.keep_gpu = true;
    own.checkpoint_jobs = 0; /* each would copy the caches, and a step is short */
    return cody_model_add(model, &own, &files[0], path, gpu, error) &&
           cody_model_add(model, &own, &files[1], path, gpu, error) &&
           (cody_decoder_join(&model->decoder, model->layers[0].replay, model->layers[1].replay,
                              config->max_gpu_bytes, error) ||
            cody_fail_within(error, "%s", path));
}

bool cody_model_bind_weights(struct cody_model *model, const void *file, size_t size,
                             struct cody_error *error)
{
    bool used = false;

    for (size_t layer = 0; layer < model->layer_count; layer++) {
        enum cody_status status = cody_replay_bind_weights(model->layers[layer].replay, file, size);

        if (status && status != CODY_OTHER_WEIGHTS)
            return cody_fail_as(error, cody_status_cause(status), "cannot bind the weights: %s",
                                cody_status_text(status));
        used |= status == CODY_OK;
    }
    return used || cody_fail_as(error, CODY_CAUSE_FILE, "%s", cody_status_text(CODY_OTHER_WEIGHTS));
}

void cody_model_rewind(struct cody_model *model)
{
    model->interrupted = false;
    model->next_layer = 0;
}

bool cody_model_bind_inputs(struct cody_model *model, void *const *data, struct cody_error *error)
{
    cody_model_rewind(model);
    for (size_t i = 0; i < model->count; i++) {
        const struct cody_binding *input = &model->bindings[i];

        if (input->role != CODY_ROLE_INPUT)
            continue;
        enum cody_status status = cody_replay_bind(
            model->buffers[i].replay, model->buffers[i].index, data[i], cody_binding_size(input));

        if (status)
            return cody_fail_as(error, cody_status_cause(status), "cannot bind %s: %s", input->name,
                                cody_status_text(status));
    }
    return true;
}

static void explain(const struct cody_layer *layer, enum cody_status status,
                    struct cody_error *error)
{
    uint32_t number;

    if (status == CODY_CHECK_FAILED && cody_replay_failed_check(layer->replay, &number))
        cody_describe_check(cody_reader_of(layer->checks.data, layer->checks.size), number, error);
    else
        cody_describe_failure(layer->replay, layer->path, "", error);
}

enum cody_status cody_model_run(struct cody_model *model, void *const *data,
                                struct cody_error *error)
{
    for (; model->next_layer < model->layer_count; model->next_layer++) {
        const struct cody_layer *layer = &model->layers[model->next_layer];
        enum cody_status status =
            model->interrupted ? cody_replay_resume(layer->replay) : cody_replay_run(layer->replay);

        model->interrupted = status == CODY_PREEMPTED;
        if (status) {
            explain(layer, status, error);
            return status;
        }
    }
    /* A run that succeeded has filled every output, so these reads cannot fail. */
    for (size_t i = 0; data && i < model->count; i++)
        if (model->bindings[i].role == CODY_ROLE_OUTPUT)
            cody_replay_read(model->buffers[i].replay, model->buffers[i].index, data[i],
                             cody_binding_size(&model->bindings[i]));
    return CODY_OK;
}

void cody_model_close(struct cody_model *model)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        cody_replay_close(model->layers[i].replay);
        free(model->layers[i].path);
        cody_buffer_free(&model->layers[i].checks);
    }
    cody_decoder_free(&model->decoder);
    cody_weights_reader_free(&model->weights);
    free(model->layers);
    free(model->bindings);
    free(model->buffers);
    *model = (struct cody_model){0};
}
