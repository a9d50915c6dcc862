/* The normal world's part in a replay: it cuts files into calls, and joins replies into files. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/host/host.h"
#include "client/relay/client.h"
#include "proto/net/frame.h"

#define READ_AHEAD (1u << 20)

/* The frames of a sealed file: all in `rest`, or read into `room` as they are needed. */
struct frames {
    struct cody_reader rest;
    int file;
    uint8_t *room;
};

/* The trusted client has little memory, and of an annex it needs only the checks. */
static void add_recording(struct cody_buffer *upload, const struct cody_buffer *recording)
{
    struct cody_annex_view annex = cody_recording_peek(recording).annex;
    struct cody_buffer file = {0}, checks = {0};
    struct cody_writer writer = {0};

    cody_annex_encode_checks(&writer, &annex);
    writer = (struct cody_writer){cody_buffer_extend(&checks, writer.used), writer.used, 0};
    cody_annex_encode_checks(&writer, &annex);
    cody_buffer_add(&file, recording->data, recording->size);
    cody_recording_set_annex(&file, cody_reader_of(checks.data, checks.size));
    cody_buffer_add(upload, file.data, file.size);
    cody_buffer_free(&checks);
    cody_buffer_free(&file);
}

bool cody_tee_load_language(struct cody_tee *tee, const struct cody_buffer *token,
                            const struct cody_buffer *prompt, unsigned flags, uint32_t epoch,
                            struct cody_error *error)
{
    struct cody_buffer upload = {0};

    add_recording(&upload, token);
    size_t first_size = upload.size;

    if (prompt)
        add_recording(&upload, prompt);
    bool uploaded = cody_tee_upload(tee, upload.data, upload.size, error);

    cody_buffer_free(&upload);
    if (!uploaded)
        return false;
    struct cody_writer *arguments = cody_tee_begin(tee, CODY_CALL_LOAD);

    cody_write_varint(arguments, flags);
    cody_write_varint(arguments, epoch);
    if (prompt)
        cody_write_varint(arguments, first_size);
    tee->is_language = prompt;
    return cody_tee_call(tee, NULL, error);
}

bool cody_tee_load(struct cody_tee *tee, const struct cody_buffer *recording, unsigned flags,
                   uint32_t epoch, struct cody_error *error)
{
    return cody_tee_load_language(tee, recording, NULL, flags, epoch, error);
}

bool cody_tee_step(struct cody_tee *tee, const struct cody_step *step, struct cody_tee_lease *lease,
                   uint32_t *result, struct cody_error *error)
{
    struct cody_reader results;

    if (((!step || step->count) && !cody_tee_lease_use(tee, lease, error)) ||
        !cody_tee_send(tee, CODY_CALL_STEP, step, step ? sizeof(*step) : 0, &results, error))
        return false;
    *result = (uint32_t)cody_read_varint(&results, UINT32_MAX);
    return cody_tee_understood(&results, error);
}

bool cody_tee_report(struct cody_tee *tee, const struct cody_buffer *manifest,
                     const struct cody_buffer *challenges, struct cody_buffer *report,
                     struct cody_error *error)
{
    struct cody_writer *arguments = cody_tee_begin(tee, CODY_CALL_REPORT);
    struct cody_reader results;

    cody_write_part(arguments, manifest->data, manifest->size);
    cody_write_bytes(arguments, challenges->data, challenges->size);
    if (!cody_tee_call(tee, &results, error))
        return false;
    cody_buffer_add(report, results.at, results.left);
    return true;
}

static bool read_ahead(struct frames *frames, struct cody_error *error)
{
    size_t size = frames->rest.left;

    if (!frames->room || size >= CODY_FRAME_PREFIX_SIZE + CODY_MAX_SEALED_FRAME)
        return true;
    memmove(frames->room, frames->rest.at, size);
    for (ssize_t got = 1; got && size < READ_AHEAD; size += got > 0 ? (size_t)got : 0)
        if ((got = read(frames->file, frames->room + size, READ_AHEAD - size)) < 0 &&
            errno != EINTR)
            return cody_fail_as(error, CODY_CAUSE_FILE, "cannot read it: %s", strerror(errno));
    frames->rest = cody_reader_of(frames->room, size);
    return true;
}

static bool give_header(struct cody_tee *tee, struct frames *frames,
                        struct cody_stream_header *header, struct cody_error *error)
{
    return read_ahead(frames, error) && cody_stream_peek(frames->rest, header, error) &&
           cody_tee_send(tee, CODY_CALL_STREAM,
                         cody_read_bytes(&frames->rest, CODY_STREAM_HEADER_SIZE),
                         CODY_STREAM_HEADER_SIZE, NULL, error);
}

/* Each tensor's first frame tells how many more it has. */
static bool give_run(struct cody_tee *tee, uint32_t tensors, struct frames *frames,
                     struct cody_error *error)
{
    uint64_t left = 0;

    while (left || tensors) {
        struct cody_binding binding;
        struct cody_reader frame;

        if (!read_ahead(frames, error) || !cody_sealed_next(&frames->rest, &frame, error) ||
            !cody_tee_send(tee, CODY_CALL_FRAME, frame.at, frame.left, NULL, error))
            return false;
        if (!left) {
            left = cody_binding_decode(&frame, &binding) ? cody_binding_size(&binding) : 0;
            tensors--;
        }
        left -= left < CODY_FRAME_PAYLOAD ? left : CODY_FRAME_PAYLOAD;
    }
    return true;
}

