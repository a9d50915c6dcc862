/* The dispatcher, the MMU and the caches, and each step that a driver must not leave out. */
#include <string.h>

#include "tests/softv3d/bench.h"

#define DATA BENCH_ADDRESS(BENCH_DATA)
#define MORE_DATA BENCH_ADDRESS(BENCH_MORE_DATA)
#define UNMAPPED BENCH_ADDRESS(BENCH_PAGES)

/* A job that copies the word at one address to another. */
static struct bench *open_copy(uint32_t from, uint32_t to, const char *settings)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, settings);

    BENCH_WRITE_CODE(bench, NOP | LDUNIFRF(TMUA), NOP | LDTMU(3), MOVE(TMUD, A) | RF_A(3),
                     NOP | LDUNIFRF(TMUA), END);
    BENCH_WRITE_UNIFORMS(bench, from, to);
    bench->pages[BENCH_DATA][0] = 7;
    return bench;
}

static uint32_t take_hub_interrupts(struct bench *bench)
{
    uint32_t status = softgpu_read(bench->gpu, HUB_BASE + INTERRUPT_STATUS);

    softgpu_write(bench->gpu, HUB_BASE + INTERRUPT_CLEAR, status);
    return status;
}

/* Each lane stores its rf0 and rf2 at the place that an atomic gives it. */
#define STORE_IDS                                                                                  \
    NOP | LDUNIF, MOVE(TMUAU, R5), NOP | LDTMU(TO(R0)), SHIFT_LEFT(TO(R0), R0, B) | SMALL(3),      \
        MOVE(TMUD, A) | RF_A(0), MOVE(TMUD, A) | RF_A(2) | LDUNIF, ADD(TMUAU, R0, R5)

static struct bench *open_ids(const char *settings)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, settings);

    BENCH_WRITE_CODE(bench, STORE_IDS, END);
    BENCH_WRITE_UNIFORMS(bench, MORE_DATA, TMU_CONFIGURATION(8, 7), DATA, TMU_CONFIGURATION(15, 2));
    return bench;
}

TEST(every_invocation_runs_once_with_its_ids)
{
    static const uint32_t shapes[][4] = {
        {1, 37, 16, 6}, {3, 7, 5, 6}, {24, 21, 2, 6}, {65, 3, 1, 7}, {256, 2, 1, 8}};

    for (size_t i = 0; i < SOFTGPU_COUNT(shapes); i++) {
        uint32_t size = shapes[i][0], groups = shapes[i][1], bits = shapes[i][3];
        struct bench *bench = open_ids("");
        const uint32_t *ids = bench->pages[BENCH_DATA];
        bool seen[BENCH_WORDS / 2] = {0};

        bench_grid(bench, size, groups, shapes[i][2]);
        assert_true(bench_run(bench));
        assert_int_equal(bench->pages[BENCH_MORE_DATA][0], size * groups);
        for (uint32_t n = 0; n < size * groups; n++, ids += 2) {
            assert_in_range(ids[0], 0, groups - 1);
            assert_in_range(ids[1] >> (32 - bits), 0, size - 1);
            /* Mesa allocates shared memory for as many as there are workgroups. */
            assert_in_range(softgpu_bits(ids[1], 16, 16 - bits), 0, groups - 1);
            assert_false(seen[ids[0] * size + (ids[1] >> (32 - bits))]);
            seen[ids[0] * size + (ids[1] >> (32 - bits))] = true;
        }
        bench_close(bench);
    }
}

TEST(a_grid_has_three_axes_and_offsets)
{
    struct bench *bench = open_ids("");
    const uint32_t *ids = bench->pages[BENCH_DATA];

    bench_grid(bench, 1, 12, 12);
    memcpy(bench->cfg, (const uint32_t[]){2 << 16 | 10, 3 << 16 | 20, 2 << 16 | 30},
           3 * sizeof(uint32_t));
    assert_true(bench_run(bench));
    for (uint32_t n = 0; n < 12; n++, ids += 2) {
        assert_int_equal(ids[0], (10 + n % 2) | (20 + n / 2 % 3) << 16);
        assert_int_equal(ids[1], (30 + n / 6) | n << 16);
    }
    bench_close(bench);
}

