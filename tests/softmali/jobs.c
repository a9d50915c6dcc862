/* Jobs that fail, stall, are stopped or meet an injected fault, seen through the registers. */
#include <string.h>

#include "softmali/device.h"
#include "softmali/valhall/instruction.h"
#include "tests/softmali/bench.h"

#define G57 "g57-mt8192"
#define RUN(bench, code) bench_run(bench, code, sizeof(code))
#define MMU_STATUS(bench) softgpu_read((bench)->gpu, AS_BASE + AS_FAULTSTATUS)

static const uint64_t store_seven[] = {ADD_IMMEDIATE(2, ZERO, 7), ADDRESS_OF(0, ZERO),
                                       STORE(2, 0) | END};
static const uint64_t endless[] = {ADD_IMMEDIATE(0, 0, 1), BRANCH_IF_ZERO(ZERO, -2)};

static struct bench *open_g57(const char *settings)
{
    return bench_open(G57, SOFTGPU_FULL, settings);
}

TEST(an_unknown_instruction_faults_by_name_and_only_if_reached)
{
    struct bench *bench = open_g57("");
    const uint64_t texture[] = {WORD(0x125, 0) | END}, unknown[] = {WORD(0x1ee, 0) | END};
    const uint64_t skipped[] = {BRANCH_IF_ZERO(ZERO, 1), WORD(0x125, 0), NOP | END};
    const uint64_t unended[] = {NOP}, astray[] = {BRANCH_IF_ZERO(ZERO, -9)};

    assert_int_equal(RUN(bench, texture), EXCEPTION_INVALID_ENCODING);
    bench_assert_fault(bench, "TEX_FETCH");
    assert_int_equal(bench->pages[BENCH_JOB][0], EXCEPTION_INVALID_ENCODING);
    assert_int_equal(RUN(bench, unknown), EXCEPTION_INVALID_ENCODING);
    bench_assert_fault(bench, "opcode 0x1ee");
    assert_int_equal(RUN(bench, unended), EXCEPTION_INVALID_ENCODING);
    assert_int_equal(RUN(bench, astray), EXCEPTION_INVALID_PC);
    assert_int_equal(RUN(bench, skipped), EXCEPTION_DONE);
    bench_close(bench);
}

TEST(an_unknown_descriptor_faults_by_name)
{
    static const struct {
        unsigned word;
        uint32_t value, status;
        const char *cause;
    } cases[] = {
        {BENCH_JOB_TYPE, 9 << 1, EXCEPTION_JOB_CONFIG, "fragment"},
        {BENCH_PROGRAM, 0x38, EXCEPTION_DATA_INVALID, "Shader Program"},
        {BENCH_PROGRAM, 0x80000018, EXCEPTION_INVALID_ENCODING, "was not given"},
        {8, 1023, EXCEPTION_DATA_INVALID, "workgroup of 1024"},
    };
    const uint64_t uses_r20[] = {ADD_IMMEDIATE(20, ZERO, 1) | END};
    struct bench *bench = open_g57("");

    for (unsigned i = 0; i < SOFTGPU_COUNT(cases); i++) {
        bench_job(bench, uses_r20, sizeof(uses_r20), 1, 1);
        bench->pages[BENCH_JOB][cases[i].word] = cases[i].value;
        bench_start(bench, BENCH_FLUSHES);
        assert_int_equal(bench_wait(bench), cases[i].status);
        bench_assert_fault(bench, cases[i].cause);
    }
    bench_close(bench);
}

TEST(a_lifted_limit_on_workgroups_adds_no_thread_storage)
{
    const uint64_t code[] = {NOP | END};
    struct softmali_profile small = *(const struct softmali_profile *)softmali_profile_find(G57);
    struct bench *bench = open_g57("workgroup=1024");

    small.max_threads = 512;
    softmali_of(bench->gpu)->profile = &small;
    bench_job(bench, code, sizeof(code), 1024, 1);
    bench_start(bench, BENCH_FLUSHES);
    assert_int_equal(bench_wait(bench), EXCEPTION_DONE);
    bench_job(bench, code, sizeof(code), 1024, 1);
    bench->pages[BENCH_JOB][BENCH_STORAGE + 2] = BENCH_ADDRESS(BENCH_DATA) >> 8;
    bench_start(bench, BENCH_FLUSHES);
    assert_int_equal(bench_wait(bench), EXCEPTION_DATA_INVALID);
    bench_assert_fault(bench, "overruns a core's thread storage");
    bench_close(bench);
}

