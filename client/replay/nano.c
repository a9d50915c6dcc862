#include "client/replay/nano.h"

#include "proto/core/action.h"

/* Ten times what the driver allows a reset, and as long as it allows an MMU command. */
#define COMMAND_TIMEOUT_US 100000u
#define LONGEST_PAUSE_US 64u

static bool await(const struct cody_port *port, uint32_t reg, uint32_t mask, uint32_t value)
{
    uint64_t deadline = port->now_us(port->context) + COMMAND_TIMEOUT_US;

    for (uint32_t pause = 1;; pause += pause < LONGEST_PAUSE_US ? pause : 0) {
        bool late = port->now_us(port->context) >= deadline;

        if ((cody_nano_read(port, reg) & mask) == value)
            return true;
        if (late)
            return false;
        port->delay(port->context, pause);
    }
}

static bool try_reset(const struct cody_port *port, uint32_t command)
{
    cody_nano_write(port, MALI_GPU_INT_CLEAR, MALI_GPU_IRQ_RESET_COMPLETED);
    cody_nano_write(port, MALI_GPU_CMD, command);
    return await(port, MALI_GPU_INT_RAWSTAT, MALI_GPU_IRQ_RESET_COMPLETED,
                 MALI_GPU_IRQ_RESET_COMPLETED);
}

enum cody_status cody_nano_reset(const struct cody_port *port, uint32_t command)
{
    if (try_reset(port, command) || try_reset(port, MALI_GPU_HARD_RESET))
        return CODY_OK;
    return CODY_GPU_STUCK;
}

/* Resets, and leaves no interrupt enabled or pending. */
static enum cody_status quiesce(const struct cody_port *port)
{
    static const uint16_t masks_and_clears[][2] = {
        {MALI_GPU_INT_MASK, MALI_GPU_INT_CLEAR},
        {MALI_JOB_INT_MASK, MALI_JOB_INT_CLEAR},
        {MALI_MMU_INT_MASK, MALI_MMU_INT_CLEAR},
    };

    cody_nano_write(port, MALI_GPU_INT_MASK, 0);
    enum cody_status status = cody_nano_reset(port, MALI_GPU_SOFT_RESET);

    for (unsigned i = 0; i < CODY_COUNT(masks_and_clears); i++) {
        cody_nano_write(port, masks_and_clears[i][0], 0);
        cody_nano_write(port, masks_and_clears[i][1], ~0u);
    }
    return status;
}

enum cody_status cody_nano_release(const struct cody_port *port)
{
    enum cody_status status = quiesce(port);

    if (port->release)
        port->release(port->context);
    return status;
}

enum cody_status cody_nano_take(const struct cody_port *port, struct cody_gpu_identity *gpu)
{
    if (port->take && !port->take(port->context))
        return CODY_GPU_BUSY;
    if (quiesce(port)) {
        cody_nano_release(port);
        return CODY_GPU_STUCK;
    }
    *gpu = (struct cody_gpu_identity){.simulated = port->simulated};
    for (unsigned i = 0; i < CODY_FEATURES; i++)
        gpu->features[i] = cody_nano_read(port, cody_feature_regs[i]);
    for (unsigned i = 0; i + 1 < sizeof(gpu->soc) && port->soc[i]; i++)
        gpu->soc[i] = port->soc[i];
    return CODY_OK;
}

static bool await_idle(const struct cody_port *port, unsigned space)
{
    return await(port, MALI_AS(space, MALI_AS_STATUS), MALI_AS_ACTIVE, 0);
}

/* An address space ignores a command while it is busy with another. */
static bool command(const struct cody_port *port, unsigned space, uint32_t value)
{
    if (!await_idle(port, space))
        return false;
    cody_nano_write(port, MALI_AS(space, MALI_AS_COMMAND), value);
    return true;
}

static void write_pair(const struct cody_port *port, uint32_t low, uint64_t value)
{
    cody_nano_write(port, low, (uint32_t)value);
    cody_nano_write(port, low + 4, (uint32_t)(value >> 32));
}

enum cody_status cody_nano_attach(const struct cody_port *port, uint32_t spaces,
                                  const uint64_t *root)
{
    for (unsigned space = 0; space < MALI_SPACES; space++) {
        if (!(spaces >> space & 1))
            continue;
        write_pair(port, MALI_AS(space, MALI_AS_TRANSCFG_LO), MALI_AS_TRANSCFG_LEGACY);
        write_pair(port, MALI_AS(space, MALI_AS_TRANSTAB_LO),
                   root ? *root | MALI_AS_TRANSTAB_WALK : 0);
        write_pair(port, MALI_AS(space, MALI_AS_MEMATTR_LO), MALI_AS_MEMATTR);
        if (!command(port, space, MALI_AS_UPDATE) || !await_idle(port, space))
            return CODY_GPU_STUCK;
    }
    return cody_nano_flush(port, spaces);
}

enum cody_status cody_nano_flush(const struct cody_port *port, uint32_t spaces)
{
    for (unsigned space = 0; space < MALI_SPACES; space++) {
        if (!(spaces >> space & 1))
            continue;
        write_pair(port, MALI_AS(space, MALI_AS_LOCKADDR_LO), MALI_AS_LOCK_4G);
        if (!command(port, space, MALI_AS_LOCK) || !command(port, space, MALI_AS_FLUSH_MEM) ||
            !await_idle(port, space))
            return CODY_GPU_STUCK;
    }
    return CODY_OK;
}

uint32_t cody_nano_lines(const struct cody_port *port)
{
    return (cody_nano_read(port, MALI_JOB_INT_STAT) ? CODY_IRQ_JOB : 0) |
           (cody_nano_read(port, MALI_MMU_INT_STAT) ? CODY_IRQ_MMU : 0) |
           (cody_nano_read(port, MALI_GPU_INT_STAT) ? CODY_IRQ_GPU : 0);
}
