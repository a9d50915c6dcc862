#include "client/seal/publish.h"

#include <string.h>

#include "base/file.h"
#include "client/seal/bundle.h"
#include "client/seal/key_file.h"
#include "client/seal/release.h"
#include "proto/core/padded.h"
#include "proto/core/weights.h"
#include "proto/net/x509.h"

static bool read_cloud_root(const char *path, struct cody_id *root, struct cody_error *error)
{
    struct cody_buffer pem = {0};

    if (!cody_file_read(path, CODY_PEM_LIMIT, &pem, error))
        return false;
    X509 *certificate = cody_x509_read(&pem);
    bool found = certificate && cody_x509_signing_root(certificate, (uint8_t[CODY_KEY_SIZE]){0});

    if (found)
        cody_x509_digest(certificate, root->bytes);
    X509_free(certificate);
    cody_buffer_free(&pem);
    return found || cody_fail(error, "%s is not what `cody fleet root` prints", path);
}

static bool list_tensors(const struct cody_plan *plan, struct cody_manifest *manifest,
                         struct cody_error *error)
{
    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        const struct cody_binding *binding = &plan->buffers[i].binding;

        if (binding->role != CODY_ROLE_INPUT && binding->role != CODY_ROLE_OUTPUT)
            continue;
        if (manifest->tensor_count == CODY_MANIFEST_MAX_TENSORS)
            return cody_fail(error, "a manifest has room for %u inputs and outputs",
                             CODY_MANIFEST_MAX_TENSORS);
        manifest->receivers[manifest->tensor_count] =
            manifest->is_language ? CODY_TO_NOBODY : CODY_TO_SUPPLIER;
        manifest->tensors[manifest->tensor_count++] = *binding;
    }
    return true;
}

bool cody_manifest_draft(struct cody_manifest *manifest, const struct cody_plan *plan,
                         const uint8_t plan_digest[CODY_DIGEST_SIZE],
                         const struct cody_annex_view *annex, const char *cloud_root,
                         struct cody_error *error)
{
    cody_manifest_name_language(manifest, annex);
    cody_primitives.random(&manifest->salt, sizeof(manifest->salt));
    memcpy(&manifest->plan, plan_digest, sizeof(manifest->plan));
    return read_cloud_root(cloud_root, &manifest->cloud_root, error) &&
           list_tensors(plan, manifest, error);
}

/* Both sides may hold a '=', so the longest name that fits is meant. */
bool cody_manifest_give(struct cody_manifest *manifest, const char *rule, struct cody_error *error)
{
    size_t longest = 0, output = 0;
    uint8_t receiver = CODY_TO_NOBODY;
    struct cody_id party;

    for (uint32_t i = 0; i < manifest->tensor_count; i++) {
        size_t length = strlen(manifest->tensors[i].name);

        if (manifest->tensors[i].role == CODY_ROLE_OUTPUT && length > longest &&
            !strncmp(rule, manifest->tensors[i].name, length) && rule[length] == '=') {
            longest = length;
            output = i;
        }
    }
    if (manifest->is_language)
        return cody_fail(error, "a language model answers whoever asked; leave --give out");
    if (!manifest->data_owners.count)
        return cody_fail(error, "--give needs a --data-owner: without one, outputs are plain");
    if (!longest)
        return cody_fail(error, "--give %s does not start with an output's name and =", rule);
    if (cody_padded_owner(manifest->tensors, manifest->tensor_count, output) <
        manifest->tensor_count)
        return cody_fail(error, "--give %s: an output's shape goes where that output goes", rule);
    if (manifest->receivers[output] != CODY_TO_SUPPLIER)
        return cody_fail(error, "--give names %s twice", manifest->tensors[output].name);
    if (strcasecmp(rule + longest + 1, "nobody") != 0) {
        if (!cody_id_read(rule + longest + 1, &party, error))
            return false;
        if (!cody_manifest_is_data_owner(manifest, &party))
            return cody_fail(error, "--give %s: an output can only go to a --data-owner", rule);
        receiver = (uint8_t)cody_ids_find(manifest->data_owners, &party);
    }
    size_t shape = cody_padded_companion(manifest->tensors, manifest->tensor_count, output);

    manifest->receivers[output] = receiver;
    if (shape < manifest->tensor_count)
        manifest->receivers[shape] = receiver;
    return true;
}

bool cody_manifest_finish(struct cody_manifest *manifest, const struct cody_party *owner,
                          struct cody_buffer *bytes, struct cody_error *error)
{
    cody_manifest_sign(manifest, owner, bytes);
    if (bytes->size > CODY_MAX_MANIFEST_SIZE)
        return cody_fail(error, "the manifest is past its limit of %u bytes",
                         CODY_MAX_MANIFEST_SIZE);
    return cody_manifest_open(bytes->data, bytes->size, manifest, error);
}

bool cody_weights_list(const struct cody_plan *plan, const struct cody_buffer *file,
                       const char *path, struct cody_unsealed *list, struct cody_error *error)
{
    struct cody_weights weights = {0};

    if (file->size)
        cody_weights_open(&weights, file->data, file->size);
    list->tensors = cody_alloc(plan->buffer_count, sizeof(*list->tensors));
    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        const struct cody_binding *binding = &plan->buffers[i].binding;

        if (!cody_weights_cover(binding))
            continue;
        const uint8_t *data = cody_weights_find(&weights, binding);

        if (!data)
            return cody_fail(error, "%s has no value for %s; give a plan's weights with --weights",
                             path, binding->name);
        list->tensors[list->count++] = (struct cody_unsealed_tensor){*binding, (uint8_t *)data};
    }
    return true;
}

void cody_weights_seal(const struct cody_party *owner, const struct cody_id *manifest,
                       const struct cody_unsealed *list, struct cody_buffer *file)
{
    const struct cody_stream_header header = {CODY_STREAM_WEIGHTS, 1, (uint32_t)list->count,
                                              .party = owner->signer.id, .context = *manifest};
    struct cody_stream stream;
    struct cody_id key;

    cody_model_key(owner, manifest, &key);
    cody_sealed_begin(&stream, &key, &header, file);
    CODY_WIPE(key);
    for (size_t i = 0; i < list->count; i++)
        cody_sealed_add(&stream, &list->tensors[i].binding, list->tensors[i].data, file);
    cody_stream_close(&stream);
}
