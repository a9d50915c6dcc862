#include "softgpu/catalog/catalog.h"

#include "softgpu/device.h"
#include "softmali/softmali.h"
#include "softv3d/softv3d.h"

static const struct softgpu_profile *(*const lists[])(unsigned index) = {softmali_profile_at,
                                                                         softv3d_profile_at};

const struct softgpu_profile *softgpu_profile_at(unsigned index)
{
    for (unsigned list = 0; list < SOFTGPU_COUNT(lists); list++)
        for (unsigned i = 0; lists[list](i); i++)
            if (!index--)
                return lists[list](i);
    return NULL;
}

const struct softgpu_profile *softgpu_profile_find(const char *name)
{
    return softgpu_profile_among(softgpu_profile_at, name);
}
