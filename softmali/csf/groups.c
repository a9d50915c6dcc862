/* Groups of streams: how the host starts, suspends, resumes and ends them, and their events. */
#include "softmali/csf/csf.h"

#define STATUS_IDLE 1u
#define INPUT_FIELD(index, field) (CSF_GROUP_INPUT(index) + offsetof(struct csf_group_input, field))

_Static_assert(CSF_STREAMS * sizeof(struct softmali_stream_context) <= CSF_SUSPEND_SIZE,
               "a group fits its suspend buffer");

static struct softmali_stream *stream_at(struct softmali *gpu, unsigned group, unsigned index)
{
    return &gpu->state.csf.streams[group * CSF_STREAMS + index];
}

static void interrupt_for(struct softmali *gpu, unsigned index, uint32_t bits)
{
    if (bits & softmali_mcu_load(gpu, INPUT_FIELD(index, irq_mask)))
        softmali_mcu_interrupt(gpu, index);
}

static void acknowledge(struct softmali *gpu, unsigned index, uint32_t request, uint32_t mask)
{
    interrupt_for(gpu, index,
                  softmali_mcu_echo(gpu, CSF_GROUP_OUTPUT(index) + CSF_ACK, request, mask));
}

void softmali_group_raise(struct softmali *gpu, unsigned index, uint32_t event)
{
    uint64_t ack = CSF_GROUP_OUTPUT(index) + CSF_ACK;
    uint32_t before = softmali_mcu_load(gpu, ack);

    /* An event that the host has not answered yet stands for this one too. */
    softmali_mcu_post(gpu, ack, INPUT_FIELD(index, request), event);
    interrupt_for(gpu, index, before ^ softmali_mcu_load(gpu, ack));
}

bool softmali_group_is_idle(const struct softmali *gpu, unsigned index)
{
    for (unsigned i = index * CSF_STREAMS; i < (index + 1) * CSF_STREAMS; i++) {
        const struct softmali_stream *stream = &gpu->state.csf.streams[i];

        if (stream->phase != SOFTMALI_STREAM_STOPPED &&
            (!stream->tells_idle || stream->depth || stream->extract != stream->insert ||
             softmali_stream_busy_slots(gpu, stream)))
            return false;
    }
    return true;
}

static void copy_contexts(struct softmali *gpu, unsigned index, enum softgpu_access access)
{
    const size_t size = sizeof(struct softmali_stream_context);

    for (unsigned i = 0; i < CSF_STREAMS; i++)
        softmali_mcu_copy(gpu, gpu->state.csf.groups[index].suspend_buffer + i * size,
                          &stream_at(gpu, index, i)->context, size, access);
}

static void litter_contexts(struct softmali *gpu, unsigned index)
{
    for (unsigned i = 0; i < CSF_STREAMS; i++) {
        struct softmali_stream_context *context = &stream_at(gpu, index, i)->context;

        *context = (struct softmali_stream_context){0};
        for (unsigned reg = 0; reg < CSF_REGISTERS; reg++)
            context->registers[reg] = (uint32_t)softgpu_random(&gpu->base);
    }
}

static void start(struct softmali *gpu, unsigned index, const struct csf_group_input *input)
{
    if (input->space == SOFTMALI_FIRMWARE_SPACE || input->space >= SOFTMALI_SPACES) {
        softmali_mcu_crash(gpu, "group %u cannot have address space %u", index, input->space);
        return;
    }
    for (unsigned i = 0; i < SOFTGPU_COUNT(input->suspend_buffers); i++)
        if (!softmali_mcu_can_share(gpu, input->suspend_buffers[i], CSF_SUSPEND_SIZE,
                                    SOFTGPU_WRITE))
            softmali_mcu_crash(gpu, "group %u has no suspend buffer at 0x%lx", index,
                               input->suspend_buffers[i]);
    gpu->state.csf.groups[index] = (struct softmali_group){
        .is_active = true, .space = input->space, .suspend_buffer = input->suspend_buffers[0]};
    softmali_mcu_show(gpu, "group", input, sizeof(*input));
    softmali_mcu_show_space(gpu, input->space);
    if ((input->request & CSF_STATE_MASK) == CSF_RESUME)
        copy_contexts(gpu, index, SOFTGPU_READ);
    else
        litter_contexts(gpu, index);
}

