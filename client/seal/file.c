#include "client/seal/file.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "client/seal/release.h"
#include "proto/net/frame.h"

#define CUT_SHORT "the sealed file is cut short"

void cody_sealed_begin(struct cody_stream *stream, const struct cody_id *key,
                       const struct cody_stream_header *header, struct cody_buffer *file)
{
    cody_stream_create(stream, key, header, cody_buffer_extend(file, CODY_STREAM_HEADER_SIZE));
}

void cody_sealed_add(struct cody_stream *stream, const struct cody_binding *binding,
                     const void *tensor, struct cody_buffer *file)
{
    do {
        uint8_t *room = cody_buffer_extend(file, CODY_FRAME_PREFIX_SIZE + CODY_MAX_SEALED_FRAME);
        size_t size = cody_stream_seal(stream, binding, tensor, room + CODY_FRAME_PREFIX_SIZE);

        cody_frame_prefix(room, (uint32_t)size);
        file->size -= CODY_MAX_SEALED_FRAME - size;
        file->data[file->size] = 0;
    } while (stream->position);
}

static size_t release_before(const uint8_t *data, size_t size)
{
    return size > CODY_RELEASE_SIZE && !memcmp(data, CODY_RELEASE_LABEL, CODY_LABEL_SIZE)
               ? CODY_RELEASE_SIZE
               : 0;
}

bool cody_path_is_sealed(const char *path)
{
    uint8_t head[CODY_RELEASE_SIZE + CODY_STREAM_HEADER_SIZE];
    size_t size = path ? cody_file_peek(path, head, sizeof(head)) : 0;
    size_t start = release_before(head, size);

    return cody_is_sealed(head + start, size - start);
}

void cody_sealed_split_release(struct cody_buffer *file, struct cody_buffer *release)
{
    size_t size = release_before(file->data, file->size);

    if (!size)
        return;
    cody_buffer_add(release, file->data, size);
    cody_buffer_consume(file, size);
}

bool cody_sealed_peek(const struct cody_buffer *file, struct cody_stream_header *header,
                      struct cody_reader *frames, struct cody_error *error)
{
    *frames = cody_reader_of(file->data, file->size);
    return cody_stream_peek(*frames, header, error) &&
           cody_read_bytes(frames, CODY_STREAM_HEADER_SIZE);
}

bool cody_sealed_next(struct cody_reader *frames, struct cody_reader *frame,
                      struct cody_error *error)
{
    struct cody_net_frame found;
    enum cody_frame_status status = cody_frame_read(frames, CODY_MAX_SEALED_FRAME, &found);

    if (status != CODY_FRAME_WHOLE)
        return cody_fail(error,
                         status == CODY_FRAME_PARTIAL ? CUT_SHORT : "the sealed file is damaged");
    *frame = cody_reader_of(found.data, found.size);
    return true;
}

static bool unseal_tensor(struct cody_stream *stream, struct cody_reader *frames,
                          struct cody_unsealed_tensor *tensor, struct cody_error *error)
{
    struct cody_reader ahead = *frames, frame;

    if (!cody_sealed_next(&ahead, &frame, error))
        return false;
    if (!cody_binding_decode(&frame, &tensor->binding))
        return cody_fail(error, "the sealed file is damaged");
    if (cody_binding_size(&tensor->binding) > frames->left)
        return cody_fail(error, CUT_SHORT);
    tensor->data = cody_alloc(cody_binding_size(&tensor->binding), 1);
    do {
        if (!cody_sealed_next(frames, &frame, error) ||
            !cody_stream_unseal(stream, &tensor->binding, frame, tensor->data, error))
            return false;
    } while (stream->position);
    return true;
}

bool cody_unseal(const struct cody_buffer *file, const struct cody_id *key,
                 struct cody_unsealed *unsealed, struct cody_error *error)
{
    struct cody_buffer tensors = {0};
    struct cody_stream stream = {0};
    struct cody_reader frames;

    *unsealed = (struct cody_unsealed){0};
    bool ok = cody_sealed_peek(file, &unsealed->header, &frames, error) &&
              cody_stream_open(&stream, key, cody_reader_of(file->data, file->size), error);

    while (ok && !cody_stream_ended(&stream)) {
        struct cody_unsealed_tensor *tensor = cody_buffer_extend(&tensors, sizeof(*tensor));

        *tensor = (struct cody_unsealed_tensor){0};
        ok = unseal_tensor(&stream, &frames, tensor, error);
    }
    unsealed->tensors = (struct cody_unsealed_tensor *)tensors.data;
    unsealed->count = tensors.size / sizeof(*unsealed->tensors);
    cody_stream_close(&stream);
    if (ok && frames.left)
        ok = cody_fail(error, "bytes follow the end of the sealed file");
    if (!ok)
        cody_unsealed_free(unsealed);
    return ok;
}

void cody_unsealed_free(struct cody_unsealed *unsealed)
{
    for (size_t i = 0; i < unsealed->count; i++) {
        struct cody_unsealed_tensor *tensor = &unsealed->tensors[i];

        if (tensor->data)
            cody_primitives.wipe(tensor->data, cody_binding_size(&tensor->binding));
        free(tensor->data);
    }
    free(unsealed->tensors);
    *unsealed = (struct cody_unsealed){0};
}
