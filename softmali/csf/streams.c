/* Streams: their rings, their faults, and the fetching of their instructions. */
#include "softmali/csf/csf.h"

#define INSTRUCTION_SIZE 8u
#define SMALLEST_RING 4096u
#define DOORBELLS 24u
/* What a stream does before the others get their turn, and simulated time passes. */
#define TURN_INSTRUCTIONS 64u

/* Sets the stream's bit in its group's word of interrupts, if the host wants to hear of `bits`. */
static void interrupt_for(struct softmali *gpu, unsigned number, uint32_t bits)
{
    unsigned group = number / CSF_STREAMS;

    if (!(bits & softmali_mcu_load(gpu, CSF_STREAM_INPUT(number) +
                                            offsetof(struct csf_stream_input, irq_mask))))
        return;
    softmali_mcu_post(gpu, CSF_GROUP_OUTPUT(group) + CSF_GROUP_STREAM_IRQS,
                      CSF_GROUP_INPUT(group) + offsetof(struct csf_group_input, stream_irqs),
                      1u << number % CSF_STREAMS);
    softmali_mcu_interrupt(gpu, group);
}

void softmali_stream_fail(struct softmali *gpu, struct softmali_stream *stream,
                          const struct softmali_fault *fault)
{
    unsigned number = softmali_stream_number(gpu, stream);
    /* A shader's fault leaves the stream usable. */
    bool fatal = fault->exception < EXCEPTION_INVALID_PC;
    uint32_t event = fatal ? CSF_STREAM_HAS_FATAL : CSF_STREAM_HAS_FAULT;
    uint64_t output = CSF_STREAM_OUTPUT(number), address = fault->address;

    softgpu_report(&gpu->base, "stream %u of group %u: %s", number % CSF_STREAMS,
                   number / CSF_STREAMS, fault->text);
    if (fault->exception >= EXCEPTION_TRANSLATION_0) {
        softmali_space_raise(gpu, softmali_group_of(gpu, stream)->space, fault);
        return;
    }
    if (stream->phase != SOFTMALI_STREAM_DEAD)
        stream->phase = fatal ? SOFTMALI_STREAM_DEAD : SOFTMALI_STREAM_FAULTED;
    stream->context.error = fault->exception;
    softmali_mcu_copy(gpu, output + (fatal ? CSF_STREAM_FATAL_ADDRESS : CSF_STREAM_FAULT_ADDRESS),
                      &address, sizeof(address), SOFTGPU_WRITE);
    softmali_mcu_store(gpu, output + (fatal ? CSF_STREAM_FATAL : CSF_STREAM_FAULT),
                       fault->exception);
    softmali_mcu_post(gpu, output + CSF_ACK, CSF_STREAM_INPUT(number), event);
    interrupt_for(gpu, number, event);
}

static struct csf_queue_input read_queue(struct softmali *gpu, const struct softmali_stream *stream)
{
    struct csf_queue_input queue;

    softmali_mcu_copy(gpu, stream->queue_input, &queue, sizeof(queue), SOFTGPU_READ);
    return queue;
}

void softmali_stream_look(struct softmali *gpu, struct softmali_stream *stream)
{
    struct csf_queue_input queue = read_queue(gpu, stream);
    struct softmali_fault fault = {0};

    if (queue.insert - stream->extract > stream->ring_size ||
        (queue.insert | stream->extract) % INSTRUCTION_SIZE) {
        softmali_fail(&fault, EXCEPTION_CS_CONFIG, "its ring cannot hold bytes 0x%lx to 0x%lx",
                      stream->extract, queue.insert);
        softmali_stream_fail(gpu, stream, &fault);
        return;
    }
    if (queue.insert != stream->insert)
        softmali_mcu_show(gpu, "queue", &queue, sizeof(queue));
    stream->insert = queue.insert;
    softmali_group_of(gpu, stream)->has_worked = gpu->state.csf.has_worked = true;
    softmali_streams_wake(gpu);
}

static void start(struct softmali *gpu, unsigned number, const struct csf_stream_input *input)
{
    struct softmali_stream *stream = &gpu->state.csf.streams[number];
    unsigned doorbell = softgpu_bits(input->config, 8, 8);

    if (input->ring_size < SMALLEST_RING || softgpu_count_ones(input->ring_size) != 1 ||
        input->ring % SOFTGPU_PAGE_SIZE)
        softmali_mcu_crash(gpu, "a ring cannot have 0x%x bytes at 0x%lx", input->ring_size,
                           input->ring);
    if (!softmali_mcu_can_share(gpu, input->queue_input, 16, SOFTGPU_READ) ||
        !softmali_mcu_can_share(gpu, input->queue_output, 16, SOFTGPU_WRITE))
        softmali_mcu_crash(gpu, "there is no queue at 0x%lx and 0x%lx", input->queue_input,
                           input->queue_output);
    if (!doorbell || doorbell >= DOORBELLS)
        softmali_mcu_crash(gpu, "a stream cannot have doorbell %u", doorbell);
    if (gpu->state.csf.status != SOFTMALI_MCU_ON)
        return;
    softmali_mcu_show(gpu, "stream", input, sizeof(*input));
    *stream = (struct softmali_stream){.phase = SOFTMALI_STREAM_RUNNING,
                                       .doorbell = doorbell,
                                       .ring = input->ring,
                                       .ring_size = input->ring_size,
                                       .queue_input = input->queue_input,
                                       .queue_output = input->queue_output,
                                       .context = stream->context};
    stream->insert = stream->extract = read_queue(gpu, stream).extract;
}