static void stop(struct softmali *gpu, unsigned index, enum csf_state state)
{
    for (unsigned i = 0; i < CSF_STREAMS; i++)
        softmali_stream_stop(gpu, stream_at(gpu, index, i));
    gpu->state.csf.groups[index] = (struct softmali_group){0};
    acknowledge(gpu, index, state, CSF_STATE_MASK);
}

void softmali_group_try_suspend(struct softmali *gpu, unsigned index)
{
    if (!gpu->state.csf.groups[index].is_suspending)
        return;
    for (unsigned i = 0; i < CSF_STREAMS; i++) {
        const struct softmali_stream *stream = stream_at(gpu, index, i);

        if (stream->depth || softmali_stream_busy_slots(gpu, stream))
            return;
    }
    copy_contexts(gpu, index, SOFTGPU_WRITE);
    stop(gpu, index, CSF_SUSPEND);
}

/* As many of the allowed cores as the group asks for, from the lowest up. */
static uint32_t choose_cores(const struct csf_group_input *input)
{
    uint32_t left = (uint32_t)input->compute_cores;

    for (unsigned i = 0; i < softgpu_bits(input->endpoints, 0, 8); i++)
        left &= left - 1;
    return (uint32_t)input->compute_cores & ~left;
}

static void update_status(struct softmali *gpu, unsigned index)
{
    for (unsigned i = 0; i < CSF_STREAMS; i++)
        softmali_mcu_store(gpu, CSF_STREAM_OUTPUT(index * CSF_STREAMS + i) + CSF_STREAM_SCOREBOARDS,
                           softmali_stream_busy_slots(gpu, stream_at(gpu, index, i)));
    softmali_mcu_store(gpu, CSF_GROUP_OUTPUT(index) + CSF_GROUP_STATUS,
                       softmali_group_is_idle(gpu, index) ? STATUS_IDLE : 0);
}

static void serve_streams(struct softmali *gpu, unsigned index, uint32_t doorbells)
{
    uint32_t rung =
        softmali_mcu_echo(gpu, CSF_GROUP_OUTPUT(index) + CSF_DOORBELL_ACK, doorbells, ~0u);

    for (unsigned i = 0; i < CSF_STREAMS; i++)
        if (rung >> i & 1)
            softmali_stream_serve(gpu, index * CSF_STREAMS + i);
}

void softmali_group_serve(struct softmali *gpu, unsigned index)
{
    struct softmali_group *group = &gpu->state.csf.groups[index];
    struct csf_group_input input;
    /* The host writes this word last, so the others are at least as new. */
    uint32_t request = softmali_mcu_load(gpu, INPUT_FIELD(index, request));
    uint32_t asked = request ^ softmali_mcu_load(gpu, CSF_GROUP_OUTPUT(index) + CSF_ACK);
    uint32_t state = request & CSF_STATE_MASK;

    softmali_mcu_copy(gpu, CSF_GROUP_INPUT(index), &input, sizeof(input), SOFTGPU_READ);
    input.request = request;
    if (state > CSF_RESUME)
        softmali_mcu_crash(gpu, "group %u cannot have state %u", index, state);
    else if (state == CSF_SUSPEND && group->is_active)
        group->is_suspending = true;
    else if (state == CSF_STOP || state == CSF_SUSPEND)
        stop(gpu, index, state);
    else if (!group->is_active)
        start(gpu, index, &input);
    if (group->is_active && asked & CSF_GROUP_ENDPOINTS)
        group->cores = choose_cores(&input);
    if (group->is_active)
        serve_streams(gpu, index, input.doorbells);
    if (asked & CSF_GROUP_STATUS_UPDATE)
        update_status(gpu, index);
    acknowledge(gpu, index, request,
                CSF_GROUP_ENDPOINTS | CSF_GROUP_STATUS_UPDATE |
                    (group->is_suspending ? 0 : CSF_STATE_MASK));
    softmali_group_try_suspend(gpu, index);
}
