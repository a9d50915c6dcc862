/*
 * What an iteration takes over from the steps before it. Signatures cannot tell an accumulator from
 * a result that is overwritten, so this asks the GPU. Bytes that are the same whenever an iteration
 * begins are weights. Others are a state if the reads change when they are replaced.
 */
#include <stdlib.h>
#include <string.h>

#include "workload/capture/effects.h"
#include "workload/capture/rerun.h"
#include "workload/capture/stages.h"

/* Zeros, and a large number of each sign, which is finite as a half, a float and an integer. */
static const uint8_t poisons[] = {0x00, 0x7b, 0xfb};

enum poisoning {
    POISON_NONE,
    POISON_VARYING,
    POISON_ALL,
};

struct slot {
    uint32_t size;
    uint8_t *first;    /* the contents when they were first seen */
    bool *varying;     /* for each byte, or NULL if none is */
    bool starts_apart; /* the runs differ in it before the first iteration */
    bool prepared;     /* steps before the loop use it */
    enum poisoning poisoning;
};

struct probe {
    struct capture_rerun rerun; /* first, since pauses are given it */
    struct slot *slots;
    uint8_t poison;
};

static uint32_t mem_at(const struct cody_capture_loop *loop, uint32_t iteration, uint32_t slot)
{
    return loop->mems[(size_t)iteration * loop->slot_count + slot];
}

static void note_contents(struct slot *slot, uint8_t *contents, bool at_start)
{
    if (!slot->first) {
        slot->first = contents;
        return;
    }
    if (memcmp(slot->first, contents, slot->size) != 0) {
        slot->starts_apart |= at_start;
        slot->varying = slot->varying ? slot->varying : cody_alloc(slot->size, sizeof(bool));
        for (uint32_t i = 0; i < slot->size; i++)
            slot->varying[i] |= slot->first[i] != contents[i];
    }
    free(contents);
}

static bool observe(struct capture_rerun *rerun, uint32_t iteration, struct cody_error *error)
{
    const struct cody_capture_loop *loop = &rerun->capture->loop;
    struct slot *slots = ((struct probe *)rerun)->slots;

    /* A lone iteration shows what changes only by how it leaves its memory. */
    if (iteration == loop->count && loop->count > 1)
        return true;
    for (uint32_t i = 0; i < loop->slot_count; i++) {
        uint32_t mem = mem_at(loop, iteration % loop->count, i);

        if (mem == NONE)
            continue;
        uint8_t *contents = cody_alloc(slots[i].size, 1);

        if (!capture_rerun_transfer(rerun, CODY_CL_READ, mem, contents, error)) {
            free(contents);
            return false;
        }
        note_contents(&slots[i], contents, !iteration);
    }
    return true;
}

/* The slot's first contents, with `poison` in the bytes that it has poisoned. */
static uint8_t *poisoned(const struct slot *slot, uint8_t poison)
{
    uint8_t *contents = cody_alloc(slot->size, 1);

    for (uint32_t i = 0; i < slot->size; i++)
        contents[i] =
            slot->poisoning == POISON_ALL || (slot->poisoning == POISON_VARYING && slot->varying[i])
                ? poison
                : slot->first[i];
    return contents;
}

static bool spoil(struct capture_rerun *rerun, uint32_t iteration, struct cody_error *error)
{
    const struct cody_capture_loop *loop = &rerun->capture->loop;
    const struct probe *probe = (struct probe *)rerun;
    bool ok = true;

    for (uint32_t i = 0; ok && iteration < loop->count && i < loop->slot_count; i++) {
        if (!probe->slots[i].poisoning || mem_at(loop, iteration, i) == NONE)
            continue;
        uint8_t *contents = poisoned(&probe->slots[i], probe->poison);

        ok = capture_rerun_transfer(rerun, CODY_CL_WRITE, mem_at(loop, iteration, i), contents,
                                    error);
        free(contents);
    }
    return ok;
}

static bool observe_runs(struct probe *probe, struct cody_error *error)
{
    struct capture_rerun *rerun = &probe->rerun;

    rerun->pause = observe;
    for (rerun->run = 0; rerun->run + 1 < rerun->capture->run_count; rerun->run++) {
        const struct cody_capture_run *run = &rerun->capture->runs[rerun->run];

        if (!capture_rerun(rerun, error))
            return false;
        if (rerun->differing != NONE)
            return cody_fail(error,
                             "the commands of case %s give %s other bytes when they run again, so "
                             "its kernels race or read outside their memory",
                             run->text, cody_capture_call(&run->trace, rerun->differing).text);
    }
    return true;
}

/* Whether the reads survive every poison. One that makes a kernel fault has mattered too. */
static bool try_poisons(struct probe *probe, bool *harmless, struct cody_error *error)
{
    struct capture_rerun *rerun = &probe->rerun;

    rerun->pause = spoil;
    *harmless = true;
    for (rerun->run = 0; rerun->run + 1 < rerun->capture->run_count; rerun->run++) {
        for (size_t i = 0; *harmless && i < CODY_COUNT(poisons); i++) {
            probe->poison = poisons[i];
            bool ran = capture_rerun(rerun, error);

            if (!ran && cody_error_cause(error) != CODY_CAUSE_GPU)
                return false;
            *harmless = ran && rerun->differing == NONE;
        }
    }
    return true;
}

/* Leaves poisoned as many of these slots as can be. Most can, so it tries them by halves. */
static bool sift(struct probe *probe, const uint32_t *slots, uint32_t count,
                 enum poisoning poisoning, struct cody_error *error)
{
    bool harmless = true;

