#include "client/seal/manifest.h"

#include <string.h>

#include "proto/net/address.h"

#define LABEL "CODYMNFT"
#define BUNDLE_LABEL "CODYBMNF"

static void write_ids(struct cody_writer *writer, struct cody_ids ids)
{
    cody_write_varint(writer, ids.count);
    cody_write_bytes(writer, ids.at, ids.count * sizeof(*ids.at));
}

static struct cody_ids read_ids(struct cody_reader *reader, size_t max)
{
    size_t count = (size_t)cody_read_varint(reader, max);
    const void *at = cody_read_bytes(reader, count * sizeof(struct cody_id));

    return (struct cody_ids){at, at ? count : 0};
}

static void write_publication(struct cody_writer *writer, const struct cody_publication *bundle)
{
    cody_write_text(writer, bundle->name);
    cody_write_varint(writer, bundle->version);
    cody_write_bytes(writer, &bundle->broker_key, sizeof(bundle->broker_key));
    cody_write_varint(writer, bundle->broker_count);
    for (uint32_t i = 0; i < bundle->broker_count; i++)
        cody_write_text(writer, bundle->brokers[i]);
}

static void read_publication(struct cody_reader *reader, struct cody_publication *bundle)
{
    bundle->name = cody_read_text(reader, CODY_MAX_BUNDLE_NAME);
    bundle->version = (uint32_t)cody_read_varint(reader, UINT32_MAX);
    cody_read_id(reader, &bundle->broker_key);
    bundle->broker_count = (uint32_t)cody_read_varint(reader, CODY_MAX_BROKERS);
    for (uint32_t i = 0; i < bundle->broker_count; i++)
        bundle->brokers[i] = cody_read_text(reader, CODY_ADDRESS_TEXT_SIZE - 1);
    reader->failed |= !cody_is_bundle_name(bundle->name) || !bundle->broker_count;
}

static void encode(struct cody_writer *writer, const void *body)
{
    const struct cody_manifest *manifest = body;

    cody_write_bytes(writer, &manifest->salt, sizeof(manifest->salt));
    cody_write_bytes(writer, &manifest->plan, sizeof(manifest->plan));
    cody_write_bytes(writer, &manifest->cloud_root, sizeof(manifest->cloud_root));
    cody_write_varint(writer, manifest->flags);
    if (manifest->bundle.name) {
        write_publication(writer, &manifest->bundle);
    } else {
        write_ids(writer, manifest->policy.anchors);
        write_ids(writer, manifest->policy.measurements);
    }
    write_ids(writer, manifest->data_owners);
    cody_write_varint(writer, manifest->tensor_count);
    for (uint32_t i = 0; i < manifest->tensor_count; i++) {
        cody_binding_encode(writer, &manifest->tensors[i]);
        cody_write_fixed(writer, manifest->receivers[i], 1);
    }
    if (manifest->is_language) {
        cody_write_bytes(writer, &manifest->prompt_plan, sizeof(manifest->prompt_plan));
        cody_write_bytes(writer, &manifest->vocabulary, sizeof(manifest->vocabulary));
    }
}

/* Two entries of one name could promise an output to two parties. */
static bool is_listed(const struct cody_manifest *manifest, uint32_t count,
                      const struct cody_binding *tensor)
{
    for (uint32_t i = 0; i < count; i++)
        if (manifest->tensors[i].role == tensor->role &&
            cody_text_equal(manifest->tensors[i].name, tensor->name))
            return true;
    return false;
}

static bool decode(struct cody_reader *reader, bool of_bundle, struct cody_manifest *manifest)
{
    cody_read_id(reader, &manifest->salt);
    cody_read_id(reader, &manifest->plan);
    cody_read_id(reader, &manifest->cloud_root);
    manifest->flags = (uint32_t)cody_read_varint(reader, CODY_MANIFEST_FLAGS);
    manifest->policy = (struct cody_policy){0};
    manifest->bundle = (struct cody_publication){0};
    if (of_bundle) {
        read_publication(reader, &manifest->bundle);
        reader->failed |= manifest->flags & CODY_MANIFEST_OFFLINE;
    } else {
        manifest->policy.anchors = read_ids(reader, CODY_MANIFEST_MAX_IDS);
        manifest->policy.measurements = read_ids(reader, CODY_MANIFEST_MAX_IDS);
    }
    manifest->data_owners = read_ids(reader, CODY_MAX_DATA_OWNERS);
    manifest->tensor_count = (uint32_t)cody_read_varint(reader, CODY_MANIFEST_MAX_TENSORS);
    for (uint32_t i = 0; i < manifest->tensor_count; i++) {
        struct cody_binding *tensor = &manifest->tensors[i];

        if (!cody_binding_decode(reader, tensor) || is_listed(manifest, i, tensor) ||
            (tensor->role != CODY_ROLE_INPUT && tensor->role != CODY_ROLE_OUTPUT))
            return false;
        uint8_t receiver = manifest->receivers[i] = (uint8_t)cody_read_fixed(reader, 1);

        if (receiver < CODY_TO_SUPPLIER && receiver >= manifest->data_owners.count)
            return false;
    }
    manifest->is_language = reader->left;
    if (manifest->is_language) {
        cody_read_id(reader, &manifest->prompt_plan);
        cody_read_id(reader, &manifest->vocabulary);
    }
    return !reader->failed && !reader->left;
}

void cody_manifest_sign(const struct cody_manifest *manifest, const struct cody_party *owner,
                        struct cody_buffer *out)
{
    cody_sign(&owner->signer, manifest->bundle.name ? BUNDLE_LABEL : LABEL, encode, manifest, out);
}

bool cody_manifest_open(const void *data, size_t size, struct cody_manifest *manifest,
                        struct cody_error *error)
{
    bool of_bundle = size >= CODY_LABEL_SIZE && !memcmp(data, BUNDLE_LABEL, CODY_LABEL_SIZE);
    struct cody_reader body;
    const char *wrong =
        cody_statement_open(&cody_primitives.checking, of_bundle ? BUNDLE_LABEL : LABEL,
                            cody_reader_of(data, size), &body, &manifest->owner);

    if (wrong || !decode(&body, of_bundle, manifest))
        return cody_fail(error, "the manifest is refused: %s", wrong ? wrong : "it is malformed");
    manifest->digest = cody_digest_of(data, size - CODY_P256_SIGNATURE_SIZE);
    return true;
}

bool cody_manifest_is_data_owner(const struct cody_manifest *manifest, const struct cody_id *party)
{
    if (!manifest->data_owners.count)
        return manifest->bundle.name;
    return cody_ids_find(manifest->data_owners, party) < manifest->data_owners.count;
}

bool cody_manifest_is_model_owner(const struct cody_manifest *manifest, const struct cody_id *party)
{
    return !manifest->bundle.name && cody_id_equal(party, &manifest->owner);
}

const struct cody_id *cody_manifest_receiver(const struct cody_manifest *manifest, const char *name,
                                             const struct cody_id *supplier)
{
    for (uint32_t i = 0; i < manifest->tensor_count; i++) {
        const struct cody_binding *tensor = &manifest->tensors[i];
        uint8_t receiver = manifest->receivers[i];

        if (tensor->role == CODY_ROLE_OUTPUT && cody_text_equal(tensor->name, name) &&
            receiver != CODY_TO_NOBODY)
            return receiver == CODY_TO_SUPPLIER ? supplier : &manifest->data_owners.at[receiver];
    }
    return NULL;
}
