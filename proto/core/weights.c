#include "proto/core/weights.h"

#define MAGIC 0x5354475759444f43ull /* "CODYWGTS" */
#define HEADER_SIZE (16u + CODY_DIGEST_SIZE)
#define CONTENTS_ALIGNMENT 64u

struct entry {
    const char *name;
    uint64_t size;
    const uint8_t *contents;
};

static struct entry decode_entry(struct cody_reader *reader, size_t file_size)
{
    struct entry entry;

    entry.name = cody_read_text(reader, CODY_MAX_NAME);
    entry.size = cody_read_varint(reader, CODY_MAX_BUFFER_SIZE);
    cody_read_bytes(reader, (reader->left - file_size) % CONTENTS_ALIGNMENT);
    entry.contents = cody_read_bytes(reader, entry.size);
    return entry;
}

bool cody_is_weights(const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size);

    return cody_read_fixed(&reader, 8) == MAGIC;
}

const char *cody_weights_open(struct cody_weights *weights, const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size);

    *weights = (struct cody_weights){.data = data, .size = size};
    if (cody_read_fixed(&reader, 8) != MAGIC)
        return "this is not a weights file";
    if (cody_read_fixed(&reader, 4) != CODY_WEIGHTS_VERSION && !reader.failed)
        return "the weights file has a newer format; update cody";
    weights->count = (uint32_t)cody_read_fixed(&reader, 4);
    weights->plan_digest = cody_read_bytes(&reader, CODY_DIGEST_SIZE);
    if (weights->count > CODY_WEIGHTS_MAX_ENTRIES)
        reader.failed = true;
    for (uint32_t i = 0; i < weights->count && !reader.failed; i++)
        decode_entry(&reader, size);
    return reader.failed || reader.left ? "the weights file is damaged or cut short" : NULL;
}

const uint8_t *cody_weights_find(const struct cody_weights *weights,
                                 const struct cody_binding *binding)
{
    struct cody_reader reader = cody_reader_of(weights->data, weights->size);

    cody_read_bytes(&reader, HEADER_SIZE);
    for (uint32_t i = 0; i < weights->count; i++) {
        struct entry entry = decode_entry(&reader, weights->size);

        if (!reader.failed && entry.size == cody_binding_size(binding) &&
            cody_text_equal(entry.name, binding->name))
            return entry.contents;
    }
    return NULL;
}

void cody_weights_encode_header(struct cody_writer *writer,
                                const uint8_t plan_digest[CODY_DIGEST_SIZE], uint32_t count)
{
    cody_write_fixed(writer, MAGIC, 8);
    cody_write_fixed(writer, CODY_WEIGHTS_VERSION, 4);
    cody_write_fixed(writer, count, 4);
    cody_write_bytes(writer, plan_digest, CODY_DIGEST_SIZE);
}

size_t cody_weights_encode_entry(struct cody_writer *writer, const struct cody_binding *binding)
{
    uint64_t size = cody_binding_size(binding);

    cody_write_text(writer, binding->name);
    cody_write_varint(writer, size);
    while (writer->used % CONTENTS_ALIGNMENT)
        cody_write_fixed(writer, 0, 1);
    writer->used += size;
    return writer->used - size;
}
