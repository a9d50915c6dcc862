/* cody seal: an owner's keys, a model's manifest, and sealed weights, inputs and checkpoints. */
#include <stdlib.h>
#include <string.h>

#include "cli/batch.h"
#include "cli/sealed_text.h"
#include "client/seal/bundle.h"
#include "client/seal/checkpoint.h"
#include "client/seal/key_file.h"
#include "client/seal/publish.h"
#include "client/seal/release.h"
#include "proto/net/evidence.h"

static bool make_key(struct cli_given *given, struct cody_error *error)
{
    struct cody_id id;

    if (!cody_key_file_create(cli_given_value(given, 'o', NULL), &id, error))
        return false;
    cli_id_print("", &id);
    return true;
}

static bool print_id(struct cli_given *given, struct cody_error *error)
{
    (void)error;
    cli_id_print("", &given->party.signer.id);
    return true;
}

static bool make_manifest(struct cli_given *given, struct cody_error *error)
{
    struct cody_buffer anchors = {0}, measurements = {0}, owners = {0};
    struct cody_manifest *manifest = &given->manifest;
    struct cody_workload workload;
    const char *rule;

    if (!cli_model_load(&workload, given->files[0], &given->model, false, error))
        return false;
    bool ok =
        (!cody_workload_is_language(&workload) ||
         cody_fail(error, "a language model is sealed as a bundle: see `cody broker publish`")) &&
        cody_manifest_draft(manifest, &workload.plan, workload.digest, &workload.annex,
                            cli_given_value(given, 'C', NULL), error) &&
        cli_given_ids(given, 'a', CODY_MANIFEST_MAX_IDS, &anchors, error) &&
        cli_given_ids(given, 'M', CODY_MANIFEST_MAX_IDS, &measurements, error) &&
        cli_given_ids(given, 'd', CODY_MAX_DATA_OWNERS, &owners, error);

    manifest->flags = (cli_given_value(given, 'f', NULL) ? CODY_MANIFEST_OFFLINE : 0) |
                      (cli_given_value(given, 'S', NULL) ? CODY_MANIFEST_SIMULATED : 0);
    manifest->policy = (struct cody_policy){cody_ids_of(&anchors), cody_ids_of(&measurements)};
    manifest->data_owners = cody_ids_of(&owners);
    for (size_t at = 0; ok && (rule = cli_given_value(given, 'G', &at));)
        ok = cody_manifest_give(manifest, rule, error);
    ok = ok && cody_manifest_finish(manifest, &given->party, &given->output, error);
    cody_buffer_free(&anchors);
    cody_buffer_free(&measurements);
    cody_buffer_free(&owners);
    cody_workload_free(&workload);
    return ok;
}

/* A plan's weights and states, which lead into its workload. */
struct model {
    struct cody_workload workload;
    struct cody_unsealed weights;
};

/* Free the model in either case. */
static bool load_model(const struct cli_given *given, struct model *model, struct cody_error *error)
{
    const char *apart = cli_given_value(given, 'w', NULL);
    struct cody_workload *workload = &model->workload;

    if (!cli_model_load_weighted(workload, given->files[0], apart, &given->model, error)) {
        *workload = (struct cody_workload){0};
        return false;
    }
    return cody_weights_list(&workload->plan, &workload->weights, apart ? apart : given->files[0],
                             &model->weights, error);
}

static void free_model(struct model *model)
{
    free(model->weights.tensors);
    cody_buffer_wipe(&model->workload.weights);
    cody_workload_free(&model->workload);
}

static bool seal_weights(struct cli_given *given, struct cody_error *error)
{
    const struct cody_manifest *manifest = &given->manifest;
    struct model model = {0};

    if (!cody_manifest_is_model_owner(manifest, &given->party.signer.id))
        return cody_fail(error, "the manifest was signed with another key than this");
    bool ok = load_model(given, &model, error) &&
              (cody_manifest_fits(manifest, model.workload.digest, &model.workload.annex) ||
               cody_fail(error,
                         "%s packs to another plan than the manifest's; give that plan, with the "
                         "model as --weights",
                         given->files[0]));

    if (ok)
        cody_weights_seal(&given->party, &manifest->digest, &model.weights, &given->output);
    free_model(&model);
    return ok;
}

