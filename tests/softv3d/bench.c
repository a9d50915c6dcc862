#include "tests/softv3d/bench.h"

#include <stdlib.h>
#include <string.h>

#include "softv3d/softv3d.h"

#define LANES 16u
#define WORKERS 3u

static void *allocate(void *context, size_t size)
{
    struct bench *bench = context;

    if (!bench->allocations_left)
        return NULL;
    bench->allocations_left--;
    bench->allocations++;
    return malloc(size);
}

static void release(void *context, void *memory)
{
    ((struct bench *)context)->allocations--;
    free(memory);
}

static uint8_t *page_at(void *context, uint64_t physical)
{
    struct bench *bench = context;

    return physical < sizeof(bench->pages) ? (uint8_t *)bench->pages + physical : NULL;
}

static void in_turn(void *context, void (*work)(void *argument, unsigned index), void *argument,
                    unsigned count)
{
    (void)context;
    while (count--)
        work(argument, count);
}

static void keep_counts(void *context, const struct softgpu_counts *counts)
{
    ((struct bench *)context)->counts = *counts;
}

struct bench *bench_open(enum softgpu_mode mode, const char *settings)
{
    struct bench *bench = calloc(1, sizeof(*bench));
    const struct softgpu_host host = {bench,   allocate, release,    page_at,
                                      in_turn, WORKERS,  keep_counts};

    assert_non_null(bench);
    bench->allocations_left = -1;
    bench->gpu = softgpu_create(softv3d_profile_at(0), mode, &host);
    assert_null(softgpu_configure(bench->gpu, settings));
    for (unsigned page = BENCH_CODE; page < BENCH_PAGES; page++)
        bench_map(bench, page, BENCH_READ_WRITE);
    bench_boot(bench);
    bench_grid(bench, LANES, 1, 1);
    bench->cfg[CFG_CODE] = BENCH_ADDRESS(BENCH_CODE);
    bench->cfg[CFG_UNIFORMS] = BENCH_ADDRESS(BENCH_UNIFORMS);
    return bench;
}

void bench_boot(struct bench *bench)
{
    softgpu_write(bench->gpu, CORE_L2T_LAST, UINT32_MAX);
    softgpu_write(bench->gpu, HUB_MMU_TABLE, BENCH_TABLE);
    softgpu_write(bench->gpu, HUB_MMU_CONTROL, BENCH_MMU_CONTROL);
    softgpu_write(bench->gpu, HUB_MMU_SCRATCH, BENCH_SCRATCH | MMU_ADDRESS_ENABLE);
    bench_flush_mmu(bench);
    softgpu_write(bench->gpu, CORE_BASE + INTERRUPT_MASK_CLEAR, CORE_CSD_DONE);
}

void bench_close(struct bench *bench)
{
    softgpu_destroy(bench->gpu);
    assert_int_equal(bench->allocations, 0);
    free(bench);
}

void bench_command(struct bench *bench, uint32_t offset, uint32_t value, uint32_t busy)
{
    softgpu_write(bench->gpu, offset, value);
    assert_true(softgpu_read(bench->gpu, offset) & busy);
    softgpu_advance(bench->gpu, BENCH_MS / 100, 0);
    assert_false(softgpu_read(bench->gpu, offset) & busy);
}

void bench_map(struct bench *bench, enum bench_page page, uint32_t rights)
{
    bench->pages[BENCH_TABLE][BENCH_ADDRESS(page) / SOFTGPU_PAGE_SIZE] = page | rights;
}

void bench_flush_mmu(struct bench *bench)
{
    bench_command(bench, HUB_MMUC_CONTROL, MMUC_ENABLE | MMUC_FLUSH, MMUC_FLUSHING);
    bench_command(bench, HUB_MMU_CONTROL, BENCH_MMU_CONTROL | MMU_CLEAR_TLB, MMU_CLEARING_TLB);
}

void bench_write_code(struct bench *bench, const uint64_t *code, size_t size)
{
    memcpy(bench->pages[BENCH_CODE], code, size);
}

void bench_write_uniforms(struct bench *bench, const uint32_t *uniforms, size_t size)
{
    memcpy(bench->pages[BENCH_UNIFORMS], uniforms, size);
}

void bench_grid(struct bench *bench, uint32_t group_size, uint32_t groups, uint32_t together)
{
    uint32_t batches = (group_size * together + LANES - 1) / LANES;

    bench->cfg[CFG_GRID] = groups << 16;
    bench->cfg[CFG_GRID + 1] = bench->cfg[CFG_GRID + 2] = 1 << 16;
    bench->cfg[CFG_SHAPE] = (batches - 1) << 12 | together % 16 << 8 | group_size % 256;
    bench->cfg[CFG_BATCHES] =
        groups / together * batches + (groups % together * group_size + LANES - 1) / LANES - 1;
}

void bench_start(struct bench *bench)
{
    for (unsigned i = CFG_WORDS; i-- > 0;)
        softgpu_write(bench->gpu, CORE_CSD_QUEUED + 4 * i, bench->cfg[i]);
}

bool bench_wait(struct bench *bench)
{
    softgpu_advance(bench->gpu, 10 * BENCH_MS, SOFTGPU_ALL_LINES);
    uint32_t status = softgpu_read(bench->gpu, CORE_BASE + INTERRUPT_STATUS);

    softgpu_write(bench->gpu, CORE_BASE + INTERRUPT_CLEAR, status);
    return status & CORE_CSD_DONE;
}

bool bench_run(struct bench *bench)
{
    bench_start(bench);
    return bench_wait(bench);
}

void bench_assert_fault(const struct bench *bench, const char *part)
{
    const char *fault = softgpu_last_fault(bench->gpu);

    if (*part ? !strstr(fault, part) : *fault != '\0')
        fail_msg("the fault is \"%s\", and not \"%s\"", fault, part);
}
