/*
 * Sealed files in memory, for the parties' own machines. A file is a stream's header and then its
 * frames, each after its length (proto/net/frame.h).
 */
#ifndef CODY_CLIENT_SEAL_FILE_H
#define CODY_CLIENT_SEAL_FILE_H

#include "client/seal/stream.h"

#define CODY_MAX_SEALED_FILE ((size_t)3 << 30)

/* Starts a stream, and adds its header to `file`. */
void cody_sealed_begin(struct cody_stream *stream, const struct cody_id *key,
                       const struct cody_stream_header *header, struct cody_buffer *file);
/* Adds the frames of one tensor. */
void cody_sealed_add(struct cody_stream *stream, const struct cody_binding *binding,
                     const void *tensor, struct cody_buffer *file);

/* False for NULL, and for a file that cannot be read. */
bool cody_path_is_sealed(const char *path);
/* Sealed inputs may follow their owner's release. If so, this moves it to `release`. */
void cody_sealed_split_release(struct cody_buffer *file, struct cody_buffer *release);
/* Reads the header without checking it, and leaves `frames` at the first frame. */
bool cody_sealed_peek(const struct cody_buffer *file, struct cody_stream_header *header,
                      struct cody_reader *frames, struct cody_error *error);
/* Moves past the next frame. */
bool cody_sealed_next(struct cody_reader *frames, struct cody_reader *frame,
                      struct cody_error *error);

struct cody_unsealed_tensor {
    struct cody_binding binding; /* its name leads into the file */
    uint8_t *data;
};

struct cody_unsealed {
    struct cody_stream_header header;
    struct cody_unsealed_tensor *tensors; /* header.tensors for each run */
    size_t count;
};

/* Opens all of a file, or nothing of it. */
bool cody_unseal(const struct cody_buffer *file, const struct cody_id *key,
                 struct cody_unsealed *unsealed, struct cody_error *error);
/* Wipes the tensors too. */
void cody_unsealed_free(struct cody_unsealed *unsealed);

#endif
