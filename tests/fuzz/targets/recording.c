/* A recording's file, header and certificate, and what `cody inspect` makes of one. */
#include "client/gpu/gpu.h"
#include "client/host/describe.h"
#include "tests/fuzz/credulous.h"
#include "tests/fuzz/fuzz.h"
#include "tests/replay/v3d_script.h"

#define SIZE_AT 8u

static void describe(const struct cody_replay_info *info)
{
    struct cody_reader body = cody_reader_of(info->body, info->header.body_size);
    struct cody_buffer text = {0};
    struct cody_action action;

    cody_describe_text(&text, info->header.requester, strlen(info->header.requester));
    while (body.left) {
        assert(cody_action_decode(&body, &action));
        cody_describe_action(&text, &action, &info->header);
    }
    assert(!text.size || !strchr((char *)text.data, '\n'));
    cody_buffer_free(&text);
}

static bool load(const uint8_t *data, size_t size)
{
    const struct cody_replay_config config = credulous_config();
    struct cody_error error = {""};
    struct cody_replay *replay =
        cody_replay_of(&config, &(struct cody_buffer){(uint8_t *)data, size, 0}, "", "", &error);

    if (replay)
        describe(cody_replay_info(replay));
    cody_replay_close(replay);
    return fuzz_explained(replay, &error);
}

/* A file states its size, which few changes keep true; so it is also tried with that mended. */
bool fuzz_one(const uint8_t *data, size_t size)
{
    if (load(data, size))
        return true;
    if (size > SIZE_AT) {
        uint8_t *mended = memcpy(cody_alloc(size, 1), data, size);

        cody_write_fixed(&(struct cody_writer){mended, size, SIZE_AT}, size | ~size << 32, 8);
        load(mended, size);
        free(mended);
    }
    return false;
}

static void add_seed(const char *name)
{
    struct cody_gpu *gpu = cody_gpu_open(name, NULL, &(struct cody_error){0});
    struct script script = {.gpu = *cody_gpu_identity(gpu)};
    struct cody_buffer file = {0};

    script_workload(&script, 1);
    credulous_recording(&script.gpu, cody_reader_of(script.body.data, script.body.size), &file);
    fuzz_seed(&file);
    cody_buffer_free(&script.body);
    cody_gpu_close(gpu);
}

void fuzz_seeds(void)
{
    add_seed(CODY_GPU_DEFAULT);
    add_seed(V3D_GPU);
}
