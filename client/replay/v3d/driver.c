#include "client/replay/v3d/driver.h"

#include "client/replay/executor.h"
#include "client/replay/nano.h"
#include "client/replay/v3d/mmu.h"
#include "proto/core/v3d/registers.h"

#define L2T_COMMANDS (V3D_L2T_BUSY | V3D_L2T_DRAIN_COMBINER)

static struct cody_driver_needs needs(const struct cody_port *port)
{
    (void)port;
    return (struct cody_driver_needs){.gpu_bytes = V3D_TABLE_BYTES + CODY_PAGE_SIZE};
}

/* No register of the GPU's stops a job, so the port cycles the whole block. */
static enum cody_status reset(const struct cody_port *port)
{
    if (!port->reset || !port->reset(port->context))
        return CODY_GPU_STUCK;
    cody_nano_write(port, V3D_CORE_INT_MSK_SET, ~0u);
    cody_nano_write(port, V3D_HUB_INT_MSK_SET, ~0u);
    cody_nano_write(port, V3D_CORE_INT_CLR, ~0u);
    cody_nano_write(port, V3D_HUB_INT_CLR, ~0u);
    return cody_nano_read(port, V3D_CSD_STATUS) & V3D_CSD_BUSY ? CODY_GPU_STUCK : CODY_OK;
}

/* Translation, whole flushes and the faults' interrupts may not wait for a recording to ask. */
static enum cody_status begin(struct cody_exec *exec)
{
    const struct cody_port *port = exec->config.port;

    cody_nano_write(port, V3D_L2TFLSTA, 0);
    cody_nano_write(port, V3D_L2TFLEND, ~0u);
    cody_nano_write(port, V3D_CORE_INT_MSK_CLR, V3D_CORE_HANDLED);
    cody_nano_write(port, V3D_HUB_INT_MSK_CLR, V3D_HUB_HANDLED);
    return cody_v3d_mmu_start(exec->state, &exec->allowance,
                              exec->gpu.features[V3D_FEATURE_MMU_DEBUG_INFO]);
}

static void end(struct cody_exec *exec, bool stranded)
{
    cody_v3d_mmu_destroy(exec->state, stranded);
}

static bool await_l2t(const struct cody_port *port)
{
    return cody_nano_await(port, V3D_L2TCACTL, L2T_COMMANDS, 0);
}

/* The L2T takes one command at a time. */
static bool command_l2t(const struct cody_port *port, uint32_t command)
{
    if (!await_l2t(port))
        return false;
    cody_nano_write(port, V3D_L2TCACTL, command);
    return true;
}

/* Leaves nothing of this run in the caches. The flush that follows waits for it, or fails. */
static void rewind_run(struct cody_exec *exec)
{
    const struct cody_port *port = exec->config.port;

    command_l2t(port, V3D_L2T_FLUSH);
    cody_nano_write(port, V3D_SLCACTL, V3D_SLICES_INVALIDATE);
    cody_nano_write(port, V3D_CORE_INT_CLR, V3D_CORE_CSD_DONE);
}

static enum cody_status enter(struct cody_exec *exec, const struct cody_mapping *mapping)
{
    return cody_v3d_mmu_set(exec->state, mapping, mapping->access);
}

static void unmap(struct cody_exec *exec, const struct cody_mapping *mapping)
{
    if (mapping->entered)
        cody_v3d_mmu_set(exec->state, mapping, 0);
}

/*
 * `lines` has cleaned the caches after each job. They hold the GPU's own addresses, so once no
 * command of theirs is under way, a line that came late can reach only what the table has then.
 */
static enum cody_status flush(struct cody_exec *exec)
{
    return await_l2t(exec->config.port) ? cody_v3d_mmu_flush(exec->state) : CODY_GPU_STUCK;
}

static uint32_t read_register(struct cody_exec *exec, uint32_t reg)
{
    return cody_nano_read(exec->config.port, reg);
}

