/* A G610 on the test bench, and the least of a driver that can run a stream on it. */
#ifndef CODY_TESTS_SOFTMALI_CSF_HOST_H
#define CODY_TESTS_SOFTMALI_CSF_HOST_H

#include "tests/softmali/bench.h"

/* The bench's pages are in address space 1. These three of them are the host's own. */
enum {
    HOST_STREAM = BENCH_CODE + 1,
    HOST_RING,
    HOST_SYNC,
};
#define HOST_FIRMWARE_PAGES 32u

struct host {
    struct bench bench;
    struct softgpu *gpu;
    uint32_t firmware[HOST_FIRMWARE_PAGES][SOFTGPU_PAGE_SIZE / 4];
    uint64_t insert;
    uint64_t jobs, instructions; /* as softmali has counted them */
};

/* Registers. */
#define HOST_MCU_CONTROL 0x700u
#define HOST_MCU_STATUS 0x704u
#define HOST_FLUSH_ID 0x10000u
#define HOST_DOORBELL(n) (0x80000u + (n) * 0x10000u)

/* Addresses of the firmware's, for group 0 and its stream 0. */
#define HOST_QUEUE_INPUT 0x0400a000u
#define HOST_QUEUE_OUTPUT 0x0400b000u
#define HOST_SUSPEND_BUFFER 0x0400c000u

/* Instructions, from Mesa's v10.xml. */
#define CS(opcode, destination, address, data)                                                     \
    ((uint64_t)(opcode) << 56 | (uint64_t)(destination) << 48 | (uint64_t)(address) << 40 |        \
     (uint64_t)(data) << 32)
#define CS_MOVE(to, value) (CS(1, to, 0, 0) | (value))
#define CS_MOVE32(to, value) (CS(2, to, 0, 0) | (value))
#define CS_WAIT(slots) (CS(3, 0, 0, 0) | (slots) << 16)
#define CS_RUN_COMPUTE (CS(4, 0, 0, 0) | 1)
#define CS_LOAD(to, address, mask) (CS(20, to, address, 0) | (mask) << 16)
#define CS_STORE(from, address, mask) (CS(21, from, address, 0) | (mask) << 16)
#define CS_CALL(address, size) CS(32, 0, address, size)
#define CS_FLUSH(modes, id) (CS(36, 0, id, 0) | (modes))

/* Mesa's stream for the job that bench_job writes, in three parts. */
#define CS_REQUEST CS(34, 0, 0, 0) | 0xf, CS(23, 0, 0, 0) | 2
#define CS_SET_UP(groups)                                                                          \
    CS_MOVE(0, BENCH_ADDRESS(BENCH_JOB) + 4 * BENCH_TABLES + 1), CS_MOVE(8, 0),                    \
        CS_MOVE(16, BENCH_ADDRESS(BENCH_JOB) + 4 * BENCH_PROGRAM),                                 \
        CS_MOVE(24, BENCH_ADDRESS(BENCH_JOB) + 4 * BENCH_STORAGE), CS_MOVE(32, 0), CS_MOVE(34, 0), \
        CS_MOVE32(36, 0), CS_MOVE32(37, groups), CS_MOVE32(38, 1), CS_MOVE32(39, 1)
#define CS_FINISH CS_WAIT(0xff), CS_MOVE32(74, 0), CS_FLUSH(0x211, 74), CS_WAIT(1)

/* Returns a G610 with page tables in memory, and nothing else done. */
struct host *host_open(const char *settings);
void host_close(struct host *host);

/* The steps of a boot, in their order. A test can leave one out. */
enum host_step {
    HOST_RESET = 1 << 0,
    HOST_POWER = 1 << 1,
    HOST_LOAD = 1 << 2,
    HOST_ZERO_FILL = 1 << 3,
    HOST_ATTACH = 1 << 4,
    HOST_ENABLE = 1 << 5,
    HOST_CONFIGURE = 1 << 6,
    HOST_FILL_IN = 1 << 7, /* the input blocks of the group and its stream */
    HOST_START = 1 << 8,
    HOST_ALL = 0x1ff,
};
void host_do(struct host *host, unsigned steps);

/* A word at an address of the firmware's, or of a bench page as the CPU would see it. */
uint32_t *host_word(struct host *host, uint32_t address);
uint32_t host_read(struct host *host, unsigned page, unsigned word);
void host_write(struct host *host, unsigned page, const void *bytes, size_t size);

void host_settle(struct host *host);
/* Toggles the doorbells of stream 0 and group 0, and rings the global one. */
void host_ring_group(struct host *host);
/* Asks for a state of the group's, and waits. */
void host_request(struct host *host, uint32_t state);

/* Puts the driver's wrapper round a stream into the ring, without a doorbell. */
void host_queue(struct host *host, const void *stream, size_t size, uint32_t flush_id);
/* Rings, and waits up to 10 ms for the sync object's event, which it answers. */
bool host_finish(struct host *host);

#endif
