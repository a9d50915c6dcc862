/* The nano driver of a V3D: its table, its reset through the port, faults, and what is left after.
 */
#include <string.h>

#include "tests/replay/rig.h"
#include "tests/replay/v3d_script.h"

#define STEPS 3u
#define JOBS (2 * STEPS)
#define TABLE_BYTES (4u << 20)
#define FREE_VA 0x5000000u

static void ready(struct rig *rig, const char *settings)
{
    rig_open_v3d(rig, settings);
    script_workload(&rig->script, STEPS);
    rig_ready(rig);
}

static void assert_runs(struct rig *rig, unsigned attempts)
{
    if (cody_replay_run(rig->replay))
        fail_msg("%s", rig_message(rig));
    assert_int_equal(cody_replay_report(rig->replay)->attempts, attempts);
    assert_true(rig_output_is_right(rig, STEPS));
}

/* Nothing runs, translation is off as after a reset, and only `dirty` allocations hold data. */
static void assert_let_go(struct rig *rig, unsigned dirty)
{
    const struct cody_port *gpu = rig->spy.real;

    assert_false(rig->spy.taken);
    assert_int_equal(gpu->read(gpu->context, V3D_CSD_STATUS), 0);
    assert_int_equal(gpu->read(gpu->context, V3D_MMU_CTL), 0);
    assert_int_equal(rig->spy.gpu_bytes, 4 * CODY_PAGE_SIZE);
    assert_int_equal(spy_count_dirty(&rig->spy), dirty);
}

static uint32_t first_output(struct rig *rig)
{
    uint32_t output[SCRIPT_WORDS];

    assert_status(cody_replay_read(rig->replay, RIG_OUTPUT, output, sizeof(output)), CODY_OK);
    return output[0];
}

TEST(a_run_takes_exactly_the_memory_that_was_stated)
{
    struct rig rig;

    ready(&rig, NULL);
    const struct cody_replay_info *info = cody_replay_info(rig.replay);

    assert_runs(&rig, 1);
    assert_int_equal(rig.spy.starts, JOBS);
    assert_int_equal(cody_gpu_usage(rig.spy.gpu).faults, 0);
    assert_int_equal(info->gpu_bytes, TABLE_BYTES + 6 * CODY_PAGE_SIZE);
    assert_int_equal(rig.spy.peak_gpu_bytes, info->gpu_bytes);
    assert_in_range(rig.spy.peak_host_bytes, info->host_bytes, info->host_bytes + 1);
    assert_let_go(&rig, 3); /* the input, the weight and the output */
    assert_runs(&rig, 1);
    rig_close(&rig);
}

TEST(every_timing_gives_the_answer_at_the_first_attempt)
{
    for (unsigned seed = 1; seed <= 12; seed++) {
        struct cody_error settings;
        struct rig rig;

        cody_error_set(&settings, "seed=%u,slow=%u", seed, 1 + seed % 4 * 10);
        ready(&rig, settings.text);
        assert_runs(&rig, 1);
        assert_int_equal(cody_gpu_usage(rig.spy.gpu).faults, 0);
        rig_close(&rig);
    }
}

static void add_bare_job(struct script *script, uint64_t target, uint64_t source)
{
    v3d_upload_copy(script, target, source);
    v3d_start(script, v3d_dispatch);
    ACT(script, WAIT_IRQ, .value = CODY_IRQ_JOB);
    script_unmap(script, SCRIPT_JOB, CODY_PAGE_SIZE);
}

TEST(a_recording_that_sets_nothing_up_and_cleans_nothing_stays_within_its_memory)
{
    struct rig rig;

    rig_open_v3d(&rig, NULL);
    ACT(&rig.script, ATTACH, .value = 1);
    script_bind_buffers(&rig.script);
    script_map(&rig.script, FREE_VA, CODY_PAGE_SIZE);
    add_bare_job(&rig.script, FREE_VA, SCRIPT_WEIGHT);
    add_bare_job(&rig.script, SCRIPT_OUTPUT, FREE_VA);
    script_unmap(&rig.script, FREE_VA, CODY_PAGE_SIZE);
    rig_ready(&rig);
    assert_status(cody_replay_run(rig.replay), CODY_OK);
    assert_int_equal(first_output(&rig), RIG_SECRET);
    assert_int_equal(cody_gpu_usage(rig.spy.gpu).faults, 0);
    rig_close(&rig);
}

