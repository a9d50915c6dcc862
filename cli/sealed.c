#include "cli/sealed.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/output.h"
#include "client/seal/bundle.h"
#include "client/seal/file.h"
#include "client/seal/key_file.h"

static bool add_to(const char **list, size_t *count, const char *option, const char *value,
                   struct cody_error *error)
{
    if (*count == CODY_MAX_PARTIES)
        return cody_fail(error, "%s can be given %u times", option, CODY_MAX_PARTIES);
    list[(*count)++] = value;
    return true;
}

bool cli_sealed_option(struct cli_sealed *sealed, struct cody_options *options, int option,
                       const char *value, struct cody_error *error)
{
    sealed->needs_sealing |= option != CLI_OPTION_TEE;
    switch (option) {
    case CLI_OPTION_RELEASE:
        cody_options_set_text(options, CODY_OPTION_RELEASE, value);
        return add_to(sealed->releases, &sealed->release_count, "--release", value, error);
    case CLI_OPTION_FOR:
        return add_to(sealed->receivers, &sealed->receiver_count, "--for", value, error);
    case CLI_OPTION_EPOCH:
        return cli_options_number(options, CODY_OPTION_EPOCH, "--epoch", value, 0, UINT32_MAX - 1,
                                  1, error);
    case CLI_OPTION_RESUME:
        cody_options_set_text(options, CODY_OPTION_RESUME, value);
        return (sealed->resume = value);
    case CLI_OPTION_CHECKPOINT:
        return (sealed->checkpoint = value);
    default:
        return (sealed->in_tee = true);
    }
}

bool cli_inputs_are_sealed(const struct cli_sealed *sealed, const struct cli_tensors *tensors)
{
    return sealed->in_tee && tensors->input_count == 1 && cody_path_is_sealed(tensors->inputs[0]);
}

static bool check_sealed_inputs(const struct cli_tensors *tensors, struct cody_error *error)
{
    const struct cody_normalisation *by = &tensors->normalisation;

    if (!tensors->output_dir || tensors->top || tensors->labels)
        return cody_fail(error, "sealed inputs give sealed outputs: give --output-dir, and leave "
                                "--top and --labels to `cody unseal`");
    if (by->mean.count || by->std.count || by->fit || by->bgr)
        return cody_fail(error, "sealed inputs are tensors already: --mean, --std, --fit and --bgr "
                                "are for `cody seal inputs`");
    return cody_outputs_spare(tensors->inputs[0], error);
}

bool cli_sealed_prepare(const struct cli_sealed *sealed, const char *model, const char *weights,
                        const struct cli_tensors *tensors, struct cody_error *error)
{
    bool has_sealed_inputs = cli_inputs_are_sealed(sealed, tensors);

    if (!sealed->needs_sealing && !has_sealed_inputs)
        return true;
    if (!cody_path_is_sealed(weights) && !cody_path_is_bundle(model))
        return cody_fail(
            error, "keys, checkpoints and sealed inputs go with sealed --weights, or a bundle");
    if (has_sealed_inputs && !check_sealed_inputs(tensors, error))
        return false;
    if (sealed->receiver_count && !has_sealed_inputs)
        return cody_fail(error, "--for goes with sealed inputs");
    for (size_t i = 0; i < sealed->release_count; i++)
        if (!cody_outputs_spare(sealed->releases[i], error))
            return false;
    return cody_outputs_spare(weights ? weights : model, error) &&
           (!sealed->resume || cody_outputs_spare(sealed->resume, error)) &&
           cody_output_claim(sealed->checkpoint, 0, error);
}

bool cli_sealed_run(const struct cli_sealed *sealed, struct cody_session *session,
                    const struct cli_tensors *tensors, struct cody_error *error)
{
    size_t count = sealed->receiver_count ? sealed->receiver_count : 1;
    char ids[CODY_MAX_PARTIES][2 * sizeof(struct cody_id) + 1];
    const char *parties[CODY_MAX_PARTIES] = {0};
    char *paths[CODY_MAX_PARTIES] = {0};
    struct cody_failure failure;
    struct cody_id id;
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        if (sealed->receiver_count && (ok = cody_id_read(sealed->receivers[i], &id, error)))
            parties[i] = cody_hex(id.bytes, sizeof(id), ids[i]);
        paths[i] =
            cody_format("%s/%s.sealed", tensors->output_dir, parties[i] ? parties[i] : "outputs");
        ok = ok && cody_output_claim(paths[i], CODY_OUTPUT_NEW_FOLDERS, error);
    }
    ok = ok && cody_folder_make(tensors->output_dir, 0777, error) &&
         cli_done(cody_session_run_sealed(session, tensors->inputs[0], parties,
                                          (const char *const *)paths, count, &failure),
                  &failure, error);
    for (size_t i = 0; i < count; i++)
        free(paths[i]);
    return ok;
}
