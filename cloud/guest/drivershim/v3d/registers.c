// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Takes v3d's register accesses to the ring. The hub's and the core's windows make one space. */
#include "proto/core/v3d/registers.h"
#include "cloud/guest/drivershim/shim.h"
#include "cloud/guest/drivershim/v3d/redirect.h"
#include "proto/core/expr.h"
#include "speculation/env.h"

/*
 * As the driver last wrote it. It reads this only to write it back, and the bits that the GPU adds
 * are of faults, which end the run. So the probe learns nothing from the client but the identity.
 */
static u32 mmu_control;

/* Each window lies as far from the hub's as it does in the device tree. */
void __iomem *cody_shim_devm_platform_ioremap_resource_byname(struct platform_device *device,
                                                              const char *name)
{
    static u8 __iomem *hub;
    struct resource *first = platform_get_resource(device, IORESOURCE_MEM, 0);
    struct resource *wanted = platform_get_resource_byname(device, IORESOURCE_MEM, name);

    if (!hub)
        hub = cody_queues_place(devm_platform_ioremap_resource(device, 0));
    if (IS_ERR(hub) || !wanted)
        return IOMEM_ERR_PTR(-ENODEV);
    return hub + (wanted->start - first->start);
}

static bool is_local_read(const struct cody_action *action)
{
    return action->op == CODY_OP_READ && action->reg == V3D_MMU_CTL;
}

/* For a write whose commit has `reads` before it, of which one was answered here. */
static void evaluate(struct cody_action *write, unsigned reads)
{
    u64 value = 0;

    if (reads != 1 || !cody_expr_evaluate(write->data, write->length, &mmu_control, 1, &value))
        cody_link_fail("the driver computes a write in one commit with the MMU's control register");
    write->flags &= ~CODY_LIVE_SYMBOLIC;
    write->value = value;
}

/* Takes out of a write what holds in this guest alone. Returns false if nothing is left. */
static bool relocate_write(struct cody_action *action)
{
    if (action->reg == V3D_MMU_CTL)
        mmu_control = action->value;
    if (action->reg == V3D_MMU_PT_PA_BASE) {
        action->op = CODY_OP_ATTACH;
        action->reg = 0;
        action->value = 1;
    }
    return action->reg != V3D_MMU_ILLEGAL_ADDR;
}

/* At the end of a kind of job that it has not started, the driver would follow a null pointer. */
static u32 screen(const struct cody_action *action, u32 result)
{
    u32 impossible = 0;

    if (action->op == CODY_OP_READ && action->reg == V3D_CORE_INT_STS)
        impossible = result & ~V3D_CORE_CSD_DONE;
    if (action->op == CODY_OP_READ && action->reg == V3D_HUB_INT_STS)
        impossible = result & V3D_HUB_TFU_DONE;
    if (impossible)
        cody_link_fail("the GPU raised interrupts that no dispatch does: %#x", impossible);
    return result & ~impossible;
}

void cody_env_commit(const struct cody_action *actions, unsigned count, uint32_t *results,
                     bool externalises)
{
    u32 answers[CODY_QUEUE_MAX_ACTIONS];
    unsigned reads = 0, next = 0;
    bool symbols_moved = false;

    for (unsigned i = 0; i < count; i++) {
        struct cody_action action = actions[i];

        action.flags &= ~CODY_LIVE_END_COMMIT;
        if (action.op == CODY_OP_READ)
            action.mask = ~0u;
        reads += action.op == CODY_OP_READ;
        symbols_moved |= is_local_read(&action);
        if (symbols_moved && (action.flags & CODY_LIVE_SYMBOLIC))
            evaluate(&action, reads);
        if (is_local_read(&action))
            results[i] = mmu_control;
        else if (action.op != CODY_OP_WRITE || relocate_write(&action))
            cody_link_add(&action);
    }
    cody_link_commit(externalises, answers);
    for (unsigned i = 0; i < count; i++)
        if (cody_action_has_result(&actions[i]) && !is_local_read(&actions[i]))
            results[i] = screen(&actions[i], answers[next++]);
}
