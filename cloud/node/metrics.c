#include "cloud/node/metrics.h"

#include <stdio.h>
#include <string.h>

#include "proto/core/types.h"

static const double bounds[CODY_DURATION_BUCKETS] = {0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800};

const char *cody_result_name(enum cody_result result)
{
    static const char *const names[CODY_RESULTS] = {
        "recorded", "stored",     "shared",      "compiled",  "busy",   "preempted",
        "refused",  "gpu_failed", "plan_failed", "timed_out", "failed", "lost"};

    return names[result];
}

struct cody_tenant_metrics *cody_metrics_tenant(struct cody_metrics *metrics, const char *name)
{
    size_t at = 0;

    while (at < CODY_MAX_COUNTED_TENANTS && at < metrics->tenant_count &&
           strcmp(metrics->tenants[at].name, name) != 0)
        at++;
    if (at == metrics->tenant_count) {
        metrics->tenant_count++;
        snprintf(metrics->tenants[at].name, CODY_NAME_SIZE, "%s",
                 at < CODY_MAX_COUNTED_TENANTS ? name : "(others)");
    }
    return &metrics->tenants[at];
}

void cody_metrics_time(struct cody_metrics *metrics, double seconds)
{
    metrics->seconds += seconds;
    for (unsigned i = 0; i < CODY_DURATION_BUCKETS; i++)
        metrics->durations[i] += seconds <= bounds[i];
}

void cody_metrics_declare(struct cody_buffer *text, const char *type, const char *name,
                          const char *help)
{
    cody_buffer_printf(text, "# HELP cody_%s %s\n# TYPE cody_%s %s\n", name, help, name, type);
}

static void sample(struct cody_buffer *text, const char *name, uint64_t value)
{
    cody_buffer_printf(text, "cody_%s %llu\n", name, (unsigned long long)value);
}

void cody_metrics_counter(struct cody_buffer *text, const char *name, const char *help,
                          uint64_t value)
{
    cody_metrics_declare(text, "counter", name, help);
    sample(text, name, value);
}

void cody_metrics_gauge(struct cody_buffer *text, const char *name, const char *help,
                        uint64_t value)
{
    cody_metrics_declare(text, "gauge", name, help);
    sample(text, name, value);
}

static void write_counters(const struct cody_metrics *metrics, struct cody_buffer *text)
{
    cody_metrics_declare(text, "counter", "requests_total",
                         "Requests for a recording, by how they ended.");
    for (unsigned i = 0; i < CODY_RESULTS; i++)
        cody_buffer_printf(text, "cody_requests_total{result=\"%s\"} %llu\n", cody_result_name(i),
                           (unsigned long long)metrics->results[i]);
    cody_metrics_declare(text, "counter", "enrollments_total", "Enrolments and renewals.");
    sample(text, "enrollments_total{result=\"granted\"}", metrics->enrolled);
    sample(text, "enrollments_total{result=\"refused\"}", metrics->enrolments_refused);
    cody_metrics_declare(text, "counter", "vms_total", "VMs given to clients, rollbacks included.");
    sample(text, "vms_total{from=\"pool\"}", metrics->warm_vms_taken);
    sample(text, "vms_total{from=\"new\"}", metrics->new_vms_taken);
    cody_metrics_counter(text, "handshakes_refused_total", "Peers turned away in TLS.",
                         metrics->turned_away);
    cody_metrics_counter(text, "blocking_round_trips_total", "Waits for a client.",
                         metrics->round_trips);
    cody_metrics_counter(text, "mispredictions_total", "Predictions that a client corrected.",
                         metrics->mispredictions);
    cody_metrics_counter(text, "store_errors_total", "Recordings that went without the database.",
                         metrics->store_errors);
}

static void write_durations(const struct cody_metrics *metrics, struct cody_buffer *text)
{
    uint64_t all = metrics->results[CODY_RESULT_RECORDED];

    cody_metrics_declare(text, "histogram", "recording_seconds",
                         "From handshake to signature, with a VM.");
    for (unsigned i = 0; i < CODY_DURATION_BUCKETS; i++)
        cody_buffer_printf(text, "cody_recording_seconds_bucket{le=\"%g\"} %llu\n", bounds[i],
                           (unsigned long long)metrics->durations[i]);
    sample(text, "recording_seconds_bucket{le=\"+Inf\"}", all);
    cody_buffer_printf(text, "cody_recording_seconds_sum %.3f\n", metrics->seconds);
    sample(text, "recording_seconds_count", all);
}

/* A tenant's name has no character that a label would have to escape. */
static void write_tenants(const struct cody_metrics *metrics, struct cody_buffer *text)
{
    static const struct {
        const char *type, *name, *help;
    } families[] = {
        {"gauge", "tenant_running", "A tenant's recordings that hold a VM."},
        {"gauge", "tenant_waiting", "A tenant's requests in the queue."},
        {"counter", "tenant_run_seconds_total",
         "The time for which a tenant's requests held a VM."},
        {"counter", "tenant_queue_seconds_total", "The time for which they waited for one."},
    };
    const struct cody_tenant_metrics *end = metrics->tenants + metrics->tenant_count;

    cody_metrics_declare(text, "counter", "tenant_requests_total",
                         "A tenant's requests, by how they ended.");
    for (const struct cody_tenant_metrics *at = metrics->tenants; at < end; at++)
        for (unsigned i = 0; i < CODY_RESULTS; i++)
            cody_buffer_printf(text,
                               "cody_tenant_requests_total{tenant=\"%s\",result=\"%s\"} %llu\n",
                               at->name, cody_result_name(i), (unsigned long long)at->results[i]);
    for (size_t i = 0; i < CODY_COUNT(families); i++) {
        cody_metrics_declare(text, families[i].type, families[i].name, families[i].help);
        for (const struct cody_tenant_metrics *at = metrics->tenants; at < end; at++) {
            const double values[CODY_COUNT(families)] = {at->running, at->waiting, at->run_seconds,
                                                         at->queue_seconds};

            cody_buffer_printf(text, "cody_%s{tenant=\"%s\"} %.12g\n", families[i].name, at->name,
                               values[i]);
        }
    }
}

void cody_metrics_write(const struct cody_metrics *metrics, struct cody_buffer *text)
{
    write_counters(metrics, text);
    write_durations(metrics, text);
    write_tenants(metrics, text);
}
