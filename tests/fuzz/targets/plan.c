/* A plan's file with its annex, and its split into layers. */
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"
#include "workload/layers.h"

/* Unknown fields are dropped, so only the second encoding has to equal the first. */
static void assert_encodes(const struct cody_plan *plan)
{
    struct cody_workload first = {0};
    struct cody_error error;

    assert(cody_workload_encode(&first, plan, NULL, &error));
    FUZZ_ASSERT_ENCODES(first.bytes.data, first.bytes.size, cody_plan_encode, &first.plan);
    cody_workload_free(&first);
}

/* No user's file may hold one, so it is decoded as a node does. */
static bool decode_compile_only(const uint8_t *data, size_t size)
{
    void *memory = cody_alloc(cody_plan_memory(data, size), 1);
    struct cody_plan plan;
    bool sound = !cody_plan_decode(&plan, data, size, memory);

    if (sound)
        assert_encodes(&plan);
    free(memory);
    return sound;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    if (cody_plan_is_compile_only(data, size))
        return decode_compile_only(data, size);
    struct cody_workload whole = {0}, *layers;
    struct cody_error error = {""};
    bool sound = fuzz_explained(cody_workload_read(&whole, data, size, &error), &error);
    size_t count;

    if (sound) {
        if (whole.plan.version == 1)
            FUZZ_ASSERT_ENCODES(data, size, cody_plan_encode, &whole.plan);
        assert_encodes(&whole.plan);
        if (fuzz_explained(cody_workload_split(&whole, &layers, &count, &error), &error))
            cody_layers_free(layers, count);
    }
    cody_workload_free(&whole);
    return sound;
}