TEST(registers_start_as_garbage)
{
    const uint64_t code[] = {ADDRESS_OF(0, ZERO), STORE(9, 0) | END};
    struct bench *bench = open_g57("");

    assert_int_equal(RUN(bench, code), EXCEPTION_DONE);
    uint32_t first = bench->pages[BENCH_DATA][0];

    assert_int_equal(RUN(bench, code), EXCEPTION_DONE);
    assert_int_not_equal(first, 0);
    assert_int_not_equal(first, bench->pages[BENCH_DATA][0]);
    bench_close(bench);
}

/* Every thread stores its id in one word, so the last workgroup to run leaves its mark. */
TEST(workgroups_do_not_run_in_order)
{
    const uint64_t code[] = {ADDRESS_OF(0, ZERO), STORE(60, 0) | END};
    struct bench *bench = open_g57("");
    uint64_t last_groups = 0;

    for (unsigned run = 0; run < 8; run++) {
        bench_job(bench, code, sizeof(code), 64, 64);
        bench_start(bench, BENCH_FLUSHES);
        assert_int_equal(bench_wait(bench), EXCEPTION_DONE);
        last_groups |= 1ull << bench->pages[BENCH_DATA][0] / 64;
    }
    assert_true(__builtin_popcountll(last_groups) > 4);
    bench_close(bench);
}

TEST(a_page_fault_stalls_the_job_until_that_range_is_flushed)
{
    struct bench *bench = open_g57("");

    bench_map(bench, BENCH_DATA, 0);
    assert_int_equal(RUN(bench, store_seven), EXCEPTION_ACTIVE);
    assert_int_equal(MMU_STATUS(bench) & 0x3ff, SOFTGPU_WRITE << 8 | (EXCEPTION_TRANSLATION_0 + 3));
    assert_int_equal(softgpu_read(bench->gpu, AS_BASE + AS_FAULTADDRESS_LO),
                     BENCH_ADDRESS(BENCH_DATA));
    bench_map(bench, BENCH_DATA, BENCH_READ_WRITE);
    bench_flush(bench, BENCH_JOB);
    assert_int_equal(bench_wait(bench), EXCEPTION_ACTIVE);
    bench_flush(bench, BENCH_DATA);
    assert_int_equal(bench_wait(bench), EXCEPTION_DONE);
    assert_int_equal(bench->pages[BENCH_DATA][0], 7);
    bench_close(bench);
}

TEST(entries_are_held_to_their_rights_type_and_width)
{
    static const struct {
        enum bench_page page;
        uint64_t rights;
        uint32_t status;
    } cases[] = {
        {BENCH_DATA, 0x41, SOFTGPU_WRITE << 8 | EXCEPTION_PERMISSION},
        {BENCH_CODE, BENCH_READ_WRITE | 3ull << 53, SOFTGPU_EXECUTE << 8 | EXCEPTION_PERMISSION},
        {BENCH_JOB, BENCH_READ_WRITE | 2, SOFTGPU_READ << 8 | (EXCEPTION_TRANSLATION_0 + 3)},
        {BENCH_JOB, BENCH_READ_WRITE | 1ull << 40,
         SOFTGPU_READ << 8 | (EXCEPTION_ADDRESS_SIZE_0 + 3)},
    };

    for (unsigned i = 0; i < SOFTGPU_COUNT(cases); i++) {
        struct bench *bench = open_g57("");

        bench_map(bench, cases[i].page, cases[i].rights);
        assert_int_equal(RUN(bench, store_seven), EXCEPTION_ACTIVE);
        assert_int_equal(MMU_STATUS(bench) & 0x3ff, cases[i].status);
        assert_int_equal(bench->pages[BENCH_DATA][0], 0);
        bench_close(bench);
    }
}

TEST(unmapping_kills_a_stalled_job_and_a_g57_then_needs_a_reset)
{
    struct bench *bench = open_g57("");

    bench_map(bench, BENCH_DATA, 0);
    assert_int_equal(RUN(bench, store_seven), EXCEPTION_ACTIVE);
    softgpu_write(bench->gpu, MMU_IRQ_BASE + IRQ_CLEAR, ~0u);
    softgpu_write(bench->gpu, AS_BASE + AS_TRANSTAB_LO, 0);
    softgpu_write(bench->gpu, AS_BASE + AS_COMMAND, 1);
    assert_int_equal(bench_wait(bench), EXCEPTION_JOB_BUS);
    bench_map(bench, BENCH_DATA, BENCH_READ_WRITE);
    softgpu_write(bench->gpu, AS_BASE + AS_TRANSTAB_LO, 7);
    softgpu_write(bench->gpu, AS_BASE + AS_COMMAND, 1);
    assert_int_equal(RUN(bench, store_seven), EXCEPTION_ACTIVE);
    bench_boot(bench);
    assert_int_equal(RUN(bench, store_seven), EXCEPTION_DONE);
    bench_close(bench);
}

