/* The firmware's global interface: doorbells, its configuration, and the idle events. */
#include "softmali/csf/csf.h"

#define GLOBAL_DOORBELL 1u /* as a bit */

static void configure(struct softmali *gpu, const struct csf_global_input *input, uint32_t asked)
{
    struct softmali_csf *csf = &gpu->state.csf;

    if (asked & CSF_GLOBAL_PROGRESS_TIMER)
        csf->progress_timer = input->progress_timer;
    if (asked & CSF_GLOBAL_ALLOW_CORES) {
        softmali_mcu_show(gpu, "global", input, sizeof(*input));
        csf->cores = input->cores & gpu->profile->shader_present;
        softmali_power_write(gpu, POWER_ON, csf->cores);
    }
}

static void serve_global(struct softmali *gpu)
{
    struct csf_global_input input;

    softmali_mcu_copy(gpu, CSF_GLOBAL_INPUT, &input, sizeof(input), SOFTGPU_READ);
    configure(gpu, &input, input.request ^ softmali_mcu_load(gpu, CSF_GLOBAL_OUTPUT + CSF_ACK));
    if (softmali_mcu_echo(gpu, CSF_GLOBAL_OUTPUT + CSF_ACK, input.request, CSF_GLOBAL_REQUESTS) &
        input.irq_mask)
        softmali_mcu_interrupt(gpu, SOFTMALI_GLOBAL_IRQ_BIT);
    uint32_t groups =
        softmali_mcu_echo(gpu, CSF_GLOBAL_OUTPUT + CSF_DOORBELL_ACK, input.doorbells, ~0u);

    for (unsigned i = 0; i < CSF_GROUPS; i++)
        if (groups >> i & 1)
            softmali_group_serve(gpu, i);
    if (input.request & CSF_GLOBAL_HALT)
        softmali_mcu_halt(gpu);
}

void softmali_serve_doorbells(struct softmali *gpu)
{
    struct softmali_csf *csf = &gpu->state.csf;
    uint32_t rung = csf->rung;

    csf->rung = 0;
    csf->is_muted = false;
    if (rung & GLOBAL_DOORBELL)
        serve_global(gpu);
    for (struct softmali_stream *stream = csf->streams; stream < csf->streams + CSF_ALL_STREAMS;
         stream++)
        if (stream->phase != SOFTMALI_STREAM_STOPPED && rung >> stream->doorbell & 1)
            softmali_stream_look(gpu, stream);
}

static void tell_all_idle(struct softmali *gpu)
{
    struct csf_global_input input;

    gpu->state.csf.has_worked = false;
    softmali_mcu_copy(gpu, CSF_GLOBAL_INPUT, &input, sizeof(input), SOFTGPU_READ);
    if (!(input.request & CSF_GLOBAL_IDLE_ENABLE))
        return;
    softmali_mcu_post(gpu, CSF_GLOBAL_OUTPUT + CSF_ACK, CSF_GLOBAL_INPUT, CSF_GLOBAL_IDLE);
    if (input.irq_mask & CSF_GLOBAL_IDLE)
        softmali_mcu_interrupt(gpu, SOFTMALI_GLOBAL_IRQ_BIT);
}

/* Both kinds come far sooner than the host's timer says, so that they land amid its other work. */
void softmali_tell_idle(struct softmali *gpu)
{
    struct softmali_csf *csf = &gpu->state.csf;
    bool all_told = true;

    for (unsigned i = 0; i < CSF_GROUPS; i++) {
        struct softmali_group *group = &csf->groups[i];

        all_told &= !group->has_worked;
        if (group->has_worked && softmali_group_is_idle(gpu, i)) {
            group->has_worked = false;
            softmali_group_raise(gpu, i, CSF_GROUP_IDLE);
            softmali_arm(gpu, &csf->idle_due, 1, 30);
        }
    }
    if (all_told && csf->has_worked)
        tell_all_idle(gpu);
}
