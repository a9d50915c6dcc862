/* The steps of the plan: one iteration with what it takes over and hands on, less what is dead. */
#include <stdlib.h>
#include <string.h>

#include "workload/capture/effects.h"
#include "workload/capture/stages.h"

static void add(struct cody_capture *capture, struct cody_capture_step step, uint32_t position)
{
    size_t count = capture_datum_count(&step.command);

    step.position = position;
    step.ports = memset(cody_alloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
    capture->body[capture->body_count++] = step;
}

static void add_own(struct cody_capture *capture, struct cody_cl_command command)
{
    add(capture, (struct cody_capture_step){.command = command, .index = NONE}, NONE);
}

/* Returns the memory that a state is kept in: its own, if an iteration leaves it in another. */
static uint32_t take_over(struct cody_capture *capture, uint32_t slot, uint32_t mem)
{
    const struct cody_capture_carried *carried = &capture->carried[slot];
    uint32_t size = capture->sizes[mem], home = mem;

    if (carried->state && carried->source != slot) {
        home = capture_add_mem(capture, size);
        add_own(capture, capture_copy(mem, 0, home, 0, size));
    }
    if (carried->state)
        capture->states[home] = carried->contents;
    else if (carried->contents)
        add_own(capture, (struct cody_cl_command){.op = CODY_CL_WRITE,
                                                  .to.mem = mem,
                                                  .size = {size, 1, 1},
                                                  .data = carried->contents});
    return home;
}

void capture_body(struct cody_capture *capture)
{
    const struct cody_capture_loop *loop = &capture->loop;
    size_t model = (size_t)(loop->count - 1) * loop->slot_count;
    uint32_t *homes = cody_alloc(loop->slot_count, sizeof(*homes));

    capture->body = cody_alloc(loop->length + 2 * loop->slot_count, sizeof(*capture->body));
    capture->states = cody_alloc(capture->mem_count + loop->slot_count, sizeof(*capture->states));
    for (uint32_t slot = 0; slot < loop->slot_count; slot++)
        homes[slot] = take_over(capture, slot, loop->mems[model + slot]);
    for (uint32_t at = 0; at < loop->length; at++)
        add(capture, capture->steps[capture->step_count - loop->length + at], at);
    for (uint32_t slot = 0; slot < loop->slot_count; slot++)
        if (homes[slot] != loop->mems[model + slot])
            add_own(capture,
                    capture_copy(homes[slot], 0, loop->mems[model + capture->carried[slot].source],
                                 0, capture->sizes[homes[slot]]));
    free(homes);
}

static bool is_live(const struct cody_capture *capture, const struct cody_capture_step *step,
                    const struct capture_effects *effects, const struct capture_bytes *needed)
{
    if (step->command.op == CODY_CL_READ)
        return step->ports[0] != NONE && !capture->ports[step->ports[0]].unused;
    for (uint32_t i = 0; i < effects->count; i++)
        if (effects->at[i].writes && capture_bytes_meet(needed, &effects->at[i]))
            return true;
    return false;
}

void capture_mark_live(struct cody_capture *capture)
{
    struct capture_bytes needed = capture_bytes_new(capture->mem_count);

    for (uint32_t mem = 0; mem < capture->mem_count; mem++)
        if (capture->states[mem])
            capture_bytes_set(
                &needed, &(struct capture_effect){.mem = mem, .end = capture->sizes[mem]}, true);
    for (uint32_t i = 0; i < capture->port_count; i++)
        capture->ports[i].unused |= capture_is_input(&capture->ports[i]);
    for (uint32_t at = capture->body_count; at--;) {
        struct cody_capture_step *step = &capture->body[at];
        struct capture_effects effects = capture_effects(capture, &step->command);

        if (!(step->live = is_live(capture, step, &effects, &needed)))
            continue;
        /* From the last, so that a copy's source is needed even where it is overwritten. */
        for (uint32_t i = effects.count; i--;)
            if (effects.at[i].reads || effects.at[i].replaces)
                capture_bytes_set(&needed, &effects.at[i], effects.at[i].reads);
        for (uint32_t i = 0; i < capture_datum_count(&step->command); i++)
            if (step->ports[i] != NONE)
                capture->ports[step->ports[i]].unused = false;
    }
    capture_bytes_free(&needed);
}
