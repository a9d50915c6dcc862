/*
 * The pseudo TA that lends a board's Mali to the trusted application, and to nobody else. It is
 * compiled into OP-TEE's core, since only the core can map registers and take interrupts.
 */
#include <io.h>
#include <kernel/cache_helpers.h>
#include <kernel/delay.h>
#include <kernel/pseudo_ta.h>
#include <kernel/ts_manager.h>
#include <kernel/user_access.h>
#include <kernel/user_mode_ctx.h>
#include <mm/core_memprot.h>
#include <mm/mobj.h>
#include <mm/vm.h>
#include <string_ext.h>

#include "client/tee/pta/board.h"
#include "client/tee/pta/caller.h"
#include "client/tee/pta/interrupts.h"
#include "client/tee/pta/mali/control.h"

#ifndef CFG_CORE_PREALLOC_EL0_TBLS
#error "set CFG_CORE_PREALLOC_EL0_TBLS=y: the shared page tables map only a few MiB for a TA"
#endif

#define US_PER_S 1000000u

static const struct cody_secure_board *const board = &cody_secure_board;

/* The core runs one call of a pseudo TA at a time. */
static struct {
    vaddr_t registers;
    uint8_t *memory;
    struct ts_ctx *user; /* that has the memory mapped */
    vaddr_t users_memory;
    bool taken, scrubbed;
} gpu;

/* A GPU that will not reset may hold secrets, and stays the secure world's. */
static void release(void)
{
    if (gpu.taken && cody_mali_reset(gpu.registers)) {
        cody_interrupts_give_back();
        board->give_back();
        gpu.taken = false;
    }
}

static TEE_Result take(void)
{
    if (!gpu.taken) {
        TEE_Result result = board->secure();

        if (result)
            return result;
        cody_interrupts_take();
        gpu.taken = true;
    }
    /* The normal world may have left a job running, to copy the memory out. */
    if (!cody_mali_reset(gpu.registers))
        return TEE_ERROR_BUSY;
    board->open_memory();
    return TEE_SUCCESS;
}

/* OP-TEE's memset goes byte by byte. */
static void scrub(void)
{
    uint64_t log2_words;

    __asm__("mrs %0, dczid_el0" : "=r"(log2_words));
    for (size_t at = 0; at < board->memory_size; at += sizeof(uint32_t) << (log2_words & 0xf))
        __asm__ volatile("dc zva, %0" : : "r"(gpu.memory + at) : "memory");
    dcache_clean_range(gpu.memory, board->memory_size);
    gpu.scrubbed = !gpu.taken;
}

static TEE_Result map_into(struct ts_ctx *user)
{
    struct mobj *memory = mobj_phys_alloc(board->memory, board->memory_size,
                                          TEE_MATTR_MEM_TYPE_CACHED, CORE_MEM_SDP_MEM);

    if (!memory)
        return TEE_ERROR_OUT_OF_MEMORY;
    gpu.users_memory = 0;
    TEE_Result result = vm_map(to_user_mode_ctx(user), &gpu.users_memory, board->memory_size,
                               TEE_MATTR_URW | TEE_MATTR_PRW, 0, memory, 0);

    mobj_put(memory);
    return result;
}

static TEE_Result open_session(uint32_t types __unused, TEE_Param params[TEE_NUM_PARAMS] __unused,
                               void **session)
{
    TEE_Result result;

    if (!cody_caller_measure(&(struct cody_id){0}))
        return TEE_ERROR_ACCESS_DENIED;
    if (gpu.user)
        return TEE_ERROR_BUSY;
    gpu.registers = (vaddr_t)phys_to_virt(board->registers, MEM_AREA_IO_SEC, board->registers_size);
    gpu.memory = phys_to_virt(board->memory, board->memory_area, board->memory_size);
    if (!gpu.registers || !gpu.memory)
        return TEE_ERROR_BAD_STATE;
    struct ts_ctx *caller = ts_get_calling_session()->ctx;

    if ((result = cody_interrupts_prepare()) || (result = map_into(caller)))
        return result;
    if (!gpu.scrubbed)
        scrub();
    *session = gpu.user = caller;
    return TEE_SUCCESS;
}

