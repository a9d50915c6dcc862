#include "speculation/history.h"
#include "tests/unit.h"

static struct cody_history history;

static int forget(void **state __attribute__((unused)))
{
    history = (struct cody_history){0};
    return 0;
}

TEST(a_prediction_needs_that_many_equal_results_in_a_row)
{
    static const uint32_t seen[] = {5, 5, 6, 6, 6};
    uint32_t value = 0;

    for (size_t i = 0; i < CODY_COUNT(seen); i++) {
        assert_false(cody_history_predict(&history, 1, 3, &value));
        cody_history_learn(&history, 1, seen[i]);
        assert_true(cody_history_predict(&history, 1, 1, &value));
        assert_int_equal(value, seen[i]);
    }
    assert_true(cody_history_predict(&history, 1, 3, &value));
    assert_false(cody_history_predict(&history, 1, 4, &value));
    assert_false(cody_history_predict(&history, 2, 1, &value));
}

TEST(a_key_depends_on_the_accesses_of_its_commit_and_not_on_their_values)
{
    struct cody_action commit[] = {
        {.op = CODY_OP_MAP, .va = 1},
        {.op = CODY_OP_WRITE, .site = 1, .reg = 4, .value = 1},
        {.op = CODY_OP_READ, .site = 2, .reg = 8},
        {.op = CODY_OP_READ, .site = 2, .reg = 8},
    };
    uint64_t first[4], again[4];

    cody_history_keys(commit, 4, first);
    assert_int_not_equal(first[2], first[3]);
    commit[1].value++;
    cody_history_keys(commit + 1, 3, again + 1);
    assert_int_equal(first[2], again[2]);
    commit[1].site++;
    cody_history_keys(commit, 4, again);
    assert_int_not_equal(first[2], again[2]);
}

TEST(a_full_history_keeps_what_it_has_and_survives_storage)
{
    static uint8_t bytes[CODY_HISTORY_MAX_SIZE];
    struct cody_writer writer = {bytes, sizeof(bytes), 0};
    uint32_t value;

    for (uint32_t key = 0; key < 2 * CODY_HISTORY_SLOTS; key++)
        cody_history_learn(&history, key * 0x9e3779b97f4a7c15ull, key);
    cody_history_encode(&writer, &history);
    assert_true(cody_writer_fits(&writer));
    struct cody_reader whole = cody_reader_of(bytes, writer.used);
    struct cody_reader cut = cody_reader_of(bytes, writer.used - 1);

    assert_true(cody_history_decode(&whole, &history));
    for (uint32_t key = 0; key < 2 * CODY_HISTORY_SLOTS; key++) {
        bool known = cody_history_predict(&history, key * 0x9e3779b97f4a7c15ull, 1, &value);

        assert_int_equal(known && value == key, key < CODY_HISTORY_SLOTS);
    }
    assert_false(cody_history_decode(&cut, &history));
    assert_false(cody_history_predict(&history, 0, 1, &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_prediction_needs_that_many_equal_results_in_a_row, forget),
        cmocka_unit_test(a_key_depends_on_the_accesses_of_its_commit_and_not_on_their_values),
        cmocka_unit_test_setup(a_full_history_keeps_what_it_has_and_survives_storage, forget),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