TEST(idle_lanes_have_a_say_only_in_a_branch_of_every_lane)
{
    for (uint32_t voters = 0; voters <= OF_LIVE_LANES; voters += OF_LIVE_LANES) {
        struct bench *bench = open_ids("");

        BENCH_WRITE_CODE(bench, LANE_INDEX(TO(R0)),
                         SUBTRACT(NOWHERE, R0, B) | SMALL(5) | FLAGS(PUSH_N),
                         BRANCH(ALL_A, 7) | voters, NOP, NOP, NOP, STORE_IDS, END);
        bench_grid(bench, 5, 1, 1);
        assert_true(bench_run(bench));
        assert_int_equal(bench->pages[BENCH_MORE_DATA][0], voters ? 0 : 5);
        bench_close(bench);
    }
}

TEST(a_barrier_holds_the_whole_supergroup_whose_threads_have_different_indices)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    /* Each counts itself, and after the barrier stores the count by its thread's index. */
    BENCH_WRITE_CODE(bench, NOP | LDUNIFRF(3), MOVE(TMUAU, A) | RF_A(3), NOP | LDTMU(4), BARRIER,
                     MOVE(TMUA, A) | RF_A(3), THREAD_INDEX(TO(R0)) | LDTMU(4),
                     SHIFT_LEFT(TO(R0), R0, B) | SMALL(2), MOVE(TMUD, A) | RF_A(4) | LDUNIF,
                     ADD(TMUA, R0, R5), END);
    BENCH_WRITE_UNIFORMS(bench, MORE_DATA, TMU_CONFIGURATION(8, 7), DATA);
    bench_grid(bench, 64, 4, 4);
    assert_true(bench_run(bench));
    for (unsigned index = 0; index < 64; index++)
        assert_int_equal(bench->pages[BENCH_DATA][index], index < 32 && index % 2 == 0 ? 256 : 0);
    assert_int_equal(bench->counts.spilling_threads, 256);
    bench_close(bench);
}

TEST(the_counts_are_of_live_lanes)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");
    const uint64_t lanes = 3 * 20, batches = 3 * 2;

    BENCH_WRITE_CODE(bench, NOP | LDUNIFRF(3), MOVE(UNIFA, A) | RF_A(3), MOVE(TMUA, A) | RF_A(3),
                     FMULTIPLY(4, R0, R0) | LDTMU(5), MOVE(TMUD, R0),
                     MOVE(TMUA, A) | RF_A(3) | LDUNIFARF(6), END);
    BENCH_WRITE_UNIFORMS(bench, DATA);
    bench_grid(bench, 20, 3, 1);
    assert_true(bench_run(bench));
    assert_memory_equal(
        &bench->counts,
        (&(struct softgpu_counts){13 * lanes, lanes, 8 * lanes, 4 * lanes, 8 * batches, 0}),
        sizeof(bench->counts));
    bench_close(bench);
}

TEST(a_second_job_waits_in_the_queue_and_a_third_is_dropped)
{
    struct bench *bench = open_ids("");

    for (unsigned i = 0; i < 3; i++)
        bench_start(bench);
    bench_assert_fault(bench, "was written while a job was queued");
    assert_int_equal(softgpu_read(bench->gpu, CORE_CSD_STATUS), CSD_HAS_QUEUED | CSD_HAS_CURRENT);
    assert_true(bench_wait(bench));
    assert_true(bench_wait(bench));
    assert_false(bench_wait(bench));
    assert_int_equal(softgpu_read(bench->gpu, CORE_CSD_STATUS), 2 << CSD_COMPLETED_SHIFT);
    assert_int_equal(bench->pages[BENCH_MORE_DATA][0], 32);
    bench_close(bench);
}

