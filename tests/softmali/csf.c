/* The G610: its firmware's boot and interface, and its command streams. */
#include <string.h>

#include "softmali/csf/interface.h"
#include "tests/softmali/csf_host.h"

#define RUN(host, stream) run(host, stream, sizeof(stream))
#define READ(host, reg) softgpu_read((host)->gpu, reg)
#define STREAM_WORD(host, offset) (*host_word(host, CSF_STREAM_OUTPUT(0) + (offset)))
#define GROUP_STATE(host) (*host_word(host, CSF_GROUP_OUTPUT(0)) & CSF_STATE_MASK)
#define PENDING(host, input, output) (*host_word(host, input) ^ *host_word(host, output))
#define GROUP_EVENTS(host) PENDING(host, CSF_GROUP_INPUT(0), CSF_GROUP_OUTPUT(0))
#define MCU_ON 1
#define MCU_HALTED 2
#define MCU_FATAL 3
#define DATA BENCH_ADDRESS(BENCH_DATA)

static const uint64_t store_seven[] = {ADD_IMMEDIATE(2, ZERO, 7), ADDRESS_OF(0, ZERO),
                                       STORE(2, 0) | END};
static const uint64_t dispatch[] = {CS_REQUEST, CS_SET_UP(1), CS_RUN_COMPUTE, CS_FINISH};

static struct host *boot(const char *settings, unsigned left_out)
{
    struct host *host = host_open(settings);

    bench_job(&host->bench, store_seven, sizeof(store_seven), 1, 1);
    host_do(host, HOST_ALL & ~left_out);
    return host;
}

static bool run(struct host *host, const uint64_t *stream, size_t size)
{
    host_queue(host, stream, size, 0);
    return host_finish(host);
}

static void close_after(struct host *host, const char *fault)
{
    bench_assert_fault(&host->bench, fault);
    host_close(host);
}

TEST(dispatches_run_round_the_ring_and_the_event_comes_before_the_ring_is_empty)
{
    struct host *host = boot("", 0);

    for (unsigned job = 1; job <= 40; job++) {
        assert_true(RUN(host, dispatch));
        assert_int_equal(host_read(host, HOST_SYNC, 0), job);
        assert_true(*host_word(host, HOST_QUEUE_OUTPUT) < host->insert);
    }
    host_settle(host);
    assert_int_equal(*host_word(host, HOST_QUEUE_OUTPUT), host->insert);
    assert_int_equal(host_read(host, BENCH_DATA, 0), 7);
    assert_int_equal(softgpu_counters(host->gpu)->faults, 0);
    assert_int_equal(softgpu_next_event(host->gpu), SOFTGPU_NEVER);
    host_close(host);
}

TEST(a_stream_without_a_dispatch_counts_as_a_job_of_no_instructions)
{
    const uint64_t nothing[] = {CS_REQUEST, CS_FINISH};
    struct host *host = boot("", 0);

    assert_true(RUN(host, dispatch) && RUN(host, nothing) && RUN(host, dispatch));
    assert_int_equal(host->jobs, 3);
    assert_int_equal(host->instructions, 2 * SOFTGPU_COUNT(store_seven));
    host_close(host);
}

TEST(a_fragment_job_is_a_fault_and_not_fatal)
{
    const uint64_t clear[] = {CS(7, 0, 0, 0), CS_FINISH};
    struct host *host = boot("", 0);

    assert_false(RUN(host, clear));
    *host_word(host, CSF_STREAM_INPUT(0)) = STREAM_WORD(host, CSF_ACK);
    host_ring_group(host);
    assert_true(host_finish(host) && RUN(host, dispatch));
    assert_int_equal(host_read(host, BENCH_DATA, 0), 7);
    close_after(host, "RUN_FRAGMENT");
}

TEST(a_boot_that_leaves_out_a_step_fails_and_says_which)
{
    static const struct {
        unsigned step;
        const char *cause;
    } cases[] = {
        {HOST_POWER, "the L2 has no power"},
        {HOST_LOAD, "address 0x0 does not hold the stub"},
        {HOST_ZERO_FILL, "address 0x40 does not hold the stub"},
        {HOST_ATTACH, "has no page tables"},
    };

    for (unsigned i = 0; i < SOFTGPU_COUNT(cases); i++) {
        struct host *host = boot("", cases[i].step);

        assert_int_equal(READ(host, HOST_MCU_STATUS), MCU_FATAL);
        assert_int_equal(READ(host, JOB_IRQ_BASE), 0);
        close_after(host, cases[i].cause);
    }
}