TEST(errata_need_their_settings)
{
    struct bench *g57 = open_g57(""), *amlogic = bench_open("g52-a311d", SOFTGPU_TIMING, "");

    softgpu_write(g57->gpu, SHADER_CONFIG, 0);
    assert_int_equal(RUN(g57, store_seven), EXCEPTION_JOB_CONFIG);
    softgpu_write(amlogic->gpu, PWR_OVERRIDE1, 0x200fff);
    assert_int_equal(RUN(amlogic, store_seven), EXCEPTION_JOB_POWER);
    softgpu_write(amlogic->gpu, PWR_KEY, 0x2968a819);
    softgpu_write(amlogic->gpu, PWR_OVERRIDE1, 0x200fff);
    assert_int_equal(RUN(amlogic, store_seven), EXCEPTION_DONE);
    bench_close(g57);
    bench_close(amlogic);
}

TEST(an_endless_job_yields_to_a_stop_or_a_reset_within_a_millisecond)
{
    struct bench *bench = open_g57("");

    assert_int_equal(RUN(bench, endless), EXCEPTION_ACTIVE);
    softgpu_write(bench->gpu, BENCH_SLOT + JS_COMMAND, 3);
    uint64_t asked = softgpu_now(bench->gpu);

    assert_int_equal(bench_wait(bench), EXCEPTION_TERMINATED);
    assert_true(softgpu_now(bench->gpu) - asked < BENCH_MS);
    assert_int_equal(RUN(bench, endless), EXCEPTION_ACTIVE);
    softgpu_write(bench->gpu, GPU_COMMAND, 1);
    softgpu_advance(bench->gpu, BENCH_MS / 10, 0);
    assert_int_equal(softgpu_read(bench->gpu, GPU_IRQ_BASE), GPU_IRQ_RESET_COMPLETED);
    assert_true(softgpu_next_event(bench->gpu) == SOFTGPU_NEVER);
    bench_close(bench);
}

TEST(a_chain_runs_its_jobs_in_turn_and_a_soft_stop_parts_them)
{
    enum {
        SECOND = 256
    };
    const uint32_t write_nine[] = {
        [BENCH_JOB_TYPE] = 2 << 1, [8] = BENCH_ADDRESS(BENCH_DATA), [10] = 6, [12] = 9};
    struct bench *bench = open_g57("");

    for (unsigned stop = 0; stop < 2; stop++) {
        bench_job(bench, store_seven, sizeof(store_seven), 64, 20000);
        bench->pages[BENCH_JOB][BENCH_JOB_NEXT] = BENCH_ADDRESS(BENCH_JOB) + 4 * SECOND;
        memcpy(&bench->pages[BENCH_JOB][SECOND], write_nine, sizeof(write_nine));
        bench_start(bench, BENCH_FLUSHES);
        softgpu_advance(bench->gpu, BENCH_MS / 20, 0);
        softgpu_write(bench->gpu, BENCH_SLOT + JS_COMMAND, stop ? 2 : 0);
        assert_int_equal(bench_wait(bench), stop ? EXCEPTION_STOPPED : EXCEPTION_DONE);
        assert_int_equal(bench->pages[BENCH_DATA][0], stop ? 7 : 9);
    }
    assert_int_equal(softgpu_read(bench->gpu, BENCH_SLOT + JS_TAIL_LO),
                     BENCH_ADDRESS(BENCH_JOB) + 4 * SECOND);
    bench_close(bench);
}

TEST(a_stale_flush_id_skips_the_flush)
{
    const uint64_t copy[] = {LOAD_FOUR(4, ZERO), ADDRESS_OF(0, ZERO), STORE(5, 0) | END};
    const uint32_t config = 0x1300 | JS_CONFIG_FLUSH_REDUCTION, five = 5;
    struct bench *bench = open_g57("");
    uint32_t *data = bench->pages[BENCH_DATA], stale = softgpu_read(bench->gpu, LATEST_FLUSH_ID);

    for (unsigned run = 0; run < 3; run++) {
        bench_job(bench, copy, sizeof(copy), 1, 1);
        softgpu_write(bench->gpu, BENCH_SLOT + JS_FLUSH_ID_NEXT, run < 2 ? stale : 0);
        bench_start(bench, config);
        assert_int_equal(bench_wait(bench), EXCEPTION_DONE);
        assert_int_equal(data[0], run < 2 ? 0 : five);
        softgpu_memory_write(bench->gpu, (uint8_t *)&data[1], &five, sizeof(five));
    }
    bench_close(bench);
}

