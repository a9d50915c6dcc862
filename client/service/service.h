/*
 * The trusted client: it enrols, records, attests, takes keys and replays, for a caller that it
 * does not trust (calls.h). It does no I/O of its own, so that the same code is the body of the
 * trusted application and of gpushimd's sealed mode.
 */
#ifndef CODY_CLIENT_SERVICE_SERVICE_H
#define CODY_CLIENT_SERVICE_SERVICE_H

#include "client/service/calls.h"
#include "client/service/platform.h"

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
/* Gives up a GPU that a language model has kept since its last step. The next takes it again. */
void cody_service_let_go(struct cody_service *service);

#endif
