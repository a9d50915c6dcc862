#include "tests/vm/model.h"

#include <string.h>

#include "proto/core/family.h"
#include "proto/core/jm/registers.h"
#include "proto/core/v3d/registers.h"

#define COMPUTE_SLOT 1
#define JOB_DONE (1u << COMPUTE_SLOT)
#define JOB_FAILED (JOB_DONE << 16)
#define TERMINATED 0x04u
#define INSTR_INVALID_ENC 0x51u
#define TRANSLATION_FAULT_3 0xc3u
#define FAULT_ADDRESS 0x1000u

static bool has_fault(const struct model *model, const char *name)
{
    return !strcmp(model->fault, name);
}

static bool is_v3d(const struct model *model)
{
    return model->gpu.family == CODY_FAMILY_V3D;
}

static uint32_t read_v3d_register(const struct model *model, uint32_t reg)
{
    switch (reg) {
    case V3D_CORE_INT_STS:
        return model->job_events;
    case V3D_HUB_INT_STS:
        return model->mmu_events;
    case V3D_MMU_VIO_ADDR:
        return FAULT_ADDRESS >>
               (V3D_VIRTUAL_BITS(model->gpu.features[V3D_FEATURE_MMU_DEBUG_INFO]) - 32);
    default:
        return 0;
    }
}

static uint32_t read_register(const struct model *model, uint32_t reg)
{
    uint32_t value;

    if (cody_gpu_feature(&model->gpu, reg, &value))
        return value;
    if (is_v3d(model))
        return read_v3d_register(model, reg);
    switch (reg) {
    case MALI_JOB_INT_STAT:
    case MALI_JOB_INT_RAWSTAT:
        return model->job_events;
    case MALI_MMU_INT_STAT:
    case MALI_MMU_INT_RAWSTAT:
        return model->mmu_events;
    case MALI_JS(COMPUTE_SLOT, MALI_JS_STATUS):
        return has_fault(model, "stopped") ? TERMINATED : INSTR_INVALID_ENC;
    case MALI_AS(0, MALI_AS_FAULTSTATUS):
        return TRANSLATION_FAULT_3;
    case MALI_AS(0, MALI_AS_FAULTADDRESS_LO):
        return FAULT_ADDRESS;
    default:
        return 0;
    }
}

static void start_job(struct model *model)
{
    if (model->jobs++ < model->sound_jobs)
        model->job_events = JOB_DONE;
    else if (has_fault(model, "page-fault"))
        model->mmu_events = 1;
    else if (!has_fault(model, "hang"))
        model->job_events = *model->fault ? JOB_FAILED : JOB_DONE;
}

/* A stray access does not keep a V3D's job from ending. */
static void start_v3d_job(struct model *model)
{
    bool is_sound = model->jobs++ < model->sound_jobs;

    if (is_sound || !has_fault(model, "hang"))
        model->job_events = V3D_CORE_CSD_DONE;
    if (!is_sound && has_fault(model, "page-fault"))
        model->mmu_events = V3D_HUB_INVALID_ENTRY;
    if (!is_sound && has_fault(model, "graphics"))
        model->job_events |= V3D_CORE_GRAPHICS_EVENTS;
}

/* The driver clears all that it has read, by an expression. */
static void write_v3d_register(struct model *model, uint32_t reg)
{
    if (reg == V3D_CORE_INT_CLR)
        model->job_events = 0;
    else if (reg == V3D_HUB_INT_CLR)
        model->mmu_events = 0;
    else if (v3d_starts_job(reg))
        start_v3d_job(model);
}

static void write_register(struct model *model, uint32_t reg, uint32_t value)
{
    if (reg == MALI_JOB_INT_CLEAR)
        model->job_events &= ~value;
    else if (reg == MALI_MMU_INT_CLEAR)
        model->mmu_events &= ~value;
    else if (mali_starts_job(reg, value))
        start_job(model);
}

uint32_t model_execute(struct model *model, const struct cody_action *action)
{
    switch (action->op) {
    case CODY_OP_READ:
        return read_register(model, action->reg) & action->mask;
    case CODY_OP_POLL:
        return !(has_fault(model, "no-power") && action->reg == MALI_SHADER_READY_LO);
    case CODY_OP_WAIT_IRQ:
        return (model->job_events ? CODY_IRQ_JOB : 0) | (model->mmu_events ? CODY_IRQ_MMU : 0);
    case CODY_OP_WRITE:
        if (is_v3d(model))
            write_v3d_register(model, action->reg);
        else
            write_register(model, action->reg, action->value);
        return 0;
    case CODY_OP_SUBMIT:
        start_job(model);
        return 0;
    default:
        return 0;
    }
}