static uint64_t time_job(struct bench *bench, uint32_t groups)
{
    uint64_t start = softgpu_now(bench->gpu);

    bench_job(bench, store_seven, sizeof(store_seven), 100, groups);
    bench_start(bench, BENCH_FLUSHES);
    assert_int_equal(bench_wait(bench), EXCEPTION_DONE);
    return softgpu_now(bench->gpu) - start;
}

TEST(timing_mode_takes_the_stated_time_and_runs_nothing)
{
    struct bench *bench = bench_open(G57, SOFTGPU_TIMING, "slow=4@2");

    assert_in_range(time_job(bench, 1000), BENCH_MS, BENCH_MS * 6 / 5);
    assert_in_range(time_job(bench, 1000), 4 * BENCH_MS, 5 * BENCH_MS);
    bench_boot(bench);
    assert_in_range(time_job(bench, 1000), BENCH_MS, BENCH_MS * 6 / 5);
    assert_int_equal(bench->pages[BENCH_DATA][0], 0);
    bench_close(bench);
}

TEST(latencies_follow_the_seed)
{
    const char *const seeds[] = {"seed=1", "seed=1", "seed=2"};
    uint64_t times[3];

    for (unsigned i = 0; i < 3; i++) {
        struct bench *bench = open_g57(seeds[i]);

        times[i] = time_job(bench, 1);
        bench_close(bench);
    }
    assert_int_equal(times[0], times[1]);
    assert_int_not_equal(times[0], times[2]);
}

TEST(each_fault_strikes_the_chosen_job_once)
{
    static const struct {
        const char *setting, *cause;
        uint32_t status;
        unsigned lines;
    } cases[] = {
        {"hang@2", "hang", EXCEPTION_ACTIVE, 0},
        {"lost-irq@2", "interrupt", EXCEPTION_DONE, 0},
        {"offline@2", "cores 0x1 have no power", EXCEPTION_JOB_POWER, SOFTMALI_IRQ_JOB},
        {"bad-pte@2", "not mapped", EXCEPTION_ACTIVE, SOFTMALI_IRQ_MMU},
    };

    for (unsigned i = 0; i < SOFTGPU_COUNT(cases); i++) {
        struct bench *bench = open_g57(cases[i].setting);

        assert_int_equal(RUN(bench, store_seven), EXCEPTION_DONE);
        bench_job(bench, store_seven, sizeof(store_seven), 1, 1);
        bench_start(bench, BENCH_FLUSHES);
        softgpu_advance(bench->gpu, 100 * BENCH_MS, 0);
        assert_int_equal(softgpu_irq_lines(bench->gpu), cases[i].lines);
        assert_int_equal(bench_wait(bench), cases[i].status);
        bench_assert_fault(bench, cases[i].cause);
        bench_map(bench, BENCH_JOB, BENCH_READ_WRITE);
        bench_boot(bench);
        assert_int_equal(RUN(bench, store_seven), EXCEPTION_DONE);
        assert_int_equal(softgpu_counters(bench->gpu)->injected, 1);
        bench_close(bench);
    }
}

TEST(a_stray_access_shows_only_if_the_idle_gpu_is_fenced_off)
{
    struct bench *bench = open_g57("stray@1");

    assert_int_equal(RUN(bench, store_seven), EXCEPTION_DONE);
    bench_map(bench, BENCH_JOB, 0);
    softgpu_advance(bench->gpu, BENCH_MS, 0);
    assert_int_equal(softgpu_irq_lines(bench->gpu), 0);
    bench_flush(bench, BENCH_JOB);
    softgpu_advance(bench->gpu, 1, 0);
    assert_int_equal(softgpu_irq_lines(bench->gpu), SOFTMALI_IRQ_MMU);
    bench_assert_fault(bench, "while idle");
    bench_close(bench);
}

TEST(a_read_is_wrong_once_or_from_then_on)
{
    struct bench *bench = open_g57("wrong-read=0x1c@2, wrong-read=24^0xF0@3+");

    for (unsigned read = 1; read < 5; read++) {
        assert_int_equal(softgpu_read(bench->gpu, JS_PRESENT), read == 2 ? 6 : 7);
        assert_int_equal(softgpu_read(bench->gpu, AS_PRESENT), read >= 3 ? 0x0f : 0xff);
    }
    assert_null(softgpu_configure(bench->gpu, "no-faults"));
    assert_int_equal(softgpu_read(bench->gpu, AS_PRESENT), 0xff);
    bench_close(bench);
}

