#include "client/seal/checkpoint.h"

#define LABEL "cody checkpoint"

void cody_checkpoint_seal(const struct cody_party *owner, const struct cody_id *plan,
                          uint32_t epoch, const struct cody_unsealed_tensor *tensors,
                          uint32_t count, struct cody_buffer *file)
{
    const struct cody_stream_header header = {
        .kind = CODY_STREAM_CHECKPOINT,
        .runs = 1,
        .tensors = count,
        .epoch = epoch,
        .party = owner->signer.id,
        .context = *plan,
    };
    struct cody_stream stream;
    struct cody_id key;

    cody_derive(&owner->seed, LABEL, NULL, &key);
    cody_sealed_begin(&stream, &key, &header, file);
    CODY_WIPE(key);
    for (uint32_t i = 0; i < count; i++)
        cody_sealed_add(&stream, &tensors[i].binding, tensors[i].data, file);
    cody_stream_close(&stream);
}

bool cody_checkpoint_open(const struct cody_party *owner, uint32_t epoch,
                          const struct cody_buffer *file, struct cody_unsealed *unsealed,
                          struct cody_error *error)
{
    struct cody_stream_header header;
    struct cody_reader frames;
    struct cody_id key;

    if (!cody_sealed_peek(file, &header, &frames, error))
        return false;
    if (header.kind != CODY_STREAM_CHECKPOINT || !cody_id_equal(&header.party, &owner->signer.id))
        return cody_fail(error, "this is not a checkpoint sealed with this key");
    if (header.epoch != epoch)
        return cody_fail(error, "the checkpoint is of epoch %u, not %u", header.epoch, epoch);
    cody_derive(&owner->seed, LABEL, NULL, &key);
    bool ok = cody_unseal(file, &key, unsealed, error);

    CODY_WIPE(key);
    return ok;
}
