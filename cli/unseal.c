/* cody unseal: a data owner's outputs, or an owner's checkpoint. */
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/file.h"
#include "cli/batch.h"
#include "cli/sealed_text.h"
#include "client/seal/checkpoint.h"
#include "client/seal/release.h"
#include "proto/core/weights.h"

/* Without this, the outputs of an earlier session would open just as well. */
static bool check_answers(const char *path, const struct cody_stream_header *outputs,
                          struct cody_error *error)
{
    struct cody_stream_header inputs;
    struct cody_buffer file = {0}, names = {0}, release = {0};
    struct cody_report report;
    struct cody_reader frames;

    if (!path)
        return cody_fail(error, "give --answers the sealed inputs, or the report, that these "
                                "outputs should be for");
    if (!cody_file_read(path, CODY_MAX_SEALED_FILE, &file, error))
        return false;
    cody_sealed_split_release(&file, &release);
    bool sealed =
        cody_names_split(&file, &names, error) && cody_sealed_peek(&file, &inputs, &frames, error);

    cody_buffer_free(&release);
    cody_buffer_free(&names);
    cody_buffer_free(&file);
    if (!sealed && !cli_report_read(path, &report, error))
        return false;
    if (sealed ? inputs.kind == CODY_STREAM_INPUTS && cody_id_equal(&inputs.salt, &outputs->answers)
               : cody_id_equal(&report.digest, &outputs->context))
        return true;
    return cody_fail(error, "the outputs are stale: they do not answer %s", path);
}

struct runs {
    const struct cody_unsealed_tensor *next;
    uint32_t tensors;
};

static bool copy_run(void *context, void *const *data, struct cody_error *error)
{
    struct runs *runs = context;

    (void)error;
    for (uint32_t i = 0; i < runs->tensors; i++, runs->next++)
        if (data[i])
            memcpy(data[i], runs->next->data, cody_binding_size(&runs->next->binding));
    return true;
}

static bool deliver(const struct cli_tensors *options, const struct cody_unsealed *unsealed,
                    const struct cody_names *names, struct cody_error *error)
{
    struct runs runs = {unsealed->tensors, unsealed->header.tensors};
    struct cody_binding *bindings = cody_alloc(runs.tensors, sizeof(*bindings));
    struct cli_batch *batch = NULL;
    bool ok = runs.tensors || cody_fail(error, "it holds no outputs");

    for (size_t i = 0; ok && i < unsealed->count; i++) {
        const struct cody_binding *binding = &unsealed->tensors[i].binding;

        if (i < runs.tensors)
            bindings[i] = *binding;
        else if (cody_binding_size(binding) != cody_binding_size(&bindings[i % runs.tensors]))
            ok = cody_fail(error, "its runs differ in their outputs");
    }
    ok = ok &&
         (batch = cli_batch_open(options, bindings, runs.tensors, names->count ? names : NULL,
                                 error)) &&
         cli_batch_run(batch, copy_run, &runs, error);
    cli_batch_close(batch);
    free(bindings);
    return ok;
}

/* Only the inputs' owner gets their names. For anyone else, several runs are 1, 2 and so on. */
static bool name_runs(const struct cody_buffer *sealed, const struct cody_id *key,
                      const struct cody_stream_header *outputs, struct cody_names *names,
                      struct cody_error *error)
{
    if (sealed->size)
        return cody_names_open(sealed, key, outputs, names, error);
    if (outputs->named)
        return cody_fail(error, "the names of its runs were cut off");
    for (uint32_t i = 0; outputs->runs > 1 && outputs->tensors && i < outputs->runs; i++)
        cody_names_add(names, cody_format("%u", i + 1));
    return true;
}

/* A language model's answer is a text, unless its tensor is asked for. */
static bool show(struct cli_given *given, const struct cody_unsealed *unsealed,
                 const struct cody_names *names, struct cody_error *error)
{
    if (cli_is_sealed_answer(unsealed) && !given->tensors.output_dir && !given->tensors.top)
        return cli_sealed_answer_print(given, unsealed, error);
    if (cli_given_value(given, 'j', NULL))
        return cody_fail(error, "--json is for a language model's answer; leave it out");
    return cli_tensors_check(&given->tensors, error) == CLI_DONE &&
           deliver(&given->tensors, unsealed, names, error);
}

