#include <stdlib.h>
#include <string.h>

#include "proto/core/expr.h"
#include "proto/net/canonical.h"
#include "tests/unit.h"

#define SIZE (3 * CODY_PAGE_SIZE)

static void assert_same_body(struct cody_canonical *a, struct cody_canonical *b)
{
    assert_true(a->body.size > 0);
    assert_int_equal(a->body.size, b->body.size);
    assert_memory_equal(a->body.data, b->body.data, a->body.size);
    cody_buffer_free(&a->body);
    cody_buffer_free(&b->body);
}

static void scatter(uint8_t *bytes, unsigned count)
{
    while (count--)
        bytes[random() % SIZE] = (uint8_t)random();
}

TEST(a_delta_turns_the_old_pages_into_the_new)
{
    static uint8_t before[SIZE], now[SIZE];
    const struct cody_action pages = {
        .op = CODY_OP_UPLOAD, .va = 1 << 25, .data = now, .length = SIZE};
    struct cody_action run;

    for (unsigned changes = 1; changes < 40000; changes *= 2) {
        size_t sent = 0;

        scatter(now, changes);
        for (struct cody_delta delta = {&pages, before, 0}; cody_delta_next(&delta, &run);) {
            assert_int_equal(run.va / CODY_PAGE_SIZE, (run.va + run.length - 1) / CODY_PAGE_SIZE);
            memcpy(before + (run.va - pages.va), run.data, run.length);
            sent += run.length;
        }
        assert_memory_equal(before, now, SIZE);
        assert_true(sent <= 32 * changes);
    }
}

TEST(whole_pages_and_their_deltas_have_one_form)
{
    static uint8_t bytes[SIZE];
    struct cody_action pages = {
        .op = CODY_OP_UPLOAD, .flags = CODY_LIVE_PAGES, .data = bytes, .length = SIZE};
    struct cody_canonical whole = {0}, deltas = {0};
    struct cody_action run;

    scatter(bytes, 300);
    bytes[CODY_PAGE_SIZE - 1] = bytes[CODY_PAGE_SIZE] = 1;
    cody_canonical_add(&whole, &pages, 0);
    for (pages.length = CODY_PAGE_SIZE; pages.va < SIZE; pages.va += CODY_PAGE_SIZE) {
        pages.data = bytes + pages.va;
        for (struct cody_delta delta = {.pages = &pages}; cody_delta_next(&delta, &run);)
            cody_canonical_add(&deltas, &run, 0);
    }
    assert_same_body(&whole, &deltas);
}

TEST(the_reads_of_a_loop_become_one_poll)
{
    struct cody_action poll = {.op = CODY_OP_POLL, .reg = 0x20, .mask = 1, .value = 1};
    struct cody_canonical offloaded = {0}, looped = {0};

    cody_canonical_add(&offloaded, &poll, 1);
    poll.flags = CODY_LIVE_ONCE | CODY_LIVE_ASKS;
    for (uint32_t read = 0; read < 4; read++)
        cody_canonical_add(&looped, &poll, read == 3);
    assert_same_body(&offloaded, &looped);
}

TEST(a_symbol_lasts_until_its_commit_ends)
{
    static const uint8_t code[] = {CODY_EXPR_SYMBOL, 0, CODY_EXPR_CONSTANT, 0x10, CODY_EXPR_OR};
    const struct cody_action symbolic = {.op = CODY_OP_WRITE,
                                         .flags = CODY_LIVE_SYMBOLIC | CODY_LIVE_END_COMMIT,
                                         .data = code,
                                         .length = sizeof(code)};
    struct cody_action write = symbolic;
    struct cody_canonical log = {0};

    cody_canonical_add(&log, &(struct cody_action){.op = CODY_OP_READ, .mask = ~0u}, 0x203);
    assert_true(cody_canonical_resolve(&log, &write));
    assert_int_equal(write.value, 0x213);
    cody_canonical_add(&log, &write, 0);
    write = symbolic;
    assert_false(cody_canonical_resolve(&log, &write));
    cody_buffer_free(&log.body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_delta_turns_the_old_pages_into_the_new),
        cmocka_unit_test(whole_pages_and_their_deltas_have_one_form),
        cmocka_unit_test(the_reads_of_a_loop_become_one_poll),
        cmocka_unit_test(a_symbol_lasts_until_its_commit_ends),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
