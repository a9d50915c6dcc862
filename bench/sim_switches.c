/*
 * Leaves parts of the simulator out of a program's figures, by the linker's --wrap.
 *
 * With $BENCH_ONE_VIEW, GPU memory costs what a board's does: it is resident from its allocation
 * on, and the GPU has no second view of it. Nothing can run then. With $BENCH_NO_SHADERS, jobs only
 * end.
 */
#include <stdlib.h>

#include "client/gpu/dram.h"
#include "softgpu/softgpu.h"

__typeof__(softgpu_memory_write) __real_softgpu_memory_write, __wrap_softgpu_memory_write;
__typeof__(cody_dram_discard) __real_cody_dram_discard, __wrap_cody_dram_discard;
__typeof__(softgpu_create) __real_softgpu_create, __wrap_softgpu_create;

static bool one_view;

__attribute__((constructor)) static void read_setting(void)
{
    one_view = getenv("BENCH_ONE_VIEW");
}

void __wrap_softgpu_memory_write(struct softgpu *gpu, uint8_t *to, const void *from, size_t size)
{
    if (!one_view)
        __real_softgpu_memory_write(gpu, to, from, size);
}

bool __wrap_cody_dram_discard(struct cody_dram *dram, size_t offset, size_t size)
{
    return !one_view && __real_cody_dram_discard(dram, offset, size);
}

struct softgpu *__wrap_softgpu_create(const struct softgpu_profile *profile, enum softgpu_mode mode,
                                      const struct softgpu_host *host)
{
    return __real_softgpu_create(profile, getenv("BENCH_NO_SHADERS") ? SOFTGPU_TIMING : mode, host);
}
