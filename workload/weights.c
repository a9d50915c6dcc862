#include "workload/weights.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "workload/json/plan.h"
#include "workload/recipe/recipe.h"
#include "workload/source.h"
#include "workload/v1/migrate.h"
#include "workload/weights_file.h"

#define PIECE_SIZE (2u << 20)

static bool same_digest(const uint8_t *one, const uint8_t *other)
{
    return other && !memcmp(one, other, CODY_DIGEST_SIZE);
}

static bool is_intact(const struct cody_mapped_file *file, struct cody_error *error)
{
    return cody_weights_intact(file->data, file->size, cody_sha256) ||
           cody_fail(error, CODY_WEIGHTS_DAMAGED);
}

bool cody_weights_send(const struct cody_mapped_file *file, struct cody_sink *sink,
                       struct cody_error *error)
{
    bool sent = sink->begin(sink, file->size, error);

    cody_mapped_files_drop(file, file->data, file->size);
    for (size_t at = 0, size; sent && at < file->size; at += size) {
        size = file->size - at < PIECE_SIZE ? file->size - at : PIECE_SIZE;
        sent = sink->write(sink, file->data + at, size, error);
        cody_mapped_files_drop(file, file->data + at, size);
    }
    return sent;
}

/* Damage may look like any other problem, so the checksum comes first wherever there is one. */
static bool copy(const struct cody_mapped_file *file, struct cody_weights_request *request,
                 struct cody_error *error)
{
    struct cody_buffer_sink memory = cody_buffer_sink_of(&request->weights);
    struct cody_sink *sink = request->sink ? request->sink : &memory.sink;
    struct cody_weights opened;
    const char *problem = cody_weights_open(&opened, file->data, file->size);

    if (problem)
        return is_intact(file, error) && cody_fail(error, "%s", problem);
    if (same_digest(opened.plan_digest, request->annex.former_digest))
        return is_intact(file, error) &&
               cody_weights_file_select(sink, request->plan_digest, request->bindings,
                                        request->binding_count, &opened, error);
    if (!same_digest(opened.plan_digest, request->plan_digest))
        return is_intact(file, error) &&
               cody_fail(error, "these weights were packed for a model of another structure, by "
                                "another release, or for another target; give the model itself");
    return cody_weights_send(file, sink, error) &&
           (request->sink || is_intact(&(struct cody_mapped_file){.data = request->weights.data,
                                                                  .size = request->weights.size},
                                       error));
}

bool cody_weights_compute(struct cody_model_file *model, struct cody_weights_request *request,
                          struct cody_error *error)
{
    struct cody_buffer_sink memory = cody_buffer_sink_of(&request->weights);

    if (!request->annex.recipe.at)
        return cody_fail(error, "no recipe says how to take weights from it; give a weights file");
    return cody_recipe_run(request->annex.recipe, model, request->plan_digest, request->bindings,
                           request->binding_count, request->sink ? request->sink : &memory.sink,
                           error);
}

/* Release 0.1's compiler works in memory. */
static bool migrate(struct cody_source *source, struct cody_weights_request *requests, size_t count,
                    struct cody_error *error)
{
    bool done = v1_migrate(source, requests, count, error);

    for (struct cody_weights_request *each = requests; each < requests + count; each++) {
        if (!each->sink)
            continue;
        done = done && cody_sink_put(each->sink, each->weights.data, each->weights.size, error);
        cody_buffer_wipe(&each->weights);
    }
    return done;
}

/* Whoever has edited a kernel may believe that the edit is what runs. */
static void notice_changes(const struct cody_source *source,
                           const struct cody_weights_request *request,
                           void (*notice)(const char *line))
{
    const uint8_t *whole = request->annex.place.whole;
    struct cody_workload now = {0};
    struct cody_error line;

    if (cody_json_plan_compile(source->model, &now, &line) &&
        !same_digest(now.digest, whole ? whole : request->plan_digest)) {
        cody_error_set(&line,
                       "%s has changed, and gives only its weights; record it again to run its "
                       "present kernels",
                       source->path);
        notice(line.text);
    }
    cody_workload_free(&now);
}

static bool follow_recipes(struct cody_source *source, struct cody_weights_request *requests,
                           size_t count, void (*notice)(const char *line), struct cody_error *error)
{
    const struct cody_layer_place *place = &requests->annex.place;

    if (place->whole && place->count != count)
        return cody_fail(error, "it has %u layers, and %zu recordings were given", place->count,
                         count);
    if (!cody_source_parse(source, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!cody_weights_compute(source->model, &requests[i], error))
            return false;
    if (notice && source->kind == CODY_SOURCE_JSON)
        notice_changes(source, requests, notice);
    return true;
}

bool cody_weights_read(const char *path, struct cody_weights_request *requests, size_t count,
                       void (*notice)(const char *line), struct cody_error *error)
{
    struct cody_source source;
    bool done;

    if (!cody_source_open(&source, path, error))
        return false;
    if (source.kind == CODY_SOURCE_PLAN)
        done = cody_fail(error, "a plan holds no weights; give the model or the JSON plan, or the "
                                "file from `cody pack --weights-out`");
    else if (source.kind == CODY_SOURCE_BUNDLE)
        done = cody_fail(error, "this is a bundle, whose weights are sealed; run it with --tee");
    else if (source.kind == CODY_SOURCE_WEIGHTS && count > 1)
        done = cody_fail(error, "layers take their weights from the model or a folder");
    else if (source.kind == CODY_SOURCE_WEIGHTS)
        done = copy(&source.file, requests, error);
    else if (requests->version == 1)
        done = migrate(&source, requests, count, error);
    else
        done = follow_recipes(&source, requests, count, notice, error);
    done = done || cody_source_fail(&source, error);
    cody_source_close(&source);
    return done;
}