    for (uint32_t i = 0; i < count; i++)
        probe->slots[slots[i]].poisoning = poisoning;
    if (count && !try_poisons(probe, &harmless, error))
        return false;
    for (uint32_t i = 0; !harmless && i < count; i++)
        probe->slots[slots[i]].poisoning = POISON_NONE;
    return harmless || count == 1 ||
           (sift(probe, slots, count / 2, poisoning, error) &&
            sift(probe, slots + count / 2, count - count / 2, poisoning, error));
}

static bool sift_all(struct probe *probe, enum poisoning poisoning, struct cody_error *error)
{
    uint32_t slot_count = probe->rerun.capture->loop.slot_count, count = 0;
    uint32_t *slots = cody_alloc(slot_count, sizeof(*slots));

    for (uint32_t i = 0; i < slot_count; i++) {
        const struct slot *slot = &probe->slots[i];

        /* With every byte varying, the second kind of poisoning is the first again. */
        if (slot->varying && !slot->poisoning &&
            (poisoning == POISON_ALL || memchr(slot->varying, false, slot->size)))
            slots[count++] = i;
    }
    bool ok = sift(probe, slots, count, poisoning, error);

    free(slots);
    return ok;
}

/* The slot in which every iteration leaves the memory that the next has in `slot`. */
static uint32_t source_of(const struct cody_capture_loop *loop, uint32_t slot)
{
    for (uint32_t tried = 0; tried < loop->slot_count; tried++) {
        uint32_t source = (slot + tried) % loop->slot_count, next = 1;

        while (next < loop->count && mem_at(loop, next - 1, source) == mem_at(loop, next, slot))
            next++;
        if (next == loop->count && mem_at(loop, 0, slot) != NONE)
            return source;
    }
    return NONE;
}

static bool refuse_slot(const struct cody_capture *capture, uint32_t slot, const char *reason,
                        struct cody_error *error)
{
    uint32_t mem = mem_at(&capture->loop, capture->loop.count - 1, slot), index = 0;

    for (uint32_t at = capture->step_count; at-- > capture->step_count - capture->loop.length;) {
        struct capture_effects effects = capture_effects(capture, &capture->steps[at].command);

        for (uint32_t i = 0; i < effects.count; i++)
            index = effects.at[i].mem == mem ? capture->steps[at].index : index;
    }
    return cody_fail(error, "%s needs memory %s",
                     cody_capture_call(&capture->runs[0].trace, index).text, reason);
}

static bool decide(struct cody_capture *capture, const struct slot *slots, struct cody_error *error)
{
    for (uint32_t i = 0; i < capture->loop.slot_count; i++) {
        struct cody_capture_carried *carried = &capture->carried[i];
        uint8_t *contents = carried->contents = poisoned(&slots[i], 0);

        carried->state = slots[i].varying && !slots[i].poisoning;
        if (carried->state && slots[i].starts_apart)
            return refuse_slot(capture, i, "in which the cases differ before the loop", error);
        if (carried->state && (carried->source = source_of(&capture->loop, i)) == NONE)
            return refuse_slot(capture, i, "that is not from the iteration before", error);
        /* Zeros that the program gave are a weight too, or the plan would tell of them. */
        if (!carried->state && (slots[i].poisoning == POISON_ALL || !slots[i].prepared) &&
            !contents[0] && !memcmp(contents, contents + 1, slots[i].size - 1)) {
            free(contents);
            carried->contents = NULL;
        }
    }
    return true;
}

static struct slot *new_slots(const struct cody_capture *capture)
{
    const struct cody_capture_loop *loop = &capture->loop;
    struct slot *slots = cody_alloc(loop->slot_count, sizeof(*slots));
    bool *used = cody_alloc(capture->mem_count, sizeof(*used));

    for (uint32_t at = 0; at < loop->steps[0]; at++) {
        struct capture_effects effects = capture_effects(capture, &capture->steps[at].command);

        for (uint32_t i = 0; i < effects.count; i++)
            used[effects.at[i].mem] = true;
    }
    for (uint32_t i = 0; i < loop->slot_count; i++) {
        slots[i].size = capture->sizes[mem_at(loop, loop->count - 1, i)];
        slots[i].prepared = mem_at(loop, 0, i) != NONE && used[mem_at(loop, 0, i)];
    }
    free(used);
    return slots;
}

bool capture_carried(struct cody_capture *capture, struct cody_capture_device *device, bool *fits,
                     struct cody_error *error)
{
    const struct cody_capture_loop *loop = &capture->loop;
    struct probe probe = {.rerun = {.capture = capture, .device = device},
                          .slots = new_slots(capture)};

    capture->carried = cody_alloc(loop->slot_count, sizeof(*capture->carried));
    bool ok = observe_runs(&probe, error) && sift_all(&probe, POISON_ALL, error) &&
              sift_all(&probe, POISON_VARYING, error);

    *fits = ok && decide(capture, probe.slots, error);
    for (uint32_t i = 0; i < loop->slot_count; i++) {
        free(probe.slots[i].first);
        free(probe.slots[i].varying);
    }
    free(probe.slots);
    return ok;
}

void capture_carried_free(struct cody_capture *capture)
{
    for (uint32_t i = 0; capture->carried && i < capture->loop.slot_count; i++)
        free(capture->carried[i].contents);
    free(capture->carried);
    capture->carried = NULL;
}
