/* The capture of programs that loop over inputs. */
#include "tests/capture/rig.h"

#define WEIGHT 40

static void infer(struct toy *toy, int seed, int rounds, int weight)
{
    uint32_t x = toy_new(toy, 1), w = toy_new(toy, 1), y = toy_new(toy, 1);

    toy_fill(toy, w, weight);
    toy_launch(toy, TOY_SCALE, w, 2, 0);
    for (int round = 0; round < rounds; round++) {
        toy_write(toy, x, 0, rig_input(seed, round));
        toy_launch(toy, TOY_MULTIPLY, x, w, y);
        toy_read(toy, y, 0);
    }
}

PROGRAM(inference)
{
    infer(toy, seed, RIG_ROUNDS, WEIGHT);
}

PROGRAM(inference_with_zeros)
{
    infer(toy, seed, RIG_ROUNDS, 0);
}

TEST(a_result_that_is_overwritten_is_no_state)
{
    assert_captures(inference, DEFAULTS,
                    "a -> product | 1 weights, 0 states | copy copy multiply | 4 times");
    assert_true(rig_same_plan(inference, inference_with_zeros));
}

static void accumulate(struct toy *toy, int seed, int rounds, enum toy_kernel kernel, int first)
{
    uint32_t total = toy_upload(toy, first);

    for (int round = 0; round < rounds; round++)
        toy_launch(toy, kernel, total, toy_upload(toy, 10 * seed + round), 0);
    toy_read(toy, total, 0);
}

PROGRAM(accumulator)
{
    accumulate(toy, seed, RIG_ROUNDS, TOY_ACCUMULATE, WEIGHT);
}

/* Every input is larger than the last, so these cases alone would not need the state. */
PROGRAM(maximum)
{
    uint32_t best = toy_new(toy, 1), x = toy_new(toy, 1);

    for (int round = 0; round < RIG_ROUNDS; round++) {
        toy_fill(toy, x, 10 * seed + round + 1);
        toy_launch(toy, TOY_KEEP_MAX, best, x, 0);
        toy_read(toy, best, 0);
    }
}

TEST(what_is_carried_is_a_state)
{
    assert_captures(accumulator, DEFAULTS,
                    "x -> total | 0 weights, 1 states | accumulate copy | 4 times");
    assert_captures(maximum, OPTIONS(.period = 1),
                    "x -> best | 0 weights, 1 states | copy keep_max copy | 4 times");
}

PROGRAM(new_memory_each_time)
{
    uint32_t total = toy_upload(toy, WEIGHT);

    for (int round = 0; round < RIG_ROUNDS; round++) {
        uint32_t next = toy_new(toy, 1);

        toy_launch(toy, TOY_ADD, toy_upload(toy, 10 * seed + round), total, next);
        toy_read(toy, total = next, 0);
    }
}

PROGRAM(ping_pong)
{
    uint32_t pair[] = {toy_upload(toy, WEIGHT), toy_new(toy, 1)};

    for (int round = 0; round < RIG_ROUNDS; round++)
        toy_launch(toy, TOY_ADD, toy_upload(toy, 10 * seed + round), pair[round % 2],
                   pair[1 - round % 2]);
    toy_read(toy, pair[RIG_ROUNDS % 2], 0);
}

PROGRAM(copied_after_the_read)
{
    uint32_t old = toy_upload(toy, WEIGHT), sum = toy_new(toy, 1);

    for (int round = 0; round < RIG_ROUNDS; round++) {
        toy_launch(toy, TOY_ADD, toy_upload(toy, 10 * seed + round), old, sum);
        toy_read(toy, sum, 0);
        toy_copy(toy, old, sum);
    }
}

TEST(a_state_may_move_between_memories)
{
    const char *moved = "a -> sum | 0 weights, 1 states | copy add copy | 4 times";

    assert_captures(new_memory_each_time, DEFAULTS, moved);
    assert_captures(ping_pong, DEFAULTS, moved);
    assert_captures(copied_after_the_read, DEFAULTS,
                    "a -> sum | 0 weights, 1 states | add copy | 4 times");
}

PROGRAM(counter)
{
    for (int round = 0; round < RIG_ROUNDS; round++) {
        uint32_t x = toy_upload(toy, 10 * seed + round);

        toy_launch(toy, TOY_SCALE, x, (uint32_t)round + 1, 0);
        toy_read(toy, x, 0);
    }
}

