/* What a node counts. No label holds anything that a client chose: the operator names tenants. */
#ifndef CODY_CLOUD_NODE_METRICS_H
#define CODY_CLOUD_NODE_METRICS_H

#include "base/memory.h"
#include "cloud/pki/peer.h"

/* How a request for a recording ended. */
enum cody_result {
    CODY_RESULT_RECORDED, /* in a VM */
    CODY_RESULT_STORED,   /* from the store, for the device that had run it */
    CODY_RESULT_SHARED,   /* from the store, after a dry run on another device */
    CODY_RESULT_COMPILED, /* a compile-only plan was answered, whether or not its source built */
    CODY_RESULT_BUSY,
    CODY_RESULT_PREEMPTED,   /* its VM went to another request; the client tries again */
    CODY_RESULT_REFUSED,     /* for what the client is, or a message that it sent */
    CODY_RESULT_GPU_FAILED,  /* the client's GPU faulted or hung */
    CODY_RESULT_PLAN_FAILED, /* the guest could not execute the plan within its limits */
    CODY_RESULT_TIMED_OUT,   /* past silence_seconds or run_seconds */
    CODY_RESULT_FAILED,      /* in a way that another attempt may not */
    CODY_RESULT_LOST,        /* the client went away */
    CODY_RESULTS,
};

#define CODY_DURATION_BUCKETS 10u
#define CODY_MAX_COUNTED_TENANTS 1000u

struct cody_tenant_metrics {
    char name[CODY_NAME_SIZE];
    uint64_t results[CODY_RESULTS];
    unsigned running, waiting;
    double run_seconds, queue_seconds; /* of the requests that have left those stages */
};

/* Empty when zeroed. */
struct cody_metrics {
    uint64_t results[CODY_RESULTS];
    uint64_t turned_away, enrolled, enrolments_refused;
    uint64_t warm_vms_taken, new_vms_taken;
    uint64_t round_trips, mispredictions;
    uint64_t store_errors;
    uint64_t durations[CODY_DURATION_BUCKETS]; /* of recordings in a VM, up to each bound */
    double seconds;
    /* In the order of their first requests. The last stands for all that are past the limit. */
    struct cody_tenant_metrics tenants[CODY_MAX_COUNTED_TENANTS + 1];
    size_t tenant_count;
};

const char *cody_result_name(enum cody_result result);
struct cody_tenant_metrics *cody_metrics_tenant(struct cody_metrics *metrics, const char *name);
void cody_metrics_time(struct cody_metrics *metrics, double seconds);
/* These write Prometheus's text format. The second starts a family whose samples have labels. */
void cody_metrics_write(const struct cody_metrics *metrics, struct cody_buffer *text);
void cody_metrics_declare(struct cody_buffer *text, const char *type, const char *name,
                          const char *help);
void cody_metrics_counter(struct cody_buffer *text, const char *name, const char *help,
                          uint64_t value);
void cody_metrics_gauge(struct cody_buffer *text, const char *name, const char *help,
                        uint64_t value);

#endif