TEST(a_long_job_shows_progress_and_a_reset_stops_it)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    BENCH_WRITE_CODE(bench, END);
    bench_grid(bench, 256, 60000, 1);
    bench_start(bench);
    softgpu_advance(bench->gpu, BENCH_MS / 10, 0);
    assert_in_range(softgpu_read(bench->gpu, CORE_CSD_CURRENT + 4 * CFG_BATCHES), 1,
                    bench->cfg[CFG_BATCHES] - 1);
    softgpu_power_cycle(bench->gpu);
    assert_true(softgpu_next_event(bench->gpu) == SOFTGPU_NEVER);
    assert_int_equal(softgpu_read(bench->gpu, CORE_CSD_STATUS), 0);
    assert_int_equal(softgpu_read(bench->gpu, HUB_MMU_CONTROL), 0);
    assert_int_equal(softgpu_read(bench->gpu, CORE_BASE + INTERRUPT_MASK_STATUS), UINT32_MAX);
    bench_close(bench);
}

TEST(the_hub_and_the_core_share_one_line)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    softgpu_write(bench->gpu, HUB_BASE + INTERRUPT_SET, HUB_OVER_CAP);
    assert_false(softgpu_irq_lines(bench->gpu));
    softgpu_write(bench->gpu, HUB_BASE + INTERRUPT_MASK_CLEAR, HUB_OVER_CAP);
    assert_int_equal(softgpu_irq_lines(bench->gpu), 1);
    assert_int_equal(take_hub_interrupts(bench), HUB_OVER_CAP);
    softgpu_write(bench->gpu, CORE_BASE + INTERRUPT_SET, CORE_CSD_DONE);
    assert_int_equal(softgpu_irq_lines(bench->gpu), 1);
    softgpu_write(bench->gpu, CORE_BASE + INTERRUPT_MASK_SET, CORE_CSD_DONE);
    assert_false(softgpu_irq_lines(bench->gpu));
    softgpu_write(bench->gpu, CORE_RENDERER_END, DATA);
    assert_int_equal(softgpu_read(bench->gpu, CORE_BASE + INTERRUPT_STATUS),
                     CORE_CSD_DONE | CORE_RENDERER_DONE);
    bench_assert_fault(bench, "a control list is not simulated");
    bench_close(bench);
}

TEST(a_stray_access_goes_to_the_scratch_page_and_the_job_ends_normally)
{
    struct bench *bench = open_copy(DATA, UNMAPPED + 8, "");

    assert_true(bench_run(bench));
    assert_int_equal(take_hub_interrupts(bench), HUB_INVALID_ENTRY);
    assert_int_equal(bench->pages[BENCH_SCRATCH][2], 7);
    assert_int_equal(softgpu_read(bench->gpu, HUB_MMU_VIOLATION), (UNMAPPED + 8) >> 3);
    bench_assert_fault(bench, "job at 0x22000: write to address 0x26008, which is not mapped");
    assert_int_equal(softgpu_read(bench->gpu, HUB_MMU_CONTROL),
                     BENCH_MMU_CONTROL | MMU_INVALID_SEEN);
    softgpu_write(bench->gpu, HUB_MMU_CONTROL, BENCH_MMU_CONTROL | MMU_INVALID_SEEN);
    assert_int_equal(softgpu_read(bench->gpu, HUB_MMU_CONTROL), BENCH_MMU_CONTROL);

    BENCH_WRITE_UNIFORMS(bench, 0xfffff008, MORE_DATA);
    assert_true(bench_run(bench));
    assert_int_equal(take_hub_interrupts(bench), HUB_INVALID_ENTRY);
    assert_int_equal(bench->pages[BENCH_MORE_DATA][0], 7);
    bench_close(bench);
}

TEST(a_page_that_is_not_writable_is_not_written)
{
    struct bench *bench = open_copy(DATA, DATA + 4, "");

    bench_map(bench, BENCH_DATA, ENTRY_VALID);
    assert_true(bench_run(bench));
    assert_int_equal(take_hub_interrupts(bench), HUB_WRITE_VIOLATION);
    assert_int_equal(bench->pages[BENCH_DATA][1], 0);
    assert_int_equal(bench->pages[BENCH_SCRATCH][1], 7);
    bench_close(bench);
}

