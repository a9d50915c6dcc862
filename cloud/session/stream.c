#include "cloud/session/stream.h"

#include "proto/net/canonical.h"

/* Compressed bytes leave in pieces of this size, so that they travel while the VM works. */
#define EAGER_BYTES 4096u

bool cody_action_stream_open(struct cody_action_stream *stream, bool compressed)
{
    return deflateInit2(&stream->deflater, compressed ? Z_BEST_COMPRESSION : Z_NO_COMPRESSION,
                        Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK;
}

static void compress_encoded(struct cody_action_stream *stream, int flush)
{
    enum {
        CHUNK = 1 << 14
    };
    z_stream *deflater = &stream->deflater;

    deflater->next_in = stream->encoded.data;
    deflater->avail_in = (uInt)stream->encoded.size;
    do {
        deflater->next_out = cody_buffer_extend(&stream->packed, CHUNK);
        deflater->avail_out = CHUNK;
        deflate(deflater, flush);
        stream->packed.size -= deflater->avail_out;
    } while (!deflater->avail_out);
    stream->encoded.size = 0;
}

static void send_packed(struct cody_action_stream *stream, Cody__Due due)
{
    Cody__Batch batch = CODY__BATCH__INIT;
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;

    batch.epoch = stream->epoch;
    batch.actions = (ProtobufCBinaryData){stream->packed.size, stream->packed.data};
    batch.due = due;
    message.kind_case = CODY__FROM_CLOUD__KIND_BATCH;
    message.batch = &batch;
    stream->send(stream->user, &message);
    stream->packed.size = 0;
}

void cody_action_stream_add(struct cody_action_stream *stream, const struct cody_action *action)
{
    if (stream->spooled + CODY_ACTION_MAX_SIZE > stream->spool && stream->spooled)
        cody_action_stream_flush(stream, CODY__DUE__EXECUTE);
    cody_action_append(&stream->encoded, action);
    stream->spooled += stream->encoded.size;
    stream->actions++;
    compress_encoded(stream, Z_NO_FLUSH);
    if (stream->packed.size >= EAGER_BYTES)
        send_packed(stream, CODY__DUE__SPOOL);
}

void cody_action_stream_flush(struct cody_action_stream *stream, Cody__Due due)
{
    compress_encoded(stream, Z_SYNC_FLUSH);
    send_packed(stream, due);
    if (due >= CODY__DUE__EXECUTE)
        stream->spooled = 0;
    if (due >= CODY__DUE__ANSWER)
        stream->answers_owed++;
}

void cody_action_stream_rewind(struct cody_action_stream *stream, uint64_t executed)
{
    deflateReset(&stream->deflater);
    stream->packed.size = 0;
    stream->spooled = 0;
    stream->answers_owed = 0;
    stream->actions = executed;
    stream->epoch++;
}

void cody_action_stream_close(struct cody_action_stream *stream)
{
    deflateEnd(&stream->deflater);
    cody_buffer_free(&stream->encoded);
    cody_buffer_free(&stream->packed);
}
