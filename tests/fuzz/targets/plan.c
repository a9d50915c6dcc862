/* A binary plan, and its split into layers. */
#include "tests/fuzz/fuzz.h"
#include "workload/layers.h"

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_workload whole = {.memory = cody_alloc(cody_plan_memory(data, size), 1)};
    bool sound = !cody_plan_decode(&whole.plan, data, size, whole.memory);
    struct cody_error error = {""};
    struct cody_workload *layers;
    size_t count;

    if (sound) {
        FUZZ_ASSERT_ENCODES(data, size, cody_plan_encode, &whole.plan);
        if (fuzz_explained(cody_workload_split(&whole, &layers, &count, &error), &error))
            cody_layers_free(layers, count);
    }
    cody_workload_free(&whole);
    return sound;
}
