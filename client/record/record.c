#include "client/record/record.h"

#include <poll.h>

#include "base/clock.h"
#include "base/unwind.h"
#include "client/record/attempt.h"
#include "client/record/private_cloud.h"
#include "proto/core/plan.h"
#include "proto/net/enroll.h"

#define FIRST_RETRY_MS 250u
#define REPEAT_PROGRESS_S 10

static void report(const struct cody_record_options *options, const char *step)
{
    if (options->progress)
        options->progress(options->user, step);
}

void cody_attempt_progress(struct cody_attempt *attempt, Cody__Stage stage, uint32_t count)
{
    bool repeated = attempt->progress.since && stage == attempt->progress.stage;
    double now = cody_seconds();
    struct cody_error line;

    if (repeated && now - attempt->progress.shown_at < REPEAT_PROGRESS_S)
        return;
    if (stage == CODY__STAGE__QUEUED)
        cody_error_set(&line, "Waiting for a VM, in a queue of %u", count);
    else if (stage == CODY__STAGE__BOOTING)
        cody_error_set(&line, "The cloud is starting a VM");
    else if (stage == CODY__STAGE__COMPILING)
        cody_error_set(&line, "The cloud is compiling the kernels");
    else
        cody_error_set(&line, "The cloud is running the plan, at job %u", count);
    if (repeated)
        cody_error_set(&line, "%s (%.0f s)", line.text, now - attempt->progress.since);
    else
        attempt->progress.since = now;
    attempt->progress.stage = stage;
    attempt->progress.shown_at = now;
    report(&attempt->options, line.text);
}

static void pause_for(const struct cody_attempt *attempt, unsigned ms)
{
    double until = cody_seconds() + ms / 1000.0;

    while (cody_seconds() < until && !cody_attempt_cancelled(attempt))
        poll(NULL, 0, ms < 50 ? (int)ms : 50);
}

/*
 * A lost connection is tried again, since another node may take it. A cloud that was never reached
 * is not: the address is more likely wrong, and the user wants to know at once. The timeout
 * bounds how long the cloud may stay busy, so it starts again after a run that had begun.
 */
bool cody_attempt_repeat(struct cody_attempt *attempt, struct cody_error *error)
{
    const struct cody_record_options *options = &attempt->options;
    double deadline = cody_seconds() + options->timeout_s;

    for (unsigned losses = 0; !cody_attempt_cancelled(attempt);) {
        if (options->executed)
            options->executed(options->user, NULL, 0);
        enum cody_attempt_end end = cody_attempt_run(attempt, error);
        unsigned wait_ms =
            attempt->retry_after_ms ? attempt->retry_after_ms : FIRST_RETRY_MS << losses;

        attempt->stats->attempts++;
        if (end == CODY_ATTEMPT_RECORDED)
            return true;
        if (cody_attempt_cancelled(attempt))
            break;
        losses += end != CODY_ATTEMPT_BUSY && end != CODY_ATTEMPT_PREEMPTED;
        if (end == CODY_ATTEMPT_PREEMPTED || end == CODY_ATTEMPT_LOST)
            deadline = cody_seconds() + options->timeout_s;
        if (end == CODY_ATTEMPT_FAILED || losses == CODY_RECORD_ATTEMPTS ||
            (end == CODY_ATTEMPT_UNREACHABLE && attempt->stats->attempts == 1) ||
            (attempt->retry_after_ms && cody_seconds() + wait_ms / 1000.0 > deadline))
            return cody_error_blame(error, CODY_CAUSE_CLOUD);
        report(options, error->text);
        pause_for(attempt, wait_ms);
    }
    return cody_fail_as(error, CODY_CAUSE_CANCELLED, "the recording was interrupted");
}

static double cpu_seconds(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static bool record_under_roots(struct cody_attempt *attempt, struct cody_error *error)
{
    return cody_roots_load(&attempt->roots, error) && cody_attempt_repeat(attempt, error);
}

static bool record_at(struct cody_attempt *attempt, const struct cody_address *known_as,
                      struct cody_error *error)
{
    if (!cody_credentials_load(known_as, &attempt->credentials, error))
        return cody_error_blame(error, CODY_CAUSE_REFUSED);
    cody_renew_if_due(known_as, &attempt->credentials);
    double started = cody_seconds(), cpu_before = cpu_seconds();
    struct cody_gpu_usage before = cody_gpu_usage(attempt->options.gpu);
    const struct cody_record_request *request = &attempt->options.request;

    report(&attempt->options, cody_plan_is_compile_only(request->plan, request->plan_size)
                                  ? "Sending the source to the cloud"
                                  : "Lending the GPU to the cloud");
    bool ok = record_under_roots(attempt, error) ||
              (cody_follow_root(known_as, &attempt->credentials, error) &&
               record_under_roots(attempt, error));

    attempt->stats->seconds = cody_seconds() - started;
    attempt->stats->cpu_seconds = cpu_seconds() - cpu_before;
    cody_credentials_free(&attempt->credentials);
    if (!ok)
        cody_gpu_explain(attempt->options.gpu, before, error);
    return ok;
}

static void undo_start(void *cloud)
{
    cody_private_cloud_stop(cloud);
}

bool cody_record(const struct cody_record_options *options, struct cody_buffer *recording,
                 struct cody_record_stats *stats, struct cody_error *error)
{
    struct cody_attempt attempt = {.options = *options, .recording = recording, .stats = stats};
    struct cody_private_cloud private;

    *stats = (struct cody_record_stats){0};
    if (!options->timeout_s)
        attempt.options.timeout_s = CODY_RECORD_DEFAULT_TIMEOUT_S;
    if (options->cloud)
        return record_at(&attempt, options->cloud, error);
    report(options, "Starting a private cloud");
    if (!cody_private_cloud_start(&private, options->cancelled, options->user, error))
        return cody_error_blame(error, CODY_CAUSE_CLOUD);
    CODY_UNDO(started, undo_start, &private);

    attempt.options.cloud = &private.address;
    bool ok = record_at(&attempt, NULL, error);

    cody_private_cloud_stop(&private);
    return ok;
}
