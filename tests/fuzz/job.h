/* softmali on the tests' bench, for a short simulated time. */
#ifndef CODY_TESTS_FUZZ_JOB_H
#define CODY_TESTS_FUZZ_JOB_H

#include "tests/softmali/bench.h"

#define JOB_NS 40000u

/* Starts the job in the bench's memory, and closes the bench. True if the job was done. */
static inline bool job_run(struct bench *bench)
{
    bench_start(bench, BENCH_FLUSHES);
    softgpu_advance(bench->gpu, JOB_NS, SOFTMALI_IRQ_JOB | SOFTMALI_IRQ_MMU);
    bool done = softgpu_read(bench->gpu, BENCH_SLOT + JS_STATUS) == EXCEPTION_DONE;

    bench_close(bench);
    return done;
}

#endif