TEST(the_job_manager_s_reset_is_none)
{
    struct host *host = boot("", 0);

    softgpu_write(host->gpu, GPU_COMMAND, 1);
    host_settle(host);
    assert_int_equal(READ(host, HOST_MCU_STATUS), MCU_ON);
    close_after(host, "0x1 is not a command");
}

TEST(a_second_boot_needs_the_sections_again_unless_the_firmware_halted)
{
    const unsigned again = HOST_RESET | HOST_POWER | HOST_ATTACH | HOST_ENABLE;
    struct host *host = boot("", 0);

    host_do(host, again);
    assert_int_equal(READ(host, HOST_MCU_STATUS), MCU_FATAL);
    host_do(host, HOST_ALL);
    host_request(host, CSF_SUSPEND);
    *host_word(host, CSF_GLOBAL_INPUT) |= CSF_GLOBAL_HALT;
    host_ring_group(host);
    host_settle(host);
    assert_int_equal(READ(host, HOST_MCU_STATUS), MCU_HALTED);
    host_do(host, again | HOST_CONFIGURE);
    host_request(host, CSF_RESUME);
    assert_true(RUN(host, dispatch));
    host_close(host);
}

TEST(a_group_is_held_to_what_its_blocks_must_say)
{
    static const struct {
        uint32_t address, value;
        const char *cause;
    } cases[] = {
        {CSF_GROUP_INPUT(0) + 0x50, 0, "cannot have address space 0"},
        {CSF_GROUP_INPUT(0) + 0x50, 2, "address space 2 has no page tables"},
        {CSF_GROUP_INPUT(0) + 0x48, 0x05000000, "no suspend buffer"},
        {CSF_GROUP_INPUT(0) + 0x34, 0xf0010400, "no core"},
        {CSF_STREAM_INPUT(0) + 0x18, 0x1800, "a ring cannot have 0x1800 bytes"},
        {CSF_STREAM_INPUT(0) + 0x38, CSF_GLOBAL_INPUT, "there is no queue"},
        {CSF_STREAM_INPUT(0) + 0x04, 1, "doorbell 0"},
    };

    for (unsigned i = 0; i < SOFTGPU_COUNT(cases); i++) {
        struct host *host = boot("", HOST_START);

        *host_word(host, cases[i].address) = cases[i].value;
        host_do(host, HOST_START);
        assert_false(RUN(host, dispatch));
        close_after(host, cases[i].cause);
    }
    struct host *host = boot("", HOST_CONFIGURE);

    assert_false(RUN(host, dispatch));
    close_after(host, "no core");
}

TEST(nothing_happens_without_a_doorbell_or_at_once)
{
    struct host *host = boot("", HOST_START);

    *host_word(host, CSF_GROUP_INPUT(0)) = CSF_START | CSF_GROUP_ENDPOINTS;
    softgpu_write(host->gpu, HOST_DOORBELL(0), 1);
    host_settle(host);
    host_ring_group(host);
    softgpu_advance(host->gpu, 2000, 0);
    assert_int_equal(GROUP_STATE(host), CSF_STOP);
    host_settle(host);
    assert_int_equal(GROUP_STATE(host), CSF_START);
    host_queue(host, dispatch, sizeof(dispatch), 0);
    softgpu_write(host->gpu, HOST_DOORBELL(2), 1);
    host_settle(host);
    assert_int_equal(*host_word(host, HOST_QUEUE_OUTPUT), 0);
    assert_true(host_finish(host));
    host_close(host);
}

TEST(idle_events_follow_the_work)
{
    struct host *host = boot("", 0);

    *host_word(host, CSF_GROUP_INPUT(0)) = *host_word(host, CSF_GROUP_OUTPUT(0));
    *host_word(host, CSF_GLOBAL_INPUT) = *host_word(host, CSF_GLOBAL_OUTPUT);
    assert_true(RUN(host, dispatch));
    assert_int_equal(GROUP_EVENTS(host), 0);
    host_settle(host);
    assert_int_equal(GROUP_EVENTS(host), CSF_GROUP_IDLE);
    assert_int_equal(PENDING(host, CSF_GLOBAL_INPUT, CSF_GLOBAL_OUTPUT), CSF_GLOBAL_IDLE);
    assert_int_equal(READ(host, JOB_IRQ_BASE), 1u << 31 | 1);
    host_close(host);
}

