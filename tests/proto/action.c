#include "proto/core/action.h"
#include "tests/unit.h"

static const struct cody_action samples[] = {
    {.op = CODY_OP_WRITE, .site = CODY_SITE(3, 900), .reg = 0x1860, .value = 1},
    {.op = CODY_OP_POLL, .flags = CODY_POLL_DIFFERS, .reg = 0x20, .mask = ~0u, .time_us = 9},
    {.op = CODY_OP_MAP, .value = CODY_ACCESS_READ, .va = 1ull << 40, .size = 4096},
    {.op = CODY_OP_UPLOAD, .va = 0x2000000, .length = 3, .data = (const uint8_t *)"abc"},
};

TEST(actions_come_back_whole_and_never_from_a_part)
{
    for (size_t i = 0; i < CODY_COUNT(samples); i++) {
        const struct cody_action *sample = &samples[i];
        uint8_t bytes[64];
        struct cody_writer writer = {.data = bytes, .capacity = sizeof(bytes)};
        struct cody_action back;

        cody_action_encode(&writer, sample);
        for (size_t size = 0; size <= writer.used; size++) {
            struct cody_reader reader = cody_reader_of(bytes, size);

            assert_int_equal(cody_action_decode(&reader, &back), size == writer.used);
        }
        assert_true(back.op == sample->op && back.flags == sample->flags);
        assert_true(back.site == sample->site && back.reg == sample->reg);
        assert_true(back.mask == sample->mask && back.value == sample->value);
        assert_true(back.time_us == sample->time_us && back.va == sample->va);
        assert_true(back.size == sample->size && back.length == sample->length);
        if (sample->length)
            assert_memory_equal(back.data, sample->data, sample->length);
    }
}

TEST(a_varint_has_one_encoding)
{
    struct cody_reader padded = cody_reader_of("\x81\x00", 2);
    struct cody_reader wide = cody_reader_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10);
    struct cody_reader largest = cody_reader_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10);

    cody_read_varint(&padded, ~0ull);
    cody_read_varint(&wide, ~0ull);
    assert_true(padded.failed && wide.failed);
    assert_int_equal(cody_read_varint(&largest, ~0ull), ~0ull);
}

TEST(an_unknown_op_is_refused)
{
    struct cody_reader reader = cody_reader_of("\x40\0\0\0\0", 5);
    struct cody_action action;

    assert_false(cody_action_decode(&reader, &action));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(actions_come_back_whole_and_never_from_a_part),
        cmocka_unit_test(a_varint_has_one_encoding),
        cmocka_unit_test(an_unknown_op_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
