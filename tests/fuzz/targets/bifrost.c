/* Bifrost clauses, through the decoder and the interpreter. Every uniform points at the data. */
#include "softmali/bifrost/clause.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/job.h"

/* Words of the job's page. */
enum {
    PAYLOAD = 8,
    STORAGE = 80,
    UNIFORMS = 128,
    UNIFORM_PAIRS = 64,
};

static void write_job(uint32_t *job)
{
    const uint32_t at = BENCH_ADDRESS(BENCH_JOB);

    job[BENCH_JOB_TYPE] = 4 << 1;
    job[PAYLOAD] = 2; /* three threads, whose count takes two bits */
    job[PAYLOAD + 1] = 2 | 2 << 5 | 2 << 10 | 2 << 16 | 2 << 22;
    job[PAYLOAD + 20] = at + 4 * UNIFORMS;
    job[PAYLOAD + 22] = at + 4 * BENCH_PROGRAM;
    job[PAYLOAD + 36] = at + 4 * STORAGE;
    job[BENCH_PROGRAM] = BENCH_ADDRESS(BENCH_CODE);
    job[BENCH_PROGRAM + 12] = 0x7fff | UNIFORM_PAIRS << 15;
    for (size_t i = 0; i < UNIFORM_PAIRS; i++)
        job[UNIFORMS + 2 * i] = BENCH_ADDRESS(BENCH_DATA);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    uint64_t code[SOFTGPU_PAGE_SIZE / sizeof(uint64_t)] = {0};
    struct bifrost_clause first;

    if (size > sizeof(code))
        return false;
    struct bench *bench = bench_open("g52-rk3566", SOFTGPU_FULL, "");

    memcpy(code, data, size);
    memcpy(bench->pages[BENCH_CODE], code, sizeof(code));
    write_job(bench->pages[BENCH_JOB]);
    job_run(bench);
    /* Mesa's shaders may well fault on these uniforms. */
    return !softmali_bifrost_unpack(code, &first);
}