TEST(a_result_needs_the_wait_and_then_the_flush)
{
    const uint64_t no_flush[] = {CS_REQUEST, CS_SET_UP(1), CS_RUN_COMPUTE, CS_WAIT(0xff)};
    const uint64_t no_wait[] = {CS_REQUEST,       CS_SET_UP(1),        CS_RUN_COMPUTE,
                                CS_MOVE32(74, 0), CS_FLUSH(0x211, 74), CS_WAIT(1)};
    struct host *host = boot("", 0);

    assert_true(RUN(host, no_flush));
    assert_int_equal(host_read(host, BENCH_DATA, 0), 0);
    assert_true(RUN(host, no_wait));
    assert_int_equal(host_read(host, BENCH_DATA, 0), 0);
    assert_true(RUN(host, dispatch));
    assert_int_equal(host_read(host, BENCH_DATA, 0), 7);
    host_close(host);
}

TEST(a_stale_flush_id_leaves_the_last_stream_in_the_cache)
{
    const uint64_t one[] = {CS_MOVE(0, DATA), CS_MOVE32(2, 1), CS_STORE(2, 0, 1), CS_FINISH};
    const uint64_t two[] = {CS_MOVE(0, DATA), CS_MOVE32(2, 2), CS_STORE(2, 0, 1), CS_FINISH};
    struct host *host = boot("", 0);
    uint32_t stale = READ(host, HOST_FLUSH_ID);

    assert_true(RUN(host, one));
    host_queue(host, two, sizeof(two), stale);
    assert_true(host_finish(host));
    assert_int_equal(host_read(host, BENCH_DATA, 0), 1);
    host_queue(host, two, sizeof(two), READ(host, HOST_FLUSH_ID));
    assert_true(host_finish(host));
    assert_int_equal(host_read(host, BENCH_DATA, 0), 2);
    host_close(host);
}

TEST(registers_start_as_garbage_take_a_load_at_its_wait_and_outlast_a_suspension)
{
    const uint64_t load[] = {CS_MOVE(0, DATA), CS_LOAD(4, 0, 1), CS_STORE(4, 0, 3), CS_WAIT(1),
                             CS_FINISH};
    const uint64_t store[] = {CS_STORE(4, 0, 1), CS_FINISH};
    struct host *host = boot("", 0);

    host->bench.pages[BENCH_DATA][0] = 42;
    assert_true(RUN(host, load));
    assert_int_not_equal(host_read(host, BENCH_DATA, 0), 42);
    assert_int_not_equal(host_read(host, BENCH_DATA, 1), 0);
    host_request(host, CSF_SUSPEND);
    assert_int_equal(GROUP_STATE(host), CSF_SUSPEND);
    host_word(host, HOST_QUEUE_INPUT)[2] = host->insert;
    host_request(host, CSF_RESUME);
    assert_true(RUN(host, store));
    assert_int_equal(host_read(host, BENCH_DATA, 0), 42);
    host_close(host);
}

TEST(a_bad_instruction_is_fatal_by_name)
{
    static const struct {
        uint64_t words[3];
        uint32_t exception;
        const char *cause;
    } cases[] = {
        {{CS(6, 0, 0, 0)}, EXCEPTION_CS_INVALID_INSTRUCTION, "(RUN_IDVS) is not simulated"},
        {{CS(200, 0, 0, 0)}, EXCEPTION_CS_INVALID_INSTRUCTION, "(unknown)"},
        {{CS_MOVE32(0, 1ull << 40)}, EXCEPTION_CS_INVALID_INSTRUCTION, "reserved"},
        {{CS_MOVE32(96, 0)}, EXCEPTION_CS_INVALID_INSTRUCTION, "names a register"},
        {{CS_MOVE(3, 0)}, EXCEPTION_CS_INVALID_INSTRUCTION, "names a register"},
        {{CS_MOVE(0, DATA), CS_LOAD(94, 0, 7)}, EXCEPTION_CS_INVALID_INSTRUCTION, "last register"},
        {{CS_RUN_COMPUTE}, EXCEPTION_CS_CONFIG, "REQ_RESOURCE"},
        {{CS_CALL(92, 94)}, EXCEPTION_CS_CALL_OVERFLOW, "too deep"},
    };

    for (unsigned i = 0; i < SOFTGPU_COUNT(cases); i++) {
        struct host *host = boot("", 0);

        assert_false(RUN(host, cases[i].words));
        assert_int_equal(STREAM_WORD(host, CSF_ACK) >> 30, 1);
        assert_int_equal(STREAM_WORD(host, CSF_STREAM_FATAL), cases[i].exception);
        close_after(host, cases[i].cause);
    }
}

