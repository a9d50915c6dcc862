/* Each rule about instructions: code that breaks it hangs, and the nearest that keeps it runs. */
#include <string.h>

#include "tests/softv3d/bench.h"

#define MOST 12u

struct rule {
    const char *fault;
    uint64_t breaks[MOST], keeps[MOST]; /* END follows both */
};

#define POINT_UNIFA MOVE(UNIFA, A) | RF_A(1)
#define LOAD MOVE(TMUA, A) | RF_A(1)
#define LOAD_FOUR MOVE(TMUC, B) | SMALL(-4), LOAD
#define RESULT (NOP | LDTMU(3))
#define FOUR_RESULTS RESULT, RESULT, RESULT, RESULT
#define LAST_SWITCH NOP | THRSW, NOP | THRSW, NOP

/* clang-format off */
static const struct rule rules[] = {
    {"is not a valid encoding", {NOP | SIGNAL(26)}, {NOP}},
    {"is not a valid encoding", {NOP | FLAGS(0x10)}, {NOP}},
    {"is not a valid encoding", {MOVE(3, B) | SIGNAL(15) | 48}, {MOVE(3, B) | SIGNAL(15) | 47}},
    {"is not a valid encoding", {BRANCH(1, 0)}, {BRANCH(ALWAYS, 0), NOP, NOP, NOP}},
    {"(stvpm) is not simulated", {ON_ADD(248, 0, R0, R0)}, {NOP}},
    {"(a texture or an image) is not simulated", {MOVE(TMUS, R0)}, {NOP}},
    {"(a signal for graphics) is not simulated", {NOP | SIGNAL(8)}, {NOP}},
    {"(its destination) is not simulated", {MOVE(SYNCB, R0)}, {BARRIER}},
    {"one of four threads", {MOVE(32, R0)}, {MOVE(31, R0)}},
    {"one of four threads", {MOVE(3, A) | RF_A(32)}, {MOVE(3, R0) | RF_A(32)}},
    {"one of four threads", {MOVE(3, B) | RF_B(32)}, {MOVE(3, B) | SIGNAL(15) | 32}},
    {"one of four threads", {NOP | LDUNIFRF(32)}, {NOP | LDUNIFRF(31)}},
    {"branches in a delay slot", {BRANCH(ALWAYS, 0), NOP, NOP, BRANCH(ALWAYS, 0)},
     {BRANCH(ALWAYS, 0), NOP, NOP, NOP, BRANCH(ALWAYS, 0), NOP, NOP, NOP}},
    {"branches in a delay slot", {NOP | THRSW, NOP, BRANCH(ALWAYS, 0)},
     {SWITCH, BRANCH(ALWAYS, 0), NOP, NOP, NOP}},
    {"in a branch's delay slot", {BRANCH(ALWAYS, 0), NOP, NOP, SWITCH},
     {BRANCH(ALWAYS, 0), NOP, NOP, NOP, SWITCH}},
    {"in another switch's delay slot", {NOP | THRSW, NOP, SWITCH}, {SWITCH, SWITCH}},
    {"after the thread's end", {LAST_SWITCH, LAST_SWITCH}, {LAST_SWITCH, SWITCH}},
    {"register file at the thread's end", {LAST_SWITCH, MOVE(3, R0) | THRSW, NOP, NOP},
     {LAST_SWITCH, MOVE(TO(R1), R0) | THRSW, NOP, NOP}},
    {"register file at the thread's end", {LAST_SWITCH, NOP | THRSW, NOP, MOVE(3, R0)},
     {NOP | THRSW, NOP | THRSW, MOVE(3, R0), SWITCH}},
    {"in a thread's last instruction", {LAST_SWITCH, NOP | THRSW, NOP, TMU_WAIT},
     {LAST_SWITCH, NOP | THRSW, TMU_WAIT, NOP}},
    {"SFU in a thread switch's delay slot", {NOP | THRSW, MOVE(SFU_RECIP, R0), NOP},
     {MOVE(SFU_RECIP, R0) | THRSW, NOP, NOP}},
    {"before the SFU's result", {MOVE(SFU_RECIP, R0), MOVE(3, R4)},
     {MOVE(SFU_RECIP, R0), NOP, MOVE(3, R4)}},
    {"before the SFU's result", {MOVE(SFU_RECIP, R0), MOVE(TO(R4), R0)},
     {MOVE(SFU_RECIP, R0), NOP, MOVE(TO(R4), R0)}},
    {"before the SFU's result", {MOVE(SFU_RECIP, R0), MOVE(SFU_RECIP, R0)},
     {MOVE(SFU_RECIP, R0), NOP, MOVE(SFU_RECIP, R0)}},
    {"twice at once", {LOAD, LOAD | LDTMU(3), RESULT}, {LOAD, LOAD, RESULT, RESULT}},
    {"reads from unifa within three", {POINT_UNIFA, NOP, NOP, NOP | LDUNIFARF(3)},
     {POINT_UNIFA, NOP, NOP, NOP, NOP | LDUNIFARF(3)}},
    {"reads from unifa within three",
     {BRANCH(ALWAYS, 1), NOP, NOP, POINT_UNIFA, NOP, NOP, NOP, NOP | LDUNIFARF(3)},
     {BRANCH(ALWAYS, 0), NOP, NOP, POINT_UNIFA, NOP, NOP, NOP, NOP | LDUNIFARF(3)}},
    {"turn within three instructions", {POINT_UNIFA | THRSW, NOP, NOP}, {POINT_UNIFA, SWITCH}},
    {"needs a multop", {MULTOP(R0, R0), SWITCH, UMUL24(3, R0, R0)},
     {MULTOP(R0, R0) | THRSW, NOP, UMUL24(3, R0, R0)}},
    {"overflows the thread's part", {LOAD, LOAD_FOUR}, {LOAD_FOUR, FOUR_RESULTS}},
    {"overflows the thread's part",
     {MOVE(3, B) | SMALL(5), SUBTRACT(3, A, B) | RF_A(3) | SMALL(1) | FLAGS(PUSH_Z),
      BRANCH(ANY_NOT_A, -5), LOAD, NOP, NOP},
     {LOAD, LOAD, LOAD, LOAD, FOUR_RESULTS}},
    {"the result of no lookup", {RESULT}, {LOAD, RESULT}},
    {"left in the TMU's queues", {LOAD}, {LOAD, RESULT}},
    {"left in the TMU's queues", {MOVE(TMUD, R0)}, {MOVE(TMUD, R0), LOAD}},
    {"more or fewer words", {MOVE(TMUD, R0), LOAD_FOUR}, {MOVE(TMUD, R0), LOAD}},
    {"more than four words", {MOVE(TMUD, R0), MOVE(TMUD, R0), MOVE(TMUD, R0), MOVE(TMUD, R0), MOVE(TMUD, R0)},
     {MOVE(TMUD, R0), MOVE(TMUD, R0), MOVE(TMUD, R0), MOVE(TMUD, R0), LOAD_FOUR}},
    {"reserved operation", {MOVE(TMUC, B) | SMALL(-9), LOAD}, {MOVE(TMUC, B) | SMALL(7), LOAD}},
    {"a thread of its supergroup that has ended",
     {MOVE(NOWHERE, A) | MULTIPLY_TEST(PUSH_Z), BRANCH(ALL_A, 3), NOP, NOP, NOP, BARRIER},
     {MOVE(NOWHERE, A) | MULTIPLY_TEST(PUSH_Z), BRANCH(ALL_A, 0), NOP, NOP, NOP, BARRIER}},
};
/* clang-format on */