TEST(a_new_mapping_shows_nothing_of_the_one_that_had_its_address)
{
    struct rig rig;

    rig_open_v3d(&rig, NULL);
    script_buffers(&rig.script);
    script_map(&rig.script, FREE_VA, CODY_PAGE_SIZE);
    add_bare_job(&rig.script, FREE_VA, SCRIPT_WEIGHT);
    add_bare_job(&rig.script, SCRIPT_OUTPUT, FREE_VA);
    script_unmap(&rig.script, FREE_VA, CODY_PAGE_SIZE);
    script_map(&rig.script, FREE_VA, CODY_PAGE_SIZE);
    add_bare_job(&rig.script, SCRIPT_OUTPUT, FREE_VA);
    rig_ready(&rig);
    assert_status(cody_replay_run(rig.replay), CODY_OK);
    assert_int_equal(first_output(&rig), 0);
    rig_close(&rig);
}

TEST(a_kept_gpu_is_not_reset_and_sees_each_new_input)
{
    struct rig rig;

    rig_open_v3d(&rig, NULL);
    rig.config.keep_gpu = true;
    script_buffers(&rig.script);
    v3d_copy(&rig.script, SCRIPT_SCRATCH, SCRIPT_INPUT);
    v3d_copy(&rig.script, SCRIPT_OUTPUT, SCRIPT_SCRATCH);
    rig_ready(&rig);
    rig.spy.resets = rig.spy.writes = 0;
    for (uint32_t input[SCRIPT_WORDS] = {1}, first = 0; *input <= 4; ++*input) {
        assert_status(cody_replay_bind(rig.replay, RIG_INPUT, input, sizeof(input)), CODY_OK);
        assert_status(cody_replay_run(rig.replay), CODY_OK);
        assert_int_equal(first_output(&rig), *input);
        assert_int_equal(spy_count_dirty(&rig.spy), 3); /* so the table is empty */
        first = first ? first : rig.spy.writes;
        assert_true(*input == 1 || rig.spy.writes < first * 2 / 3);
        rig.spy.writes = 0;
    }
    assert_int_equal(rig.spy.resets, 1);
    assert_int_equal(cody_gpu_usage(rig.spy.gpu).faults, 0);
    assert_status(cody_replay_release(rig.replay), CODY_OK);
    assert_let_go(&rig, 3);
    rig_close(&rig);
}

static bool lose_power_after_a_job(struct spy *spy, uint32_t reg, uint32_t *value)
{
    (void)value;
    if (reg == V3D_CORE_INT_CLR && spy->starts == 1 && !spy->counted++)
        spy->real->reset(spy->real->context);
    return true;
}

/* The recording's own flush would turn translation on again, with a table at address 0. */
TEST(a_gpu_that_loses_its_settings_within_a_run_starts_no_further_job)
{
    struct rig rig;

    rig_open_v3d(&rig, NULL);
    script_buffers(&rig.script);
    v3d_store(&rig.script, SCRIPT_OUTPUT, 1);
    script_write(&rig.script, V3D_MMU_CTL, V3D_MMU_SETTINGS);
    v3d_store(&rig.script, SCRIPT_OUTPUT, 1);
    rig.config.attempts = 1;
    rig_ready(&rig);
    rig.spy.filter_write = lose_power_after_a_job;
    assert_status(cody_replay_run(rig.replay), CODY_JOB_FAULT);
    assert_int_equal(rig.spy.starts, 1);
    rig_close(&rig);
}

TEST(a_kept_gpu_that_has_lost_its_settings_starts_no_job)
{
    struct rig rig;

    rig_open_v3d(&rig, NULL);
    rig.config.keep_gpu = true;
    script_workload(&rig.script, STEPS);
    rig_ready(&rig);
    assert_runs(&rig, 1);
    rig.spy.real->reset(rig.spy.real->context); /* as a suspend would */
    rig.spy.starts = 0;
    assert_runs(&rig, 2);
    assert_int_equal(rig.spy.starts, JOBS);
    rig_close(&rig);
}

TEST(a_fault_is_retried_and_a_lasting_one_is_reported)
{
    static const struct {
        const char *once, *lasting;
        enum cody_status status;
        const char *words;
    } faults[] = {
        {"hang@2", "hang", CODY_JOB_TIMEOUT, "job 1 of 6"},
        {"lost-irq@2", "lost-irq", CODY_JOB_TIMEOUT, "job 1 of 6"},
        {"bad-pte@2", "bad-pte", CODY_JOB_FAULT, "MMU fault 0x10"},
    };

    for (unsigned i = 0; i < 2 * CODY_COUNT(faults); i++) {
        struct rig rig;

        rig_open_v3d(&rig, NULL);
        rig.config.keep_gpu = i & 1;
        script_workload(&rig.script, STEPS);
        rig_ready(&rig);
        assert_runs(&rig, 1);
        spy_configure(&rig.spy, faults[i / 2].once);
        assert_runs(&rig, 2);
        spy_configure(&rig.spy, faults[i / 2].lasting);
        assert_status(cody_replay_run(rig.replay), faults[i / 2].status);
        rig_assert_says(&rig, faults[i / 2].words);
        assert_let_go(&rig, 2);
        rig_close(&rig);
    }
}

