/* Inputs are the data that differ, and outputs the reads. Between them the host may do nothing. */
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "workload/capture/effects.h"
#include "workload/capture/stages.h"

enum variety {
    SAME,
    SAME_UNTIL_HELD_OUT,
    DIFFERENT,
};

struct finder {
    struct cody_capture *capture;
    bool *dependent; /* for each step: it may depend on an input or a state */
    uint32_t last_launch;
    struct cody_buffer digests; /* of each port's samples */
};

static struct cody_capture_port port_at(const struct cody_capture *capture, uint32_t step,
                                        uint32_t argument, enum cody_role role)
{
    uint32_t size = capture_datum(&capture->body[step].command, argument).size;

    return (struct cody_capture_port){
        .binding = {.role = role, .type = CODY_TYPE_UINT8, .rank = 1, .dims = {size}},
        .step = step,
        .argument = argument};
}

static enum variety variety_of(const struct cody_capture *capture, uint32_t step, uint32_t argument)
{
    const struct cody_cl_command *command = &capture->body[step].command;
    struct cody_capture_port port = port_at(capture, step, argument, CODY_ROLE_INPUT);
    struct capture_datum model = capture_datum(command, argument);

    if (!model.size || command->op == CODY_CL_READ || capture->body[step].position == NONE)
        return SAME;
    for (uint32_t run = 0; run < capture->run_count; run++) {
        for (uint32_t iteration = 0; iteration < capture->loop.count; iteration++) {
            const uint8_t *sample = cody_capture_sample(capture, &port, run, iteration);

            if (sample && memcmp(sample, model.bytes, model.size) != 0)
                return run + 1 < capture->run_count ? DIFFERENT : SAME_UNTIL_HELD_OUT;
        }
    }
    return SAME;
}

static bool varies(const struct cody_capture *capture, uint32_t step)
{
    for (uint32_t i = 0; i < capture_datum_count(&capture->body[step].command); i++)
        if (variety_of(capture, step, i) != SAME)
            return true;
    return false;
}

/* Returns whether any step has data that differ. */
static bool follow_inputs(struct finder *finder)
{
    const struct cody_capture *capture = finder->capture;
    struct capture_bytes dependent = capture_bytes_new(capture->mem_count);
    bool any = false;

    for (uint32_t mem = 0; mem < capture->mem_count; mem++)
        if (capture->states[mem])
            capture_bytes_set(
                &dependent, &(struct capture_effect){.mem = mem, .end = capture->sizes[mem]}, true);
    for (uint32_t at = 0; at < capture->body_count; at++) {
        const struct cody_capture_step *step = &capture->body[at];
        struct capture_effects effects = capture_effects(capture, &step->command);

        finder->dependent[at] = capture_bytes_follow(&dependent, &effects, varies(capture, at));
        any |= finder->dependent[at];
        if (step->command.op == CODY_CL_LAUNCH)
            finder->last_launch = at;
    }
    capture_bytes_free(&dependent);
    return any;
}

static uint32_t add_port(struct cody_capture *capture, struct cody_capture_port port)
{
    capture->ports = cody_resize(capture->ports, capture->port_count + 1, sizeof(port));
    capture->ports[capture->port_count] = port;
    return capture->port_count++;
}

static bool fail_too_many(struct cody_error *error)
{
    return cody_fail(error, "the program has more inputs and outputs than a plan's %u buffers",
                     CODY_PLAN_MAX_BUFFERS);
}

static bool find_outputs(const struct finder *finder, struct cody_error *error)
{
    struct cody_capture *capture = finder->capture;

    for (uint32_t at = 0; at < capture->body_count; at++) {
        struct cody_capture_step *step = &capture->body[at];

        if (capture->port_count == CODY_PLAN_MAX_BUFFERS)
            return fail_too_many(error);
        if (step->command.op == CODY_CL_READ &&
            (at > finder->last_launch || (finder->dependent[at] && !step->returned)))
            step->ports[0] = add_port(capture, port_at(capture, at, 0, CODY_ROLE_OUTPUT));
    }
    return capture->port_count ||
           cody_fail(error, "the program read back nothing that its kernels had computed");
}

static struct cody_capture_call call_at(const struct cody_capture *capture, uint32_t step)
{
    return cody_capture_call(&capture->runs[0].trace, capture->body[step].index);
}

static bool fail_computation(const struct cody_capture *capture, uint32_t step, uint32_t read,
                             struct cody_error *error)
{
    cody_error_set(error,
                   "%s has %s between cases after %s read a kernel's result: the host computes "
                   "between kernels, which a plan cannot do",
                   call_at(capture, step).text,
                   capture->body[step].command.op == CODY_CL_LAUNCH ? "an argument that differs"
                                                                    : "data that differ",
                   call_at(capture, read).text);
    if (capture->likely_period)
        cody_error_append(error, "; if the program loops over inputs instead, give --period %u",
                          capture->likely_period);
    return false;
}

