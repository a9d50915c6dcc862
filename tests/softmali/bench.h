/* softmali on a test bench: a little memory, page tables, and jobs written by hand. */
#ifndef CODY_TESTS_SOFTMALI_BENCH_H
#define CODY_TESTS_SOFTMALI_BENCH_H

#include "softmali/fault.h"
#include "softmali/jm/registers.h"
#include "tests/unit.h"

#define BENCH_SLOT (JS_BASE + JS_STRIDE)
#define BENCH_FLUSHES 0x3300u
#define BENCH_MS 1000000ull
#define BENCH_DATA_WORDS 1024u

/* The first pages are the tables. Each of the others is mapped at BENCH_ADDRESS(its number). */
enum bench_page {
    BENCH_LEAF_TABLE = 3,
    BENCH_JOB = 8,
    BENCH_CODE,
    BENCH_DATA = 16, /* the buffer with handle 0 */
    BENCH_PAGES = 24,
};
#define BENCH_ADDRESS(page) (0x20000u * 0x1000u + (page) * SOFTGPU_PAGE_SIZE)

/* Words of the job's page. */
enum {
    BENCH_JOB_TYPE = 4,
    BENCH_JOB_NEXT = 6,
    BENCH_PROGRAM = 64,
    BENCH_STORAGE = 80,
    BENCH_TABLES = 96,
};

struct bench {
    struct softgpu *gpu;
    uint32_t pages[BENCH_PAGES][SOFTGPU_PAGE_SIZE / 4];
    struct softgpu_counts counts;
    int allocations;
    int allocations_left; /* before they fail; negative for no limit */
};

/* Valhall instructions. A source is a register's number, or one of these. */
#define ZERO 0xc0ull
#define END (15ull << 59)
#define WORD(opcode, destination) ((uint64_t)(opcode) << 48 | (0xc0ull | (destination)) << 40)
#define ADD_IMMEDIATE(to, source, value)                                                           \
    (WORD(0x110, to) | (uint64_t)(uint32_t)(value) << 8 | (source))
#define BRANCH_IF_ZERO(source, offset)                                                             \
    (WORD(0x1f, 0) | 1ull << 36 | ((offset) & 0x7ffffffull) << 8 | (source))
#define LOAD_FOUR(to, offset) (WORD(0x6a, to) | 7ull << 36 | 7ull << 27 | ZERO << 8 | (offset))
#define ADDRESS_OF(to, offset) (WORD(0x6b, to) | ZERO << 8 | (offset))
#define STORE(data, address) (WORD(0x61, data) | 3ull << 27 | (address))
#define NOP WORD(0, 0)

/* Returns a GPU that is reset and powered, with the tables attached to address space 0. */
struct bench *bench_open(const char *profile, enum softgpu_mode mode, const char *settings);
void bench_boot(struct bench *bench);
/* Checks that all memory was given back. */
void bench_close(struct bench *bench);

/* Sets the rights in a page's entry, which 0 makes invalid. */
#define BENCH_READ_WRITE 0xc1u
void bench_map(struct bench *bench, enum bench_page page, uint64_t rights);
void bench_flush(struct bench *bench, enum bench_page page);

/* Writes a Valhall compute job. */
void bench_job(struct bench *bench, const uint64_t *code, size_t size, uint32_t threads,
               uint32_t groups);
void bench_start(struct bench *bench, uint32_t config);
/* Waits up to 10 ms for an interrupt, acknowledges a job's, and returns the slot's status. */
uint32_t bench_wait(struct bench *bench);
/* Writes a job of one thread, starts it and waits. */
uint32_t bench_run(struct bench *bench, const uint64_t *code, size_t size);

void bench_assert_fault(const struct bench *bench, const char *part);

#endif