TEST(a_shader_s_fault_waits_for_the_host_and_marks_the_sync_object)
{
    struct host *host = boot("", 0);

    host->bench.pages[BENCH_JOB][BENCH_PROGRAM] = 0x38;
    assert_false(RUN(host, dispatch));
    assert_int_equal(STREAM_WORD(host, CSF_STREAM_FAULT), EXCEPTION_DATA_INVALID);
    *host_word(host, CSF_STREAM_INPUT(0)) = STREAM_WORD(host, CSF_ACK);
    host_ring_group(host);
    assert_true(host_finish(host));
    assert_int_equal(host_read(host, HOST_SYNC, 2), 1);
    close_after(host, "Shader Program");
}

TEST(an_injected_hang_runs_out_the_progress_timer_and_ends_with_the_group)
{
    struct host *host = boot("hang@2", 0);

    assert_true(RUN(host, dispatch));
    assert_false(RUN(host, dispatch));
    assert_false(GROUP_EVENTS(host) & CSF_GROUP_NO_PROGRESS);
    softgpu_advance(host->gpu, SOFTGPU_NEVER, 0);
    assert_true(GROUP_EVENTS(host) & CSF_GROUP_NO_PROGRESS);
    host_request(host, CSF_STOP);
    host_do(host, HOST_FILL_IN | HOST_START);
    assert_true(RUN(host, dispatch));
    close_after(host, "an injected hang");
}

TEST(the_other_injected_faults_strike_a_dispatch)
{
    struct host *host = boot("lost-irq@1", 0);

    assert_false(RUN(host, dispatch));
    assert_int_equal(host_read(host, HOST_SYNC, 0), 1);
    close_after(host, "loss of its interrupt");

    host = boot("offline@1", 0);
    assert_false(RUN(host, dispatch));
    assert_int_equal(STREAM_WORD(host, CSF_STREAM_FATAL), EXCEPTION_CS_UNRECOVERABLE);
    close_after(host, "cores 0x1 have no power");

    host = boot("bad-pte@1", 0);
    assert_false(RUN(host, dispatch));
    assert_int_equal(READ(host, MMU_IRQ_BASE), 1 << 1);
    close_after(host, "which is not mapped");

    host = boot("stray@1", 0);
    assert_true(RUN(host, dispatch));
    bench_map(&host->bench, BENCH_JOB, 0);
    host_do(host, HOST_ATTACH);
    host_settle(host);
    assert_int_equal(READ(host, MMU_IRQ_BASE), 1 << 1);
    close_after(host, "while idle");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            dispatches_run_round_the_ring_and_the_event_comes_before_the_ring_is_empty),
        cmocka_unit_test(a_stream_without_a_dispatch_counts_as_a_job_of_no_instructions),
        cmocka_unit_test(a_fragment_job_is_a_fault_and_not_fatal),
        cmocka_unit_test(a_boot_that_leaves_out_a_step_fails_and_says_which),
        cmocka_unit_test(the_job_manager_s_reset_is_none),
        cmocka_unit_test(a_second_boot_needs_the_sections_again_unless_the_firmware_halted),
        cmocka_unit_test(a_group_is_held_to_what_its_blocks_must_say),
        cmocka_unit_test(nothing_happens_without_a_doorbell_or_at_once),
        cmocka_unit_test(idle_events_follow_the_work),
        cmocka_unit_test(a_result_needs_the_wait_and_then_the_flush),
        cmocka_unit_test(a_stale_flush_id_leaves_the_last_stream_in_the_cache),
        cmocka_unit_test(
            registers_start_as_garbage_take_a_load_at_its_wait_and_outlast_a_suspension),
        cmocka_unit_test(a_bad_instruction_is_fatal_by_name),
        cmocka_unit_test(a_shader_s_fault_waits_for_the_host_and_marks_the_sync_object),
        cmocka_unit_test(an_injected_hang_runs_out_the_progress_timer_and_ends_with_the_group),
        cmocka_unit_test(the_other_injected_faults_strike_a_dispatch),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
