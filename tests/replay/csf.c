/* The nano driver of a CSF: the firmware's check and boot, jobs, faults, and what is left after. */
#include <stdlib.h>
#include <string.h>

#include "client/gpu/firmware.h"
#include "client/replay/csf/firmware.h"
#include "proto/core/csf/registers.h"
#include "tests/replay/csf_script.h"
#include "tests/replay/rig.h"

#define STEPS 3u
#define JOBS (2 * STEPS)
/* Words of the stub's file: of its header, and of its three sections' entries. */
#define TABLE_END 4u
#define SECTION(index, word) (5u + 6u * (index) + (word))
enum {
    ENTRY,
    FLAGS,
    START,
    END,
    FILE_START,
    FILE_END
};

static void ready(struct rig *rig, const char *settings)
{
    rig_open_csf(rig, settings);
    script_workload(&rig->script, STEPS);
    rig_ready(rig);
}

static void assert_runs(struct rig *rig)
{
    if (cody_replay_run(rig->replay))
        fail_msg("%s", rig_message(rig));
    assert_true(rig_output_is_right(rig, STEPS));
}

TEST(a_run_boots_the_firmware_and_takes_exactly_the_memory_that_was_stated)
{
    struct rig rig;

    ready(&rig, NULL);
    const struct cody_replay_info *info = cody_replay_info(rig.replay);

    assert_runs(&rig);
    assert_int_equal(rig.spy.starts, JOBS);
    assert_int_equal(cody_gpu_usage(rig.spy.gpu).faults, 0);
    assert_int_equal(rig.spy.peak_gpu_bytes, info->gpu_bytes);
    assert_in_range(rig.spy.peak_host_bytes, info->host_bytes, info->host_bytes + 1);
    assert_int_equal(spy_count_dirty(&rig.spy), 3); /* the input, the weight and the output */
    assert_runs(&rig);
    rig_close(&rig);
}

static bool count_boots(struct spy *spy, uint32_t reg, uint32_t *value)
{
    spy->counted += reg == MALI_MCU_CONTROL && *value == CSF_MCU_AUTO;
    return true;
}

TEST(a_kept_gpu_boots_once_and_its_ring_wraps)
{
    struct rig rig;

    rig_open_csf(&rig, NULL);
    rig.config.keep_gpu = true;
    rig.spy.filter_write = count_boots;
    script_workload(&rig.script, STEPS);
    rig_ready(&rig);
    for (unsigned run = 0; run < 20; run++)
        assert_runs(&rig);
    assert_int_equal(rig.spy.counted, 1);
    assert_int_equal(rig.spy.starts, 20 * JOBS);
    rig_close(&rig);
}

TEST(every_timing_gives_the_answer_at_the_first_attempt)
{
    for (unsigned seed = 1; seed <= 40; seed++) {
        struct cody_error settings;
        struct rig rig;

        cody_error_set(&settings, "seed=%u,slow=%u", seed, 1 + seed % 4 * 10);
        ready(&rig, settings.text);
        assert_runs(&rig);
        assert_int_equal(cody_replay_report(rig.replay)->attempts, 1);
        rig_close(&rig);
    }
}

TEST(a_fault_is_retried_and_a_lasting_one_is_reported)
{
    static const struct {
        const char *once, *lasting;
        enum cody_status status;
        const char *words;
    } faults[] = {
        {"hang@2", "hang", CODY_JOB_TIMEOUT, "of 6 has status 0x0"},
        {"lost-irq@2", "lost-irq", CODY_JOB_TIMEOUT, "of 6 has status 0x0"},
        {"offline@2", "offline", CODY_JOB_FAULT, "has status 0x41"},
        {"bad-pte@2", "bad-pte", CODY_JOB_FAULT, "MMU fault"},
    };

    for (unsigned i = 0; i < CODY_COUNT(faults); i++) {
        struct rig rig;

        ready(&rig, faults[i].once);
        assert_runs(&rig);
        assert_int_equal(cody_replay_report(rig.replay)->attempts, 2);
        spy_configure(&rig.spy, faults[i].lasting);
        assert_status(cody_replay_run(rig.replay), faults[i].status);
        rig_assert_says(&rig, faults[i].words);
        assert_int_equal(spy_count_dirty(&rig.spy), 2);
        rig_close(&rig);
    }
}

