#include "cloud/node/models.h"

#include <stdio.h>
#include <string.h>

#include "proto/core/family.h"
#include "proto/core/gpu_model.h"
#include "proto/core/names.h"
#include "proto/net/channel.h"

char *cody_gpu_label(const struct cody_gpu_identity *gpu, char label[CODY_GPU_LABEL_SIZE])
{
    snprintf(label, CODY_GPU_LABEL_SIZE, "%s%s (%s %08x) in %s", gpu->simulated ? "simulated " : "",
             cody_gpu_model_of(gpu)->name, cody_gpu_id_name(gpu),
             gpu->features[CODY_FEATURE_GPU_ID], gpu->soc);
    for (char *at = label; *at; at++) /* the SoC's name is a client's word */
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            *at = '?';
    return label;
}

bool cody_gpu_check(const struct cody_gpu_identity *gpu, const char *family,
                    struct cody_error *error)
{
    const struct cody_soc *soc = cody_soc_find(gpu->soc);
    const char *own = cody_gpu_family(gpu);
    char label[CODY_GPU_LABEL_SIZE];

    cody_gpu_label(gpu, label);
    if (!cody_gpu_model_of(gpu)->served)
        return cody_fail(error,
                         "the %s is not supported: this cloud records for the Mali-G31, "
                         "G52, G57, G72 and G610, and the V3D 4.2",
                         label);
    if (cody_gpu_model_of(gpu)->family != gpu->family)
        return cody_fail(error, "there is no %s: that model is not a %s GPU", label, own);
    if (!soc && !cody_gpu_has_stock_driver(gpu))
        return cody_fail(error, "the %s is not supported: this cloud does not know that SoC",
                         label);
    if (soc && (soc->family != gpu->family ||
                !strcmp(soc->devicetree, "valhall") != !strcmp(own, "valhall")))
        return cody_fail(error, "there is no %s: that SoC has no %s GPU", label, own);
    if (*family && strcmp(family, own) != 0)
        return cody_fail(error,
                         "this node serves %s GPUs, not the %s: connect through the cloud's "
                         "load balancer",
                         family, label);
    return true;
}

/* Elsewhere rusticl has 32-bit pointers and smaller workgroups than a plan may count on. */
bool cody_gpu_check_opencl(const struct cody_gpu_identity *gpu, struct cody_error *error)
{
    return !strcmp(cody_family_of(gpu)->target, "mali") ||
           cody_fail(error, "OpenCL kernels run only on a Mali; on a %s, use GLSL",
                     cody_gpu_model_of(gpu)->name);
}
