/*
 * A GPU's name and a validly signed body: the verifier, and for what passes it the executor and all
 * of a simulator, from its registers to the shaders that Mesa compiled.
 */
#include <stdio.h>

#include "client/gpu/gpu.h"
#include "client/host/describe.h"
#include "tests/fuzz/credulous.h"
#include "tests/fuzz/fuzz.h"
#include "tests/replay/csf_script.h"
#include "tests/replay/v3d_script.h"

#define MAX_PROFILE 20u
/* In simulated time, which bounds the host's. */
#define JOB_US 500u
#define RUN_US 20000u

static bool run(struct cody_replay *replay, struct cody_gpu *gpu)
{
    const struct cody_replay_info *info = cody_replay_info(replay);
    struct cody_error error = {""};
    void *address;

    for (uint32_t i = 0; i < info->binding_count; i++)
        cody_replay_address(replay, i, &address);
    enum cody_status status = cody_replay_run(replay);

    if (!status) /* this time on a kept GPU */
        status = cody_replay_run(replay);
    bool ran = !status || cody_describe_failure(replay, "", "", &error);

    assert(cody_gpu_usage(gpu).peak_memory <= info->gpu_bytes);
    return fuzz_explained(ran, &error);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_reader input = cody_reader_of(data, size);
    const char *profile = cody_read_text(&input, MAX_PROFILE);
    struct cody_replay_config config = credulous_config();
    struct cody_buffer file = {0};
    struct cody_error error = {""};
    char name[MAX_PROFILE + sizeof("sim:")];

    snprintf(name, sizeof(name), "sim:%s", profile ? profile : "");
    struct cody_gpu *gpu =
        cody_gpu_open(name, &(struct cody_gpu_options){.settings = "threads=1"}, &error);

    if (!gpu)
        return false;
    config.port = cody_gpu_port(gpu);
    config.attempts = config.checkpoint_jobs = 1;
    config.keep_gpu = true;
    config.job_timeout_us = JOB_US;
    config.run_timeout_us = RUN_US;
    credulous_recording(cody_gpu_identity(gpu), input, &file);
    struct cody_replay *replay = cody_replay_of(&config, &file, "", name, &error);
    bool ran = fuzz_explained(replay, &error) && run(replay, gpu);

    cody_replay_close(replay);
    assert(!cody_gpu_usage(gpu).memory);
    cody_gpu_close(gpu);
    cody_buffer_free(&file);
    return ran;
}

static void add_seed(const char *name)
{
    struct cody_gpu *gpu = cody_gpu_open(name, NULL, &(struct cody_error){0});
    struct script script = {.gpu = *cody_gpu_identity(gpu)};
    const char *profile = strchr(cody_gpu_name(gpu), ':') + 1;

    cody_buffer_add(&script.body, profile, strlen(profile) + 1);
    script_workload(&script, 1);
    fuzz_seed(&script.body);
    cody_gpu_close(gpu);
}

void fuzz_seeds(void)
{
    add_seed(CODY_GPU_DEFAULT);
    add_seed(CSF_GPU);
    add_seed(V3D_GPU);
}
