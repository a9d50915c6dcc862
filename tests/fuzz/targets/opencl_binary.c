/* A program's binary, as the OpenCL driver takes one. */
#include "opencl/binary.h"
#include "tests/fuzz/fuzz.h"

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct icd_binary binary;
    size_t size_again;

    if (!icd_binary_decode(&binary, data, size))
        return false;
    unsigned char *again = icd_binary_encode(&binary, &size_again);

    assert(size_again == size && !memcmp(again, data, size));
    free(again);
    return true;
}

void fuzz_seeds(void)
{
    static const struct icd_binary binaries[] = {
        {true, "-cl-fast-relaxed-math", "kernel void k(global int *y) { *y = 1; }"},
        {false, "", ""},
    };

    for (size_t i = 0; i < sizeof(binaries) / sizeof(*binaries); i++) {
        struct cody_buffer seed = {0};
        size_t size;
        unsigned char *bytes = icd_binary_encode(&binaries[i], &size);

        cody_buffer_add(&seed, bytes, size);
        fuzz_seed(&seed);
        free(bytes);
    }
}
