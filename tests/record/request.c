/*
 * Usage: test-request PLAN ANSWER [CLOUD]
 *
 * Gives cody_record() a plan's bytes as they are, which no command does for a compile-only plan.
 * Prints its steps, and then what it did with the GPU.
 */
#include <stdio.h>

#include "base/file.h"
#include "client/record/record.h"
#include "proto/core/plan.h"

static unsigned actions;

static void on_progress(void *user, const char *step)
{
    (void)user;
    puts(step);
}

static void on_executed(void *user, const struct cody_action *action, uint32_t result)
{
    (void)user, (void)result;
    actions += action != NULL;
}

static bool request(struct cody_record_options *options, const char *path, struct cody_error *error)
{
    struct cody_buffer answer = {0};
    struct cody_record_stats stats;
    bool done = cody_record(options, &answer, &stats, error) &&
                cody_file_write(path, answer.data, answer.size, 0644, error);

    printf("{\"actions\": %u, \"locked_seconds\": %g, \"gpu_bytes\": %ju, \"seconds\": %g}\n",
           actions, stats.gpu_locked_seconds, (uintmax_t)cody_gpu_usage(options->gpu).peak_memory,
           stats.seconds);
    cody_buffer_free(&answer);
    return done;
}

int main(int count, char **words)
{
    struct cody_record_options options = {
        .timeout_s = 30, .progress = on_progress, .executed = on_executed};
    struct cody_error error = {.text = "usage: test-request PLAN ANSWER [CLOUD]"};
    struct cody_buffer plan = {0};
    struct cody_address cloud;
    bool done = count >= 3 && cody_file_read(words[1], CODY_PLAN_MAX_SIZE, &plan, &error) &&
                (count == 3 || cody_address_parse(words[3], &cloud, &error)) &&
                (options.gpu = cody_gpu_open(NULL, &(struct cody_gpu_options){0}, &error));

    options.request = (struct cody_record_request){.plan = plan.data, .plan_size = plan.size};
    options.cloud = count > 3 ? &cloud : NULL;
    if (!(done = done && request(&options, words[2], &error)))
        fprintf(stderr, "%s\n", error.text);
    if (options.gpu)
        cody_gpu_close(options.gpu);
    cody_buffer_free(&plan);
    return !done;
}
