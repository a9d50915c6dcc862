#include "cli/capture/result.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/library.h"

bool cli_capture_save(const struct cody_capture *capture, const char *plan, const char *weights,
                      struct cody_error *error)
{
    const struct cody_workload *workload = &capture->workload;
    struct cody_buffer file = {0};

    cody_workload_file(workload, &file);
    bool done =
        cody_file_write(weights, workload->weights.data, workload->weights.size, 0600, error) &&
        cody_file_write(plan, file.data, file.size, 0666, error);

    cody_buffer_free(&file);
    return done;
}

static bool compare(struct cody_session *session, const char *name, const uint8_t *expected,
                    struct cody_error *error)
{
    struct cody_failure failure;
    const struct cody_tensor_info *result = cody_session_result(session, name, &failure);

    if (!result)
        return cli_done(false, &failure, error);
    for (size_t at = 0; at < result->size; at++)
        if (((const uint8_t *)result->data)[at] != expected[at])
            return cody_fail(error,
                             "output %s differs from what the program read back, first at element "
                             "%zu",
                             name, at / (result->size / result->count));
    return true;
}

/* Gives the session that iteration's inputs, or else compares its outputs. */
static bool exchange(const struct cody_capture *capture, struct cody_session *session,
                     uint32_t iteration, enum cody_role role, struct cody_error *error)
{
    struct cody_failure failure;
    bool ok = true;

    for (uint32_t i = 0; ok && i < capture->port_count; i++) {
        const struct cody_capture_port *port = &capture->ports[i];
        const struct cody_binding *binding = &port->binding;
        const uint8_t *sample =
            cody_capture_sample(capture, port, capture->run_count - 1, iteration);

        if (port->unused || binding->role != role || !sample)
            continue;
        ok = role == CODY_ROLE_OUTPUT
                 ? compare(session, binding->name, sample, error)
                 : cli_done(cody_session_bind(session, binding->name, sample,
                                              cody_binding_size(binding), &failure),
                            &failure, error);
    }
    return ok;
}

static bool run_held_out(const struct cody_capture *capture, struct cody_session *session,
                         struct cody_error *error)
{
    struct cody_failure failure;

    for (uint32_t iteration = 0; iteration < capture->loop.count; iteration++) {
        if (exchange(capture, session, iteration, CODY_ROLE_INPUT, error) &&
            cli_done(cody_session_run(session, &failure), &failure, error) &&
            exchange(capture, session, iteration, CODY_ROLE_OUTPUT, error))
            continue;
        if (capture->loops)
            cody_error_prefix(error, "iteration %u", iteration + 1);
        return cody_fail_within(error, "nothing is written, since the plan fails on case %s",
                                capture->runs[capture->run_count - 1].text);
    }
    return true;
}

bool cli_capture_check(const struct cody_capture *capture, struct cody_options *options,
                       const char *folder, struct cody_error *error)
{
    char *plan = cody_format("%s/captured.plan", folder);
    char *weights = cody_format("%s/captured.weights", folder);
    struct cody_session *session = NULL;
    struct cody_failure failure;
    bool ok = cli_capture_save(capture, plan, weights, error);

    cody_options_set_text(options, CODY_OPTION_WEIGHTS, weights);
    if (ok)
        session = cody_session_open(plan, options, &failure);
    ok = ok && cli_done(session, &failure, error) && run_held_out(capture, session, error);
    cody_session_close(session);
    free(plan);
    free(weights);
    return ok;
}

static void print_ports(const struct cody_capture *capture, enum cody_role role, const char *title)
{
    for (uint32_t i = 0; i < capture->port_count; i++) {
        const struct cody_capture_port *port = &capture->ports[i];
        struct cody_shape shape = cody_shape_of(&port->binding);

        if (!port->unused && port->binding.role == role)
            printf(
                "%-8s %s: %s %s, from %s\n", title, port->binding.name,
                cody_type_name(port->binding.type), cody_shape_print(&shape).text,
                cody_capture_call(&capture->runs[0].trace, capture->body[port->step].index).text);
    }
}

static void print_total(const struct cody_workload *workload, enum cody_role role,
                        const char *title)
{
    uint64_t bytes = 0;
    unsigned count = 0;

    for (uint32_t i = 0; i < workload->plan.buffer_count; i++) {
        if (workload->bindings[i].role == role) {
            bytes += cody_binding_size(&workload->bindings[i]);
            count++;
        }
    }
    if (count)
        printf("%-8s %u, of %" PRIu64 " bytes\n", title, count, bytes);
}

static unsigned count_launches(const struct cody_capture_step *steps, uint32_t count, bool live)
{
    unsigned launches = 0;

    for (uint32_t i = 0; i < count; i++)
        launches += steps[i].command.op == CODY_CL_LAUNCH && (steps[i].live || !live);
    return launches;
}

void cli_capture_print(const struct cody_capture *capture)
{
    const struct cody_capture_loop *loop = &capture->loop;
    unsigned kept = count_launches(capture->body, capture->body_count, true);

    if (capture->loops)
        printf("%-8s one iteration of %u is the plan; launches in each: %u, before them: %u\n",
               "loop", loop->count, loop->period,
               count_launches(capture->steps, loop->steps[0], false));
    print_ports(capture, CODY_ROLE_INPUT, "input");
    print_ports(capture, CODY_ROLE_OUTPUT, "output");
    print_total(&capture->workload, CODY_ROLE_WEIGHT, "weights");
    print_total(&capture->workload, CODY_ROLE_STATE, "states");
    printf("%-8s %u of the program's %u, and %u to copy or fill\n", "launches", kept, loop->period,
           capture->workload.plan.dispatch_count - kept);
    printf("%-8s on case %s, every output has the bits that the program read back\n", "checked",
           capture->runs[capture->run_count - 1].text);
}
