/* A port and a host around the real ones, which watch the replayer and can leave its steps out. */
#ifndef CODY_TESTS_REPLAY_SPY_H
#define CODY_TESTS_REPLAY_SPY_H

#include "client/gpu/gpu.h"
#include "client/host/host.h"

struct spy {
    struct cody_port port; /* first, so that a test's own function finds the spy in its context */
    struct cody_host host;
    struct cody_gpu *gpu;
    const struct cody_port *real;

    /* Optional. May change the value; false drops the write. */
    bool (*filter_write)(struct spy *spy, uint32_t reg, uint32_t *value);
    unsigned counted;     /* by that filter, as it likes */
    uint64_t yield_at_us; /* for spy_should_yield; 0 is never */
    unsigned fail_alloc;  /* the Nth allocation from now, of either kind, fails */

    bool taken;
    uint64_t released_at_us;
    unsigned reads, writes, starts, resets, accesses_untaken;
    struct cody_buffer held; /* of struct cody_dma */
    uint64_t gpu_bytes, peak_gpu_bytes;
    uint64_t host_bytes, peak_host_bytes;
    unsigned freed_dirty; /* allocations that the CPU or the GPU would not have read as zeros */
};

/* Opens a GPU, or ends the process. */
void spy_open(struct spy *spy, const char *name, struct cody_gpu_options options);
void spy_configure(struct spy *spy, const char *settings);
void spy_close(struct spy *spy);

uint64_t spy_now_us(const struct spy *spy);
bool spy_should_yield(void *spy);
/* How many allocations that are still held have a byte other than zero. */
unsigned spy_count_dirty(struct spy *spy);

#endif