TEST(a_bad_setting_is_pointed_at_and_does_nothing)
{
    const char *const bad[] = {
        "hangs",  "hang@",     "hang@0",       "hang@1x",         "slow",
        "slow=0", "threads=0", "wrong-read=2", "seed=4294967296", "wrong-read=0x4000"};
    struct bench *bench = open_g57("");

    for (unsigned i = 0; i < SOFTGPU_COUNT(bad); i++)
        assert_ptr_equal(softgpu_configure(bench->gpu, bad[i]), bad[i]);
    assert_string_equal(softgpu_configure(bench->gpu, "seed=1,what,hang"), "what,hang");
    assert_int_equal(RUN(bench, store_seven), EXCEPTION_DONE);
    bench_close(bench);
}

TEST(lack_of_memory_at_any_point_fails_only_that_job)
{
    struct bench *bench = open_g57("");
    uint32_t status;
    int allowed = 0;

    do {
        bench->allocations_left = allowed++;
        status = RUN(bench, store_seven);
    } while (status == EXCEPTION_OUT_OF_MEMORY);
    assert_int_equal(status, EXCEPTION_DONE);
    assert_true(allowed > 3);
    bench_close(bench);
}

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state ^ *state >> 29;
}

/* Random instructions that the decoder accepts, around good addresses, and a few wrong words. */
TEST(random_shaders_and_descriptors_stay_within_their_memory)
{
    struct bench *bench = open_g57("");
    uint64_t random = 1;
    unsigned completed = 0;

    for (unsigned run = 0; run < 1500; run++) {
        uint64_t code[12] = {ADDRESS_OF(0, 60), ADDRESS_OF(2, ZERO), [11] = NOP | END};
        struct valhall_instruction parsed;

        for (unsigned i = 2; i < 11; i++)
            do
                code[i] = next_random(&random) & (i % 4 ? 0x01ffc7ffff070307 : 0x01ffffffffffffff);
            while (!softmali_valhall_parse(code[i], &parsed));
        bench_job(bench, code, sizeof(code), 1 + next_random(&random) % 200, 3);
        if (run % 3 == 0)
            bench->pages[BENCH_JOB][next_random(&random) % 128] ^= 1u << next_random(&random) % 32;
        bench_start(bench, BENCH_FLUSHES);
        softgpu_advance(bench->gpu, BENCH_MS / 10, 0);
        completed += softgpu_read(bench->gpu, BENCH_SLOT + JS_STATUS) == EXCEPTION_DONE;
        bench_boot(bench);
    }
    assert_in_range(completed, 300, 1400);
    for (unsigned page = BENCH_LEAF_TABLE + 1; page < BENCH_JOB; page++)
        for (unsigned i = 0; i < SOFTGPU_COUNT(bench->pages[page]); i++)
            assert_int_equal(bench->pages[page][i], 0);
    bench_close(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_instruction_faults_by_name_and_only_if_reached),
        cmocka_unit_test(an_unknown_descriptor_faults_by_name),
        cmocka_unit_test(a_lifted_limit_on_workgroups_adds_no_thread_storage),
        cmocka_unit_test(registers_start_as_garbage),
        cmocka_unit_test(workgroups_do_not_run_in_order),
        cmocka_unit_test(a_page_fault_stalls_the_job_until_that_range_is_flushed),
        cmocka_unit_test(entries_are_held_to_their_rights_type_and_width),
        cmocka_unit_test(unmapping_kills_a_stalled_job_and_a_g57_then_needs_a_reset),
        cmocka_unit_test(errata_need_their_settings),
        cmocka_unit_test(an_endless_job_yields_to_a_stop_or_a_reset_within_a_millisecond),
        cmocka_unit_test(a_chain_runs_its_jobs_in_turn_and_a_soft_stop_parts_them),
        cmocka_unit_test(a_stale_flush_id_skips_the_flush),
        cmocka_unit_test(timing_mode_takes_the_stated_time_and_runs_nothing),
        cmocka_unit_test(latencies_follow_the_seed),
        cmocka_unit_test(each_fault_strikes_the_chosen_job_once),
        cmocka_unit_test(a_stray_access_shows_only_if_the_idle_gpu_is_fenced_off),
        cmocka_unit_test(a_read_is_wrong_once_or_from_then_on),
        cmocka_unit_test(a_bad_setting_is_pointed_at_and_does_nothing),
        cmocka_unit_test(lack_of_memory_at_any_point_fails_only_that_job),
        cmocka_unit_test(random_shaders_and_descriptors_stay_within_their_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