/* The GPU has had the table since `begin`, so an ATTACH leaves nothing to do. */
static enum cody_status control(struct cody_exec *exec, const struct cody_action *action)
{
    if (action->op == CODY_OP_ATTACH)
        return CODY_OK;
    if (action->reg == V3D_MMU_CTL && !cody_v3d_mmu_translates(exec->state))
        return CODY_JOB_FAULT;
    if (action->reg == V3D_L2TCACTL)
        return command_l2t(exec->config.port, action->value) ? CODY_OK : CODY_GPU_STUCK;
    cody_nano_write(exec->config.port, action->reg, action->value);
    return CODY_OK;
}

/* To take the table away would turn translation off, so its entries are made invalid instead. */
static enum cody_status guard(struct cody_exec *exec)
{
    if (!exec->config.guard_idle)
        return CODY_OK;
    for (size_t i = 0; i < exec->verifier.count; i++)
        if (exec->mappings[i].entered)
            cody_v3d_mmu_show(exec->state, &exec->mappings[i], exec->verifier.running);
    return flush(exec);
}

static enum cody_status submit(struct cody_exec *exec, const struct cody_action *start)
{
    const struct cody_port *port = exec->config.port;

    if (!cody_v3d_mmu_translates(exec->state))
        return CODY_JOB_FAULT;
    if (guard(exec))
        return CODY_GPU_STUCK;
    /* So that the next interrupt for a dispatch can only mean the end of this one. */
    cody_nano_write(port, V3D_CORE_INT_CLR, V3D_CORE_CSD_DONE);
    cody_nano_write(port, start->reg, start->value);
    return CODY_OK;
}

static bool has_strayed(struct cody_exec *exec)
{
    return cody_nano_read(exec->config.port, V3D_HUB_INT_STS) & V3D_HUB_MMU_FAULTS;
}

static bool clean_caches(const struct cody_port *port)
{
    return command_l2t(port, V3D_L2T_DRAIN_COMBINER) && command_l2t(port, V3D_L2T_CLEAN) &&
           await_l2t(port);
}

/*
 * The GPU has one line, and a job that faults still ends normally. Its stores meet the MMU only
 * when they leave the caches, so those are cleaned first, and then the hub is asked.
 */
static uint32_t lines(struct cody_exec *exec)
{
    uint32_t raised = cody_nano_read(exec->config.port, V3D_CORE_INT_STS) & V3D_CORE_HANDLED;
    bool done = raised & V3D_CORE_CSD_DONE;
    bool troubled = (done && !clean_caches(exec->config.port)) || (raised & ~V3D_CORE_CSD_DONE);

    return (done ? CODY_IRQ_JOB : 0) | (troubled ? CODY_IRQ_GPU : 0) |
           (has_strayed(exec) ? CODY_IRQ_MMU : 0);
}

/* MMU_VIO_ADDR has the top 32 bits of an address that is as wide as MMU_DEBUG_INFO says. */
static struct cody_fault fault(struct cody_exec *exec)
{
    const struct cody_port *port = exec->config.port;
    unsigned bits = V3D_VIRTUAL_BITS(exec->gpu.features[V3D_FEATURE_MMU_DEBUG_INFO]);
    struct cody_fault fault = {
        .job_status = cody_nano_read(port, V3D_CORE_INT_STS),
        .mmu_status = cody_nano_read(port, V3D_HUB_INT_STS) & V3D_HUB_MMU_FAULTS,
    };

    if (fault.mmu_status)
        fault.address = (uint64_t)cody_nano_read(port, V3D_MMU_VIO_ADDR)
                        << (bits > 32 ? bits - 32 : 0);
    return fault;
}

const struct cody_driver cody_v3d_driver = {
    .state_size = sizeof(struct cody_v3d_mmu),
    .needs = needs,
    .reset = reset,
    .identify = cody_nano_identify,
    .begin = begin,
    .end = end,
    .rewind = rewind_run,
    .map = cody_exec_provide,
    .enter = enter,
    .unmap = unmap,
    .flush = flush,
    .read = read_register,
    .control = control,
    .submit = submit,
    .lines = lines,
    .finish = guard,
    .has_strayed = has_strayed,
    .fault = fault,
};
