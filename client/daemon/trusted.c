#include "client/daemon/trusted.h"

#include <stdlib.h>
#include <string.h>

#include "client/daemon/platform.h"
#include "client/service/service.h"

#define WORKING_BYTES (1u << 30)

struct cody_trusted {
    struct cody_platform platform;
    struct cody_service *service;
    struct cody_caller *caller; /* whose session it is */
    uint64_t gpu_bytes;         /* the session's part of the server's */
    uint8_t reply[CODY_MAX_CALL];
};

static bool start(struct cody_server *server, struct cody_error *error)
{
    struct cody_trusted *trusted = cody_alloc(1, sizeof(*trusted));

    if (!cody_linux_platform(&trusted->platform, error)) {
        free(trusted);
        return false;
    }
    trusted->platform.max_host_bytes = WORKING_BYTES;
    trusted->service = cody_service_create(&trusted->platform);
    server->trusted = trusted;
    return true;
}

static void account(struct cody_server *server)
{
    struct cody_trusted *trusted = server->trusted;
    struct cody_service_use use = cody_service_use(trusted->service);

    server->gpu_bytes += use.gpu_bytes - trusted->gpu_bytes;
    trusted->gpu_bytes = use.gpu_bytes;
    server->borrower = use.holds_gpu ? trusted->caller : NULL;
}

static uint64_t call_of(struct cody_reader request)
{
    cody_read_fixed(&request, 1); /* the version */
    return cody_read_fixed(&request, 1);
}

static bool is_run(uint64_t call)
{
    return call == CODY_CALL_RUN || call == CODY_CALL_STEP;
}

/* The trusted client has no log and no counters, so what it did is read off its replies. */
static void note_outcome(struct cody_caller *caller, uint64_t call, struct cody_reader reply)
{
    if (cody_read_fixed(&reply, 1) != CODY_REPLY_DONE) {
        cody_caller_log(caller, "the trusted client refused",
                        cody_read_text(&reply, CODY_MAX_CALL));
        return;
    }
    caller->server->replays += is_run(call);
    caller->server->recordings +=
        call == CODY_CALL_EXCHANGE && cody_read_varint(&reply, ~0u) == CODY_EXCHANGE_RECORDED;
}

/* Adds the reply to the caller's, after its size if it is one of several. False for a refusal. */
static bool relay(struct cody_caller *caller, struct cody_reader request)
{
    struct cody_server *server = caller->server;
    struct cody_trusted *trusted = server->trusted;
    size_t size = cody_service_call(trusted->service, cody_gpu_port(server->options.gpu),
                                    request.at, request.left, trusted->reply);
    bool done = *trusted->reply == CODY_REPLY_DONE;

    note_outcome(caller, call_of(request), cody_reader_of(trusted->reply, size));
    if (caller->kind == CODY_DAEMON_TRUSTED_BATCH)
        cody_message_number(&caller->reply, size);
    cody_message_add(&caller->reply, trusted->reply, size);
    explicit_bzero(trusted->reply, size);
    account(server);
    return done;
}

/*
 * A frame is a call for every 64 KiB of its tensors, and a message for each would cost the most.
 * A yield and the other callers wait for the whole batch, so it has one run at most.
 */
static bool relay_batch(struct cody_caller *caller, struct cody_error *error)
{
    struct cody_reader requests[CODY_DAEMON_MAX_BATCH], *fields = &caller->fields;
    size_t count = 0, runs = 0;

    while (fields->left && !fields->failed && count < CODY_COUNT(requests)) {
        requests[count] = cody_read_part(fields);
        runs += is_run(call_of(requests[count++]));
    }
    if (fields->left || fields->failed || runs > 1)
        return cody_fail(error,
                         "the batch is malformed, or past gpushimd's limit of %u calls and one run",
                         CODY_DAEMON_MAX_BATCH);
    for (size_t i = 0; i < count && relay(caller, requests[i]); i++)
        continue;
    return true;
}

bool cody_trusted_answer(struct cody_caller *caller, struct cody_error *error)
{
    struct cody_server *server = caller->server;

    if (!server->trusted && !start(server, error))
        return false;
    struct cody_trusted *trusted = server->trusted;
    uint64_t room = server->options.max_gpu_bytes - (server->gpu_bytes - trusted->gpu_bytes);

    if (trusted->caller && trusted->caller != caller)
        return cody_fail_as(error, CODY_CAUSE_RUNTIME,
                            "the trusted client is serving another program; try again");
    trusted->caller = caller;
    trusted->platform.max_gpu_bytes = room ? room : 1; /* zero would be no cap */
    if (caller->kind == CODY_DAEMON_TRUSTED_BATCH)
        return relay_batch(caller, error);
    relay(caller, caller->fields);
    return true;
}

void cody_trusted_leave(struct cody_caller *caller)
{
    struct cody_trusted *trusted = caller->server->trusted;

    if (!trusted || trusted->caller != caller)
        return;
    cody_service_end_session(trusted->service);
    trusted->caller = NULL;
    account(caller->server);
}

void cody_trusted_let_go(struct cody_server *server)
{
    if (server->trusted)
        cody_service_let_go(server->trusted->service);
}

void cody_trusted_free(struct cody_server *server)
{
    if (server->trusted)
        cody_service_destroy(server->trusted->service);
    free(server->trusted);
}
