/* The cloud's end of the live stream: actions in, compressed batches out. */
#ifndef CODY_CLOUD_SESSION_STREAM_H
#define CODY_CLOUD_SESSION_STREAM_H

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "proto/core/action.h"
#include "proto/net/wire.pb-c.h"

struct cody_action_stream {
    /* Set by the caller, before cody_action_stream_open. */
    void (*send)(void *user, const Cody__FromCloud *message);
    void *user;
    size_t spool; /* the client's */

    uint64_t actions;      /* added since the hello, less those that a mismatch dropped */
    unsigned answers_owed; /* the caller counts it down */
    uint32_t epoch;
    size_t spooled; /* bytes of actions that the client has not been told to run */
    z_stream deflater;
    struct cody_buffer encoded, packed;
};

bool cody_action_stream_open(struct cody_action_stream *stream, bool compressed);
/* Has the client run what it spooled, should its spool be full. */
void cody_action_stream_add(struct cody_action_stream *stream, const struct cody_action *action);
/* Sends all that was added. */
void cody_action_stream_flush(struct cody_action_stream *stream, Cody__Due due);
/* Starts the next epoch, after the client stopped with `executed` actions run. */
void cody_action_stream_rewind(struct cody_action_stream *stream, uint64_t executed);
void cody_action_stream_close(struct cody_action_stream *stream);

#endif