TEST(a_run_yields_at_any_moment_and_resumes_from_its_checkpoint)
{
    struct rig rig;
    unsigned resumed = 0;

    rig_open_v3d(&rig, NULL);
    rig.config.checkpoint_jobs = 2;
    script_workload(&rig.script, STEPS);
    rig_ready(&rig);
    uint64_t start = spy_now_us(&rig.spy);

    assert_runs(&rig, 1);
    for (uint64_t usual = spy_now_us(&rig.spy) - start, at = 1; at < usual * 9 / 10;
         at += usual / 16) {
        rig.spy.yield_at_us = spy_now_us(&rig.spy) + at;
        assert_status(cody_replay_run(rig.replay), CODY_PREEMPTED);
        assert_let_go(&rig, 2);
        rig.spy.yield_at_us = 0;
        assert_status(cody_replay_resume(rig.replay), CODY_OK);
        assert_true(rig_output_is_right(&rig, STEPS));
        resumed += cody_replay_report(rig.replay)->resumed_jobs > 0;
    }
    assert_true(resumed > 3);
    rig_close(&rig);
}

TEST(an_output_is_chained_to_an_input_and_a_cache_is_lent)
{
    struct cody_dma cache = {.size = CODY_PAGE_SIZE};
    struct rig rig;

    rig_open_v3d(&rig, NULL);
    script_buffers(&rig.script);
    script_map(&rig.script, SCRIPT_STATE, CODY_PAGE_SIZE);
    script_bind(&rig.script, SCRIPT_STATE, "cache", CODY_ROLE_CACHE, SCRIPT_WORDS);
    v3d_copy(&rig.script, SCRIPT_STATE, SCRIPT_INPUT);
    v3d_store(&rig.script, SCRIPT_OUTPUT, 7);
    rig_ready(&rig);
    struct cody_replay *giver = rig.replay;
    const struct cody_port *port = rig.spy.real;

    rig.replay = NULL;
    rig_ready(&rig);
    assert_true(port->alloc(port->context, &cache));
    assert_status(cody_replay_chain(rig.replay, RIG_INPUT, giver, RIG_OUTPUT), CODY_OK);
    assert_status(cody_replay_lend(rig.replay, RIG_SCRATCH + 1, &cache), CODY_OK);
    assert_status(cody_replay_run(giver), CODY_OK);
    assert_status(cody_replay_run(rig.replay), CODY_OK);
    port->invalidate(port->context, &cache, 0, cache.size);
    assert_int_equal(*(uint32_t *)cache.cpu, 7);
    cody_replay_close(giver);
    rig_close(&rig);
}

TEST(any_allocation_may_fail)
{
    assert_true(rig_fail_each_allocation(ready) > 8);
}

static size_t misplaced_size;

/* Puts the allocations of that size past the GPU's 35 bits, where they would wrap round. */
static uint64_t misplace(void *context, const struct cody_dma *dma, size_t offset)
{
    const struct cody_port *real = ((struct spy *)context)->real;

    return real->physical(real->context, dma, offset) | (uint64_t)(dma->size == misplaced_size)
                                                            << 35;
}

TEST(memory_that_the_gpu_cannot_use_starts_no_job)
{
    static const size_t sizes[] = {0, TABLE_BYTES, CODY_PAGE_SIZE, 2 * CODY_PAGE_SIZE};

    for (unsigned i = 0; i < CODY_COUNT(sizes); i++) {
        struct rig rig;

        rig_open_v3d(&rig, NULL);
        script_map(&rig.script, FREE_VA, 2 * CODY_PAGE_SIZE);
        script_workload(&rig.script, 1);
        rig_ready(&rig);
        rig.spy.port.physical = misplace;
        if (!(misplaced_size = sizes[i]))
            rig.spy.port.alloc_contiguous = NULL; /* and the table is scattered */
        assert_status(cody_replay_run(rig.replay), CODY_NO_MEMORY);
        assert_int_equal(rig.spy.starts, 0);
        rig_close(&rig);
    }
}

static bool refuse_reset(void *context)
{
    (void)context;
    return false;
}

static bool feign_reset(void *context)
{
    (void)context;
    return true;
}

static bool (*broken_reset)(void *context);

static bool break_reset_at_start(struct spy *spy, uint32_t reg, uint32_t *value)
{
    (void)value;
    if (reg == V3D_CSD_CFG0)
        spy->port.reset = broken_reset;
    return true;
}