static bool seal_checkpoint(struct cli_given *given, struct cody_error *error)
{
    struct model model = {0};
    uint32_t epoch;
    bool ok = cli_given_epoch(given, &epoch, error) && load_model(given, &model, error);

    if (ok)
        cody_checkpoint_seal(&given->party, (const struct cody_id *)model.workload.digest, epoch,
                             model.weights.tensors, (uint32_t)model.weights.count, &given->output);
    free_model(&model);
    return ok;
}

/* The header counts the runs, so all are read before any is sealed. */
struct gathering {
    struct cody_binding bindings[CODY_MANIFEST_MAX_TENSORS];
    struct cody_stream_header header;
    struct cody_buffer plain;
};

static bool gather(void *context, void *const *data, struct cody_error *error)
{
    struct gathering *all = context;

    for (uint32_t i = 0; i < all->header.tensors; i++)
        cody_buffer_add(&all->plain, data[i], cody_binding_size(&all->bindings[i]));
    all->header.runs++;
    return all->plain.size < CODY_MAX_SEALED_FILE / 2 ||
           cody_fail(error, "the inputs are past 1.5 GiB; seal them in several parts");
}

static void seal_gathered(struct gathering *all, const struct cody_names *names,
                          const struct cody_party *party, struct cody_buffer *file)
{
    uint8_t header[CODY_STREAM_HEADER_SIZE];
    struct cody_stream stream;
    struct cody_id key;

    all->header.named = names != NULL;
    cody_party_session_key(party, &all->header.context, &key);
    cody_stream_create(&stream, &key, &all->header, header);
    if (names)
        cody_names_seal(names, &key, &stream.header, file);
    CODY_WIPE(key);
    cody_buffer_add(file, header, sizeof(header));
    for (size_t offset = 0; !cody_stream_ended(&stream);) {
        const struct cody_binding *binding = &all->bindings[stream.tensor];

        cody_sealed_add(&stream, binding, all->plain.data + offset, file);
        offset += cody_binding_size(binding);
    }
    cody_stream_close(&stream);
}

static bool seal_prompt(struct cli_given *given, struct gathering *all, struct cody_error *error)
{
    if (!cli_sealed_prompt(given, &all->plain, error))
        return false;
    all->header.runs = all->header.tensors = 1;
    *all->bindings = (struct cody_binding){CODY_SEALED_PROMPT,
                                           CODY_ROLE_INPUT,
                                           CODY_TYPE_UINT32,
                                           1,
                                           {(uint32_t)(all->plain.size / sizeof(uint32_t))}};
    seal_gathered(all, NULL, &given->party, &given->output);
    return true;
}

static bool seal_tensors(struct cli_given *given, struct gathering *all, struct cody_error *error)
{
    const struct cody_manifest *manifest = &given->manifest;

    if (given->prompt.has_options)
        return cody_fail(error, "a prompt and its options are for a language model; give --input");
    for (uint32_t i = 0; i < manifest->tensor_count; i++)
        if (manifest->tensors[i].role == CODY_ROLE_INPUT)
            all->bindings[all->header.tensors++] = manifest->tensors[i];
    struct cli_batch *batch =
        cli_batch_open(&given->tensors, all->bindings, all->header.tensors, NULL, error);
    bool ok = batch && cli_batch_run(batch, gather, all, error);

    if (ok)
        seal_gathered(all, cli_batch_names(batch), &given->party, &given->output);
    cli_batch_close(batch);
    return ok;
}

