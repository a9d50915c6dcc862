/* The job manager's slots: their registers, and a chain's life from START to the interrupt. */
#include "softmali/jm/jm.h"

enum {
    COMMAND_START = 1,
    COMMAND_SOFT_STOP = 2,
    COMMAND_HARD_STOP = 3,
    /* From here on, the same two for a chain flag of 0, and then of 1. */
    COMMAND_SOFT_STOP_0 = 4,
    COMMAND_SOFT_STOP_1 = 6,
    COMMAND_HARD_STOP_1 = 7,
};

/* A slot's second bit: "failed" in the interrupt registers, "next is waiting" in JS_STATE. */
#define SECOND_BIT 16u

uint32_t softmali_slot_read(struct softmali *gpu, unsigned index, uint32_t offset)
{
    const struct softmali_slot *slot = &gpu->state.slots[index];

    switch (offset) {
    case JS_HEAD_LO:
    case JS_HEAD_HI:
        return softmali_get_half(slot->current.head, offset);
    case JS_TAIL_LO:
    case JS_TAIL_HI:
        return softmali_get_half(slot->tail, offset);
    case JS_AFFINITY_LO:
        return slot->current.affinity;
    case JS_CONFIG:
        return slot->current.config;
    case JS_STATUS:
        return slot->status;
    case JS_HEAD_NEXT_LO:
    case JS_HEAD_NEXT_HI:
        return softmali_get_half(slot->next.head, offset);
    case JS_AFFINITY_NEXT_LO:
        return slot->next.affinity;
    case JS_CONFIG_NEXT:
        return slot->next.config;
    case JS_COMMAND_NEXT:
        return slot->next_started ? COMMAND_START : 0;
    case JS_FLUSH_ID_NEXT:
        return slot->next.flush_id;
    default:
        return 0;
    }
}

/* Starts the waiting chain, unless the slot is busy or its last failure is unacknowledged. */
static void start_next(struct softmali *gpu, unsigned index)
{
    struct softmali_slot *slot = &gpu->state.slots[index];

    if (!slot->next_started || slot->phase != SOFTMALI_IDLE ||
        gpu->state.job_line.raw >> SECOND_BIT >> index & 1)
        return;
    *slot = (struct softmali_slot){
        .current = slot->next,
        .phase = gpu->state.wedged ? SOFTMALI_HUNG : SOFTMALI_STARTING,
        .due = softgpu_after(&gpu->base, 5 * SOFTGPU_US, 10 * SOFTGPU_US),
        .tail = slot->next.head,
        .status = EXCEPTION_ACTIVE,
    };
    if (gpu->state.wedged)
        softgpu_report(&gpu->base, "a job hangs: a G57 needs a reset after a job's bus fault");
    gpu->state.stray.address = 0;
}

static void end_chain(struct softmali *gpu, struct softmali_slot *slot, uint32_t outcome)
{
    if (slot->phase == SOFTMALI_COMPUTING)
        softmali_compute_stop(gpu);
    slot->phase = SOFTMALI_ENDING;
    slot->outcome = outcome;
    slot->due = softgpu_after(&gpu->base, 5 * SOFTGPU_US, 10 * SOFTGPU_US);
}

static void stop(struct softmali *gpu, struct softmali_slot *slot, uint32_t command)
{
    bool flag = slot->current.config & JS_CONFIG_CHAIN_FLAG;

    if (slot->phase == SOFTMALI_IDLE || slot->phase == SOFTMALI_ENDING ||
        command < COMMAND_SOFT_STOP || command > COMMAND_HARD_STOP_1)
        return;
    if (command >= COMMAND_SOFT_STOP_0 && flag != (command >= COMMAND_SOFT_STOP_1))
        return;
    if (command % 2 == COMMAND_HARD_STOP % 2)
        end_chain(gpu, slot, EXCEPTION_TERMINATED);
    else
        slot->stop_wanted = true;
}

void softmali_slot_write(struct softmali *gpu, unsigned index, uint32_t offset, uint32_t value)
{
    struct softmali_slot *slot = &gpu->state.slots[index];

    switch (offset) {
    case JS_HEAD_NEXT_LO:
    case JS_HEAD_NEXT_HI:
        softmali_set_half(&slot->next.head, offset, value);
        break;
    case JS_AFFINITY_NEXT_LO:
        slot->next.affinity = value;
        break;
    case JS_CONFIG_NEXT:
        slot->next.config = value;
        break;
    case JS_FLUSH_ID_NEXT:
        slot->next.flush_id = value;
        break;
    case JS_COMMAND_NEXT:
        slot->next_started = value == COMMAND_START;
        start_next(gpu, index);
        break;
    case JS_COMMAND:
        stop(gpu, slot, value);
        break;
    default:
        break;
    }
}

void softmali_slots_acknowledge(struct softmali *gpu, uint32_t cleared)
{
    for (unsigned i = 0; i < SOFTMALI_SLOTS; i++) {
        const struct softmali_slot *slot = &gpu->state.slots[i];
        uint32_t bits = (1u | 1u << SECOND_BIT) << i;

        if (!(cleared & bits))
            continue;
        start_next(gpu, i);
        gpu->state.sampled_slots &= ~bits;
        gpu->state.sampled_slots |=
            ((slot->phase != SOFTMALI_IDLE) | (uint32_t)slot->next_started << SECOND_BIT) << i;
    }
}

