/*
 * Drives a simulated G71 with a register trace from standard input: lines of nanoseconds since the
 * last, R or W, register and value. For each read it prints the register, the traced value, the
 * model's value, and whether waiting a little makes the two agree.
 *
 * The traces hold no memory. Here every address leads to one page, full of one-thread compute jobs.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "softmali/fault.h"
#include "softmali/jm/registers.h"

#define ENTRIES 512u
#define JOB_PAGE 4u
#define PATIENCE_US 50u

static uint64_t pages[JOB_PAGE + 1][ENTRIES];

static void *host_alloc(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void host_free(void *context, void *memory)
{
    (void)context;
    free(memory);
}

/* Wherever the trace puts its root table, that is page 0. */
static uint8_t *host_page(void *context, uint64_t physical)
{
    uint64_t page = physical / SOFTGPU_PAGE_SIZE;

    (void)context;
    return (uint8_t *)pages[page <= JOB_PAGE ? page : 0];
}

static void fill_memory(void)
{
    enum {
        ACCESSED_TABLE_OR_PAGE = 0x403,
        JOB_WORDS = 8,
        TYPE_WORD = 2,
        COMPUTE = 4 << 1
    };

    for (unsigned i = 0; i < ENTRIES; i++) {
        for (unsigned level = 0; level < JOB_PAGE; level++)
            pages[level][i] = (level + 1) * SOFTGPU_PAGE_SIZE | ACCESSED_TABLE_OR_PAGE;
        pages[JOB_PAGE][i] = i % JOB_WORDS == TYPE_WORD ? COMPUTE : 0;
    }
}

static void compare(struct softgpu *gpu, uint32_t reg, uint32_t traced)
{
    uint32_t first = softgpu_read(gpu, reg), value = first;
    /* Only for something to complete: an interrupt to come, or the MMU to fall idle. */
    bool may_wait = reg == AS_BASE + AS_STATUS
                        ? !traced
                        : reg == GPU_IRQ_BASE + IRQ_STATUS || reg == JOB_IRQ_BASE + IRQ_STATUS;

    for (unsigned us = 0; may_wait && value != traced && us < PATIENCE_US; us++) {
        softgpu_advance(gpu, 1000, 0);
        value = softgpu_read(gpu, reg);
    }
    printf("%x %x %x %d\n", reg, traced, first, value == traced);
}

int main(int argc, char **argv)
{
    const struct softgpu_host host = {NULL, host_alloc, host_free, host_page, NULL, 1, NULL};
    struct softgpu *gpu =
        softgpu_create(softmali_profile_find("g71-hikey960"), SOFTGPU_TIMING, &host);
    uint32_t reg, value;
    uint64_t ns;
    char kind;

    if (!gpu || (argc > 1 && softgpu_configure(gpu, argv[1])))
        return 2;
    while (scanf("%" SCNu64 ",%c,%x,%x", &ns, &kind, &reg, &value) == 4) {
        softgpu_advance(gpu, ns, 0);
        if (kind == 'R') {
            compare(gpu, reg, value);
            continue;
        }
        if (reg == JS_BASE + JS_STRIDE + JS_COMMAND_NEXT)
            fill_memory();
        softgpu_write(gpu, reg, value);
    }
    fputs(softgpu_last_fault(gpu), stderr);
    softgpu_destroy(gpu);
    return !feof(stdin);
}