void softmali_stream_stop(struct softmali *gpu, struct softmali_stream *stream)
{
    struct softmali_csf *csf = &gpu->state.csf;

    if (csf->dispatch.stream == stream)
        softmali_dispatch_end(gpu);
    if (csf->flush.stream == stream)
        csf->flush.slot = CSF_SCOREBOARD_SLOTS;
    *stream = (struct softmali_stream){.context = stream->context};
}

void softmali_stream_serve(struct softmali *gpu, unsigned number)
{
    struct softmali_stream *stream = &gpu->state.csf.streams[number];
    uint64_t ack = CSF_STREAM_OUTPUT(number) + CSF_ACK;
    struct csf_stream_input input;

    softmali_mcu_copy(gpu, CSF_STREAM_INPUT(number), &input, sizeof(input), SOFTGPU_READ);
    if ((input.request & CSF_STATE_MASK) != CSF_START)
        softmali_stream_stop(gpu, stream);
    else if (stream->phase == SOFTMALI_STREAM_STOPPED)
        start(gpu, number, &input);
    if (stream->phase == SOFTMALI_STREAM_FAULTED &&
        !((input.request ^ softmali_mcu_load(gpu, ack)) & CSF_STREAM_HAS_FAULT))
        stream->phase = SOFTMALI_STREAM_RUNNING;
    stream->tells_idle = input.request & CSF_STREAM_IDLE_WHEN_EMPTY;
    interrupt_for(gpu, number, softmali_mcu_echo(gpu, ack, input.request, CSF_STREAM_REQUESTS));
    if (stream->phase == SOFTMALI_STREAM_RUNNING)
        softmali_stream_look(gpu, stream);
}

uint32_t softmali_stream_busy_slots(const struct softmali *gpu,
                                    const struct softmali_stream *stream)
{
    const struct softmali_csf *csf = &gpu->state.csf;
    uint32_t slots = (uint32_t)(csf->dispatch.stream == stream) << csf->dispatch.slot |
                     (uint32_t)(csf->flush.stream == stream) << csf->flush.slot;

    return softgpu_bits(slots, 0, CSF_SCOREBOARD_SLOTS);
}

void softmali_streams_wake(struct softmali *gpu)
{
    softmali_arm(gpu, &gpu->state.csf.run_due, 1, 2);
}

/* Fetches and executes one instruction, from the innermost call or else from the ring. */
static enum softmali_progress step(struct softmali *gpu, struct softmali_stream *stream,
                                   struct softmali_fault *fault)
{
    const struct softmali_group *group = softmali_group_of(gpu, stream);
    unsigned depth = stream->depth;
    uint64_t *position = depth ? &stream->calls[depth - 1].at : &stream->extract, word;

    if (!depth && (stream->extract == stream->insert || group->is_suspending))
        return SOFTMALI_BLOCKED;
    if (softmali_space_is_unmapped(&gpu->state.spaces[group->space])) {
        softmali_fail(fault, EXCEPTION_CS_BUS, "address space %u has no page tables", group->space);
        return SOFTMALI_FAILED;
    }
    fault->address = depth ? *position : stream->ring + *position % stream->ring_size;
    if (!softmali_copy(gpu, group->space, fault->address, &word, sizeof(word), SOFTGPU_READ, fault))
        return SOFTMALI_FAILED;
    enum softmali_progress progress = softmali_stream_execute(gpu, stream, word, fault);

    if (progress == SOFTMALI_BLOCKED || progress == SOFTMALI_FAILED)
        return progress;
    if (!depth)
        softmali_mcu_show(gpu, "ring", &word, sizeof(word));
    *position += INSTRUCTION_SIZE;
    while (stream->depth &&
           stream->calls[stream->depth - 1].at == stream->calls[stream->depth - 1].end)
        stream->depth--;
    return progress;
}

static void take_turn(struct softmali *gpu, struct softmali_stream *stream)
{
    enum softmali_progress progress = SOFTMALI_GO_ON;
    struct softmali_fault fault = {0};

    for (unsigned i = 0; i < TURN_INSTRUCTIONS && progress == SOFTMALI_GO_ON; i++)
        progress = step(gpu, stream, &fault);
    softmali_mcu_copy(gpu, stream->queue_output + CSF_QUEUE_EXTRACT, &stream->extract,
                      sizeof(stream->extract), SOFTGPU_WRITE);
    softmali_mcu_store(gpu, stream->queue_output + CSF_QUEUE_ACTIVE,
                       stream->extract != stream->insert);
    if (progress == SOFTMALI_FAILED)
        softmali_stream_fail(gpu, stream, &fault);
    else if (progress != SOFTMALI_BLOCKED)
        softmali_streams_wake(gpu);
}

void softmali_streams_run(struct softmali *gpu)
{
    struct softmali_csf *csf = &gpu->state.csf;
    unsigned first = csf->turn;

    for (unsigned i = 0; i < CSF_ALL_STREAMS; i++) {
        struct softmali_stream *stream = &csf->streams[(first + i) % CSF_ALL_STREAMS];

        if (stream->phase == SOFTMALI_STREAM_RUNNING &&
            softmali_space_is_ready(gpu, softmali_group_of(gpu, stream)->space))
            take_turn(gpu, stream);
    }
    for (unsigned i = 0; i < CSF_GROUPS; i++) {
        softmali_group_try_suspend(gpu, i);
        if (csf->groups[i].has_worked && softmali_group_is_idle(gpu, i))
            softmali_arm(gpu, &csf->idle_due, 1, 30);
    }
}
