/* Strikes with the faults that settings.c has armed. */
#include "softmali/device.h"

/* Counts an occasion for a kind of fault. Returns the trigger that strikes, or NULL. */
static const struct softmali_trigger *strike(struct softmali *gpu, enum softmali_injection kind,
                                             uint32_t reg)
{
    const struct softmali_trigger *struck = NULL;

    for (unsigned i = 0; i < SOFTMALI_TRIGGERS; i++) {
        struct softmali_trigger *trigger = &gpu->settings.triggers[i];

        if (trigger->kind != kind || trigger->reg != reg)
            continue;
        if (trigger->countdown > 1) {
            trigger->countdown--;
            continue;
        }
        if (!trigger->lasting)
            trigger->kind = SOFTMALI_INJECT_NOTHING;
        gpu->counters.injected++;
        struck = trigger;
    }
    return struck;
}

/* Clears the valid bit, in memory, of the entry that maps the chain's first job. */
static void corrupt_entry(struct softmali *gpu, const struct softmali_slot *slot)
{
    unsigned space = softmali_slot_space(slot);
    uint64_t *entry = NULL;

    softmali_walk(gpu, &gpu->state.spaces[space], slot->tail, &entry);
    if (entry)
        *entry &= ~1ull;
    softmali_tlb_invalidate(gpu, space, 0, UINT64_MAX);
}

void softmali_inject_at_start(struct softmali *gpu, struct softmali_slot *slot)
{
    struct softmali_power *cores = &gpu->state.power[SOFTMALI_CORES];
    const struct softmali_trigger *slow = strike(gpu, SOFTMALI_INJECT_SLOW, 0);

    if (slow)
        gpu->state.slowdown = slow->value;
    if (strike(gpu, SOFTMALI_INJECT_OFFLINE, 0))
        cores->ready = cores->wanted &= cores->wanted - 1;
    if (strike(gpu, SOFTMALI_INJECT_BAD_PTE, 0))
        corrupt_entry(gpu, slot);
    if (strike(gpu, SOFTMALI_INJECT_HANG, 0)) {
        slot->phase = SOFTMALI_HUNG;
        softmali_report(gpu, "job at 0x%lx: an injected hang", slot->tail);
    }
    if (strike(gpu, SOFTMALI_INJECT_LOST_IRQ, 0)) {
        slot->loses_interrupt = true;
        softmali_report(gpu, "job at 0x%lx: an injected loss of its interrupt", slot->tail);
    }
    slot->strays = strike(gpu, SOFTMALI_INJECT_STRAY, 0);
}

/* A straying GPU reads its last chain's header again and again, until the MMU stops it. */
void softmali_inject_while_idle(struct softmali *gpu)
{
    const struct softmali_slot *slot = gpu->state.stray;
    struct softmali_extent extent;
    struct softmali_fault fault;

    if (!slot || softmali_translate(gpu, softmali_slot_space(slot), slot->current.head,
                                    SOFTMALI_READ, 0, &extent, &fault))
        return;
    gpu->state.stray = NULL;
    softmali_report(gpu, "while idle: %s", fault.text);
    softmali_space_raise(gpu, softmali_slot_space(slot), &fault);
}

uint32_t softmali_inject_at_read(struct softmali *gpu, uint32_t offset, uint32_t value)
{
    const struct softmali_trigger *wrong = strike(gpu, SOFTMALI_INJECT_WRONG_READ, offset);

    return wrong ? value ^ wrong->value : value;
}