static bool seal_inputs(struct cli_given *given, struct cody_error *error)
{
    const struct cody_manifest *manifest = &given->manifest;
    struct gathering all = {.header = {CODY_STREAM_INPUTS, .party = given->party.signer.id}};
    struct cody_report report;

    if (given->tensors.output_dir || given->tensors.top || given->tensors.labels)
        return cody_fail(error, "--output-dir, --top and --labels are for `cody unseal`");
    if (!cody_manifest_is_data_owner(manifest, &all.header.party))
        return cody_fail(error, "this key is not one of the manifest's data owners");
    if (!cli_report_read(cli_given_value(given, 'r', NULL), &report, error))
        return false;
    if (!cody_id_equal(&report.claims.manifest, &manifest->digest))
        return cody_fail(error, "the report is for another manifest than this one");
    /* Without a challenge of this party's, no `cody attest release` can follow. */
    if ((cli_given_value(given, 'a', NULL) || cli_given_value(given, 'M', NULL) ||
         !cody_claims_nonce(&report.claims, &all.header.party)) &&
        !cli_given_release(given, &report, (struct cody_expectation){.unchallenged = true}, error))
        return false;
    all.header.context = report.digest;
    bool ok = (manifest->is_language ? seal_prompt : seal_tensors)(given, &all, error);

    cody_buffer_wipe(&all.plain);
    return ok;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    static const struct cli_verb verbs[] = {
        {"key", NULL, "o", "", "", .run = make_key},
        {"id", NULL, "", "k", "", .run = print_id},
        {"manifest", "model or plan", "kCaMo", "dGfSsT", "aMdG", .run = make_manifest},
        {"weights", "model or plan", "kmo", "wsT", "", .run = seal_weights},
        {"inputs", NULL, "mro", "kIPaMWe", "aMW", .run = seal_inputs},
        {"checkpoint", "model or plan", "keo", "wsT", "", .run = seal_checkpoint},
    };

    return cli_verbs_run(verbs, CODY_COUNT(verbs), argc, argv, error);
}

static const struct cli_command command = {
    .name = "seal",
    .summary = "make an owner's key, a manifest, or sealed weights, inputs or checkpoints",
    .usage =
        "WHAT ...\n\n"
        "  key -o KEY           makes a secret key, and prints its id\n"
        "  id [--key KEY]       prints it again\n"
        "  manifest MODEL --key KEY --cloud-root FILE --anchor ID... --measurement ID... -o FILE\n"
        "      --cloud-root FILE   what `cody fleet root` prints\n"
        "      --anchor ID         a device, or a maker of devices, that may hold the model\n"
        "      --measurement ID    a build of the trusted client that may\n"
        "      --data-owner ID     who may give inputs; with none, inputs and outputs are plain\n"
        "      --give OUTPUT=ID    an output's data owner, or nobody; by default the inputs'\n"
        "      --offline           lets a device keep the model's key\n"
        "      --allow-simulated   lets the GPU be a simulation\n"
        "  weights MODEL [--weights FILE] --key KEY --manifest FILE -o FILE\n"
        "  inputs [--key KEY] --manifest FILE|BUNDLE --report FILE --input [NAME=]FILE... -o FILE\n"
        "      --anchor ID, --measurement ID   checks the report against these, and adds this\n"
        "                          party's release; with any --share-with and --epoch\n"
        "      with folders, --mean, --std, --fit and --bgr, as for `cody replay`\n"
        "      --prompt TEXT       in place of --input, with the options of `cody generate`\n"
        "  checkpoint MODEL [--weights FILE] --key KEY --epoch N -o FILE\n\n"
        "MODEL is a model, with any --shape and the devices' --target, or a plan.\n"
        "An ID is 64 hexadecimal digits, or a file that holds them.\n"
        "Without --key, a data owner's is made and kept in $CODY_HOME.\n"
        "docs/broker.md and docs/trustzone.md go through the steps.\n",
    .run = run,
};
CLI_REGISTER(command);
