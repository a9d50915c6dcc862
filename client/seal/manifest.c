#include "client/seal/manifest.h"

#define LABEL "CODYMNFT"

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

static void encode(struct cody_writer *writer, const void *body)
{
    const struct cody_manifest *manifest = body;

    cody_write_bytes(writer, &manifest->salt, sizeof(manifest->salt));
    cody_write_bytes(writer, &manifest->plan, sizeof(manifest->plan));
    cody_write_bytes(writer, &manifest->cloud_root, sizeof(manifest->cloud_root));
    cody_write_varint(writer, manifest->flags);
    write_ids(writer, manifest->policy.anchors);
    write_ids(writer, manifest->policy.measurements);
    write_ids(writer, manifest->data_owners);
    cody_write_varint(writer, manifest->tensor_count);
    for (uint32_t i = 0; i < manifest->tensor_count; i++) {
        cody_binding_encode(writer, &manifest->tensors[i]);
        cody_write_fixed(writer, manifest->receivers[i], 1);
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

static bool decode(struct cody_reader *reader, struct cody_manifest *manifest)
{
    cody_read_id(reader, &manifest->salt);
    cody_read_id(reader, &manifest->plan);
    cody_read_id(reader, &manifest->cloud_root);
    manifest->flags = (uint32_t)cody_read_varint(reader, CODY_MANIFEST_FLAGS);
    manifest->policy.anchors = read_ids(reader, CODY_MANIFEST_MAX_IDS);
    manifest->policy.measurements = read_ids(reader, CODY_MANIFEST_MAX_IDS);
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
    return !reader->failed && !reader->left;
}

void cody_manifest_sign(const struct cody_manifest *manifest, const struct cody_party *owner,
                        struct cody_buffer *out)
{
    cody_sign(&owner->signer, LABEL, encode, manifest, out);
}

bool cody_manifest_open(const void *data, size_t size, struct cody_manifest *manifest,
                        struct cody_error *error)
{
    struct cody_reader body;
    const char *wrong = cody_statement_open(&cody_primitives.checking, LABEL,
                                            cody_reader_of(data, size), &body, &manifest->owner);

    if (wrong || !decode(&body, manifest))
        return cody_fail(error, "the manifest is refused: %s", wrong ? wrong : "it is malformed");
    manifest->digest = cody_digest_of(data, size - CODY_P256_SIGNATURE_SIZE);
    return true;
}

bool cody_manifest_is_data_owner(const struct cody_manifest *manifest, const struct cody_id *party)
{
    return cody_ids_find(manifest->data_owners, party) < manifest->data_owners.count;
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