static bool refuse_computation(const struct finder *finder, struct cody_error *error)
{
    const struct cody_capture *capture = finder->capture;
    uint32_t read = NONE;

    for (uint32_t at = 0; at < capture->body_count; at++) {
        const struct cody_capture_step *step = &capture->body[at];

        if (step->command.op == CODY_CL_READ && finder->dependent[at])
            read = at;
        else if (read != NONE && step->live && varies(capture, at))
            return fail_computation(capture, at, read, error);
    }
    return true;
}

/* Equal commands do not prove that the host ignored a read: a count of rounds can agree by chance.
 */
static bool refuse_read_backs(const struct finder *finder, struct cody_error *error)
{
    const struct cody_capture *capture = finder->capture;

    for (uint32_t at = 0, read = NONE; at < capture->body_count; at++) {
        const struct cody_capture_step *step = &capture->body[at];

        if (read == NONE && step->command.op == CODY_CL_READ && step->ports[0] != NONE)
            read = at;
        if (read != NONE && step->command.op == CODY_CL_LAUNCH)
            return cody_fail(error,
                             "%s read a kernel's result before %s, so the host may have chosen "
                             "what followed by it; if it never does, give --allow-read-backs",
                             call_at(capture, read).text, call_at(capture, at).text);
    }
    return true;
}

/* Equal for one input that is given twice. Scalars agree by chance, so their names count too. */
static void digest_input(const struct cody_capture *capture, const struct cody_capture_port *port,
                         uint8_t digest[CODY_DIGEST_SIZE])
{
    const struct cody_cl_command *command = &capture->body[port->step].command;
    const char *name = command->op == CODY_CL_LAUNCH
                           ? cody_cl_kernel_of(&command->launch)->parameters[port->argument]->name
                           : "";
    struct cody_sha256 hash;

    cody_sha256_begin(&hash);
    cody_sha256_add(&hash, name, strlen(name) + 1);
    cody_sha256_add(&hash, port->binding.dims, sizeof(port->binding.dims[0]));
    for (uint32_t run = 0; run < capture->run_count; run++) {
        for (uint32_t iteration = 0; iteration < capture->loop.count; iteration++) {
            const uint8_t *sample = cody_capture_sample(capture, port, run, iteration);

            if (sample)
                cody_sha256_add(&hash, sample, port->binding.dims[0]);
        }
    }
    cody_sha256_end(&hash, digest);
}

static uint32_t input_for(struct finder *finder, uint32_t step, uint32_t argument)
{
    struct cody_capture *capture = finder->capture;
    struct cody_capture_port port = port_at(capture, step, argument, CODY_ROLE_INPUT);
    uint32_t count = (uint32_t)(finder->digests.size / CODY_DIGEST_SIZE);
    uint8_t digest[CODY_DIGEST_SIZE];

    digest_input(capture, &port, digest);
    for (uint32_t i = 0; i < count; i++)
        if (!memcmp(finder->digests.data + (size_t)i * sizeof(digest), digest, sizeof(digest)))
            return capture->port_count - count + i;
    cody_buffer_add(&finder->digests, digest, sizeof(digest));
    return add_port(capture, port);
}

static bool fail_without_input(struct cody_error *error)
{
    return cody_fail(error, "the cases gave no differing input: all but the last, which is held "
                            "out, gave the kernels the same data");
}

static bool find_inputs(struct finder *finder, struct cody_error *error)
{
    struct cody_capture *capture = finder->capture;
    uint32_t late = NONE;

    for (uint32_t at = 0; at < capture->body_count; at++) {
        struct cody_capture_step *step = &capture->body[at];

        for (uint32_t i = 0; step->live && i < capture_datum_count(&step->command); i++) {
            enum variety variety = variety_of(capture, at, i);

            if (capture->port_count == CODY_PLAN_MAX_BUFFERS)
                return fail_too_many(error);
            if (variety == DIFFERENT)
                step->ports[i] = input_for(finder, at, i);
            else if (variety == SAME_UNTIL_HELD_OUT && late == NONE)
                late = at;
        }
    }
    if (!finder->digests.size)
        return fail_without_input(error);
    return late == NONE ||
           cody_fail(error,
                     "%s differs only in the last case, which is held out; vary every input in "
                     "the cases before it too",
                     call_at(capture, late).text);
}

bool capture_ports(struct cody_capture *capture, bool allow_read_backs, struct cody_error *error)
{
    struct finder finder = {capture, cody_alloc(capture->body_count, sizeof(bool)), 0, {0}};
    bool ok = (follow_inputs(&finder) || fail_without_input(error)) && find_outputs(&finder, error);

    if (ok)
        capture_mark_live(capture);
    ok = ok && refuse_computation(&finder, error) &&
         (allow_read_backs || refuse_read_backs(&finder, error)) && find_inputs(&finder, error);
    free(finder.dependent);
    cody_buffer_free(&finder.digests);
    return ok;
}