static bool is_at_end(struct frames *frames, struct cody_error *error)
{
    return read_ahead(frames, error) &&
           (!frames->rest.left || cody_fail(error, "bytes follow the end of the sealed file"));
}

static bool give_all(struct cody_tee *tee, struct frames frames, struct cody_error *error)
{
    struct cody_stream_header header;

    return give_header(tee, &frames, &header, error) &&
           give_run(tee, header.tensors, &frames, error) && is_at_end(&frames, error);
}

bool cody_tee_give(struct cody_tee *tee, const struct cody_buffer *file, struct cody_error *error)
{
    return give_all(tee, (struct frames){.rest = cody_reader_of(file->data, file->size)}, error);
}

bool cody_tee_give_from(struct cody_tee *tee, int file, struct cody_error *error)
{
    uint8_t *room = cody_alloc(READ_AHEAD, 1);
    bool given = give_all(tee, (struct frames){cody_reader_of(room, 0), file, room}, error);

    free(room);
    return given;
}

static struct cody_writer *begin_plain(struct cody_tee *tee, enum cody_call_kind call,
                                       uint32_t buffer, size_t offset)
{
    struct cody_writer *arguments = cody_tee_begin(tee, call);

    cody_write_varint(arguments, buffer);
    cody_write_varint(arguments, offset);
    return arguments;
}

bool cody_tee_bind_piece(struct cody_tee *tee, uint32_t buffer, size_t offset, const uint8_t *data,
                         size_t size, struct cody_error *error)
{
    cody_write_bytes(begin_plain(tee, CODY_CALL_BIND, buffer, offset), data, size);
    return cody_tee_post(tee, NULL, 0, error);
}

bool cody_tee_bind(struct cody_tee *tee, uint32_t buffer, const uint8_t *data, size_t size,
                   struct cody_error *error)
{
    for (size_t offset = 0; !offset || offset < size; offset += CODY_CALL_PIECE) {
        size_t left = size - offset;

        if (!cody_tee_bind_piece(tee, buffer, offset, data + offset,
                                 left < CODY_CALL_PIECE ? left : CODY_CALL_PIECE, error))
            return false;
    }
    return true;
}

bool cody_tee_read(struct cody_tee *tee, uint32_t buffer, uint8_t *data, size_t size,
                   struct cody_error *error)
{
    for (size_t offset = 0; offset < size; offset += CODY_CALL_PIECE) {
        size_t left = size - offset;

        begin_plain(tee, CODY_CALL_READ, buffer, offset);
        if (!cody_tee_post(tee, data + offset, left < CODY_CALL_PIECE ? left : CODY_CALL_PIECE,
                           error))
            return false;
    }
    return true;
}

/* An empty `party` stands for the checkpoint. */
static bool open_output(struct cody_tee *tee, struct cody_reader party, uint64_t *stream,
                        struct cody_buffer *file, struct cody_error *error)
{
    struct cody_reader results;

    if (!cody_tee_send(tee, CODY_CALL_SEAL, party.at, party.left, &results, error))
        return false;
    *stream = cody_read_varint(&results, CODY_MAX_PARTIES);
    cody_buffer_add(file, results.at, results.left);
    return cody_tee_understood(&results, error);
}

static bool drain(struct cody_tee *tee, uint64_t stream, struct cody_buffer *file,
                  struct cody_error *error)
{
    for (struct cody_reader frame;;) {
        cody_write_varint(cody_tee_begin(tee, CODY_CALL_DRAW), stream);
        if (!cody_tee_call(tee, &frame, error))
            return false;
        if (!frame.left)
            return true;
        cody_frame_prefix(cody_buffer_extend(file, CODY_FRAME_PREFIX_SIZE), (uint32_t)frame.left);
        cody_buffer_add(file, frame.at, frame.left);
    }
}

static bool run_once(struct cody_tee *tee, struct cody_tee_lease *lease, struct cody_error *error)
{
    if (!tee->is_language)
        return cody_tee_lease_use(tee, lease, error) &&
               cody_tee_send(tee, CODY_CALL_RUN, NULL, 0, NULL, error);
    for (uint32_t goes_on = 1; goes_on;)
        if (!cody_tee_step(tee, NULL, lease, &goes_on, error))
            return false;
    return true;
}

bool cody_tee_run_sealed(struct cody_tee *tee, const struct cody_buffer *inputs,
                         const struct cody_buffer *resume, struct cody_tee_lease *lease,
                         struct cody_tee_receiver *receivers, size_t count,
                         struct cody_error *error)
{
    struct cody_stream_header header;
    struct frames frames = {.rest = cody_reader_of(inputs->data, inputs->size)};
    bool ok =
        give_header(tee, &frames, &header, error) && (!resume || cody_tee_give(tee, resume, error));

    for (struct cody_tee_receiver *to = receivers; ok && to < receivers + count; to++)
        ok = open_output(tee, cody_reader_of(&to->party, sizeof(to->party)), &to->stream, &to->file,
                         error);
    for (uint32_t run = 0; ok && run < header.runs; run++) {
        ok = give_run(tee, header.tensors, &frames, error) && run_once(tee, lease, error);
        for (struct cody_tee_receiver *to = receivers; ok && to < receivers + count; to++)
            ok = drain(tee, to->stream, &to->file, error);
    }
    return ok && is_at_end(&frames, error);
}

bool cody_tee_checkpoint(struct cody_tee *tee, struct cody_buffer *file, struct cody_error *error)
{
    uint64_t stream;

    return open_output(tee, (struct cody_reader){0}, &stream, file, error) &&
           drain(tee, stream, file, error);
}