void softmali_slots_wake(struct softmali *gpu)
{
    for (unsigned i = 0; i < SOFTMALI_SLOTS; i++) {
        struct softmali_slot *slot = &gpu->state.slots[i];

        if (slot->phase != SOFTMALI_IDLE && !slot->due)
            slot->due = softgpu_after(&gpu->base, SOFTGPU_US, 2 * SOFTGPU_US);
    }
}

static bool check_resources(const struct softmali *gpu, const struct softmali_slot *slot,
                            struct softmali_fault *fault)
{
    const struct softmali_power *cores = &gpu->state.power[SOFTMALI_CORES];
    uint32_t affinity = slot->current.affinity, off = affinity & ~(cores->ready & cores->wanted);

    if (!affinity || affinity & ~gpu->profile->shader_present)
        return softmali_fail(fault, EXCEPTION_JOB_AFFINITY,
                             "affinity 0x%x is not a set of this GPU's cores", affinity);
    if (off)
        return softmali_fail(fault, EXCEPTION_JOB_POWER, "cores 0x%x have no power", off);
    if (softmali_space_is_unmapped(&gpu->state.spaces[softmali_slot_space(slot)]))
        return softmali_fail(fault, EXCEPTION_JOB_BUS, "address space %u has no page tables",
                             softmali_slot_space(slot));
    return true;
}

static void handle_fault(struct softmali *gpu, struct softmali_slot *slot,
                         const struct softmali_fault *fault)
{
    softgpu_report(&gpu->base, "job at 0x%lx: %s", slot->tail, fault->text);
    if (fault->exception >= EXCEPTION_TRANSLATION_0) {
        softmali_space_raise(gpu, softmali_slot_space(slot), fault);
        return;
    }
    if (fault->exception == EXCEPTION_JOB_BUS)
        gpu->state.wedged = softmali_architecture_version(gpu->profile) == 9;
    if (slot->phase != SOFTMALI_STARTING)
        softmali_chain_mark(gpu, slot, fault);
    end_chain(gpu, slot, fault->exception);
}

static void flush_at_start(struct softmali *gpu, const struct softmali_submission *chain)
{
    if (!(chain->config & JS_CONFIG_FLUSH_REDUCTION) ||
        !softmali_flush_is_spared(gpu, chain->flush_id))
        softmali_cache_flush(gpu, softgpu_bits(chain->config, JS_CONFIG_START_FLUSH_SHIFT, 2));
}

static void finish(struct softmali *gpu, unsigned index)
{
    struct softmali_slot *slot = &gpu->state.slots[index];

    softmali_cache_flush(gpu, softgpu_bits(slot->current.config, JS_CONFIG_END_FLUSH_SHIFT, 2));
    slot->status = slot->outcome;
    slot->phase = SOFTMALI_IDLE;
    if (!slot->strikes.loses_interrupt)
        gpu->state.job_line.raw |= 1u << index << (slot->status == EXCEPTION_DONE ? 0 : SECOND_BIT);
    if (slot->strikes.strays) {
        gpu->state.stray.space = softmali_slot_space(slot);
        gpu->state.stray.address = slot->current.head;
    }
    start_next(gpu, index);
}

static void run(struct softmali *gpu, struct softmali_slot *slot)
{
    struct softmali_fault fault = {0};
    uint64_t ns = 0;

    if (!check_resources(gpu, slot, &fault)) {
        handle_fault(gpu, slot, &fault);
        return;
    }
    if (slot->phase == SOFTMALI_STARTING) {
        flush_at_start(gpu, &slot->current);
        slot->strikes = softmali_inject_at_start(gpu, softmali_slot_space(slot), slot->tail);
        slot->phase = slot->strikes.hangs ? SOFTMALI_HUNG : SOFTMALI_FETCHING;
        slot->due = softgpu_after(&gpu->base, 0, 0);
    } else if (slot->phase == SOFTMALI_FETCHING && (!slot->tail || slot->stop_wanted)) {
        end_chain(gpu, slot, slot->tail ? EXCEPTION_STOPPED : EXCEPTION_DONE);
    } else if (softmali_chain_step(gpu, slot, &ns, &fault)) {
        slot->due = softgpu_after(&gpu->base, ns, ns + ns / 8);
    } else {
        handle_fault(gpu, slot, &fault);
    }
}

static void step(struct softmali *gpu, unsigned index)
{
    struct softmali_slot *slot = &gpu->state.slots[index];
    unsigned space = softmali_slot_space(slot);
    struct softmali_fault fault = {0};

    slot->due = 0;
    if (slot->phase == SOFTMALI_ENDING) {
        finish(gpu, index);
    } else if (slot->phase == SOFTMALI_HUNG) {
        return;
    } else if (space >= SOFTMALI_SPACES) {
        softmali_fail(&fault, EXCEPTION_JOB_CONFIG, "there is no address space %u", space);
        handle_fault(gpu, slot, &fault);
    } else if (softmali_space_is_ready(gpu, space)) {
        run(gpu, slot);
    }
}

void softmali_slots_step(struct softmali *gpu)
{
    for (unsigned i = 0; i < SOFTMALI_SLOTS; i++)
        if (softgpu_is_due(&gpu->base, gpu->state.slots[i].due))
            step(gpu, i);
}
