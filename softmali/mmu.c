/* The registers and commands of the MMU's address spaces. */
#include "softmali/device.h"

enum {
    COMMAND_UPDATE = 1,
    COMMAND_LOCK = 2,
    COMMAND_UNLOCK = 3,
    COMMAND_FLUSH_PT = 4,
    COMMAND_FLUSH_MEM = 5,
};

#define STATUS_ACTIVE 1u
#define LOCK_MIN_BITS 15u
#define FAULT_ACCESS_SHIFT 8u
#define FAULT_FROM_DECODER (1u << 10)
#define IRQ_BUS_FAULT_SHIFT 16u

static uint64_t *wide_register(struct softmali_space *space, uint32_t offset)
{
    switch (offset & ~4u) {
    case AS_TRANSTAB_LO:
        return &space->transtab;
    case AS_MEMATTR_LO:
        return &space->memattr;
    case AS_LOCKADDR_LO:
        return &space->lockaddr;
    default:
        return NULL;
    }
}

uint32_t softmali_space_read(struct softmali *gpu, unsigned index, uint32_t offset)
{
    struct softmali_space *space = &gpu->state.spaces[index];
    const uint64_t *wide = wide_register(space, offset);

    switch (offset) {
    case AS_STATUS:
        return space->due ? STATUS_ACTIVE : 0;
    case AS_FAULTSTATUS:
        return space->fault_status;
    case AS_FAULTADDRESS_LO:
    case AS_FAULTADDRESS_HI:
        return softmali_get_half(space->fault_address, offset);
    case AS_TRANSCFG_LO:
        return space->transcfg;
    default:
        return wide ? softmali_get_half(*wide, offset) : 0;
    }
}

/* LOCKADDR names an aligned power of two: its low bits are the logarithm, less one. */
static void lock(struct softmali_space *space)
{
    unsigned bits = SOFTGPU_MAX(softgpu_bits(space->lockaddr, 0, 6) + 1, LOCK_MIN_BITS);
    uint64_t within = UINT64_MAX >> (64 - bits);

    space->lock_first = space->lockaddr & ~within;
    space->lock_last = space->lockaddr | within;
    space->locked = true;
}

static void start_command(struct softmali *gpu, unsigned index, uint32_t command)
{
    struct softmali_space *space = &gpu->state.spaces[index];

    if (space->due) {
        softgpu_report(&gpu->base, "address space %u dropped command %u: it was still busy", index,
                       command);
    } else if (command == COMMAND_LOCK) {
        lock(space);
    } else if (command == COMMAND_UPDATE || command == COMMAND_UNLOCK) {
        space->command = command;
        space->due = softgpu_after(&gpu->base, SOFTGPU_US / 2, 2 * SOFTGPU_US);
    } else if (command == COMMAND_FLUSH_PT || command == COMMAND_FLUSH_MEM) {
        space->command = command;
        space->due = softgpu_after(&gpu->base, 3 * SOFTGPU_US, 6 * SOFTGPU_US);
    }
}

void softmali_space_write(struct softmali *gpu, unsigned index, uint32_t offset, uint32_t value)
{
    struct softmali_space *space = &gpu->state.spaces[index];
    uint64_t *wide = wide_register(space, offset);

    if (wide)
        softmali_set_half(wide, offset, value);
    else if (offset == AS_TRANSCFG_LO)
        space->transcfg = value;
    else if (offset == AS_COMMAND)
        start_command(gpu, index, value);
}

static void complete_command(struct softmali *gpu, unsigned index)
{
    struct softmali_space *space = &gpu->state.spaces[index];

    if (space->command == COMMAND_UPDATE) {
        space->latched_transtab = space->transtab;
        space->latched_memattr = space->memattr;
        space->latched_transcfg = space->transcfg;
        softmali_tlb_invalidate(gpu, index, 0, UINT64_MAX);
    } else {
        if (space->command != COMMAND_UNLOCK)
            softmali_cache_flush(gpu, SOFTGPU_CLEAN_INVALIDATE);
        if (space->locked)
            softmali_tlb_invalidate(gpu, index, space->lock_first, space->lock_last);
        space->locked = false;
    }
    space->due = 0;
    space->faulted = false;
    gpu->front_end->wake(gpu);
}

void softmali_spaces_step(struct softmali *gpu)
{
    for (unsigned i = 0; i < SOFTMALI_SPACES; i++)
        if (softgpu_is_due(&gpu->base, gpu->state.spaces[i].due))
            complete_command(gpu, i);
}

bool softmali_space_is_ready(const struct softmali *gpu, unsigned index)
{
    const struct softmali_space *space = &gpu->state.spaces[index];

    return !space->due && !space->locked && !space->faulted;
}

void softmali_space_raise(struct softmali *gpu, unsigned index, const struct softmali_fault *fault)
{
    struct softmali_space *space = &gpu->state.spaces[index];
    bool bus = (fault->exception & ~3u) == EXCEPTION_TABLE_BUS_0;

    space->faulted = true;
    space->fault_status =
        fault->exception | fault->access << FAULT_ACCESS_SHIFT | (bus ? 0 : FAULT_FROM_DECODER);
    space->fault_address = fault->address;
    gpu->state.mmu_line.raw |= 1u << (index + (bus ? IRQ_BUS_FAULT_SHIFT : 0));
}
