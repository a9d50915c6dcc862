/* The leases in secure storage, as the trusted client lists them and runs on one. */
#include "tests/fuzz/fuzz.h"
#include "tests/tee/bundled.h"

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct device *device = device_open();
    struct cody_error error = {""};
    struct cody_buffer keys = {0};
    struct bundled bundled;

    bundled_open(&bundled, device);
    cody_buffer_add(device_stored(device, "leases"), data, size);
    device->now_ms = device->date_ms = 1000;
    bool ran = cody_tee_keys(&device->tee, &keys, &error) && bundled_begin(&bundled, &error) &&
               bundled_fill(&bundled, &error) &&
               cody_tee_send(&device->tee, CODY_CALL_RUN, NULL, 0, NULL, &error);

    cody_buffer_free(&keys);
    bundled_close(&bundled);
    device_close(device);
    return fuzz_explained(ran, &error);
}

void fuzz_seeds(void)
{
    struct device *device = device_open();
    struct cody_error error;
    struct bundled bundled;

    bundled_open(&bundled, device);
    for (uint32_t version = 1; version < 3; version++) {
        bundled_publish(&bundled, version);
        bundled_begin(&bundled, &error);
        bundled_ask(&bundled, (struct cody_lease){1, 100000, 50}, &error);
        cody_tee_send(&device->tee, CODY_CALL_GRANT, bundled.grant.data, bundled.grant.size, NULL,
                      &error);
    }
    fuzz_seed(device_stored(device, "leases"));
    bundled_close(&bundled);
    device_close(device);
}
