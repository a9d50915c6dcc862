#include "client/gpu/dram.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/core/types.h"

#define PAGES (1u << 20)
#define SIZE ((size_t)PAGES * CODY_PAGE_SIZE)
/* Multiplying by one scatters page numbers, and by the other undoes that. */
#define SCATTER 0x9e3779b1u
#define GATHER 0x0e8b2f51u
_Static_assert(SCATTER *GATHER == 1, "they are inverses");

struct cody_dram_run {
    size_t start, end;
    bool in_a_row;
};

bool cody_dram_open(struct cody_dram *dram, unsigned address_bits, struct cody_error *error)
{
    uint8_t *views = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (views == MAP_FAILED)
        return cody_fail_as(error, CODY_CAUSE_MEMORY,
                            "cannot reserve %zu GiB of addresses for the simulated GPU: %s; "
                            "raise `ulimit -v`",
                            2 * SIZE >> 30, strerror(errno));
    *dram = (struct cody_dram){views, views + SIZE, .base = (1ull << address_bits) - SIZE};
    return true;
}

void cody_dram_close(struct cody_dram *dram)
{
    if (dram->cpu_view)
        munmap(dram->cpu_view, 2 * SIZE);
    free(dram->runs);
}

bool cody_dram_alloc(struct cody_dram *dram, size_t size, bool in_a_row, size_t *offset)
{
    struct cody_dram_run *runs = dram->runs;
    size_t count = dram->run_count, at = 0, start = 0;

    while (at < count && runs[at].start - start < size)
        start = runs[at++].end;
    if (!size || size > SIZE - start || !(runs = reallocarray(runs, count + 1, sizeof(*runs))))
        return false;
    dram->runs = runs;
    dram->run_count++;
    memmove(&runs[at + 1], &runs[at], (count - at) * sizeof(*runs));
    runs[at] = (struct cody_dram_run){start, start + size, in_a_row};
    dram->used += size;
    if (dram->used > dram->peak)
        dram->peak = dram->used;
    *offset = start;
    return true;
}

void cody_dram_free(struct cody_dram *dram, size_t offset)
{
    struct cody_dram_run *runs = dram->runs;
    size_t count = dram->run_count;

    for (size_t at = 0; at < count; at++) {
        if (runs[at].start == offset) {
            dram->used -= runs[at].end - offset;
            memmove(&runs[at], &runs[at + 1], (count - at - 1) * sizeof(*runs));
            dram->run_count--;
            return;
        }
    }
}

bool cody_dram_discard(struct cody_dram *dram, size_t offset, size_t size)
{
    /* A host with larger pages would round the range out, over the neighbours. */
    return (offset | size) % (size_t)getpagesize() == 0 &&
           !madvise(dram->cpu_view + offset, size, MADV_DONTNEED) &&
           !madvise(dram->gpu_view + offset, size, MADV_DONTNEED);
}

uint64_t cody_dram_physical(const struct cody_dram *dram, size_t offset, bool in_a_row)
{
    if (in_a_row)
        return dram->base - SIZE + offset;
    return dram->base + offset / CODY_PAGE_SIZE * SCATTER % PAGES * CODY_PAGE_SIZE +
           offset % CODY_PAGE_SIZE;
}

/* Only what was allocated in a row is there, so that any other low address is a bus error. */
static uint8_t *page_in_a_row(const struct cody_dram *dram, uint64_t offset)
{
    for (const struct cody_dram_run *run = dram->runs; run < dram->runs + dram->run_count; run++)
        if (run->in_a_row && offset >= run->start && offset < run->end)
            return dram->gpu_view + offset / CODY_PAGE_SIZE * CODY_PAGE_SIZE;
    return NULL;
}

uint8_t *cody_dram_page(const struct cody_dram *dram, uint64_t physical)
{
    if (physical - dram->base >= SIZE)
        return page_in_a_row(dram, physical - (dram->base - SIZE));
    return dram->gpu_view +
           (physical - dram->base) / CODY_PAGE_SIZE * GATHER % PAGES * CODY_PAGE_SIZE;
}
