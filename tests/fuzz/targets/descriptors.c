/* A GPU's number, and then a page of job descriptors with their shader. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/job.h"

#define CODE_AT 128u /* in words, after bench_job's descriptors */

bool fuzz_one(const uint8_t *data, size_t size)
{
    const struct softgpu_profile *profile = size ? softmali_profile_at(data[0]) : NULL;

    if (!profile || size > SOFTGPU_PAGE_SIZE)
        return false;
    struct bench *bench = bench_open(profile->name, SOFTGPU_FULL, "");

    memcpy(bench->pages[BENCH_JOB], data + 1, size - 1);
    return job_run(bench);
}

void fuzz_seeds(void)
{
    const uint64_t code[] = {LOAD_FOUR(4, ZERO), ADDRESS_OF(2, ZERO), STORE(4, 2) | END};
    struct bench *bench = bench_open(softmali_profile_at(0)->name, SOFTGPU_FULL, "");
    uint32_t *page = bench->pages[BENCH_JOB];
    struct cody_buffer seed = {0};

    bench_job(bench, code, sizeof(code), 2, 2);
    page[BENCH_PROGRAM + 2] = BENCH_ADDRESS(BENCH_JOB) + CODE_AT * sizeof(*page);
    cody_buffer_add(&seed, "", 1);
    cody_buffer_add(&seed, page, CODE_AT * sizeof(*page));
    cody_buffer_add(&seed, code, sizeof(code));
    fuzz_seed(&seed);
    bench_close(bench);
}
