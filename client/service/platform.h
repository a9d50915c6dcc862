/* What the trusted client needs of its surroundings: OP-TEE, or gpushimd. */
#ifndef CODY_CLIENT_SERVICE_PLATFORM_H
#define CODY_CLIENT_SERVICE_PLATFORM_H

#include "client/replay/port.h"
#include "client/seal/dice.h"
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
    /*
     * Where a layer below keeps the device's secret: fills in all but the endorsement. Where it is
     * NULL, the service's own secret is the device's.
     */
    bool (*open_attester)(void *context, struct cody_attester *attester, struct cody_error *error);
    /* Secure storage. A name that was never stored is no failure, and leaves `value` empty. */
    bool (*load)(void *context, const char *name, struct cody_buffer *value,
                 struct cody_error *error);
    /* Replaces the value, wholly or not at all. Once it returns true, a power cut changes nothing.
     */
    bool (*store)(void *context, const char *name, const void *value, size_t size,
                  struct cody_error *error);
    /* A name that was never stored is no failure. */
    bool (*erase)(void *context, const char *name, struct cody_error *error);
    /* Adds every stored name to `names`, each with its NUL. */
    bool (*list)(void *context, struct cody_buffer *names, struct cody_error *error);
    /* A clock that the OS cannot set. It starts anew with the machine, or with the service. */
    uint64_t (*now_ms)(void *context);
    /* The OS's date, in ms since 1970. It goes on while the service is off, and it may lie. */
    uint64_t (*date_ms)(void *context);

    /* TLS, by the library that implements proto/net/channel.h here. */
    struct cody_channel *(*connect)(const struct cody_enrolment *enrolment, const char *host,
                                    const struct cody_gpu_identity *gpu, struct cody_error *error);
    /* False unless the text is one root certificate, so that `connect` can trust no other. */
    bool (*read_root)(const struct cody_buffer *pem, struct cody_cloud_root *root);
};

#endif
