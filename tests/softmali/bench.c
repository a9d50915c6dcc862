#include "tests/softmali/bench.h"

#include <stdlib.h>
#include <string.h>

#define PHYSICAL(page) ((1ull << 32) + (page) * SOFTGPU_PAGE_SIZE)

static void *host_alloc(void *context, size_t size)
{
    struct bench *bench = context;

    if (!bench->allocations_left)
        return NULL;
    bench->allocations_left--;
    bench->allocations++;
    return malloc(size);
}

static void host_free(void *context, void *memory)
{
    struct bench *bench = context;

    bench->allocations--;
    free(memory);
}

static uint8_t *host_page(void *context, uint64_t physical)
{
    struct bench *bench = context;
    uint64_t page = (physical - PHYSICAL(0)) / SOFTGPU_PAGE_SIZE;

    return page < BENCH_PAGES ? (uint8_t *)bench->pages[page] : NULL;
}

static void set_entry(struct bench *bench, unsigned level, uint64_t address, uint64_t entry)
{
    memcpy(&bench->pages[level][2 * (address >> (39 - 9 * level) & 511)], &entry, sizeof(entry));
}

void bench_map(struct bench *bench, enum bench_page page, uint64_t rights)
{
    set_entry(bench, BENCH_LEAF_TABLE, BENCH_ADDRESS(page), PHYSICAL(page) | rights);
}

static void write_and_settle(struct bench *bench, uint32_t reg, uint32_t value)
{
    softgpu_write(bench->gpu, reg, value);
    softgpu_advance(bench->gpu, BENCH_MS, 0);
}

void bench_flush(struct bench *bench, enum bench_page page)
{
    softgpu_write(bench->gpu, AS_BASE + AS_LOCKADDR_LO, BENCH_ADDRESS(page) | 14);
    softgpu_write(bench->gpu, AS_BASE + AS_COMMAND, 2);
    write_and_settle(bench, AS_BASE + AS_COMMAND, 4);
}

void bench_boot(struct bench *bench)
{
    write_and_settle(bench, GPU_COMMAND, 1);
    softgpu_write(bench->gpu, SHADER_CONFIG, 1u << 29);
    softgpu_write(bench->gpu, JOB_IRQ_BASE + IRQ_MASK, ~0u);
    softgpu_write(bench->gpu, MMU_IRQ_BASE + IRQ_MASK, ~0u);
    softgpu_write(bench->gpu, POWER_ON, ~0u);
    softgpu_write(bench->gpu, AS_BASE + AS_TRANSTAB_LO, 7);
    softgpu_write(bench->gpu, AS_BASE + AS_TRANSTAB_HI, PHYSICAL(0) >> 32);
    write_and_settle(bench, AS_BASE + AS_COMMAND, 1);
}

struct bench *bench_open(const char *profile, enum softgpu_mode mode, const char *settings)
{
    struct bench *bench = calloc(1, sizeof(*bench));
    const struct softgpu_host host = {bench, host_alloc, host_free, host_page, NULL, 1, NULL};

    assert_non_null(bench);
    bench->allocations_left = -1;
    bench->gpu = softgpu_create(softmali_profile_find(profile), mode, &host);
    assert_null(softgpu_configure(bench->gpu, "legacy-tables"));
    assert_null(softgpu_configure(bench->gpu, settings));
    for (unsigned level = 0; level < BENCH_LEAF_TABLE; level++)
        set_entry(bench, level, BENCH_ADDRESS(0), PHYSICAL(level + 1) | 3);
    for (unsigned page = BENCH_JOB; page < BENCH_PAGES; page++)
        bench_map(bench, page, BENCH_READ_WRITE);
    bench_boot(bench);
    return bench;
}

void bench_close(struct bench *bench)
{
    softgpu_destroy(bench->gpu);
    assert_int_equal(bench->allocations, 0);
    free(bench);
}

void bench_job(struct bench *bench, const uint64_t *code, size_t size, uint32_t threads,
               uint32_t groups)
{
    enum {
        PAYLOAD = 8,
        BUFFER = 112
    };
    const uint32_t at = BENCH_ADDRESS(BENCH_JOB);
    const uint32_t job[128] = {
        [BENCH_JOB_TYPE] = 4 << 1,
        [PAYLOAD] = threads - 1,
        [PAYLOAD + 2] = groups,
        [PAYLOAD + 3] = 1,
        [PAYLOAD + 4] = 1,
        [PAYLOAD + 16] = (at + 4 * BENCH_TABLES) | 1,
        [PAYLOAD + 18] = at + 4 * BENCH_PROGRAM,
        [PAYLOAD + 20] = at + 4 * BENCH_STORAGE,
        [BENCH_PROGRAM] = 0x18,
        [BENCH_PROGRAM + 1] = 1 << (60 - 48),
        [BENCH_PROGRAM + 2] = BENCH_ADDRESS(BENCH_CODE),
        [BENCH_TABLES] = at + 4 * BUFFER,
        [BENCH_TABLES + 2] = 32,
        [BUFFER] = 9,
        [BUFFER + 1] = 4 * BENCH_DATA_WORDS,
        [BUFFER + 2] = BENCH_ADDRESS(BENCH_DATA),
    };

    memcpy(bench->pages[BENCH_JOB], job, sizeof(job));
    memset(bench->pages[BENCH_CODE], 0, SOFTGPU_PAGE_SIZE);
    memcpy(bench->pages[BENCH_CODE], code, size);
}

void bench_start(struct bench *bench, uint32_t config)
{
    struct softgpu *gpu = bench->gpu;

    softgpu_write(gpu, BENCH_SLOT + JS_HEAD_NEXT_LO, BENCH_ADDRESS(BENCH_JOB));
    softgpu_write(gpu, BENCH_SLOT + JS_AFFINITY_NEXT_LO, softgpu_read(gpu, POWER_PRESENT));
    softgpu_write(gpu, BENCH_SLOT + JS_CONFIG_NEXT, config);
    softgpu_write(gpu, BENCH_SLOT + JS_COMMAND_NEXT, 1);
}

uint32_t bench_wait(struct bench *bench)
{
    softgpu_advance(bench->gpu, 10 * BENCH_MS, SOFTMALI_IRQ_JOB | SOFTMALI_IRQ_MMU);
    uint32_t status = softgpu_read(bench->gpu, BENCH_SLOT + JS_STATUS);

    softgpu_write(bench->gpu, JOB_IRQ_BASE + IRQ_CLEAR, ~0u);
    return status;
}

uint32_t bench_run(struct bench *bench, const uint64_t *code, size_t size)
{
    bench_job(bench, code, size, 1, 1);
    bench_start(bench, BENCH_FLUSHES);
    return bench_wait(bench);
}

void bench_assert_fault(const struct bench *bench, const char *part)
{
    if (!strstr(softgpu_last_fault(bench->gpu), part))
        fail_msg("no \"%s\" in \"%s\"", part, softgpu_last_fault(bench->gpu));
}
