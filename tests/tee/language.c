/* When a language model in the trusted client holds the GPU, and what it leaves in its memory. */
#include "tests/tee/device.h"
#include "tests/tee/refusal.h"

static void take_step(struct device *device, uint32_t position, uint32_t count)
{
    const struct cody_step step = {position, count, count == 1, {.top_p = 1}, {0}};
    uint32_t id;

    assert_done(cody_tee_step(&device->tee, &step, NULL, &id, &error));
    assert_int_equal(id, count == 1 ? SCRIPT_TOKEN : 0);
}

TEST(the_gpu_is_kept_from_token_to_token_and_no_longer)
{
    static const uint8_t weight[4 * SCRIPT_WORDS] = {1};
    struct device *device = device_open();
    const struct spy *spy = &device->rig.spy;
    struct cody_buffer recording = {0};

    script_language(&device->rig.script);
    device_record(device, "model", &recording);
    assert_done(cody_tee_load_language(&device->tee, &recording, &recording, 0, 0, &error) &&
                cody_tee_bind(&device->tee, RIG_WEIGHT, weight, sizeof(weight), &error));
    take_step(device, 0, 2);
    take_step(device, 2, 1);
    uint64_t released = spy->released_at_us;

    for (uint32_t position = 3; position < 6; position++)
        take_step(device, position, 1);
    assert_true(spy->taken && spy->released_at_us == released);
    take_step(device, 0, 0);
    assert_false(spy->taken);
    take_step(device, 6, 1);
    assert_done(cody_tee_send(&device->tee, CODY_CALL_KEYS, NULL, 0, NULL, &error));
    assert_false(spy->taken);
    take_step(device, 7, 1);
    cody_service_end_session(device->service);
    assert_false(spy->taken || spy->gpu_bytes || spy->freed_dirty);
    cody_buffer_free(&recording);
    device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_is_kept_from_token_to_token_and_no_longer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
