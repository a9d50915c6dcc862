/* What the daemon accepts from a guest's ring. */
#include "cloud/vm/message.h"

#include "proto/core/jm/registers.h"
#include "proto/core/v3d/registers.h"
#include "tests/unit.h"

#define SOURCES 3

static const uint8_t page[CODY_PAGE_SIZE];
static const struct cody_action a_read = {
    .op = CODY_OP_READ, .reg = MALI_GPU_ID, .mask = ~0u, .site = CODY_SITE(SOURCES, 9)};
static const struct cody_action a_write = {.op = CODY_OP_WRITE, .reg = MALI_GPU_CMD, .value = 1};

static uint8_t bytes[1 << 16];
static struct cody_message message;

static size_t encode(unsigned kind, const struct cody_action *action, unsigned copies)
{
    struct cody_writer header = {bytes, CODY_MESSAGE_HEADER_SIZE, 0};
    struct cody_writer payload = {bytes + header.capacity, sizeof(bytes) - header.capacity, 0};

    while (copies--)
        cody_action_encode(&payload, action);
    cody_write_fixed(&header, kind, 1);
    cody_write_fixed(&header, payload.used, 4);
    return header.used + payload.used;
}

static const char *decode_for(const struct cody_family *family, size_t size)
{
    struct cody_reader reader = cody_reader_of(bytes, size);

    return cody_message_decode(&reader, (struct cody_guest_driver){family, SOURCES}, &message);
}

static const char *decode(size_t size)
{
    return decode_for(&cody_jm_family, size);
}

TEST(commits_are_accepted_up_to_their_limits)
{
    assert_null(decode(encode(CODY_MESSAGE_COMMIT, &a_read, CODY_COMMIT_MAX_READS)));
    assert_int_equal(message.result_count, CODY_COMMIT_MAX_READS);
    assert_non_null(decode(encode(CODY_MESSAGE_COMMIT, &a_read, CODY_COMMIT_MAX_READS + 1)));
    assert_null(decode(encode(CODY_MESSAGE_COMMIT, &a_write, CODY_RING_MAX_ACTIONS)));
    assert_false(cody_message_ends_batch(&message));
    assert_non_null(decode(encode(CODY_MESSAGE_COMMIT, &a_write, CODY_RING_MAX_ACTIONS + 1)));
    assert_null(decode(encode(CODY_MESSAGE_EXTERNALISING_COMMIT, NULL, 0)));
    assert_non_null(decode(encode(CODY_MESSAGE_COMMIT, NULL, 0)));
}

TEST(other_messages_have_a_known_kind_and_only_an_answer_a_payload)
{
    assert_null(decode(encode(CODY_MESSAGE_DONE, NULL, 0)));
    assert_non_null(decode(encode(CODY_MESSAGE_PLAN, &a_write, 1)));
    assert_non_null(decode(encode(0, NULL, 0)));
    assert_non_null(decode(encode(CODY_MESSAGE_COMPILED, NULL, 0)));
    assert_null(decode(encode(CODY_MESSAGE_COMPILED, &a_write, 1)));
    assert_non_null(decode(encode(CODY_MESSAGE_COMPILED + 1, NULL, 0)));
}

TEST(a_message_cut_anywhere_is_refused)
{
    for (size_t size = encode(CODY_MESSAGE_COMMIT, &a_read, 2); size--;)
        assert_non_null(decode(size));
}

TEST(actions_that_no_driver_makes_are_refused)
{
    static const struct cody_action actions[] = {
        {.op = CODY_OP_LAST + 1},
        {.op = CODY_OP_WRITE, .reg = MALI_REGS_SIZE},
        {.op = CODY_OP_WRITE, .reg = 2},
        {.op = CODY_OP_WRITE, .site = CODY_SITE(SOURCES + 1, 1)},
        {.op = CODY_OP_WRITE, .flags = CODY_LIVE_END_COMMIT},
        {.op = CODY_OP_POLL, .flags = CODY_LIVE_ASKS},
        {.op = CODY_OP_READ, .reg = MALI_GPU_INT_RAWSTAT, .mask = ~0u},
        {.op = CODY_OP_READ, .reg = MALI_LATEST_FLUSH_ID},
        {.op = CODY_OP_READ, .mask = ~0u, .value = 1},
        {.op = CODY_OP_WAIT_IRQ, .value = CODY_IRQ_MMU},
        {.op = CODY_OP_ATTACH, .reg = MALI_SPACES},
        {.op = CODY_OP_MAP, .va = 1, .size = CODY_PAGE_SIZE},
        {.op = CODY_OP_MAP, .va = CODY_PAGE_SIZE},
        {.op = CODY_OP_UNMAP, .va = -(uint64_t)CODY_PAGE_SIZE, .size = 2ull * CODY_PAGE_SIZE},
        {.op = CODY_OP_UPLOAD, .length = sizeof(page), .data = page},
        {.op = CODY_OP_UPLOAD, .flags = CODY_LIVE_PAGES, .length = 8, .data = page},
        {.op = CODY_OP_BIND, .length = 3, .data = page},
        {.op = CODY_OP_SUBMIT, .length = 8, .data = page},
    };

    for (unsigned i = 0; i < CODY_COUNT(actions); i++)
        if (!decode(encode(CODY_MESSAGE_COMMIT, &actions[i], 1)))
            fail_msg("action %u was accepted", i);
}

TEST(a_v3d_has_its_own_registers_and_one_address_space)
{
    static const struct cody_action start = {.op = CODY_OP_WRITE, .reg = V3D_CSD_CFG0};
    static const struct cody_action refused[] = {
        {.op = CODY_OP_WRITE, .reg = V3D_REGS_SIZE},
        {.op = CODY_OP_READ, .reg = V3D_CORE_INT_STS, .mask = 1},
        {.op = CODY_OP_ATTACH, .reg = 1, .value = 1},
        {.op = CODY_OP_ATTACH},
        {.op = CODY_OP_SUBMIT, .length = 8, .data = page},
    };

    assert_null(decode_for(&cody_v3d_family, encode(CODY_MESSAGE_COMMIT, &start, 1)));
    assert_non_null(decode(encode(CODY_MESSAGE_COMMIT, &start, 1)));
    for (unsigned i = 0; i < CODY_COUNT(refused); i++)
        if (!decode_for(&cody_v3d_family, encode(CODY_MESSAGE_COMMIT, &refused[i], 1)))
            fail_msg("action %u was accepted", i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commits_are_accepted_up_to_their_limits),
        cmocka_unit_test(other_messages_have_a_known_kind_and_only_an_answer_a_payload),
        cmocka_unit_test(a_message_cut_anywhere_is_refused),
        cmocka_unit_test(actions_that_no_driver_makes_are_refused),
        cmocka_unit_test(a_v3d_has_its_own_registers_and_one_address_space),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
