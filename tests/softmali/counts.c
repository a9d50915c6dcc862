/* The counts of shaders written by hand, which can be worked out by hand. */
#include "softmali/device.h"
#include "tests/softmali/bench.h"

#define ID 60 /* the register with a thread's global id */
#define NEGATED_ADDEND (1ull << 34)
#define FMA(to, a, b, c) (WORD(0xb2, to) | (uint64_t)(c) << 16 | (uint64_t)(b) << 8 | (a))

static void keep(void *context, const struct softgpu_counts *counts)
{
    ((struct bench *)context)->counts = *counts;
}

static void assert_counts(const uint64_t *code, size_t size, uint32_t threads, uint32_t groups,
                          struct softgpu_counts expected)
{
    struct bench *bench = bench_open("g57-mt8192", SOFTGPU_FULL, "");

    bench->gpu->host.counted = keep;
    bench_job(bench, code, size, threads, groups);
    bench_start(bench, BENCH_FLUSHES);
    assert_int_equal(bench_wait(bench), EXCEPTION_DONE);
    assert_int_equal(bench->counts.instructions, expected.instructions);
    assert_int_equal(bench->counts.multiply_adds, expected.multiply_adds);
    assert_int_equal(bench->counts.bytes_read, expected.bytes_read);
    assert_int_equal(bench->counts.bytes_written, expected.bytes_written);
    assert_int_equal(bench->counts.bytes_fetched, expected.bytes_fetched);
    bench_close(bench);
}

TEST(each_thread_counts_each_instruction_whatever_it_is_simulated_as)
{
    const uint64_t code[] = {
        NOP,
        LOAD_FOUR(4, ZERO),
        FMA(2, 4, 5, 6),
        FMA(2, 2, 7, ZERO) | NEGATED_ADDEND, /* a product */
        ADD_IMMEDIATE(2, 2, 0),              /* which changes nothing */
        ADDRESS_OF(0, ZERO),
        STORE(2, 0) | END,
    };
    const uint64_t threads = 70 * 3, warps = 5 * 3;

    assert_counts(
        code, sizeof(code), 70, 3,
        (struct softgpu_counts){7 * threads, threads, 16 * threads, 4 * threads, 16 * warps, 0});
}

/* Thread n goes round n times, so threads leave the loop one by one. */
TEST(threads_that_have_diverged_count_their_own_paths)
{
    const uint64_t code[] = {
        BRANCH_IF_ZERO(ID, 3),    FMA(2, 2, 2, 2), ADD_IMMEDIATE(ID, ID, -1),
        BRANCH_IF_ZERO(ZERO, -4), NOP | END,
    };
    const uint64_t threads = 100, rounds = threads * (threads - 1) / 2;

    assert_counts(code, sizeof(code), threads, 1,
                  (struct softgpu_counts){2 * threads + 4 * rounds, rounds, 0, 0, 0, 0});
}

TEST(a_thread_that_skips_idle_instructions_does_not_count_them)
{
    const uint64_t code[] = {BRANCH_IF_ZERO(ID, 2), NOP, NOP, LOAD_FOUR(4, ZERO) | END};

    assert_counts(code, sizeof(code), 10, 1,
                  (struct softgpu_counts){2 * 10 + 2 * 9, 0, 160, 0, 16, 0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_counts_each_instruction_whatever_it_is_simulated_as),
        cmocka_unit_test(threads_that_have_diverged_count_their_own_paths),
        cmocka_unit_test(a_thread_that_skips_idle_instructions_does_not_count_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
