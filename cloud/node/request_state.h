/* What a request's files share. request.c follows its messages. */
#ifndef CODY_CLOUD_NODE_REQUEST_STATE_H
#define CODY_CLOUD_NODE_REQUEST_STATE_H

#include "cloud/node/node.h"
#include "cloud/node/progress.h"
#include "cloud/node/request_store.h"
#include "cloud/node/rerun.h"

#define CODY_REQUEST_RETRY_MS 250u

enum cody_request_stage {
    AWAITS_HELLO,
    LOOKS_UP,
    WAITS,
    RUNS,
    ENDED
};

struct cody_request {
    struct cody_node *node;
    struct cody_connection *connection;
    struct cody_peer peer;
    enum cody_request_stage stage;
    struct cody_hello hello;
    const struct cody_image *image; /* that runs the request's plan */
    struct cody_lookup *lookup;
    struct cody_ticket ticket;
    struct cody_cloud_session *session; /* a run has this or the next */
    struct cody_rerun *rerun;
    struct cody_reporter reporter;
    struct cody_tenant_metrics *counted;
    uv_timer_t watch;
    double arrived, stage_began, booted;
    double progressed, heard; /* the second also counts heartbeats */
    LIST_ENTRY(cody_request) link;
};

/* request_end.c. Counts the time in the stage that is left. */
void cody_request_enter(struct cody_request *request, enum cody_request_stage stage);
/* Every request ends here, once. It tells the client nothing. */
void cody_request_end(struct cody_request *request, enum cody_result result, const char *reason);
/* These five tell the client, and end the request. After `fail` and `busy` it tries again. */
void cody_request_refuse(struct cody_request *request, enum cody_result result, const char *reason,
                         uint32_t retry_after_ms);
void cody_request_fail(struct cody_request *request, const char *reason);
void cody_request_busy(struct cody_request *request, const char *reason);
void cody_request_deliver(struct cody_request *request, enum cody_result result,
                          const struct cody_buffer *body, const uint8_t digest[CODY_DIGEST_SIZE],
                          Cody__Counts counts);
void cody_request_deliver_compiled(struct cody_request *request, const struct cody_buffer *answer);

/* request_run.c. It may end this request or another, if the queue is full. */
void cody_request_join_queue(struct cody_request *request);
/* Once the queue has given it a slot. */
void cody_request_run(struct cody_request *request);
/* Gives the free slots to requests that wait. */
void cody_requests_run_waiting(struct cody_node *node);

/* request_watch.c. Starts the request's timer. */
void cody_request_watch(struct cody_request *request);

#endif
