/* Valhall machine code, through the decoder and the interpreter. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/job.h"

bool fuzz_one(const uint8_t *data, size_t size)
{
    uint64_t code[SOFTGPU_PAGE_SIZE / 2 / sizeof(uint64_t)];
    size_t words = size / sizeof(*code);

    if (words >= CODY_COUNT(code))
        return false;
    struct bench *bench = bench_open("g57-mt8192", SOFTGPU_FULL, "");

    memcpy(code, data, words * sizeof(*code));
    code[words++] = NOP | END;
    bench_job(bench, code, words * sizeof(*code), 3, 1);
    return job_run(bench);
}

void fuzz_seeds(void)
{
    const uint64_t code[] = {LOAD_FOUR(4, ZERO), ADD_IMMEDIATE(0, 4, 1), BRANCH_IF_ZERO(0, 1),
                             ADDRESS_OF(2, ZERO), STORE(0, 2)};
    struct cody_buffer seed = {0};

    for (size_t words = 1; words <= CODY_COUNT(code); words++) {
        cody_buffer_add(&seed, code, words * sizeof(*code));
        fuzz_seed(&seed);
    }
}
