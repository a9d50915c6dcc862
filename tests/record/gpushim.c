/* GPUShim against a cloud that this test plays, on a simulated GPU. */
#include <stdlib.h>
#include <string.h>

#include "client/gpu/gpu.h"
#include "client/gpushim/gpushim.h"
#include "client/host/host.h"
#include "cloud/session/stream.h"
#include "proto/core/compiled.h"
#include "proto/core/expr.h"
#include "proto/core/jm/registers.h"
#include "proto/core/plan.h"
#include "tests/unit.h"

static struct {
    struct cody_gpu *gpu;
    struct cody_gpushim *shim;
    struct cody_action_stream stream;
    enum cody_gpushim_state state;
    struct cody_error error;
    Cody__Answer answer; /* the last, without what it points to */
    unsigned answers, executed;
    bool held;
} rig;

static const struct cody_action read_id = {
    .op = CODY_OP_READ, .reg = MALI_GPU_ID, .mask = ~0u, .value = 0x90930000};
static const struct cody_action mask_irqs = {.op = CODY_OP_WRITE, .reg = MALI_GPU_INT_MASK};

static void to_cloud(void *user __attribute__((unused)), const Cody__FromClient *message)
{
    if (message->kind_case == CODY__FROM_CLIENT__KIND_ANSWER) {
        rig.answer = *message->answer;
        rig.answers++;
    }
}

static void to_client(void *user __attribute__((unused)), const Cody__FromCloud *message)
{
    uint8_t *frame = cody_alloc(cody__from_cloud__get_packed_size(message), 1);
    size_t size = cody__from_cloud__pack(message, frame);

    if (rig.state == CODY_GPUSHIM_RUNNING)
        rig.state = cody_gpushim_receive(rig.shim, frame, size, &rig.error);
    free(frame);
}

static void on_holding(void *user __attribute__((unused)), bool held)
{
    rig.held = held;
}

static void on_executed(void *user, const struct cody_action *action, uint32_t result)
{
    (void)user, (void)action, (void)result;
    rig.executed++;
}

static int open_rig(const uint8_t *plan, size_t size)
{
    memset(&rig, 0, sizeof(rig));
    rig.gpu = cody_gpu_open(NULL, &(struct cody_gpu_options){.timing = true}, &rig.error);
    assert_non_null(rig.gpu);
    rig.shim = cody_gpushim_open(&(struct cody_gpushim_config){
        .request = {.plan = plan, .plan_size = size, .spool = 2 * CODY_ACTION_MAX_SIZE},
        .exec = {.port = cody_gpu_port(rig.gpu), .host = &cody_process_host},
        .gpu = cody_gpu_identity(rig.gpu),
        .send = to_cloud,
        .holding = on_holding,
        .executed = on_executed,
    });
    rig.stream = (struct cody_action_stream){.send = to_client, .spool = 1u << 30};
    return !cody_action_stream_open(&rig.stream, false);
}

static int set_up(void **state __attribute__((unused)))
{
    return open_rig((const uint8_t *)"", 0);
}

static int set_up_compiling(void **state __attribute__((unused)))
{
    static uint8_t bytes[64];
    struct cody_writer writer = {bytes, sizeof(bytes), 0};
    struct cody_kernel kernel = {.language = CODY_LANGUAGE_OPENCL, .source = ""};

    cody_plan_encode(
        &writer, &(struct cody_plan){.kernel_count = 1, .kernels = &kernel, .compile_only = true});
    return open_rig(bytes, writer.used);
}

static int tear_down(void **state __attribute__((unused)))
{
    cody_gpushim_close(rig.shim);
    assert_false(rig.held);
    assert_int_equal(cody_gpu_usage(rig.gpu).memory, 0);
    cody_gpu_close(rig.gpu);
    cody_action_stream_close(&rig.stream);
    return 0;
}

static void assert_failed(const char *words)
{
    assert_int_equal(rig.state, CODY_GPUSHIM_FAILED);
    assert_false(rig.held);
    assert_non_null(strstr(rig.error.text, words));
}

TEST(the_gpu_is_taken_only_when_actions_are_due)
{
    cody_action_stream_add(&rig.stream, &read_id);
    cody_action_stream_flush(&rig.stream, CODY__DUE__SPOOL);
    assert_true(!rig.held && !rig.executed);
    cody_action_stream_flush(&rig.stream, CODY__DUE__ANSWER);
    assert_true(rig.held && rig.answer.executed == 1 && !rig.answer.mismatch);
    cody_action_stream_flush(&rig.stream, CODY__DUE__FINISH);
    assert_true(!rig.held && rig.answer.digest.len == CODY_DIGEST_SIZE);
}

