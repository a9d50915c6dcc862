/* softv3d on a test bench: a little memory, a page table, and jobs written by hand. */
#ifndef CODY_TESTS_SOFTV3D_BENCH_H
#define CODY_TESTS_SOFTV3D_BENCH_H

#include "softgpu/bits.h"
#include "softv3d/registers.h"
#include "tests/softv3d/assembly.h"
#include "tests/unit.h"

/* A page's number is its physical one. From BENCH_CODE on, each is mapped at BENCH_ADDRESS(it). */
enum bench_page {
    BENCH_TABLE,
    BENCH_SCRATCH,
    BENCH_CODE,
    BENCH_UNIFORMS,
    BENCH_DATA,
    BENCH_MORE_DATA,
    BENCH_PAGES,
};
#define BENCH_ADDRESS(page) (0x20000u + (page) * SOFTGPU_PAGE_SIZE)
#define BENCH_WORDS (SOFTGPU_PAGE_SIZE / 4)
#define BENCH_MS 1000000ull
#define BENCH_MMU_CONTROL 0x060d0c01u
#define BENCH_READ_WRITE (ENTRY_VALID | ENTRY_WRITABLE)
#define BENCH_SLICES 0x0f0f0f0fu

struct bench {
    struct softgpu *gpu;
    uint32_t pages[BENCH_PAGES][BENCH_WORDS];
    uint32_t cfg[CFG_WORDS];
    struct softgpu_counts counts;
    int allocations;
    int allocations_left; /* before they fail; negative for no limit */
};

/* Returns a GPU that is set up as Linux's driver does it, with a job of one batch. */
struct bench *bench_open(enum softgpu_mode mode, const char *settings);
void bench_boot(struct bench *bench);
/* Checks that all memory was given back. */
void bench_close(struct bench *bench);

/* Writes a register, and waits until these of its bits are clear. */
void bench_command(struct bench *bench, uint32_t offset, uint32_t value, uint32_t busy);
void bench_map(struct bench *bench, enum bench_page page, uint32_t rights);
void bench_flush_mmu(struct bench *bench);

#define BENCH_WRITE_CODE(bench, ...)                                                               \
    bench_write_code(bench, (const uint64_t[]){__VA_ARGS__},                                       \
                     sizeof((const uint64_t[]){__VA_ARGS__}))
#define BENCH_WRITE_UNIFORMS(bench, ...)                                                           \
    bench_write_uniforms(bench, (const uint32_t[]){__VA_ARGS__},                                   \
                         sizeof((const uint32_t[]){__VA_ARGS__}))
void bench_write_code(struct bench *bench, const uint64_t *code, size_t size);
void bench_write_uniforms(struct bench *bench, const uint32_t *uniforms, size_t size);
/* A row of workgroups, in supergroups of `together`. */
void bench_grid(struct bench *bench, uint32_t group_size, uint32_t groups, uint32_t together);

void bench_start(struct bench *bench);
/* Waits up to 10 ms for the job's end, and acknowledges it. False if that does not come. */
bool bench_wait(struct bench *bench);
bool bench_run(struct bench *bench);

void bench_assert_fault(const struct bench *bench, const char *part);

#endif
