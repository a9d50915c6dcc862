/*
 * What gpushimd and its callers say to each other (docs/daemon.md). Each message is a frame
 * (proto/net/frame.h) of the version, a kind and that kind's fields. A caller sends one request
 * and waits for its reply. "Bytes" follow their length, as a varint; a text ends in a NUL.
 *
 * An empty frame cancels the request before it, which then fails soon unless it is done already.
 */
#ifndef CODY_CLIENT_DAEMON_PROTOCOL_H
#define CODY_CLIENT_DAEMON_PROTOCOL_H

#include "proto/core/binding.h"

#define CODY_DAEMON_VERSION 1u
#define CODY_DAEMON_SOCKET "/run/cody/gpushimd.sock"
#define CODY_DAEMON_MAX_MESSAGE (1u << 30)
#define CODY_DAEMON_MAX_LAYERS 4096u
#define CODY_DAEMON_MAX_BATCH 32u

enum cody_daemon_kind {
    /* Replies. */
    CODY_DAEMON_DONE = 1, /* what follows each request's arrow */
    CODY_DAEMON_FAILED,   /* a text; after CODY_DAEMON_CAUSES, then a cody_cause */

    /* fresh (0 or 1), a plan as bytes -> whether it was recorded now, the recording as bytes */
    CODY_DAEMON_RECORD,
    /*
     * Replaces the caller's model. A count, then each layer's name as a text and its recording as
     * bytes -> a count, then each binding of the model (client/host/model.h)
     */
    CODY_DAEMON_LOAD,
    CODY_DAEMON_WEIGHTS, /* a weights file as bytes -> nothing */
    CODY_DAEMON_RUN,     /* the inputs, in order and back to back -> the outputs, likewise */
    /* nothing -> nothing, once the GPU is free; it stays so until this caller hangs up */
    CODY_DAEMON_YIELD,
    CODY_DAEMON_STATUS,  /* nothing -> a text of "NAME VALUE" lines */
    CODY_DAEMON_TRUSTED, /* a request of client/service/calls.h -> its reply */
    CODY_DAEMON_CAUSES,  /* nothing -> nothing */
    /*
     * With a descriptor of shared memory: a weights file's size, a piece's position in that file,
     * the piece's size, and its offset in the memory -> nothing
     */
    CODY_DAEMON_WEIGHTS_PIECE,
    /* several such requests, each as bytes -> their replies likewise, up to the first refusal */
    CODY_DAEMON_TRUSTED_BATCH,
    /* As CODY_DAEMON_LOAD, for a language model: a name, the token's recording, the prompt's */
    CODY_DAEMON_LOAD_LANGUAGE,
    /* a cody_step -> any token that it has sampled. The GPU is kept until another needs it. */
    CODY_DAEMON_STEP,
};

/* The bytes of all tensors of one role. */
static inline uint64_t cody_daemon_tensor_bytes(const struct cody_binding *bindings, size_t count,
                                                unsigned role)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += bindings[i].role == role ? cody_binding_size(&bindings[i]) : 0;
    return sum;
}

#endif
