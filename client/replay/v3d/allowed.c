#include "client/replay/v3d/allowed.h"

enum cody_status cody_v3d_check_read(const struct cody_gpu_identity *gpu, bool live, uint32_t reg)
{
    switch (reg) {
    case V3D_HUB_INT_STS:
    case V3D_CORE_INT_STS:
    case V3D_MMUC_CONTROL:
    case V3D_MMU_CTL:
    case V3D_L2TCACTL:
        return CODY_OK;
    /* What the driver reads to report a fault or a timeout. No recording holds either. */
    case V3D_MMU_VIO_ID:
    case V3D_MMU_VIO_ADDR:
    case V3D_CSD_CURRENT_CFG4:
    case V3D_ERR_STAT:
        return live ? CODY_OK : CODY_RULE_REGISTER;
    default:
        return cody_gpu_feature(gpu, reg, &(uint32_t){0}) ? CODY_OK : CODY_RULE_REGISTER;
    }
}

static enum cody_status value_if(bool allowed)
{
    return allowed ? CODY_OK : CODY_RULE_VALUE;
}

enum cody_status cody_v3d_check_write(bool live, uint32_t reg, uint32_t value)
{
    switch (reg) {
    case V3D_CSD_CFG0:
    case V3D_CSD_CFG1:
    case V3D_CSD_CFG2:
    case V3D_CSD_CFG3:
    case V3D_CSD_CFG4:
    case V3D_CSD_CFG5:
    case V3D_CSD_CFG6:
    case V3D_CORE_INT_CLR:
    case V3D_HUB_INT_CLR:
        return CODY_OK;
    /* The masks stay as the nano driver has set them, which is as Linux does. */
    case V3D_CORE_INT_MSK_SET:
        return value_if(!(value & V3D_CORE_HANDLED));
    case V3D_CORE_INT_MSK_CLR:
        return value_if(!(value & ~V3D_CORE_HANDLED));
    case V3D_HUB_INT_MSK_SET:
        return value_if(!(value & V3D_HUB_HANDLED));
    case V3D_HUB_INT_MSK_CLR:
        return value_if(!(value & ~V3D_HUB_HANDLED));
    case V3D_MMUC_CONTROL:
        return value_if((value & ~V3D_MMUC_FLUSH) == V3D_MMUC_ENABLE);
    case V3D_MMU_CTL:
        value &= ~(V3D_MMU_TLB_CLEAR | (live ? V3D_MMU_FAULTS_SEEN : 0));
        return value_if(value == V3D_MMU_SETTINGS);
    case V3D_L2TFLSTA:
        return value_if(!value);
    case V3D_L2TFLEND:
        return value_if(value == ~0u);
    case V3D_L2TCACTL:
        return value_if(value == V3D_L2T_FLUSH || value == V3D_L2T_CLEAN ||
                        value == V3D_L2T_DRAIN_COMBINER);
    case V3D_SLCACTL:
        return value_if(value == V3D_SLICES_INVALIDATE);
    default:
        return CODY_RULE_REGISTER;
    }
}
