/* Replays two jobs on a G610, and prints what its firmware takes, as simboard-device does. */
#include "simboard/device/blocks.h"
#include "softgpu/softgpu.h"
#include "tests/replay/csf_script.h"
#include "tests/replay/rig.h"

typeof(softgpu_create) __real_softgpu_create, __wrap_softgpu_create;

struct softgpu *__wrap_softgpu_create(const struct softgpu_profile *profile, enum softgpu_mode mode,
                                      const struct softgpu_host *host)
{
    struct softgpu *gpu = __real_softgpu_create(profile, mode, host);

    softgpu_observe(gpu, print_block, stdout);
    return gpu;
}

int main(void)
{
    struct rig rig;

    rig_open_csf(&rig, NULL);
    script_workload(&rig.script, 1);
    rig_ready(&rig);
    enum cody_status status = cody_replay_run(rig.replay);

    rig_close(&rig);
    return status != CODY_OK;
}