TEST(a_gpu_that_will_not_reset_keeps_its_table_and_its_memory_is_only_zeroed)
{
    bool (*const resets[])(void *) = {NULL, refuse_reset, feign_reset};

    for (unsigned i = 0; i < CODY_COUNT(resets); i++) {
        struct rig rig;

        ready(&rig, "hang");
        broken_reset = resets[i];
        rig.spy.filter_write = break_reset_at_start;
        assert_status(cody_replay_run(rig.replay), CODY_GPU_STUCK);
        assert_status(rig_load(&rig), CODY_GPU_STUCK);
        assert_int_equal(rig.spy.gpu_bytes, TABLE_BYTES + 6 * CODY_PAGE_SIZE);
        assert_int_equal(spy_count_dirty(&rig.spy), 1);
        rig.spy.gpu_bytes = 0;
        rig_close(&rig);
    }
}

TEST(a_recording_and_a_gpu_of_another_family_refuse_each_other)
{
    struct rig rigs[2];

    rig_open_v3d(&rigs[0], NULL);
    rig_open(&rigs[1], NULL);
    for (unsigned i = 0; i < 2; i++) {
        rigs[i].script.gpu = *cody_gpu_identity(rigs[!i].spy.gpu);
        script_workload(&rigs[i].script, 1);
        assert_status(rig_load(&rigs[i]), CODY_OTHER_FAMILY);
    }
    rig_close(&rigs[1]);
    rigs[0].script.gpu = *cody_gpu_identity(rigs[0].spy.gpu);
    rigs[0].script.gpu.features[V3D_FEATURE_CORE_IDENT1] ^= 0x10;
    assert_status(rig_load(&rigs[0]), CODY_OTHER_GPU);
    rig_assert_says(&rigs[0], "its CORE_IDENT1 is 0x81001432");
    rig_close(&rigs[0]);
}

/* Two jobs that store at `target`, as a dry run. */
static enum cody_status run_live(const char *settings, uint64_t target, uint32_t *result)
{
    struct rig rig;

    rig_open_v3d(&rig, settings);
    script_buffers(&rig.script);
    v3d_upload_store(&rig.script, target, 1);
    for (unsigned job = 0; job < 2; job++) {
        v3d_start(&rig.script, v3d_dispatch);
        ACT(&rig.script, WAIT_IRQ, .value = CODY_IRQ_JOB);
    }
    ACT(&rig.script, DELAY, .time_us = 1000);
    return rig_run_live(&rig, result);
}

TEST(a_dry_run_hears_how_each_job_ended)
{
    uint32_t result = 0;

    assert_status(run_live(NULL, SCRIPT_OUTPUT, &result), CODY_OK);
    assert_status(run_live("hang@2", SCRIPT_OUTPUT, &result), CODY_MISMATCH);
    assert_int_equal(result, 0);
    assert_status(run_live(NULL, SCRIPT_WEIGHT, &result), CODY_MISMATCH);
    assert_true(result & CODY_IRQ_MMU);
    assert_status(run_live("stray@1", SCRIPT_OUTPUT, &result), CODY_STRAY_ACCESS);
    assert_status(run_live("stray@2", SCRIPT_OUTPUT, &result), CODY_STRAY_ACCESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_takes_exactly_the_memory_that_was_stated),
        cmocka_unit_test(every_timing_gives_the_answer_at_the_first_attempt),
        cmocka_unit_test(
            a_recording_that_sets_nothing_up_and_cleans_nothing_stays_within_its_memory),
        cmocka_unit_test(a_new_mapping_shows_nothing_of_the_one_that_had_its_address),
        cmocka_unit_test(a_kept_gpu_is_not_reset_and_sees_each_new_input),
        cmocka_unit_test(a_gpu_that_loses_its_settings_within_a_run_starts_no_further_job),
        cmocka_unit_test(a_kept_gpu_that_has_lost_its_settings_starts_no_job),
        cmocka_unit_test(a_fault_is_retried_and_a_lasting_one_is_reported),
        cmocka_unit_test(a_run_yields_at_any_moment_and_resumes_from_its_checkpoint),
        cmocka_unit_test(an_output_is_chained_to_an_input_and_a_cache_is_lent),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(memory_that_the_gpu_cannot_use_starts_no_job),
        cmocka_unit_test(a_gpu_that_will_not_reset_keeps_its_table_and_its_memory_is_only_zeroed),
        cmocka_unit_test(a_recording_and_a_gpu_of_another_family_refuse_each_other),
        cmocka_unit_test(a_dry_run_hears_how_each_job_ended),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