/* Runs it as a supergroup of two workgroups, with the data's address in rf1. */
static void check(const uint64_t *body, const char *fault)
{
    static const uint64_t end[] = {END};
    struct bench *bench = bench_open(SOFTGPU_FULL, "");
    uint64_t code[1 + MOST + SOFTGPU_COUNT(end)] = {NOP | LDUNIFRF(1)};
    unsigned count = 1;

    while (count <= MOST && *body)
        code[count++] = *body++;
    memcpy(code + count, end, sizeof(end));
    bench_write_code(bench, code, sizeof(code));
    BENCH_WRITE_UNIFORMS(bench, BENCH_ADDRESS(BENCH_DATA));
    bench_grid(bench, 16, 2, 2);
    bench->cfg[CFG_CODE] |= CODE_FOUR_THREADS;
    bool ends = bench_run(bench);

    bench_assert_fault(bench, fault);
    assert_int_equal(ends, !*fault);
    bench_close(bench);
}

TEST(code_that_breaks_a_rule_hangs_and_the_fault_names_it)
{
    for (size_t i = 0; i < SOFTGPU_COUNT(rules); i++)
        check(rules[i].breaks, rules[i].fault);
}

TEST(the_nearest_code_that_keeps_it_runs)
{
    for (size_t i = 0; i < SOFTGPU_COUNT(rules); i++)
        check(rules[i].keeps, "");
}

