#include "lib/recordings.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "client/host/host.h"
#include "client/seal/bundle.h"

/* Enough to tell a recording from any other file. */
#define HEAD_SIZE 16u

bool lib_holds_recordings(const char *path, const struct lib_settings *settings)
{
    struct cody_recording_parts parts;
    uint8_t head[HEAD_SIZE];
    struct stat status;

    if (lib_number(settings->options, CODY_OPTION_REPLAY_ONLY) ||
        lib_text(settings->options, CODY_OPTION_NEXT_LAYER) ||
        (!stat(path, &status) && !S_ISREG(status.st_mode)))
        return true;
    size_t size = cody_file_peek(path, head, sizeof(head));

    return size && cody_recording_split(head, size, &cody_process_host.crypto, &parts) !=
                       CODY_NOT_A_RECORDING;
}

static bool follows(const struct cody_layer_place *place, const struct cody_layer_place *before)
{
    if (before->whole && place->whole && !memcmp(place->whole, before->whole, CODY_DIGEST_SIZE))
        return place->index == before->index + 1;
    return (!before->whole || before->index + 1 == before->count) && !place->index;
}

/* Their tensors would chain wrongly. */
static bool check_order(const struct lib_files *recordings, struct cody_error *error)
{
    struct cody_layer_place before = {0};

    for (size_t i = 0; recordings->count > 1 && i < recordings->count; i++) {
        struct cody_recording_claims claims = cody_recording_peek(&recordings->contents[i]);

        if (!claims.header.version) /* loading will say what is wrong with it */
            return true;
        if (i && !follows(&claims.annex.place, &before))
            return cody_fail(error,
                             "%s is not the layer that follows %s; record the layers again, into "
                             "an empty folder",
                             recordings->paths[i], recordings->paths[i - 1]);
        before = claims.annex.place;
    }
    return true;
}

static bool add(struct lib_files *recordings, const char *path, struct cody_error *error)
{
    return cody_is_folder(path)
               ? lib_files_add_folder(recordings, path, ".cody", CODY_MAX_RECORDING_SIZE, error)
               : lib_files_read(recordings, cody_format("%s", path), CODY_MAX_RECORDING_SIZE,
                                error);
}

bool lib_recordings_read(struct lib_files *recordings, const char *path,
                         const struct lib_settings *settings, struct cody_error *error)
{
    const struct cody_workload_options *compile = &settings->compile;
    const char *option = compile->shape_count    ? "--shape"
                         : compile->output_count ? "--output"
                         : compile->fixed_count  ? "--fix"
                         : compile->precision    ? "--precision"
                         : compile->target       ? "--target"
                                                 : NULL;

    if (option)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "%s is for a model, and %s is a recording; leave it out", option, path);
    if (cody_path_is_bundle(path))
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "%s is a bundle and no recording; give it to `cody run`", path);
    bool added = add(recordings, path, error);

    for (const struct lib_value *layer = NULL;
         added && (layer = lib_next(settings->options, CODY_OPTION_NEXT_LAYER, layer));)
        added = add(recordings, layer->text, error);
    return added && check_order(recordings, error);
}

struct cody_replay *lib_recording_describe(const struct cody_buffer *file, const char *path,
                                           struct cody_weights_request *request,
                                           struct cody_error *error)
{
    struct cody_recording_claims claims = cody_recording_peek(file);
    const struct cody_replay_config config = {.host = &cody_process_host,
                                              .roots = {claims.signer.root, 1}};
    struct cody_replay *replay = cody_recording_annex(file, path, &request->annex, error)
                                     ? cody_replay_of(&config, file, path, "", error)
                                     : NULL;

    if (replay) {
        const struct cody_replay_info *info = cody_replay_info(replay);

        request->version = info->header.version;
        request->plan_digest = info->header.plan_digest;
        request->bindings = info->bindings;
        request->binding_count = info->binding_count;
    }
    return replay;
}

static void undo_describe(void *described)
{
    lib_described_free(described);
}

bool lib_recordings_describe(const struct lib_files *recordings, struct lib_described *described,
                             struct cody_error *error)
{
    described->copies = cody_alloc(recordings->count, sizeof(struct cody_replay *));
    described->requests = cody_alloc(recordings->count, sizeof(*described->requests));
    described->count = recordings->count;
    cody_undo_add(&described->undo, undo_describe, described);
    for (size_t i = 0; i < recordings->count; i++)
        if (!(described->copies[i] = lib_recording_describe(
                  &recordings->contents[i], recordings->paths[i], &described->requests[i], error)))
            return false;
    return true;
}

void lib_described_free(struct lib_described *described)
{
    cody_undo_drop(&described->undo);
    for (size_t i = 0; i < described->count; i++) {
        cody_buffer_wipe(&described->requests[i].weights);
        cody_replay_close(described->copies[i]);
    }
    free(described->copies);
    free(described->requests);
}
