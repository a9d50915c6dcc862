/*
 * A recording on libcody-replay and the kernel module. The file "root" holds the key to trust, and
 * the build chooses STACK_HOST, whose cryptography is libsodium's or OpenSSL's. With
 * $STACK_SHARES_GPU, each run takes and releases the GPU.
 */
#include <err.h>
#include <stdlib.h>

#include "base/file.h"
#include "bench/stacks/stack.h"
#include "client/gpu/gpu.h"
#include "client/replay/replay.h"

/* An emulated board runs softmali's longest jobs within this. */
#define JOB_TIMEOUT_US 60000000u

extern const struct cody_host STACK_HOST;

static struct cody_buffer root;
static struct cody_replay *replay;

static void check(enum cody_status status)
{
    if (status != CODY_OK)
        errx(1, "%s", cody_status_text(status));
}

void stack_start(const struct cody_buffer *file)
{
    struct cody_error error;
    struct cody_gpu *gpu = cody_gpu_open(CODY_GPU_BOARD, NULL, &error);

    if (!gpu || !cody_file_read("root", CODY_KEY_SIZE, &root, &error))
        errx(1, "%s", error.text);
    replay = cody_replay_open(
        &(struct cody_replay_config){.host = &STACK_HOST,
                                     .port = cody_gpu_port(gpu),
                                     .roots = {root.data, root.size / CODY_KEY_SIZE},
                                     .keep_gpu = !getenv("STACK_SHARES_GPU"),
                                     .job_timeout_us = JOB_TIMEOUT_US});
    check(replay ? cody_replay_load(replay, file->data, file->size) : CODY_NO_MEMORY);
}

void stack_bind_weights(const void *file, size_t size)
{
    check(cody_replay_bind_weights(replay, file, size));
}

void stack_infer(const struct cody_buffer *input, struct cody_buffer *output)
{
    uint32_t result = cody_replay_find(replay, CODY_ROLE_OUTPUT, NULL);

    check(cody_replay_bind(replay, cody_replay_find(replay, CODY_ROLE_INPUT, NULL), input->data,
                           input->size));
    check(cody_replay_run(replay));
    size_t size = cody_binding_size(&cody_replay_info(replay)->bindings[result]);

    check(cody_replay_read(replay, result, cody_buffer_extend(output, size), size));
}