TEST(an_instruction_that_is_not_reached_does_no_harm)
{
    check((const uint64_t[]){ADD(NOWHERE, B, B) | SMALL(0) | FLAGS(PUSH_Z), BRANCH(ALL_A, 1), NOP,
                             NOP, NOP, NOP | SIGNAL(26), 0},
          "");
}

TEST(two_threads_have_twice_the_registers_and_twice_the_queue)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    BENCH_WRITE_UNIFORMS(bench, BENCH_ADDRESS(BENCH_DATA));
    BENCH_WRITE_CODE(bench, NOP | LDUNIFRF(1), MOVE(63, R0), LOAD_FOUR, LOAD_FOUR, FOUR_RESULTS,
                     FOUR_RESULTS, END);
    assert_true(bench_run(bench));
    BENCH_WRITE_CODE(bench, NOP | LDUNIFRF(1), LOAD_FOUR, LOAD_FOUR, LOAD);
    assert_false(bench_run(bench));
    bench_assert_fault(bench, "overflows");
    bench_close(bench);
}

TEST(only_a_single_segment_ends_at_its_first_switch)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    BENCH_WRITE_CODE(bench, SWITCH);
    bench->cfg[CFG_CODE] |= CODE_SINGLE_SEGMENT;
    assert_true(bench_run(bench));
    bench->cfg[CFG_CODE] &= ~CODE_SINGLE_SEGMENT;
    assert_false(bench_run(bench));
    bench_assert_fault(bench, "job at 0x22000: instruction 0x0 at 0x22018 is not a valid encoding");
    bench_close(bench);
}

TEST(a_switch_loses_the_accumulators_after_its_delay_slots_unless_the_thread_is_alone)
{
    for (uint32_t groups = 1; groups <= 2; groups++) {
        struct bench *bench = bench_open(SOFTGPU_FULL, "");
        const uint32_t *data = bench->pages[BENCH_DATA];

        BENCH_WRITE_UNIFORMS(bench, BENCH_ADDRESS(BENCH_DATA), TMU_CONFIGURATION(15, 2));
        BENCH_WRITE_CODE(bench, NOP | LDUNIFRF(1), MOVE(TO(R0), B) | SMALL(7), NOP | THRSW, NOP,
                         MOVE(3, R0), MOVE(TMUD, A) | RF_A(3), MOVE(TMUD, R0),
                         MOVE(TMUAU, A) | RF_A(1), END);
        bench_grid(bench, 16, groups, 1);
        assert_true(bench_run(bench));
        assert_int_equal(data[0], 7);
        assert_int_equal(data[1] == 7, groups == 1);
        bench_close(bench);
    }
}

TEST(a_barrier_needs_a_thread_for_each_batch_of_the_supergroup)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    BENCH_WRITE_CODE(bench, BARRIER, END);
    bench_grid(bench, 256, 2, 2);
    bench->cfg[CFG_CODE] |= CODE_FOUR_THREADS;
    assert_true(bench_run(bench));
    bench->cfg[CFG_CODE] &= ~CODE_FOUR_THREADS;
    assert_false(bench_run(bench));
    bench_assert_fault(bench, "a barrier waits for 32 batches, and the QPUs have 16 threads");
    bench_close(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_that_breaks_a_rule_hangs_and_the_fault_names_it),
        cmocka_unit_test(the_nearest_code_that_keeps_it_runs),
        cmocka_unit_test(an_instruction_that_is_not_reached_does_no_harm),
        cmocka_unit_test(two_threads_have_twice_the_registers_and_twice_the_queue),
        cmocka_unit_test(only_a_single_segment_ends_at_its_first_switch),
        cmocka_unit_test(
            a_switch_loses_the_accumulators_after_its_delay_slots_unless_the_thread_is_alone),
        cmocka_unit_test(a_barrier_needs_a_thread_for_each_batch_of_the_supergroup),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