TEST(nothing_after_a_wrong_prediction_runs_until_the_next_epoch)
{
    struct cody_action wrong = read_id;

    wrong.value++;
    cody_action_stream_add(&rig.stream, &wrong);
    cody_action_stream_add(&rig.stream, &mask_irqs);
    cody_action_stream_flush(&rig.stream, CODY__DUE__EXECUTE);
    assert_true(rig.answer.mismatch && rig.answer.observed == read_id.value);
    cody_action_stream_add(&rig.stream, &mask_irqs);
    cody_action_stream_flush(&rig.stream, CODY__DUE__FINISH);
    assert_true(rig.executed == 1 && rig.answers == 1 && rig.answer.executed == 1);
    cody_action_stream_rewind(&rig.stream, 1);
    cody_action_stream_add(&rig.stream, &mask_irqs);
    cody_action_stream_flush(&rig.stream, CODY__DUE__ANSWER);
    assert_true(rig.executed == 2 && !rig.answer.mismatch);
}

TEST(the_verifier_sees_the_value_of_an_expression)
{
    static const uint8_t copy[] = {CODY_EXPR_SYMBOL, 0};

    cody_action_stream_add(&rig.stream, &read_id);
    cody_action_stream_add(&rig.stream, &(struct cody_action){.op = CODY_OP_WRITE,
                                                              .flags = CODY_LIVE_SYMBOLIC,
                                                              .reg = MALI_PERFCNT_CFG,
                                                              .data = copy,
                                                              .length = sizeof(copy)});
    cody_action_stream_flush(&rig.stream, CODY__DUE__ANSWER);
    assert_failed("the verifier refused action 1 of the dry run: the register may not take");
}

TEST(a_cloud_cannot_overfill_the_spool)
{
    for (unsigned i = 0; i < CODY_ACTION_MAX_SIZE; i++)
        cody_action_stream_add(&rig.stream, &read_id);
    assert_failed("more than the spool holds");
}

TEST(a_signature_before_the_end_is_refused)
{
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Signed early = CODY__SIGNED__INIT;

    cody_action_stream_flush(&rig.stream, CODY__DUE__EXECUTE);
    message.kind_case = CODY__FROM_CLOUD__KIND_RESULT;
    message.result = &early;
    to_client(NULL, &message);
    assert_failed("signed before the dry run had ended");
}

static void send_compiled(size_t size)
{
    static uint8_t answer[CODY_COMPILED_MAX_SIZE + 1];
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Compiled compiled = CODY__COMPILED__INIT;

    compiled.answer = (ProtobufCBinaryData){size, answer};
    message.kind_case = CODY__FROM_CLOUD__KIND_COMPILED;
    message.compiled = &compiled;
    to_client(NULL, &message);
}

TEST(a_compilers_answer_is_no_recording)
{
    send_compiled(3);
    assert_failed("only compiled a plan that it had to record");
}

TEST(a_compilers_answer_is_taken_up_to_its_limit)
{
    send_compiled(CODY_COMPILED_MAX_SIZE);
    assert_int_equal(rig.state, CODY_GPUSHIM_COMPILED);
    assert_int_equal(cody_gpushim_result(rig.shim)->compiled.size, CODY_COMPILED_MAX_SIZE);
}

TEST(a_larger_answer_is_refused)
{
    send_compiled(CODY_COMPILED_MAX_SIZE + 1);
    assert_failed("impossible size");
}

TEST(no_action_runs_for_a_compile_only_plan)
{
    cody_action_stream_add(&rig.stream, &read_id);
    cody_action_stream_flush(&rig.stream, CODY__DUE__ANSWER);
    assert_failed("had only to compile");
    assert_int_equal(rig.executed, 0);
}

TEST(no_stored_recording_is_taken_for_a_compile_only_plan)
{
    Cody__FromCloud message = CODY__FROM_CLOUD__INIT;
    Cody__Signed stored = CODY__SIGNED__INIT;

    message.kind_case = CODY__FROM_CLOUD__KIND_RESULT;
    message.result = &stored;
    to_client(NULL, &message);
    assert_failed("had only to compile");
}

#define COMPILING(test) cmocka_unit_test_setup_teardown(test, set_up_compiling, tear_down)
#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(the_gpu_is_taken_only_when_actions_are_due),
        RIGGED(nothing_after_a_wrong_prediction_runs_until_the_next_epoch),
        RIGGED(the_verifier_sees_the_value_of_an_expression),
        RIGGED(a_cloud_cannot_overfill_the_spool),
        RIGGED(a_signature_before_the_end_is_refused),
        RIGGED(a_compilers_answer_is_no_recording),
        COMPILING(a_compilers_answer_is_taken_up_to_its_limit),
        COMPILING(a_larger_answer_is_refused),
        COMPILING(no_action_runs_for_a_compile_only_plan),
        COMPILING(no_stored_recording_is_taken_for_a_compile_only_plan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
