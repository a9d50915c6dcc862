/*
 * The trusted client: it enrols, records, attests, takes keys and replays, for a caller that it
 * does not trust (calls.h). It does no I/O of its own, so that the same code is the body of the
 * trusted application and of gpushimd's sealed mode.
 */
#ifndef CODY_CLIENT_TEE_SERVICE_SERVICE_H
#define CODY_CLIENT_TEE_SERVICE_SERVICE_H

#include "client/replay/port.h"
#include "client/tee/service/calls.h"
#include "proto/net/channel.h"

#define CODY_STORED_NAME_SIZE 48u

/* A cloud's root certificate. Anybody can put a cloud's signing key in a certificate of theirs. */
struct cody_cloud_root {
    struct cody_id digest; /* of its DER, by which a manifest names the cloud */
    uint8_t signing_key[CODY_KEY_SIZE];
};

/* Both texts are PEM. */
struct cody_enrolment {
    struct cody_buffer root;
    struct cody_buffer certificates;
    struct cody_signer key;
};

/* What surrounds the service. It has to outlive it. */
struct cody_platform {
    enum cody_platform_kind kind;
    struct cody_id measurement;
    const struct cody_host *host;
    uint64_t max_gpu_bytes, max_host_bytes;

    void *context;
    /* Secure storage. A name that was never stored is no failure, and leaves `value` empty. */
    bool (*load)(void *context, const char *name, struct cody_buffer *value,
                 struct cody_error *error);
    /* Replaces the value, wholly or not at all. */
    bool (*store)(void *context, const char *name, const void *value, size_t size,
                  struct cody_error *error);
    uint64_t (*now_ms)(void *context);

    /* TLS, by the library that implements proto/net/channel.h here. */
    struct cody_channel *(*connect)(const struct cody_enrolment *enrolment, const char *host,
                                    const struct cody_gpu_identity *gpu, struct cody_error *error);
    /* False unless the text is one root certificate, so that `connect` can trust no other. */
    bool (*read_root)(const struct cody_buffer *pem, struct cody_cloud_root *root);
};

struct cody_service;

struct cody_service *cody_service_create(const struct cody_platform *platform);
/*
 * Serves one call on this GPU, which stays the same until the session ends. Both buffers may be
 * in memory that others change at any time: the request is read once, before anything looks at
 * it, and the reply, of up to CODY_MAX_CALL bytes, is only written. Returns the reply's size.
 */
size_t cody_service_call(struct cody_service *service, const struct cody_port *gpu,
                         const void *request, size_t size, void *reply);
/*
 * For when the caller has gone: wipes the session's keys, and resets and scrubs the GPU. A report
 * that nobody has answered yet stays valid.
 */
void cody_service_end_session(struct cody_service *service);
void cody_service_destroy(struct cody_service *service);

/* What the session has of a GPU that others use too, between calls. */
struct cody_service_use {
    bool holds_gpu;
    uint64_t gpu_bytes;
};

struct cody_service_use cody_service_use(const struct cody_service *service);

#endif
