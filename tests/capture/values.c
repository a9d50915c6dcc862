/* The capture of programs that take their inputs once. */
#include "tests/capture/rig.h"

#define WEIGHT 40

/* Returns the memory of the result. */
static uint32_t add_weight(struct toy *toy, uint32_t x, int weight)
{
    uint32_t sum = toy_new(toy, 1);

    toy_launch(toy, TOY_ADD, x, toy_upload(toy, weight), sum);
    return sum;
}

static void scale_and_read(struct toy *toy, uint32_t mem, int alpha)
{
    toy_launch(toy, TOY_SCALE, mem, (uint32_t)alpha, 0);
    toy_read(toy, mem, 0);
}

PROGRAM(plain)
{
    scale_and_read(toy, add_weight(toy, toy_upload(toy, seed), WEIGHT), 3);
}

PROGRAM(plain_with_other_secrets)
{
    scale_and_read(toy, add_weight(toy, toy_upload(toy, seed + 9), -WEIGHT), 5);
}

PROGRAM(in_place)
{
    scale_and_read(toy, toy_upload(toy, seed), 3);
}

PROGRAM(without_const)
{
    uint32_t x = toy_upload(toy, seed), weight = toy_upload(toy, WEIGHT), y = toy_new(toy, 1);

    toy_launch(toy, TOY_MULTIPLY, x, weight, y);
    toy_read(toy, y, 0);
}

TEST(only_what_a_kernel_may_write_is_copied)
{
    assert_captures(plain, DEFAULTS, "a -> x | 1 weights, 0 states | add scale");
    assert_captures(in_place, DEFAULTS, "x -> x_out | 0 weights, 0 states | copy scale");
    assert_captures(without_const, DEFAULTS,
                    "a -> product | 1 weights, 0 states | copy copy multiply");
}

TEST(no_data_and_no_argument_reaches_the_plan)
{
    assert_true(rig_same_plan(plain, plain_with_other_secrets));
    assert_false(rig_same_plan(plain, in_place));
}

PROGRAM(pooled)
{
    uint32_t pool = toy_new(toy, 1), total = toy_new(toy, 1);

    for (int i = 0; i < 3; i++) {
        toy_write(toy, pool, 0, toy_vector(i == 1 ? seed : WEIGHT + i));
        toy_launch(toy, TOY_ACCUMULATE, total, pool, 0);
    }
    toy_read(toy, total, 0);
}

PROGRAM(in_parts)
{
    uint32_t both = toy_new(toy, 2), sum = toy_new(toy, 2);

    toy_write(toy, both, 0, toy_vector(seed));
    toy_write(toy, both, 1, toy_vector(WEIGHT));
    toy_launch(toy, TOY_ADD, both, both, sum);
    toy_read(toy, sum, 0);
}

TEST(each_write_is_a_value_of_its_own)
{
    assert_captures(pooled, DEFAULTS,
                    "x -> total | 2 weights, 0 states | accumulate accumulate accumulate");
    assert_captures(in_parts, DEFAULTS, "a -> sum | 1 weights, 0 states | copy copy add copy");
}

PROGRAM(varied_scalar)
{
    uint32_t x = toy_upload(toy, WEIGHT);

    toy_launch(toy, TOY_SCALE, x, (uint32_t)seed + 2, 0);
    scale_and_read(toy, x, seed + 2);
}

PROGRAM(varied_fill)
{
    uint32_t x = toy_new(toy, 1);

    toy_fill(toy, x, seed + 2);
    scale_and_read(toy, x, 3);
}

TEST(a_scalar_or_a_pattern_that_differs_is_an_input)
{
    assert_captures(varied_scalar, DEFAULTS, "alpha -> x | 1 weights, 0 states | copy scale scale");
    assert_captures(varied_fill, DEFAULTS, "x -> x_out | 0 weights, 0 states | copy scale");
}

PROGRAM(probing)
{
    scale_and_read(toy, toy_upload(toy, WEIGHT), 2);
    add_weight(toy, toy_upload(toy, seed + 5), WEIGHT);
    plain(toy, seed);
    toy_upload(toy, seed + 7);
}

TEST(what_reaches_no_output_is_dropped)
{
    assert_captures(probing, DEFAULTS, "a -> x | 1 weights, 0 states | add scale");
}

