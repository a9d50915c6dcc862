/* A sealed file's header and frames. */
#include "client/seal/file.h"
#include "tests/fuzz/fuzz.h"

static const struct cody_id key;

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_unsealed unsealed;
    struct cody_error error = {""};
    bool opened =
        cody_unseal(&(struct cody_buffer){(uint8_t *)data, size, 0}, &key, &unsealed, &error);

    assert(unsealed.count == (opened ? (size_t)unsealed.header.runs * unsealed.header.tensors : 0));
    cody_unsealed_free(&unsealed);
    return fuzz_explained(opened, &error);
}

void fuzz_seeds(void)
{
    static const uint8_t zeros[CODY_FRAME_PAYLOAD + 1];
    static const struct cody_binding tensors[] = {
        {"x", CODY_ROLE_INPUT, CODY_TYPE_FLOAT32, 2, {2, 3}},
        {"two frames", CODY_ROLE_WEIGHT, CODY_TYPE_UINT8, 1, {sizeof(zeros)}},
    };
    struct cody_buffer file = {0};
    struct cody_stream stream;

    for (uint32_t i = 0; i < CODY_COUNT(tensors); i++) {
        const struct cody_stream_header header = {
            .kind = CODY_STREAM_INPUTS, .runs = 2 - i, .tensors = 2 - i};

        cody_sealed_begin(&stream, &key, &header, &file);
        while (!cody_stream_ended(&stream))
            cody_sealed_add(&stream, &tensors[i], zeros, &file);
        cody_stream_close(&stream);
        fuzz_seed(&file);
    }
}
