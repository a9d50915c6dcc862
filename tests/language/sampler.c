/* The sampler's draws against the odds that its definition gives. */
#include <math.h>

#include "client/language/sampler.h"
#include "tests/unit.h"

#define COUNT 6
#define DRAWS 40000

/* Odds of 0.05, 0.4, 0.1, 0.25, 0.15 and 0.05 at a temperature of 1. */
static const double odds[COUNT] = {.05, .4, .1, .25, .15, .05};

/* `kept` has a bit for each token that may come. */
static void assert_draws(struct cody_sampling sampling, unsigned kept)
{
    double expected[COUNT], total = 0;
    unsigned drawn[COUNT] = {0};
    uint32_t order[COUNT], id;
    float logits[COUNT];

    for (int i = 0; i < COUNT; i++) {
        logits[i] = (float)(log(odds[i]) + 30);
        total += expected[i] = kept >> i & 1 ? pow(odds[i], 1 / sampling.temperature) : 0;
    }
    for (uint32_t position = 0; position < DRAWS; position++) {
        assert_true(cody_sample(logits, COUNT, &sampling, position, order, &id));
        drawn[id]++;
    }
    for (int i = 0; i < COUNT; i++) {
        double mean = DRAWS * expected[i] / total;

        assert_true(fabs(drawn[i] - mean) <= 4 * sqrt(mean));
    }
}

TEST(the_temperature_flattens_or_sharpens_the_odds)
{
    assert_draws((struct cody_sampling){1, 1, 0, {1, 0}}, 077);
    assert_draws((struct cody_sampling){.4f, 1, 0, {2, 0}}, 077);
    assert_draws((struct cody_sampling){3, 1, 100, {0, 3}}, 077);
}

TEST(top_k_comes_first_then_top_p_and_then_the_temperature)
{
    assert_draws((struct cody_sampling){2, 1, 3, {4, 0}}, 032);
    assert_draws((struct cody_sampling){9, .7f, 0, {5, 0}}, 032);
    assert_draws((struct cody_sampling){1, .7f, 3, {6, 0}}, 012);
    assert_draws((struct cody_sampling){1, 1, 5, {7, 0}}, 037); /* of equals, the first */
    assert_draws((struct cody_sampling){1, 1e-9f, 0, {8, 0}}, 002);
}

TEST(extreme_logits_and_temperatures_give_the_likeliest_or_fail)
{
    float logits[] = {-3e38f, 3e38f, 0, 3e38f};
    uint32_t order[4], id;

    assert_true(cody_sample(logits, 4, &(struct cody_sampling){0, 1, 0, {0}}, 0, order, &id));
    assert_int_equal(id, 1);
    assert_true(cody_sample(logits, 3, &(struct cody_sampling){1e-44f, 1, 0, {0}}, 0, order, &id));
    assert_int_equal(id, 1);
    logits[2] = NAN;
    assert_false(cody_sample(logits, 4, &(struct cody_sampling){0, 1, 0, {0}}, 0, order, &id));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_temperature_flattens_or_sharpens_the_odds),
        cmocka_unit_test(top_k_comes_first_then_top_p_and_then_the_temperature),
        cmocka_unit_test(extreme_logits_and_temperatures_give_the_likeliest_or_fail),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
