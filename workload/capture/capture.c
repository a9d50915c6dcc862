#include "workload/capture/capture.h"

#include <stdlib.h>

#include "workload/capture/stages.h"

static bool has_launch(const struct cody_cl_trace *trace)
{
    for (uint32_t i = 0; i < trace->count; i++)
        if (trace->commands[i].op == CODY_CL_LAUNCH)
            return true;
    return false;
}

/* A loop that the user did not ask for, and that cannot be cut, is left as a part of the whole. */
static bool choose_loop(struct cody_capture *capture, const struct cody_capture_options *options,
                        struct cody_error *error)
{
    bool fits = false;

    if (options->no_loop || !capture_find_loop(capture, options->period))
        cody_error_set(error, "the program does not end with so many launches that take an input");
    else if (!options->period && !capture_loop_is_certain(capture))
        capture->likely_period = capture->loop.period;
    else if (!capture_carried(capture, options->device, &fits, error))
        return false;
    if (fits)
        return true;
    if (options->period)
        return cody_fail_within(error, "--period %u", options->period);
    capture_carried_free(capture);
    capture_no_loop(capture);
    return true;
}

bool cody_capture_make(struct cody_capture *capture, const struct cody_capture_run *runs,
                       size_t count, const struct cody_capture_options *options,
                       struct cody_error *error)
{
    capture->runs = runs;
    capture->run_count = (uint32_t)count;
    if (!capture_compare(capture, error))
        return false;
    if (!has_launch(&runs[0].trace))
        return cody_fail(error, "the program launched no kernel");
    capture_steps(capture);
    if (!choose_loop(capture, options, error))
        return false;
    capture_body(capture);
    if (!capture_ports(capture, options->allow_read_backs, error))
        return false;
    capture_names(capture);
    return capture_edits(capture, options->edits, options->edit_count, error) &&
           capture_lower(capture, error);
}

void cody_capture_free(struct cody_capture *capture)
{
    for (uint32_t i = 0; i < capture->body_count; i++)
        free(capture->body[i].ports);
    for (uint32_t i = 0; i < capture->port_count; i++)
        free(capture->ports[i].found_name);
    capture_carried_free(capture);
    capture_loop_free(&capture->loop);
    cody_workload_free(&capture->workload);
    free(capture->sizes);
    free(capture->steps);
    free(capture->body);
    free((void *)capture->states);
    free(capture->ports);
    *capture = (struct cody_capture){0};
}
