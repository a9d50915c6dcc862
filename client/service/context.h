/* A call being served, and what every handler may ask about it. */
#ifndef CODY_CLIENT_SERVICE_CONTEXT_H
#define CODY_CLIENT_SERVICE_CONTEXT_H

#include "client/service/state.h"

/* A handler returns false, with the error set, to refuse it. */
struct cody_call_context {
    struct cody_service *service;
    struct cody_service_session *session;
    struct cody_reader arguments;
    struct cody_writer results;
    struct cody_error *error;
};

typedef bool cody_handler(struct cody_call_context *call);

/* Fails if the arguments were malformed; `rest`, or else nothing, may follow them. */
bool cody_call_parsed(struct cody_call_context *call, struct cody_reader *rest);
/* Refuses, with the sizes, what needs more than `limit` bytes of that kind of memory. */
bool cody_call_fits(struct cody_call_context *call, const char *memory, uint64_t needed,
                    uint64_t limit);
bool cody_call_uploaded(struct cody_call_context *call);

/* The memory of a buffer of the loaded recording, or NULL with the error set. */
uint8_t *cody_call_memory(struct cody_call_context *call, uint32_t buffer);
/* Before a run: what calls have written is cleaned once, rather than for every run. */
void cody_call_commit(struct cody_call_context *call);

#endif
