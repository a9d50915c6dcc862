/*
 * The normal world's link to the trusted client (client/service/calls.h), which is in OP-TEE or in
 * gpushimd. Nothing on this side is trusted with a key, or with a sealed tensor's contents.
 */
#ifndef CODY_CLIENT_RELAY_LINK_H
#define CODY_CLIENT_RELAY_LINK_H

#include "client/service/calls.h"

struct cody_tee {
    /* Each has CODY_MAX_CALL bytes. */
    struct cody_writer request;
    uint8_t *reply;
    /* Delivers the request, and gives the reply's size. */
    bool (*carry)(struct cody_tee *tee, size_t *size, struct cody_error *error);
    void (*close)(struct cody_tee *tee);
    struct cody_daemon *daemon; /* NULL for OP-TEE */
    bool is_language;           /* what the session has loaded */
    unsigned refusals;          /* that have ended a session */
};

/* `socket` is gpushimd's, or NULL for OP-TEE. There, `gpu` may name a simulated GPU. */
struct cody_tee *cody_tee_open(const char *socket, const char *gpu, struct cody_error *error);
struct cody_tee *cody_optee_open(const char *gpu, struct cody_error *error);
/* Ends the session. Takes NULL too. */
void cody_tee_close(struct cody_tee *tee);

/* Starts a request, and returns the writer for its arguments. */
struct cody_writer *cody_tee_begin(struct cody_tee *tee, enum cody_call_kind call);
/* Makes the call. `results` may be NULL, and lasts until the next call. */
bool cody_tee_call(struct cody_tee *tee, struct cody_reader *results, struct cody_error *error);
/*
 * In place of that, for a call whose results are exactly `size` bytes. The call may wait for the
 * next flush, which then fills `results` or fails. Between two flushes there may be one run. What
 * follows it cannot be cancelled, since it has changed the states.
 */
bool cody_tee_post(struct cody_tee *tee, uint8_t *results, size_t size, struct cody_error *error);
bool cody_tee_flush(struct cody_tee *tee, struct cody_error *error);
/* Begins and makes a call whose arguments are plain bytes. */
bool cody_tee_send(struct cody_tee *tee, enum cody_call_kind call, const void *data, size_t size,
                   struct cody_reader *results, struct cody_error *error);
/* Starts a session with a plan or a recording. */
bool cody_tee_upload(struct cody_tee *tee, const uint8_t *data, size_t size,
                     struct cody_error *error);
/* Fails if the results were not as calls.h has them. */
bool cody_tee_understood(const struct cody_reader *results, struct cody_error *error);

#endif