PROGRAM(uploads_its_output)
{
    uint32_t sum = toy_upload(toy, seed + 3);

    toy_launch(toy, TOY_ADD, toy_upload(toy, seed), toy_upload(toy, WEIGHT), sum);
    scale_and_read(toy, sum, 3);
}

TEST(an_upload_that_was_never_set_can_be_dropped)
{
    const struct cody_capture_edit drop = {CODY_CAPTURE_DROP, .name = "sum"};

    assert_captures(uploads_its_output, OPTIONS(.edits = &drop, .edit_count = 1),
                    "a -> x | 1 weights, 0 states | fill add scale");
}

PROGRAM(returned_in_place)
{
    uint32_t sum = add_weight(toy, toy_upload(toy, seed), WEIGHT);

    toy_write(toy, sum, 0, toy_read(toy, sum, 0));
    toy_launch(toy, TOY_SCALE, sum, 3, 0);
    toy_write(toy, sum, 0, toy_read(toy, sum, 0));
}

PROGRAM(returned_later)
{
    uint32_t sum = add_weight(toy, toy_upload(toy, seed), WEIGHT), other = toy_new(toy, 1);
    struct toy_vector before = toy_read(toy, sum, 0);

    toy_launch(toy, TOY_SCALE, sum, 3, 0);
    toy_write(toy, other, 0, before);
    toy_launch(toy, TOY_ACCUMULATE, sum, other, 0);
    toy_read(toy, sum, 0);
}

TEST(a_read_back_that_is_written_back_is_nothing)
{
    assert_captures(returned_in_place, DEFAULTS, "a -> x | 1 weights, 0 states | add scale");
    assert_captures(returned_later, DEFAULTS,
                    "a -> total | 1 weights, 0 states | add copy scale copy accumulate");
}

PROGRAM(host_writes)
{
    uint32_t sum = add_weight(toy, toy_upload(toy, seed), WEIGHT);

    toy_write(toy, sum, 0, toy_vector(toy_read(toy, sum, 0).at[0]));
    scale_and_read(toy, sum, 3);
}

PROGRAM(host_scales)
{
    uint32_t sum = add_weight(toy, toy_upload(toy, seed), WEIGHT);

    scale_and_read(toy, sum, toy_read(toy, sum, 0).at[0]);
}

PROGRAM(host_clamps_only_the_last_case)
{
    uint32_t sum = add_weight(toy, toy_upload(toy, seed), WEIGHT);
    struct toy_vector read = toy_read(toy, sum, 0);

    read.at[0] -= seed == 2;
    toy_write(toy, sum, 0, read);
    scale_and_read(toy, sum, 3);
}

TEST(host_computation_is_refused_by_its_call)
{
    assert_refuses(host_writes, OPTIONS(.allow_read_backs = true),
                   "write #3 has data that differ between cases after read #1 ");
    assert_refuses(host_scales, DEFAULTS, "launch #2 (scale) has an argument that differs");
    assert_refuses(host_clamps_only_the_last_case, DEFAULTS, "write #3 has data that differ");
}

/* The read is zeros in every case, as a flag that ends a search might be. */
PROGRAM(peeks)
{
    uint32_t flag = toy_upload(toy, seed);

    scale_and_read(toy, flag, 0);
    toy_read(toy, add_weight(toy, flag, WEIGHT), 0);
}

TEST(a_read_back_before_kernels_needs_the_users_word)
{
    const struct cody_capture_edit drop = {CODY_CAPTURE_DROP, .name = "x_*"};

    assert_refuses(peeks, DEFAULTS, "read #1 read a kernel's result before launch #2 (add)");
    assert_captures(peeks, OPTIONS(.allow_read_backs = true),
                    "x -> x_out sum | 1 weights, 0 states | copy scale add");
    assert_captures(peeks, OPTIONS(.allow_read_backs = true, .edits = &drop, .edit_count = 1),
                    "x -> sum | 1 weights, 0 states | copy scale add");
}

PROGRAM(other_kernel)
{
    uint32_t x = toy_upload(toy, seed);

    toy_launch(toy, seed == 2 ? TOY_KEEP_MAX : TOY_ACCUMULATE, x, x, 0);
}

PROGRAM(other_count)
{
    uint32_t x = toy_upload(toy, seed);

    for (int i = 0; i <= seed; i++)
        scale_and_read(toy, x, 2);
}