TEST(the_bypass_range_reaches_physical_memory_and_the_cap_stops_an_access)
{
    struct bench *bench = open_copy(DATA, 16, "");

    softgpu_write(bench->gpu, HUB_MMU_BYPASS_END, SOFTGPU_PAGE_SIZE);
    assert_true(bench_run(bench));
    assert_int_equal(take_hub_interrupts(bench), 0);
    assert_int_equal(bench->pages[BENCH_TABLE][4], 7);

    softgpu_write(bench->gpu, HUB_MMU_CAP, MMU_ADDRESS_ENABLE);
    BENCH_WRITE_UNIFORMS(bench, DATA, 1 << 20);
    assert_true(bench_run(bench));
    assert_int_equal(take_hub_interrupts(bench), HUB_OVER_CAP);
    bench_close(bench);
}

TEST(a_stream_of_uniforms_fetches_one_word_ahead)
{
    for (uint32_t before_end = 4; before_end <= 8; before_end += 4) {
        struct bench *bench = bench_open(SOFTGPU_FULL, "");

        BENCH_WRITE_CODE(bench, NOP | LDUNIFRF(UNIFA), NOP, NOP, NOP, NOP | LDUNIFARF(3),
                         NOP | LDUNIFARF(3), END);
        BENCH_WRITE_UNIFORMS(bench, UNMAPPED - before_end - 4);
        assert_true(bench_run(bench));
        assert_int_equal(take_hub_interrupts(bench), before_end == 4 ? HUB_INVALID_ENTRY : 0);
        BENCH_WRITE_CODE(bench, NOP | LDUNIF, NOP | LDUNIF, END);
        bench->cfg[CFG_UNIFORMS] = UNMAPPED - before_end - 4;
        assert_true(bench_run(bench));
        assert_int_equal(take_hub_interrupts(bench), before_end == 4 ? HUB_INVALID_ENTRY : 0);
        bench_close(bench);
    }
}

TEST(a_job_does_not_see_its_stores_in_its_uniforms)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    BENCH_WRITE_CODE(bench, MOVE(TMUD, B) | SMALL(9), NOP | LDUNIFRF(TMUA), NOP | LDUNIFRF(TMUD),
                     NOP | LDUNIFRF(TMUA), END);
    BENCH_WRITE_UNIFORMS(bench, BENCH_ADDRESS(BENCH_UNIFORMS) + 4, 5, DATA);
    assert_true(bench_run(bench));
    assert_int_equal(bench->pages[BENCH_UNIFORMS][1], 9);
    assert_int_equal(bench->pages[BENCH_DATA][0], 5);
    bench_close(bench);
}

TEST(code_that_is_not_mapped_faults_and_hangs)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    BENCH_WRITE_CODE(bench, BRANCH(ALWAYS, 0x10000), NOP, NOP, NOP);
    assert_false(bench_run(bench));
    assert_int_equal(take_hub_interrupts(bench), HUB_INVALID_ENTRY);
    bench_assert_fault(bench, "instruction fetch from address 0xa2020, which is not mapped");
    bench_close(bench);
}

static bool strays(struct bench *bench)
{
    assert_true(bench_run(bench));
    return take_hub_interrupts(bench);
}

TEST(the_tlb_keeps_hits_and_misses_until_its_cache_is_flushed_and_it_is_then_cleared)
{
    for (int was_mapped = 0; was_mapped < 2; was_mapped++) {
        struct bench *bench = open_copy(DATA, MORE_DATA, "");

        bench_map(bench, BENCH_DATA, was_mapped ? BENCH_READ_WRITE : 0);
        assert_int_equal(strays(bench), !was_mapped);
        bench_map(bench, BENCH_DATA, was_mapped ? 0 : BENCH_READ_WRITE);
        assert_int_equal(strays(bench), !was_mapped);
        /* A clear that does not wait for the flush is too early. */
        softgpu_write(bench->gpu, HUB_MMUC_CONTROL, MMUC_ENABLE | MMUC_FLUSH);
        bench_command(bench, HUB_MMU_CONTROL, BENCH_MMU_CONTROL | MMU_CLEAR_TLB, MMU_CLEARING_TLB);
        assert_int_equal(strays(bench), !was_mapped);
        bench_flush_mmu(bench);
        assert_int_equal(strays(bench), was_mapped);
        bench_close(bench);
    }
}

