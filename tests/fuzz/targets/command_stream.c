/* A command stream, on a G610 that has a job's descriptors and shader ready. */
#include "tests/fuzz/fuzz.h"
#include "tests/softmali/csf_host.h"

#define STREAM_NS 150000u

bool fuzz_one(const uint8_t *data, size_t size)
{
    const uint64_t code[] = {LOAD_FOUR(4, ZERO), ADDRESS_OF(2, ZERO), STORE(4, 2) | END};

    if (!size || size > SOFTGPU_PAGE_SIZE)
        return false;
    struct host *host = host_open("");

    bench_job(&host->bench, code, sizeof(code), 1, 1);
    host_do(host, HOST_ALL);
    host_queue(host, data, size, 0);
    softgpu_write(host->gpu, HOST_DOORBELL(1), 1);
    softgpu_advance(host->gpu, STREAM_NS, 0);
    bool done = host_read(host, HOST_SYNC, 0) == 1;

    host_close(host);
    return done;
}

void fuzz_seeds(void)
{
    const uint64_t stream[] = {
        CS_REQUEST,         CS_SET_UP(2), CS_MOVE(64, BENCH_ADDRESS(BENCH_DATA)),
        CS_LOAD(70, 64, 3), CS_WAIT(1),   CS_STORE(70, 64, 1),
        CS_RUN_COMPUTE,     CS_FINISH};
    struct cody_buffer seed = {0};

    cody_buffer_add(&seed, stream, sizeof(stream));
    fuzz_seed(&seed);
}