/*
 * The core also comes here after an open that was refused, and when the user has died. Then it is
 * not the caller, and the core is about to drop all of its mappings.
 */
static void close_session(void *session)
{
    const struct ts_session *caller = ts_get_calling_session();

    if (!session)
        return;
    release();
    scrub();
    /* Nobody else gets memory that a user can still see. */
    if (!caller || caller->ctx != gpu.user ||
        !vm_unmap(to_user_mode_ctx(gpu.user), gpu.users_memory, board->memory_size))
        gpu.user = NULL;
}

static TEE_Result describe(void *callers)
{
    struct cody_pta_gpu description = {
        .memory = gpu.users_memory, .physical = board->memory, .memory_size = board->memory_size};

    strlcpy(description.soc, board->soc, sizeof(description.soc));
    if (board->simulation)
        strlcpy(description.simulation, board->simulation, sizeof(description.simulation));
    return copy_to_user(callers, &description, sizeof(description));
}

static uint64_t now_us(void)
{
    uint64_t ticks = barrier_read_counter_timer(), frequency = read_cntfrq();

    return ticks / frequency * US_PER_S + ticks % frequency * US_PER_S / frequency;
}

static TEE_Result maintain_cache(uint32_t command, size_t offset, size_t size)
{
    if (offset > board->memory_size || size > board->memory_size - offset)
        return TEE_ERROR_BAD_PARAMETERS;
    /* Cleaning too keeps the CPU's writes to a line that the range only partly covers. */
    if (size && command == CODY_PTA_INVALIDATE)
        dcache_cleaninv_range(gpu.memory + offset, size);
    else if (size)
        dcache_clean_range(gpu.memory + offset, size);
    return TEE_SUCCESS;
}

static TEE_Result use_gpu(uint32_t command, TEE_Param *param)
{
    uint32_t a = param->value.a;
    bool is_register = a < board->registers_size && !(a % sizeof(uint32_t));

    if (!gpu.taken)
        return TEE_ERROR_BAD_STATE;
    if (command == CODY_PTA_RELEASE)
        release();
    else if (command == CODY_PTA_READ && is_register)
        param->value.b = io_read32(gpu.registers + a);
    else if (command == CODY_PTA_WRITE && is_register)
        io_write32(gpu.registers + a, param->value.b);
    else if (command == CODY_PTA_WAIT_IRQ && a <= CODY_PTA_MAX_WAIT_US)
        param->value.b = cody_interrupts_wait(a);
    else
        return TEE_ERROR_BAD_PARAMETERS;
    return TEE_SUCCESS;
}

static TEE_Result invoke(void *session __unused, uint32_t command, uint32_t types,
                         TEE_Param params[TEE_NUM_PARAMS])
{
    if (command == CODY_PTA_DESCRIBE &&
        cody_caller_gives(types, params, sizeof(struct cody_pta_gpu)))
        return describe(params[0].memref.buffer);
    if (types != CODY_PTA_VALUE_TYPES)
        return TEE_ERROR_BAD_PARAMETERS;
    switch (command) {
    case CODY_PTA_NOW:
        reg_pair_from_64(now_us(), &params[0].value.a, &params[0].value.b);
        return TEE_SUCCESS;
    case CODY_PTA_DELAY:
        if (params[0].value.a > CODY_PTA_MAX_WAIT_US)
            return TEE_ERROR_BAD_PARAMETERS;
        udelay(params[0].value.a);
        return TEE_SUCCESS;
    case CODY_PTA_CLEAN:
    case CODY_PTA_INVALIDATE:
        return maintain_cache(command, params[0].value.a, params[0].value.b);
    case CODY_PTA_TAKE:
        return take();
    default:
        return use_gpu(command, &params[0]);
    }
}

pseudo_ta_register(.uuid = CODY_GPU_PTA_UUID, .name = "cody-gpu.pta", .flags = PTA_DEFAULT_FLAGS,
                   .open_session_entry_point = open_session,
                   .close_session_entry_point = close_session,
                   .invoke_command_entry_point = invoke);
