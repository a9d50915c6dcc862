/* The verifier's rules for a V3D, beyond the allow-list. */
#include "client/replay/v3d/allowed.h"
#include "client/replay/v3d/driver.h"
#include "client/replay/verifier.h"

/* The verifier's `staged` has the next dispatch's words, and then what has been done for it. */
enum {
    SHAPE = 3,
    LAST_BATCH,
    CODE,
    UNIFORMS,
    DONE, /* a bit for each word that was written, and the two below */
};
_Static_assert(DONE == V3D_CSD_WORDS && DONE < CODY_STAGED_WORDS, "the verifier has room");

#define L2T_FLUSHED (1u << V3D_CSD_WORDS)
#define SLICES_INVALIDATED (2u << V3D_CSD_WORDS)
#define ALL_BUT_THE_START (SLICES_INVALIDATED | L2T_FLUSHED | (L2T_FLUSHED - 2))
#define INSTRUCTION_SIZE 8u

static uint32_t batches_of(uint32_t groups, uint32_t shape)
{
    return (groups * V3D_CSD_GROUP_SIZE(shape) + V3D_CSD_LANES - 1) / V3D_CSD_LANES;
}

/* The GPU is told the grid, a supergroup's batches and all batches, and derives none of them. */
static bool is_sound_grid(const uint32_t *job, uint32_t first_axis)
{
    const uint32_t axes[] = {first_axis, job[1], job[2]}, shape = job[SHAPE];
    uint32_t together = V3D_CSD_SUPERGROUP_SIZE(shape);
    uint64_t groups = 1;

    for (unsigned i = 0; i < CODY_COUNT(axes); i++) {
        if (!axes[i] || axes[i] % (1u << V3D_CSD_COUNT_SHIFT))
            return false;
        groups *= axes[i] >> V3D_CSD_COUNT_SHIFT;
    }
    /* This also refuses the bits above the field, one of which overlaps two dispatches. */
    if (groups >> 32 || shape >> V3D_CSD_BATCHES_SHIFT != batches_of(together, shape) - 1)
        return false;
    uint64_t whole = (uint32_t)groups / together;

    return whole * batches_of(together, shape) + batches_of((uint32_t)groups % together, shape) ==
           job[LAST_BATCH] + 1ull;
}

static enum cody_status verify_start(struct cody_verifier *verifier, uint32_t first_axis)
{
    uint32_t *job = verifier->staged, code = job[CODE] & ~V3D_CSD_CODE_FLAGS;

    if (job[DONE] != ALL_BUT_THE_START || !verifier->attached)
        return CODY_RULE_JOB_SETUP;
    if (!is_sound_grid(job, first_axis))
        return CODY_RULE_GRID;
    if (!cody_verify_own(verifier, code, INSTRUCTION_SIZE) || job[UNIFORMS] % sizeof(uint32_t) ||
        !cody_verify_own(verifier, job[UNIFORMS], sizeof(uint32_t)))
        return CODY_RULE_JOB_HEAD;
    enum cody_status status = cody_verify_start(verifier, code);

    if (!status)
        job[DONE] = 0;
    return status;
}

static bool acknowledges(uint32_t reg)
{
    return reg == V3D_CORE_INT_CLR || reg == V3D_HUB_INT_CLR || reg == V3D_MMU_CTL;
}

static enum cody_status verify_write(struct cody_verifier *verifier, uint32_t reg, uint32_t value)
{
    enum cody_status status = cody_v3d_check_write(verifier->live, reg, value);
    uint32_t *job = verifier->staged, word = (reg - V3D_CSD_CFG0) / sizeof(uint32_t);

    if (status)
        return status;
    /* A live driver's interrupt handler may meet a fault while the job goes on. */
    if (verifier->running && !acknowledges(reg))
        return CODY_RULE_JOB_RUNNING;
    if (v3d_starts_job(reg))
        return verify_start(verifier, value);
    if (word < V3D_CSD_WORDS) {
        job[word] = value;
        job[DONE] |= 1u << word;
    }
    if (reg == V3D_L2TCACTL && value == V3D_L2T_FLUSH)
        job[DONE] |= L2T_FLUSHED;
    if (reg == V3D_SLCACTL)
        job[DONE] |= SLICES_INVALIDATED;
    return CODY_OK;
}

static enum cody_status verify_read(const struct cody_verifier *verifier,
                                    const struct cody_action *read)
{
    enum cody_status status = cody_v3d_check_read(verifier->gpu, verifier->live, read->reg);
    uint32_t sound = read->reg == V3D_HUB_INT_STS ? ~V3D_HUB_MMU_FAULTS : ~0u;

    if (status)
        return status;
    if (read->time_us > CODY_MAX_WAIT_US)
        return CODY_RULE_WAIT;
    /* In a live run this is only a wrong prediction. */
    if (!verifier->live && (read->value & ~(read->mask & sound)))
        return CODY_RULE_EXPECTATION;
    return CODY_OK;
}

/* There is one address space, and it cannot do without a table. */
static enum cody_status verify_attach(struct cody_verifier *verifier, uint32_t space, uint32_t on)
{
    if (space)
        return CODY_RULE_UNIT;
    if (on != 1)
        return CODY_RULE_FORM;
    verifier->attached = 1;
    return CODY_OK;
}

static enum cody_status verify(struct cody_verifier *verifier, const struct cody_action *action)
{
    switch (action->op) {
    case CODY_OP_WRITE:
        return verify_write(verifier, action->reg, action->value);
    case CODY_OP_READ:
    case CODY_OP_POLL:
        return verify_read(verifier, action);
    case CODY_OP_ATTACH:
        return verify_attach(verifier, action->reg, action->value);
    default:
        return CODY_RULE_FORM;
    }
}

static bool prepares_job(const struct cody_action *write)
{
    return (write->reg >= V3D_CSD_CFG0 && write->reg <= V3D_CSD_CFG6) ||
           write->reg == V3D_SLCACTL ||
           (write->reg == V3D_L2TCACTL && write->value == V3D_L2T_FLUSH);
}

/*
 * The nano driver itself flushes the MMU, clears the interrupt and cleans the caches. No write can
 * change what it has set up, so nothing stands in the way of keeping the GPU.
 */
static unsigned traits(const struct cody_action *action)
{
    switch (action->op) {
    case CODY_OP_WRITE:
        return prepares_job(action) ? 0 : CODY_SPARED;
    case CODY_OP_READ:
    case CODY_OP_POLL:
        return CODY_SPARED | (action->reg == V3D_CORE_INT_STS ? CODY_WATCHES_JOB : 0);
    case CODY_OP_ATTACH:
        return CODY_SPARED;
    default:
        return 0;
    }
}

const struct cody_rules cody_v3d_rules = {
    .address_limit = CODY_ADDRESS_LIMIT,
    .verify = verify,
    .traits = traits,
    .nano = &cody_v3d_driver,
};