TEST(the_firmware_s_own_watchdog_ends_a_job_too)
{
    struct rig rig;

    rig_open_csf(&rig, "hang");
    rig.config.job_timeout_us = 0;
    rig.config.attempts = 1;
    script_workload(&rig.script, 1);
    rig_ready(&rig);
    assert_status(cody_replay_run(rig.replay), CODY_JOB_FAULT);
    assert_true(spy_now_us(&rig.spy) < CODY_DEFAULT_JOB_TIMEOUT_US);
    rig_close(&rig);
}

TEST(a_run_yields_at_any_moment_and_resumes_from_its_checkpoint)
{
    struct rig rig;
    unsigned resumed = 0;

    rig_open_csf(&rig, NULL);
    rig.config.checkpoint_jobs = 2;
    script_workload(&rig.script, STEPS);
    rig_ready(&rig);
    uint64_t start = spy_now_us(&rig.spy);

    assert_runs(&rig);
    for (uint64_t usual = spy_now_us(&rig.spy) - start, at = 1; at < usual; at += usual / 40) {
        rig.spy.yield_at_us = spy_now_us(&rig.spy) + at;
        enum cody_status status = cody_replay_run(rig.replay);

        rig.spy.yield_at_us = 0;
        assert_false(rig.spy.taken);
        assert_status(status == CODY_PREEMPTED ? cody_replay_resume(rig.replay) : status, CODY_OK);
        assert_true(rig_output_is_right(&rig, STEPS));
        resumed += cody_replay_report(rig.replay)->resumed_jobs > 0;
    }
    assert_true(resumed > 3);
    rig_close(&rig);
}

TEST(any_allocation_may_fail)
{
    assert_true(rig_fail_each_allocation(ready) > 15);
}

TEST(a_physical_gpu_gets_only_a_pinned_file)
{
    for (unsigned missing = 0; missing < 2; missing++) {
        struct rig rig;

        rig_open_csf(&rig, NULL);
        rig.spy.port.simulated = missing;
        rig.spy.port.firmware_size *= !missing;
        rig.spy.filter_write = count_boots;
        rig.config.allow_simulated = true;
        script_workload(&rig.script, 1);
        rig_ready(&rig);
        assert_status(cody_replay_run(rig.replay), CODY_OTHER_FIRMWARE);
        assert_int_equal(rig.spy.counted, 0);
        rig_close(&rig);
    }
}

