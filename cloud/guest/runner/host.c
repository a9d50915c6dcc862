/*
 * cody-runner: executes a plan on this machine's GLES, for `cody run --host`, which talks to it
 * through standard input and output. Buffers travel bare, in the plan's order.
 *
 *   in:  the plan's size (4 bytes), the plan     out: a status
 *   in:  the weights and states
 *   then, until the input ends:
 *   in:  one byte, the inputs                    out: a status, the outputs, the error word
 *
 * A status is a line, which is empty unless it is an error, and then the last thing written.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/memory.h"
#include "cloud/guest/runner/llvmpipe.h"
#include "cloud/guest/runner/runner.h"
#include "proto/core/weights.h"

static const char cut_short[] = "cody-runner's input ended early; `cody run --host` starts it";

/* Moves all buffers of a role: results to standard output, others from standard input. */
static bool transfer(struct cody_runner *runner, const struct cody_plan *plan, enum cody_role role,
                     struct cody_error *error)
{
    bool fill = role != CODY_ROLE_OUTPUT && role != CODY_ROLE_STATUS;

    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        size_t size = cody_binding_size(&plan->buffers[i].binding);

        if (!size ||
            (cody_weights_cover(&plan->buffers[i].binding) ? role != CODY_ROLE_WEIGHT
                                                           : plan->buffers[i].binding.role != role))
            continue;
        void *data = cody_runner_map(runner, i, fill, error);

        if (!data)
            return false;
        size_t moved = fill ? fread(data, size, 1, stdin) : fwrite(data, size, 1, stdout);

        cody_runner_unmap(runner);
        if (!moved)
            return cody_fail(error, cut_short);
    }
    return true;
}

/* A replay starts with these at zero, and a kernel may count on that. */
static bool clear_results(struct cody_runner *runner, const struct cody_plan *plan,
                          struct cody_error *error)
{
    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        const struct cody_binding *binding = &plan->buffers[i].binding;

        if ((binding->role != CODY_ROLE_OUTPUT && binding->role != CODY_ROLE_SCRATCH &&
             binding->role != CODY_ROLE_STATUS && binding->role != CODY_ROLE_CACHE) ||
            !cody_binding_size(binding))
            continue;
        void *data = cody_runner_map(runner, i, true, error);

        if (!data)
            return false;
        memset(data, 0, cody_binding_size(binding));
        cody_runner_unmap(runner);
    }
    return true;
}

static bool serve(struct cody_runner *runner, const struct cody_plan *plan,
                  struct cody_error *error)
{
    if (!cody_llvmpipe_check(cody_runner_renderer(runner), error) ||
        !cody_runner_load(runner, plan, NULL, NULL, error))
        return false;
    putchar('\n');
    fflush(stdout);
    if (!transfer(runner, plan, CODY_ROLE_WEIGHT, error))
        return false;
    while (getchar() != EOF) {
        if (!transfer(runner, plan, CODY_ROLE_INPUT, error) ||
            !clear_results(runner, plan, error) || !cody_runner_run(runner, true, error))
            return false;
        putchar('\n');
        if (!transfer(runner, plan, CODY_ROLE_OUTPUT, error) ||
            !transfer(runner, plan, CODY_ROLE_STATUS, error))
            return false;
        fflush(stdout);
    }
    return true;
}

static bool execute(const struct cody_buffer *bytes, struct cody_error *error)
{
    void *memory = cody_alloc(cody_plan_memory(bytes->data, bytes->size), 1);
    struct cody_plan plan;
    const char *problem = cody_plan_decode(&plan, bytes->data, bytes->size, memory);
    struct cody_runner *runner = problem ? NULL : cody_runner_start(error);
    bool done = runner && serve(runner, &plan, error);

    if (problem)
        cody_error_set(error, "%s", problem);
    if (runner)
        cody_runner_stop(runner);
    free(memory);
    return done;
}

static bool receive_plan(struct cody_buffer *bytes, struct cody_error *error)
{
    uint32_t size;

    if (!fread(&size, sizeof(size), 1, stdin) || size > CODY_PLAN_MAX_SIZE ||
        !fread(cody_buffer_extend(bytes, size), size, 1, stdin))
        return cody_fail(error, cut_short);
    return true;
}

int main(void)
{
    struct cody_buffer bytes = {0};
    struct cody_error error;

    prctl(PR_SET_PDEATHSIG, SIGKILL); /* or an endless kernel would outlive cody */
    cody_llvmpipe_prepare();
    bool done = receive_plan(&bytes, &error) && execute(&bytes, &error);

    if (!done)
        puts(error.text);
    cody_buffer_free(&bytes);
    return !done;
}