TEST(the_gpu_misses_the_cpus_writes_until_the_l2t_and_every_slice_cache_are_invalidated)
{
    static const uint32_t steps[][3] = {
        {0, 0, 7},
        {L2T_START, 0, 7},
        {0, BENCH_SLICES, 7},
        {L2T_START | L2T_CLEAN, BENCH_SLICES, 7},
        {L2T_START, BENCH_SLICES & ~SLICE_INSTRUCTIONS, 7},
        {L2T_START, BENCH_SLICES & ~SLICE_UNIFORMS, 7},
        {L2T_START, BENCH_SLICES & ~SLICE_TMU_DATA, 7},
        {L2T_START, BENCH_SLICES, 8},
    };

    for (size_t i = 0; i < SOFTGPU_COUNT(steps); i++) {
        struct bench *bench = open_copy(DATA, MORE_DATA, "");

        assert_true(bench_run(bench));
        softgpu_memory_write(bench->gpu, (uint8_t *)bench->pages[BENCH_DATA], &(uint32_t){8}, 4);
        /* As Linux does, it starts the job without waiting for the flush. */
        softgpu_write(bench->gpu, CORE_L2T_CONTROL, steps[i][0]);
        softgpu_write(bench->gpu, CORE_SLICE_CONTROL, steps[i][1]);
        assert_true(bench_run(bench));
        assert_int_equal(bench->pages[BENCH_MORE_DATA][0], steps[i][2]);
        bench_close(bench);
    }
}

static bool sees_store(struct bench *bench)
{
    uint32_t word = 0;

    softgpu_memory_read(bench->gpu, &word, (uint8_t *)bench->pages[BENCH_MORE_DATA], sizeof(word));
    return word == 7;
}

TEST(the_cpu_misses_the_gpus_stores_until_the_combiner_is_drained_and_the_l2t_then_cleaned)
{
    struct bench *bench = open_copy(DATA, MORE_DATA, "");

    assert_true(bench_run(bench));
    assert_false(sees_store(bench));
    softgpu_write(bench->gpu, CORE_L2T_CONTROL, L2T_DRAIN_COMBINER);
    bench_command(bench, CORE_L2T_CONTROL, L2T_START | L2T_CLEAN, L2T_START);
    assert_false(sees_store(bench));
    bench_command(bench, CORE_L2T_CONTROL, L2T_START | L2T_CLEAR, L2T_START);
    assert_false(sees_store(bench));
    softgpu_write(bench->gpu, CORE_L2T_LAST, 0);
    bench_command(bench, CORE_L2T_CONTROL, L2T_START | L2T_CLEAN, L2T_START);
    assert_false(sees_store(bench));
    bench_assert_fault(bench, "a flush of the L2T did nothing");
    softgpu_write(bench->gpu, CORE_L2T_LAST, UINT32_MAX);
    bench_command(bench, CORE_L2T_CONTROL, L2T_START | L2T_CLEAN, L2T_START);
    assert_true(sees_store(bench));
    bench_close(bench);
}

TEST(timing_mode_runs_no_shader)
{
    struct bench *bench = bench_open(SOFTGPU_TIMING, "");

    assert_false(strays(bench));
    bench->cfg[CFG_CODE] = UNMAPPED;
    assert_true(strays(bench));
    bench_close(bench);
}