static void give_debians_digest(const void *data, size_t size, uint8_t digest[CODY_DIGEST_SIZE])
{
    static const char hex[] = "43c3c36b914c031d88ae152fd89019d8f99ad41d9879fb5ab7496ed13f7b378b";

    (void)data, (void)size;
    for (size_t i = 0; i < CODY_DIGEST_SIZE; i++)
        digest[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
}

TEST(debians_file_is_pinned)
{
    struct rig rig;

    ready(&rig, NULL);
    rig.spy.port.simulated = false;
    rig.spy.host.crypto.sha256 = give_debians_digest;
    assert_runs(&rig);
    rig_close(&rig);
}

TEST(a_board_s_file_is_read_and_checked_when_its_gpu_is_opened)
{
    struct cody_gpu_identity board = cody_gpu_in_soc("rk3588", false);
    struct cody_gpu_identity simulated = cody_gpu_in_soc("rk3588", true);
    struct cody_gpu_identity other = cody_gpu_in_soc("rk3566", false);
    struct cody_buffer file = {0};
    struct cody_error error;

    setenv(CODY_FIRMWARE_VARIABLE, "/nowhere", true);
    assert_true(cody_firmware_read(&other, &file, &error));
    assert_false(cody_firmware_read(&simulated, &file, &error));
    assert_true(strstr(error.text, "/nowhere") && strstr(error.text, "firmware-misc-nonfree"));
    setenv(CODY_FIRMWARE_VARIABLE, "/proc/self/comm", true);
    assert_true(cody_firmware_read(&simulated, &file, &error) && file.size);
    cody_buffer_free(&file);
    assert_false(cody_firmware_read(&board, &file, &error));
    assert_non_null(strstr(error.text, "is not a version that this cody pins"));
    cody_buffer_free(&file);
    unsetenv(CODY_FIRMWARE_VARIABLE);
}

TEST(a_malformed_container_is_refused)
{
    static const struct {
        unsigned word;
        uint32_t value;
    } changes[] = {
        {0, 0},
        {1, 1 << 8}, /* the major version */
        {TABLE_END, 19},
        {TABLE_END, 22},
        {TABLE_END, 1 << 20},
        {TABLE_END, 4 * SECTION(2, ENTRY)}, /* without the shared section */
        {SECTION(0, ENTRY), 0},
        {SECTION(0, ENTRY), 20 << 8},
        {SECTION(0, ENTRY), 24 << 8 | 5}, /* an unknown type that is not optional */
        {SECTION(0, FLAGS), 1 << 6},
        {SECTION(0, START), 1},
        {SECTION(0, END), 0},
        {SECTION(0, END), 8 << 20},
        {SECTION(0, FILE_START), 1 << 20},
        {SECTION(0, FILE_END), 1 << 20},
        {SECTION(1, START), 0xfffff000},
        {SECTION(2, FLAGS), 3},
    };
    struct cody_csf_container container;
    struct rig rig;

    rig_open_csf(&rig, NULL);
    size_t size = rig.spy.port.firmware_size;
    uint32_t *file = cody_alloc(size, 1);

    assert_true(cody_csf_container_read(rig.spy.port.firmware, size, &container));
    assert_int_equal(container.count, 3);
    for (unsigned i = 0; i < CODY_COUNT(changes); i++) {
        memcpy(file, rig.spy.port.firmware, size);
        file[changes[i].word] = changes[i].value;
        if (cody_csf_container_read(file, size, &container))
            fail_msg("change %u was accepted", i);
    }
    memcpy(file, rig.spy.port.firmware, size);
    memcpy(&file[SECTION(1, START)], &file[SECTION(0, START)], 2 * sizeof(*file));
    assert_false(cody_csf_container_read(file, size, &container)); /* two overlap */
    free(file);
    rig_close(&rig);
}

/* What lying firmware would say in its control blocks, as the replayer gets to see them. */
static struct lie {
    uint32_t offset, value;
} lie;

static void invalidate_and_lie(void *context, const struct cody_dma *dma, size_t offset,
                               size_t size)
{
    const struct spy *spy = context;

    spy->real->invalidate(spy->real->context, dma, offset, size);
    if (!offset && size > CSF_CONTROL_END)
        memcpy(dma->cpu + lie.offset, &lie.value, sizeof(lie.value));
}

static bool count_doorbells(struct spy *spy, uint32_t reg, uint32_t *value)
{
    spy->counted += reg == CSF_DOORBELL(0) && *value;
    return true;
}

TEST(firmware_that_describes_an_unusable_interface_is_not_used)
{
    static const struct lie lies[] = {
        {CSF_GLOBAL_VERSION, 0},
        {CSF_GLOBAL_BLOCKS, CSF_SHARED_ADDRESS - 4},
        {CSF_GROUP_BLOCKS, CSF_SHARED_ADDRESS + 10 * CODY_PAGE_SIZE - 8},
        {CSF_STREAM_BLOCKS + 4, 0xfffffffc},
        {CSF_STREAM_BLOCKS, CSF_SHARED_ADDRESS + 2},
        {CSF_GROUP_SUSPEND_SIZE, CSF_SUSPEND_BUFFER_SIZE + 1},
        {CSF_GROUP_PROTECTED_SUSPEND_SIZE, ~0u},
        {CSF_STREAM_FEATURES, 0x7087f},
    };

    for (unsigned i = 0; i < CODY_COUNT(lies); i++) {
        struct rig rig;

        ready(&rig, NULL);
        lie = lies[i];
        struct cody_port honest = rig.spy.port;

        rig.spy.port.invalidate = invalidate_and_lie;
        rig.spy.filter_write = count_doorbells;
        assert_status(cody_replay_run(rig.replay), CODY_FIRMWARE_FAILED);
        assert_int_equal(rig.spy.counted, 0);
        rig.spy.port = honest;
        rig_close(&rig);
    }
}

static bool drop_start(struct spy *spy, uint32_t reg, uint32_t *value)
{
    (void)spy, (void)value;
    return reg != MALI_MCU_CONTROL;
}

static bool drop_doorbells(struct spy *spy, uint32_t reg, uint32_t *value)
{
    (void)spy, (void)value;
    return reg != CSF_DOORBELL(0);
}

TEST(silent_firmware_is_given_up_on)
{
    for (unsigned boots = 0; boots < 2; boots++) {
        struct rig rig;

        ready(&rig, NULL);
        rig.spy.filter_write = boots ? drop_doorbells : drop_start;
        assert_status(cody_replay_run(rig.replay), CODY_FIRMWARE_FAILED);
        assert_true(spy_now_us(&rig.spy) < 1100000);
        rig_close(&rig);
    }
}

TEST(a_recording_is_refused_by_the_other_family)
{
    struct rig rig, other;

    rig_open_csf(&rig, NULL);
    rig_open(&other, NULL);
    rig.script.gpu = other.script.gpu;
    script_workload(&rig.script, 1);
    assert_status(rig_load(&rig), CODY_OTHER_FAMILY);
    rig_assert_says(&rig, "record it again");
    rig.script.gpu.family = CODY_FAMILIES;
    assert_status(rig_load(&rig), CODY_NEWER_VERSION);
    rig_close(&rig);
    rig_close(&other);
}

/* Two jobs, as a dry run. */
static enum cody_status run_live(const char *settings, uint32_t *result)
{
    struct rig rig;

    rig_open_csf(&rig, settings);
    script_buffers(&rig.script);
    csf_upload_store(&rig.script, SCRIPT_OUTPUT, 1);
    for (unsigned job = 0; job < 2; job++) {
        csf_submit(&rig.script, csf_stream, sizeof(csf_stream));
        ACT(&rig.script, WAIT_IRQ, .value = CODY_IRQ_JOB);
    }
    return rig_run_live(&rig, result);
}

TEST(a_dry_run_hears_how_each_job_ended)
{
    uint32_t result = 0;

    assert_status(run_live(NULL, &result), CODY_OK);
    assert_int_equal(result, CODY_IRQ_JOB);
    assert_status(run_live("hang@2", &result), CODY_MISMATCH);
    assert_int_equal(result, 0);
    assert_status(run_live("offline@2", &result), CODY_MISMATCH);
    assert_int_equal(result, CODY_IRQ_GPU);
    assert_status(run_live("bad-pte@2", &result), CODY_MISMATCH);
    assert_int_equal(result, CODY_IRQ_MMU);
    assert_status(run_live("stray@1", &result), CODY_STRAY_ACCESS);
    assert_status(run_live("stray@2", &result), CODY_STRAY_ACCESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_boots_the_firmware_and_takes_exactly_the_memory_that_was_stated),
        cmocka_unit_test(a_kept_gpu_boots_once_and_its_ring_wraps),
        cmocka_unit_test(every_timing_gives_the_answer_at_the_first_attempt),
        cmocka_unit_test(a_fault_is_retried_and_a_lasting_one_is_reported),
        cmocka_unit_test(the_firmware_s_own_watchdog_ends_a_job_too),
        cmocka_unit_test(a_run_yields_at_any_moment_and_resumes_from_its_checkpoint),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_physical_gpu_gets_only_a_pinned_file),
        cmocka_unit_test(debians_file_is_pinned),
        cmocka_unit_test(a_board_s_file_is_read_and_checked_when_its_gpu_is_opened),
        cmocka_unit_test(a_malformed_container_is_refused),
        cmocka_unit_test(firmware_that_describes_an_unusable_interface_is_not_used),
        cmocka_unit_test(silent_firmware_is_given_up_on),
        cmocka_unit_test(a_recording_is_refused_by_the_other_family),
        cmocka_unit_test(a_dry_run_hears_how_each_job_ended),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