PROGRAM(other_size)
{
    scale_and_read(toy, toy_new(toy, (uint32_t)seed + 1), 2);
}

TEST(other_commands_are_refused_by_the_first)
{
    assert_refuses(other_kernel, DEFAULTS,
                   "launch #1 (accumulate) differs in its kernel between cases a and c");
    assert_refuses(other_count, DEFAULTS, "case b goes on with launch #2 (scale) where case a");
    assert_refuses(other_size, DEFAULTS, "differs in the size of its memory");
}

PROGRAM(constant)
{
    plain(toy, 0);
}

PROGRAM(late_scalar)
{
    scale_and_read(toy, toy_upload(toy, seed), seed / 2);
}

PROGRAM(unread)
{
    uint32_t x = toy_upload(toy, seed);

    add_weight(toy, x, WEIGHT);
    toy_read(toy, x, 0);
}

TEST(a_plan_needs_an_input_and_an_output)
{
    assert_refuses(constant, DEFAULTS, "the cases gave no differing input");
    assert_refuses(late_scalar, DEFAULTS, "launch #1 (scale) differs only in the last case");
    assert_refuses(unread, DEFAULTS, "read back nothing that its kernels had computed");
}

static void assert_refuses_edit(struct cody_capture_edit edit, const char *part)
{
    assert_refuses(plain, OPTIONS(.edits = &edit, .edit_count = 1), part);
}

TEST(the_user_names_things)
{
    const struct cody_capture_edit edits[] = {
        {CODY_CAPTURE_SHAPE, "x", {.rank = 2, .dims = {4, 2}}},
        {CODY_CAPTURE_TYPE, "x", {.type = CODY_TYPE_INT16}},
        {CODY_CAPTURE_RENAME, "a", {.name = "x"}},
        {CODY_CAPTURE_RENAME, "x", {.name = "y"}},
    };
    const struct cody_capture_edit shorter = {CODY_CAPTURE_SHAPE, "x", {.rank = 1, .dims = {2}}};

    assert_captures(plain, OPTIONS(.edits = edits, .edit_count = CODY_COUNT(edits)),
                    "x -> y | 1 weights, 0 states | add scale");
    assert_captures(plain, OPTIONS(.edits = &shorter, .edit_count = 1),
                    "a -> x | 1 weights, 0 states | add scale copy");
    assert_refuses_edit((struct cody_capture_edit){shorter.kind, "a", shorter.new}, "not 2 of");
    assert_refuses_edit(edits[0], "x has 16 bytes, which is not 4x2 of int32");
    assert_refuses_edit(edits[2], "both a and x would be called x");
    assert_refuses_edit((struct cody_capture_edit){CODY_CAPTURE_DROP, .name = "b"},
                        "no input or output is called b; there are x a");
    assert_refuses_edit((struct cody_capture_edit){CODY_CAPTURE_DROP, .name = "*"}, "no output");
}

PROGRAM(too_long)
{
    uint32_t x = toy_upload(toy, seed);

    for (unsigned i = 0; i < CODY_PLAN_MAX_DISPATCHES; i++)
        toy_launch(toy, TOY_SCALE, x, 3, 0);
    toy_read(toy, x, 0);
}

TEST(a_plans_limits_hold)
{
    assert_refuses(too_long, DEFAULTS, "65536 dispatches");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_a_kernel_may_write_is_copied),
        cmocka_unit_test(no_data_and_no_argument_reaches_the_plan),
        cmocka_unit_test(each_write_is_a_value_of_its_own),
        cmocka_unit_test(a_scalar_or_a_pattern_that_differs_is_an_input),
        cmocka_unit_test(what_reaches_no_output_is_dropped),
        cmocka_unit_test(an_upload_that_was_never_set_can_be_dropped),
        cmocka_unit_test(a_read_back_that_is_written_back_is_nothing),
        cmocka_unit_test(host_computation_is_refused_by_its_call),
        cmocka_unit_test(a_read_back_before_kernels_needs_the_users_word),
        cmocka_unit_test(other_commands_are_refused_by_the_first),
        cmocka_unit_test(a_plan_needs_an_input_and_an_output),
        cmocka_unit_test(the_user_names_things),
        cmocka_unit_test(a_plans_limits_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
