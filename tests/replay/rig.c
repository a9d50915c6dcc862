#include "tests/replay/rig.h"

#include <string.h>

#include "client/host/describe.h"
#include "client/replay/exec.h"
#include "tests/replay/csf_script.h"
#include "tests/replay/v3d_script.h"

void rig_open_on(struct rig *rig, const char *gpu, struct cody_gpu_options options)
{
    *rig = (struct rig){0};
    spy_open(&rig->spy, gpu, options);
    rig->script.gpu = *cody_gpu_identity(rig->spy.gpu);
    script_root(0, rig->root);
    rig->config = (struct cody_replay_config){.host = &rig->spy.host,
                                              .port = &rig->spy.port,
                                              .roots = {rig->root, 1},
                                              .job_timeout_us = 100000,
                                              .should_yield = spy_should_yield,
                                              .context = &rig->spy};
}

void rig_open(struct rig *rig, const char *settings)
{
    rig_open_on(rig, CODY_GPU_DEFAULT,
                (struct cody_gpu_options){.timing = true, .settings = settings});
}

void rig_open_csf(struct rig *rig, const char *settings)
{
    rig_open_on(rig, CSF_GPU, (struct cody_gpu_options){.settings = settings});
}

void rig_open_v3d(struct rig *rig, const char *settings)
{
    rig_open_on(rig, V3D_GPU, (struct cody_gpu_options){.settings = settings});
}

enum cody_status rig_load_file(struct rig *rig, const void *file, size_t size)
{
    cody_replay_close(rig->replay);
    rig->replay = cody_replay_open(&rig->config);
    return rig->replay ? cody_replay_load(rig->replay, file, size) : CODY_NO_MEMORY;
}

enum cody_status rig_load(struct rig *rig)
{
    struct cody_buffer file = {0};

    script_file(&rig->script, &file);
    enum cody_status status = rig_load_file(rig, file.data, file.size);

    cody_buffer_free(&file);
    return status;
}

void rig_ready(struct rig *rig)
{
    const uint32_t secret[SCRIPT_WORDS] = {RIG_SECRET};

    assert_status(rig_load(rig), CODY_OK);
    assert_status(cody_replay_bind(rig->replay, RIG_INPUT, secret, sizeof(secret)), CODY_OK);
    assert_status(cody_replay_bind(rig->replay, RIG_WEIGHT, secret, sizeof(secret)), CODY_OK);
}

bool rig_output_is_right(struct rig *rig, unsigned steps)
{
    uint32_t output[SCRIPT_WORDS], expected[SCRIPT_WORDS] = {0};

    for (unsigned i = 0; i < steps; i++)
        expected[i] = 100 + i;
    return cody_replay_read(rig->replay, RIG_OUTPUT, output, sizeof(output)) == CODY_OK &&
           !memcmp(output, expected, sizeof(output));
}

const char *rig_message(const struct rig *rig)
{
    static struct cody_error error;

    cody_describe_failure(rig->replay, "m.cody", cody_gpu_name(rig->spy.gpu), &error);
    return error.text;
}

void rig_assert_says(const struct rig *rig, const char *words)
{
    if (!strstr(rig_message(rig), words))
        fail_msg("\"%s\" is not in \"%s\"", words, rig_message(rig));
}

void rig_close(struct rig *rig)
{
    cody_replay_close(rig->replay);
    assert_false(rig->spy.taken);
    assert_int_equal(rig->spy.accesses_untaken, 0);
    assert_int_equal(rig->spy.freed_dirty, 0);
    assert_int_equal(rig->spy.gpu_bytes, 0);
    assert_int_equal(rig->spy.host_bytes, 0);
    spy_close(&rig->spy);
    cody_buffer_free(&rig->script.body);
}

void rig_assert_refused(struct rig *rig, enum cody_status rule)
{
    if (rig_load(rig) != rule || cody_replay_report(rig->replay)->index != rig->script.count)
        fail_msg("not \"%s\" at action %u, but %s", cody_status_text(rule), rig->script.count,
                 rig_message(rig));
    rig_assert_says(rig, "the verifier refuses it");
    assert_status(cody_replay_run(rig->replay), CODY_MISUSE);
    assert_int_equal(rig->spy.starts + rig->spy.peak_gpu_bytes, 0);
    rig_close(rig);
}

enum cody_status rig_run_live(struct rig *rig, uint32_t *result)
{
    const struct cody_exec_config config = {&rig->spy.port, &rig->spy.host, .live = true,
                                            .guard_idle = true, .job_timeout_us = 100000};
    struct cody_reader body = cody_reader_of(rig->script.body.data, rig->script.body.size);
    enum cody_status status = CODY_OK;
    struct cody_action action;
    struct cody_exec *exec;

    assert_status(cody_exec_begin(&config, &exec), CODY_OK);
    while (!status && body.left && cody_action_decode(&body, &action))
        status = cody_exec_step(exec, &action, result);
    enum cody_status ended = cody_exec_end(exec);

    rig_close(rig);
    return status ? status : ended;
}

unsigned rig_fail_each_allocation(void (*ready)(struct rig *rig, const char *settings))
{
    enum cody_status status = CODY_NO_MEMORY;
    unsigned failed = 0;

    while (status) {
        struct rig rig;

        ready(&rig, NULL);
        rig.spy.fail_alloc = ++failed;
        status = cody_replay_run(rig.replay);
        assert_status(status, rig.spy.fail_alloc ? CODY_OK : CODY_NO_MEMORY);
        rig_close(&rig);
    }
    return failed;
}