TEST(a_scalar_that_differs_between_iterations_is_an_input)
{
    assert_captures(counter, DEFAULTS,
                    "x alpha -> x_out | 0 weights, 0 states | copy scale | 4 times");
}

/* As OpenCV does: it checks its first result, and leaves an input behind a weight in its pool. */
PROGRAM(library)
{
    uint32_t x = toy_new(toy, 1), pool = toy_new(toy, 2), y = toy_new(toy, 1);

    toy_write(toy, pool, 1, rig_input(seed, 0));
    toy_write(toy, pool, 0, toy_vector(WEIGHT));
    for (int round = 0; round < 3; round++) {
        toy_write(toy, x, 0, rig_input(seed, round));
        toy_launch(toy, TOY_MULTIPLY, x, pool, y);
        if (!round)
            toy_read(toy, y, 0);
        toy_launch(toy, TOY_SCALE, y, 3, 0);
        toy_write(toy, y, 0, toy_vector(toy_read(toy, y, 0).at[0]));
    }
}

TEST(the_first_iteration_may_differ)
{
    assert_captures(library, DEFAULTS,
                    "a -> x | 1 weights, 0 states | copy copy multiply scale | 2 times");
}

PROGRAM(twice)
{
    accumulate(toy, seed, 2, TOY_ACCUMULATE, WEIGHT);
}

PROGRAM(starts_apart)
{
    accumulate(toy, seed, 3, TOY_ACCUMULATE, WEIGHT + seed);
}

TEST(the_user_decides_where_it_is_unclear)
{
    assert_captures(twice, DEFAULTS,
                    "x x_2 -> total | 1 weights, 0 states | copy accumulate accumulate");
    assert_captures(twice, OPTIONS(.period = 1),
                    "x -> total | 0 weights, 1 states | accumulate copy | 2 times");
    assert_refuses(twice, OPTIONS(.period = 3), "--period 3: the program does not end with");
    assert_refuses(inference, OPTIONS(.no_loop = true), "write #2 has data that differ");
}

PROGRAM(feedback)
{
    uint32_t x = toy_new(toy, 1);
    struct toy_vector next = rig_input(seed, 0);

    for (int round = 0; round < RIG_ROUNDS; round++) {
        toy_write(toy, x, 0, next);
        toy_launch(toy, TOY_SCALE, x, 3, 0);
        next = toy_vector(toy_read(toy, x, 0).at[0] % 50);
    }
}

TEST(an_input_that_follows_a_read_and_is_in_no_file_may_be_the_hosts_work)
{
    assert_refuses(feedback, DEFAULTS, "write #2 has data that differ between cases after read #1");
    assert_refuses(feedback, DEFAULTS, "give --period 1");
}

/* As in a search that goes on until a flag is clear. */
PROGRAM(rounds_on_one_input)
{
    uint32_t x = toy_upload(toy, seed);

    for (int round = 0; round < RIG_ROUNDS; round++) {
        toy_launch(toy, TOY_SCALE, x, 3, 0);
        toy_read(toy, x, 0);
    }
}

TEST(a_loop_on_an_earlier_input_is_not_cut)
{
    assert_captures(starts_apart, DEFAULTS,
                    "total x x_2 x_3 -> total_out | 0 weights, 0 states | copy accumulate "
                    "accumulate accumulate");
    assert_refuses(starts_apart, OPTIONS(.period = 1), "in which the cases differ before the loop");
    assert_refuses(rounds_on_one_input, DEFAULTS, "--allow-read-backs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_that_is_overwritten_is_no_state),
        cmocka_unit_test(what_is_carried_is_a_state),
        cmocka_unit_test(a_state_may_move_between_memories),
        cmocka_unit_test(a_scalar_that_differs_between_iterations_is_an_input),
        cmocka_unit_test(the_first_iteration_may_differ),
        cmocka_unit_test(the_user_decides_where_it_is_unclear),
        cmocka_unit_test(an_input_that_follows_a_read_and_is_in_no_file_may_be_the_hosts_work),
        cmocka_unit_test(a_loop_on_an_earlier_input_is_not_cut),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
