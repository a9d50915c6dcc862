/*
 * The calls that the normal world makes to the trusted client (docs/trustzone.md).
 *
 * A request is CODY_CALLS_VERSION and a call, a byte each, and then the arguments. A reply is a
 * cody_reply byte, and then the results or a refusal's text and cody_cause. Numbers are varints, a
 * "part" is a counted string of bytes, and "bytes" are all that is left. A refusal ends the
 * session, unless its cause is a kernel's check, which only a caller who chose the inputs is told
 * of.
 */
#ifndef CODY_CLIENT_SERVICE_CALLS_H
#define CODY_CLIENT_SERVICE_CALLS_H

#include "client/seal/stream.h"
#include "proto/core/bundle.h"

#define CODY_CALLS_VERSION 1u
#define CODY_CALL_PIECE 65536u /* the most bytes of a larger whole in one call */
#define CODY_MAX_CALL (CODY_MAX_SEALED_FRAME + 64u)
#define CODY_NOT_ENROLLED "the trusted client has no cloud: run `cody enroll --tee`"

enum cody_call_kind {
    CODY_CALL_IDENTIFY = 1, /* -> a report */
    CODY_CALL_ENDORSE,      /* bytes of an endorsement */
    CODY_CALL_CERTIFY,      /* -> a part with PKCS #10's CertificationRequestInfo, its signature */
    /*
     * Two parts in PEM: the root, and this device's certificates. For the pinned root's successor,
     * then that root's signature (proto/net/succession.h).
     */
    CODY_CALL_ENROLL,

    /* The whole's size, an offset, bytes. Offset 0 starts a new session. */
    CODY_CALL_UPLOAD,

    /* With a plan uploaded: the cloud's host, mode, confidence, a timeout in seconds, fresh. */
    CODY_CALL_RECORD,
    /* Bytes from the cloud, perhaps none -> a cody_exchange, its fields, bytes for the cloud. */
    CODY_CALL_EXCHANGE,
    CODY_CALL_DOWNLOAD, /* an offset -> bytes of the recording's body */

    /*
     * With a recording uploaded: cody_load_flags, an epoch. For a language model, the token's and
     * the prompt's were uploaded as one, and the size of the first follows.
     */
    CODY_CALL_LOAD,
    CODY_CALL_REPORT,  /* a part with the manifest, cody_challenges -> a report */
    CODY_CALL_RELEASE, /* bytes of a release -> whether the model's key is now kept */
    CODY_CALL_STREAM,  /* the header of sealed weights, inputs or a checkpoint */
    CODY_CALL_FRAME,   /* its next frame */
    CODY_CALL_BIND,    /* a buffer, an offset, plain bytes */
    CODY_CALL_RUN,
    CODY_CALL_READ, /* a buffer, an offset -> plain bytes */
    /* A data owner's id, or nothing for a checkpoint -> a stream's number, a stream's header. */
    CODY_CALL_SEAL,
    CODY_CALL_DRAW, /* a stream's number -> its next frame, or nothing until the next run */

    CODY_CALL_ENROLMENT, /* -> the two parts of the last CODY_CALL_ENROLL, empty before the first */
    /* The cloud's address to keep, or nothing -> the one kept. It is only the caller's note. */
    CODY_CALL_ADDRESS,

    /* A bundle's manifest -> whether a lease is held for it, and then a cody_lease_status. */
    CODY_CALL_LEASE,
    CODY_CALL_ASK,    /* after that, a nonce -> a report for a broker, which a run makes void */
    CODY_CALL_GRANT,  /* bytes of the broker's grant -> as CODY_CALL_LEASE */
    CODY_CALL_KEYS,   /* -> a cody_kept_key for each */
    CODY_CALL_FORGET, /* a kept key's manifest, or nothing for all. It ends the session. */

    /*
     * A cody_step -> any token that it has sampled. With a data owner, nothing -> whether another
     * step is due. The GPU is kept until a call of another kind.
     */
    CODY_CALL_STEP,
    CODY_CALL_COUNT
};

enum cody_reply {
    CODY_REPLY_DONE,
    CODY_REPLY_REFUSED,
};

enum cody_exchange {
    CODY_EXCHANGE_RUNNING,
    /* Parts with the signed header and the packed Counts, the body's size, ms with the GPU held. */
    CODY_EXCHANGE_RECORDED,
    CODY_EXCHANGE_TRY_AGAIN, /* after so many ms, busy (2: and preempted), the reason */
    CODY_EXCHANGE_PROGRESS,  /* still running: the stage and count of the cloud's latest Progress */
};

enum cody_load_flag {
    CODY_LOAD_SEALED = 1 << 0, /* keys will be used, so a failure has no details */
    CODY_LOAD_ALLOW_SIMULATED = 1 << 1,
    CODY_LOAD_FLAGS = CODY_LOAD_SEALED | CODY_LOAD_ALLOW_SIMULATED,
};

/* Four numbers. A limit of 0 is none, and then nothing is counted against it. */
struct cody_lease_status {
    uint64_t runs, runs_left;
    uint64_t length_ms, left_ms;
};

/* An id, a text and two numbers, and then the status. */
struct cody_kept_key {
    struct cody_id manifest;
    char name[CODY_MAX_BUNDLE_NAME + 1]; /* empty for a key that was provisioned by file */
    uint32_t version;
    bool usable; /* false if it was leased to another build */
    struct cody_lease_status status;
};

#endif