static bool open_outputs(struct cli_given *given, const struct cody_buffer *file,
                         const struct cody_buffer *sealed_names,
                         const struct cody_stream_header *header, struct cody_error *error)
{
    struct cody_names names = {0};
    struct cody_unsealed unsealed;
    struct cody_id key;

    if (!cody_id_equal(&header->party, &given->party.signer.id))
        return cody_fail(error, "these outputs are sealed to another party");
    if (!check_answers(cli_given_value(given, 'A', NULL), header, error))
        return false;
    cody_party_session_key(&given->party, &header->context, &key);
    bool ok = cody_unseal(file, &key, &unsealed, error) &&
              name_runs(sealed_names, &key, header, &names, error) &&
              show(given, &unsealed, &names, error);

    CODY_WIPE(key);
    cody_names_free(&names);
    cody_unsealed_free(&unsealed);
    return ok;
}

static void encode_weights(struct cody_writer *writer, const struct cody_unsealed *unsealed)
{
    cody_weights_encode_header(writer, unsealed->header.context.bytes, unsealed->header.tensors);
    for (uint32_t i = 0; i < unsealed->header.tensors; i++) {
        const struct cody_unsealed_tensor *tensor = &unsealed->tensors[i];
        size_t offset = cody_weights_encode_entry(writer, &tensor->binding);

        if (writer->data)
            memcpy(writer->data + offset, tensor->data, cody_binding_size(&tensor->binding));
    }
    cody_weights_encode_checksum(writer, cody_sha256);
}

static bool open_checkpoint(struct cli_given *given, const struct cody_buffer *file,
                            struct cody_error *error)
{
    struct cody_writer writer = {0};
    struct cody_unsealed unsealed;
    uint32_t epoch;

    if (!cli_given_value(given, 'e', NULL) || !cli_given_value(given, 'o', NULL))
        return cody_fail(error,
                         "a checkpoint needs the --epoch that is due, and -o for its weights");
    if (!cli_given_epoch(given, &epoch, error) ||
        !cody_checkpoint_open(&given->party, epoch, file, &unsealed, error))
        return false;
    encode_weights(&writer, &unsealed);
    writer = (struct cody_writer){cody_buffer_extend(&given->output, writer.used), writer.used, 0};
    encode_weights(&writer, &unsealed);
    cody_unsealed_free(&unsealed);
    return true;
}

static bool open_file(struct cli_given *given, struct cody_buffer *file, struct cody_buffer *names,
                      struct cody_error *error)
{
    struct cody_stream_header header;
    struct cody_reader frames;

    if (!cody_names_split(file, names, error) || !cody_sealed_peek(file, &header, &frames, error))
        return false;
    if (header.kind == CODY_STREAM_OUTPUTS)
        return open_outputs(given, file, names, &header, error);
    if (header.kind == CODY_STREAM_CHECKPOINT)
        return names->size ? cody_fail(error, "the sealed file is damaged")
                           : open_checkpoint(given, file, error);
    return cody_fail(error, "sealed %s open only in a trusted client",
                     cody_stream_kind_name(header.kind));
}

static bool unseal(struct cli_given *given, struct cody_error *error)
{
    struct cody_buffer file = {0}, names = {0};
    bool ok =
        cody_file_read(given->files[0], CODY_MAX_SEALED_FILE, &file, error) &&
        (open_file(given, &file, &names, error) || cody_fail_within(error, "%s", given->files[0]));

    cody_buffer_free(&names);
    cody_buffer_free(&file);
    return ok;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    static const struct cli_verb verb = {NULL, "sealed file", "", "kAIeomj", "", unseal, true};

    return cli_verbs_run(&verb, 1, argc, argv, error);
}

static const struct cli_command command = {
    .name = "unseal",
    .summary = "open outputs that were sealed to you, or your checkpoint",
    .usage =
        "OUTPUTS [--key KEY] --answers FILE [--output-dir DIR] [--top K] [--labels FILE]\n"
        "       cody unseal ANSWER [--key KEY] --answers FILE --manifest BUNDLE [--json]\n"
        "       cody unseal CHECKPOINT --key KEY --epoch N -o WEIGHTS\n\n"
        "  --key KEY            by default the one that `cody seal inputs` keeps in $CODY_HOME\n"
        "  --answers FILE       the sealed inputs, or the report, that the outputs are for\n"
        "  --output-dir DIR     writes DIR/OUTPUT.npy; for a folder, DIR/INPUT/OUTPUT.npy\n"
        "  --manifest BUNDLE    of a language model, whose answer is then printed\n"
        "  --epoch N            the epoch that the checkpoint has to be of\n\n"
        "Nothing is written unless all of the file is sound.\n",
    .run = run,
};
CLI_REGISTER(command);