TEST(injected_faults)
{
    struct bench *bench = open_ids("hang@1,lost-irq@2,lost-group@3,stray@4,bad-pte@5");
    const uint32_t *count = bench->pages[BENCH_MORE_DATA];

    bench_grid(bench, 10, 3, 3);
    assert_false(bench_run(bench));
    assert_int_equal(softgpu_read(bench->gpu, CORE_CSD_STATUS), CSD_HAS_CURRENT);
    softgpu_power_cycle(bench->gpu);
    bench_boot(bench);
    assert_false(bench_run(bench));
    assert_int_equal(*count, 30);
    assert_true(bench_run(bench));
    assert_int_equal(*count, 50);

    assert_false(strays(bench));
    bench_map(bench, BENCH_UNIFORMS, 0);
    bench_flush_mmu(bench);
    softgpu_advance(bench->gpu, 1, 0);
    assert_int_equal(take_hub_interrupts(bench), HUB_INVALID_ENTRY);
    bench_assert_fault(bench, "while idle: read of address 0x23000");

    bench_map(bench, BENCH_UNIFORMS, BENCH_READ_WRITE);
    bench_flush_mmu(bench);
    bench_run(bench);
    assert_int_equal(take_hub_interrupts(bench), HUB_INVALID_ENTRY);
    bench_assert_fault(bench, "job at 0x22000: read of address 0x23000");
    assert_int_equal(softgpu_counters(bench->gpu)->injected, 5);
    bench_close(bench);
}

TEST(settings_that_only_a_mali_has_are_refused)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "wrong-read=0x4900^8");

    assert_int_equal(softgpu_read(bench->gpu, CORE_CSD_STATUS), 8);
    assert_string_equal(softgpu_configure(bench->gpu, "seed=1,offline@2"), "offline@2");
    assert_non_null(softgpu_configure(bench->gpu, "legacy-tables"));
    assert_non_null(softgpu_configure(bench->gpu, "workgroup=512"));
    bench_close(bench);
}

TEST(a_job_for_which_there_is_no_memory_hangs_and_says_so)
{
    bool ends = false;

    for (int allowed = 0; !ends; allowed++) {
        struct bench *bench = open_ids("");

        bench_grid(bench, 16, 8, 1);
        bench->allocations_left = allowed;
        ends = bench_run(bench);
        bench_assert_fault(bench, ends ? "" : "the simulator has no memory");
        assert_true(allowed || !ends);
        bench_close(bench);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_invocation_runs_once_with_its_ids),
        cmocka_unit_test(a_grid_has_three_axes_and_offsets),
        cmocka_unit_test(idle_lanes_have_a_say_only_in_a_branch_of_every_lane),
        cmocka_unit_test(a_barrier_holds_the_whole_supergroup_whose_threads_have_different_indices),
        cmocka_unit_test(the_counts_are_of_live_lanes),
        cmocka_unit_test(a_second_job_waits_in_the_queue_and_a_third_is_dropped),
        cmocka_unit_test(a_long_job_shows_progress_and_a_reset_stops_it),
        cmocka_unit_test(the_hub_and_the_core_share_one_line),
        cmocka_unit_test(a_stray_access_goes_to_the_scratch_page_and_the_job_ends_normally),
        cmocka_unit_test(a_page_that_is_not_writable_is_not_written),
        cmocka_unit_test(the_bypass_range_reaches_physical_memory_and_the_cap_stops_an_access),
        cmocka_unit_test(a_stream_of_uniforms_fetches_one_word_ahead),
        cmocka_unit_test(a_job_does_not_see_its_stores_in_its_uniforms),
        cmocka_unit_test(code_that_is_not_mapped_faults_and_hangs),
        cmocka_unit_test(
            the_tlb_keeps_hits_and_misses_until_its_cache_is_flushed_and_it_is_then_cleared),
        cmocka_unit_test(
            the_gpu_misses_the_cpus_writes_until_the_l2t_and_every_slice_cache_are_invalidated),
        cmocka_unit_test(
            the_cpu_misses_the_gpus_stores_until_the_combiner_is_drained_and_the_l2t_then_cleaned),
        cmocka_unit_test(timing_mode_runs_no_shader),
        cmocka_unit_test(injected_faults),
        cmocka_unit_test(settings_that_only_a_mali_has_are_refused),
        cmocka_unit_test(a_job_for_which_there_is_no_memory_hangs_and_says_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
