#include "workload/capture/rerun.h"

#include <stdlib.h>
#include <string.h>

#include "workload/capture/effects.h"
#include "workload/capture/stages.h"

static bool submit(struct capture_rerun *rerun, const struct cody_cl_command *command, void *read,
                   struct cody_error *error)
{
    struct capture_effects effects = capture_effects(rerun->capture, command);

    for (uint32_t i = 0; i < effects.count; i++) {
        uint32_t mem = effects.at[i].mem;
        struct cody_cl_command make = {
            .op = CODY_CL_NEW, .to.mem = mem, .size = {rerun->capture->sizes[mem]}};

        if (!rerun->made[mem] && !rerun->device->run(rerun->device, &make, NULL, error))
            return false;
        rerun->made[mem] = true;
    }
    return rerun->device->run(rerun->device, command, read, error);
}

bool capture_rerun_transfer(struct capture_rerun *rerun, enum cody_cl_op op, uint32_t mem,
                            uint8_t *bytes, struct cody_error *error)
{
    struct cody_cl_command command = {.op = op,
                                      .to.mem = mem,
                                      .from.mem = mem,
                                      .size = {rerun->capture->sizes[mem], 1, 1},
                                      .data = bytes};

    return submit(rerun, &command, bytes, error);
}

/* Whether a read may be an output: one that came back counts only if it is its iteration's last. */
static bool counts(const struct cody_capture *capture, uint32_t step, uint32_t end)
{
    for (uint32_t at = step; capture->steps[step].returned && at < end; at++)
        if (capture->steps[at].command.op == CODY_CL_LAUNCH)
            return false;
    return step >= capture->loop.steps[0];
}

static bool run_step(struct capture_rerun *rerun, uint32_t step, uint32_t end,
                     struct cody_error *error)
{
    const struct cody_capture *capture = rerun->capture;
    const struct cody_cl_command *command =
        capture_command(capture, &capture->steps[step], rerun->run);

    if (command->op != CODY_CL_READ)
        return submit(rerun, command, NULL, error);
    uint8_t *read = cody_alloc(command->size[0], 1);
    bool done = submit(rerun, command, read, error);

    if (done && counts(capture, step, end) && memcmp(read, command->data, command->size[0]) != 0)
        rerun->differing = capture->steps[step].index;
    free(read);
    return done;
}

static void release(struct capture_rerun *rerun, uint32_t mem)
{
    if (rerun->made[mem])
        rerun->device->release(rerun->device, mem);
    rerun->made[mem] = false;
}

/* A journal does not say when memory was freed, and a long loop may make more than there is. */
static void release_spent(struct capture_rerun *rerun, const uint32_t *last_use, uint32_t step)
{
    struct capture_effects effects =
        capture_effects(rerun->capture, &rerun->capture->steps[step].command);

    for (uint32_t i = 0; i < effects.count; i++)
        if (last_use[effects.at[i].mem] == step)
            release(rerun, effects.at[i].mem);
}

static uint32_t *last_uses(const struct cody_capture *capture)
{
    uint32_t *last_use = cody_alloc(capture->mem_count, sizeof(*last_use));

    for (uint32_t step = 0; step < capture->step_count; step++) {
        struct capture_effects effects = capture_effects(capture, &capture->steps[step].command);

        for (uint32_t i = 0; i < effects.count; i++)
            last_use[effects.at[i].mem] = step;
    }
    return last_use;
}

bool capture_rerun(struct capture_rerun *rerun, struct cody_error *error)
{
    const struct cody_capture *capture = rerun->capture;
    const struct cody_capture_loop *loop = &capture->loop;
    uint32_t *last_use = last_uses(capture), step = 0;
    struct cody_error ignored;
    bool ok = true;

    rerun->made = cody_alloc(capture->mem_count, sizeof(*rerun->made));
    rerun->differing = NONE;
    for (uint32_t next = 0; ok && rerun->differing == NONE && next <= loop->count; next++) {
        bool at_end = next == loop->count;
        uint32_t end = at_end ? capture->step_count : loop->steps[(size_t)next * loop->length];

        for (; ok && step < end && rerun->differing == NONE; step++) {
            ok = run_step(rerun, step, end, error);
            if (!at_end)
                release_spent(rerun, last_use, step);
        }
        ok = ok && rerun->device->finish(rerun->device, error) && rerun->pause(rerun, next, error);
    }
    if (!ok)
        rerun->device->finish(rerun->device, &ignored);
    for (uint32_t mem = 0; mem < capture->mem_count; mem++)
        release(rerun, mem);
    free(rerun->made);
    free(last_use);
    return ok;
}
