/* A bundle's file: its header, its manifest and its plan. */
#include "client/seal/bundle.h"

#include "tests/fuzz/fuzz.h"
#include "workload/workload.h"

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_workload workload = {0};
    struct cody_error error = {""};
    struct cody_bundle *bundle = cody_bundle_open(fuzz_file(data, size), &error);

    if (!bundle)
        return fuzz_explained(false, &error);
    const struct cody_publication *named = &bundle->manifest.bundle;

    assert(cody_is_bundle_name(named->name) && named->brokers[named->broker_count - 1]);
    FUZZ_ASSERT_ENCODES(data, CODY_BUNDLE_HEADER_SIZE, cody_bundle_encode_header, &bundle->layout);
    bool read = cody_workload_read(&workload, data, size, &error);

    cody_workload_free(&workload);
    cody_bundle_close(bundle);
    return fuzz_explained(read, &error);
}
