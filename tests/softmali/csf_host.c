#include "tests/softmali/csf_host.h"

#include <stdlib.h>
#include <string.h>

#include "softmali/csf/stub.h"

#define PHYSICAL(page) ((1ull << 32) + (page) * SOFTGPU_PAGE_SIZE)
#define FIRMWARE_PHYSICAL(page) PHYSICAL(BENCH_PAGES + (page))
#define MEMATTR 0x9f4cu /* uncached, then write-back */
#define TABLE 3u
#define UNCACHED_PAGE 0x443u
#define CACHED_PAGE 0x447u
#define ALL_CORES 0x50005u
#define LITTER 0xa5

/* The firmware's pages: three levels of tables, a last one for each section, and what they map. */
enum {
    FIRST_LEAF_TABLE = 3,
    CODE_PAGE = FIRST_LEAF_TABLE + SOFTMALI_STUB_SECTIONS,
    DATA_PAGE,
    FIRST_SHARED_PAGE,
};

static void *allocate(void *context, size_t size)
{
    ((struct host *)context)->bench.allocations++;
    return malloc(size);
}

static void release(void *context, void *memory)
{
    ((struct host *)context)->bench.allocations--;
    free(memory);
}

static uint8_t *page_at(void *context, uint64_t physical)
{
    struct host *host = context;
    uint64_t page = (physical - PHYSICAL(0)) / SOFTGPU_PAGE_SIZE;

    if (page < BENCH_PAGES)
        return (uint8_t *)host->bench.pages[page];
    page -= BENCH_PAGES;
    return page < HOST_FIRMWARE_PAGES ? (uint8_t *)host->firmware[page] : NULL;
}

static void count_job(void *context, const struct softgpu_counts *counts)
{
    struct host *host = context;

    host->jobs++;
    host->instructions += counts->instructions;
}

static void set_entry(uint32_t *table, unsigned level, uint64_t address, uint64_t entry)
{
    memcpy(&table[2 * (address >> (39 - 9 * level) & 511)], &entry, sizeof(entry));
}

static void map_firmware(struct host *host)
{
    memset(host->firmware[CODE_PAGE], LITTER,
           (HOST_FIRMWARE_PAGES - CODE_PAGE) * sizeof(host->firmware[0]));
    for (unsigned level = 0; level < 2; level++)
        set_entry(host->firmware[level], level, 0, FIRMWARE_PHYSICAL(level + 1) | TABLE);
    for (unsigned i = 0; i < SOFTMALI_STUB_SECTIONS; i++) {
        uint32_t start = softmali_stub.sections[i].start,
                 *table = host->firmware[FIRST_LEAF_TABLE + i];
        bool shared = i == SOFTMALI_STUB_SHARED;

        set_entry(host->firmware[2], 2, start, FIRMWARE_PHYSICAL(FIRST_LEAF_TABLE + i) | TABLE);
        for (unsigned page = 0; page < (shared ? HOST_FIRMWARE_PAGES - FIRST_SHARED_PAGE : 1);
             page++)
            set_entry(table, 3, start + page * SOFTGPU_PAGE_SIZE,
                      FIRMWARE_PHYSICAL(CODE_PAGE + i + page) |
                          (shared ? UNCACHED_PAGE : CACHED_PAGE));
    }
}

struct host *host_open(const char *settings)
{
    struct host *host = calloc(1, sizeof(*host));
    const struct softgpu_host memory = {host, allocate, release, page_at, NULL, 1, count_job};

    assert_non_null(host);
    host->gpu = softgpu_create(softmali_profile_find("g610-rk3588"), SOFTGPU_FULL, &memory);
    host->bench.gpu = host->gpu;
    assert_null(softgpu_configure(host->gpu, settings));
    for (unsigned level = 0; level < BENCH_LEAF_TABLE; level++)
        set_entry(host->bench.pages[level], level, BENCH_ADDRESS(0), PHYSICAL(level + 1) | TABLE);
    for (unsigned page = BENCH_JOB; page < BENCH_PAGES; page++)
        bench_map(&host->bench, page,
                  page == HOST_RING || page == HOST_SYNC ? UNCACHED_PAGE : CACHED_PAGE);
    map_firmware(host);
    return host;
}

void host_close(struct host *host)
{
    softgpu_destroy(host->gpu);
    assert_int_equal(host->bench.allocations, 0);
    free(host);
}

uint32_t *host_word(struct host *host, uint32_t address)
{
    uint32_t offset = address - CSF_SHARED_START;

    return &host->firmware[FIRST_SHARED_PAGE + offset / SOFTGPU_PAGE_SIZE]
                          [offset % SOFTGPU_PAGE_SIZE / 4];
}

uint32_t host_read(struct host *host, unsigned page, unsigned word)
{
    uint32_t value = 0;

    softgpu_memory_read(host->gpu, &value, (uint8_t *)&host->bench.pages[page][word], 4);
    return value;
}

void host_write(struct host *host, unsigned page, const void *bytes, size_t size)
{
    softgpu_memory_write(host->gpu, (uint8_t *)host->bench.pages[page], bytes, size);
}

void host_settle(struct host *host)
{
    softgpu_advance(host->gpu, BENCH_MS, 0);
}

static void write_and_settle(struct host *host, uint32_t reg, uint32_t value)
{
    softgpu_write(host->gpu, reg, value);
    host_settle(host);
}

static void attach(struct host *host, unsigned space, uint64_t root)
{
    uint32_t base = AS_BASE + space * AS_STRIDE;

    softgpu_write(host->gpu, base + AS_TRANSTAB_LO, (uint32_t)root);
    softgpu_write(host->gpu, base + AS_TRANSTAB_HI, root >> 32);
    softgpu_write(host->gpu, base + AS_MEMATTR_LO, MEMATTR);
    softgpu_write(host->gpu, base + AS_TRANSCFG_LO, 0x420001c6);
    write_and_settle(host, base + AS_COMMAND, 1);
}

static void load(struct host *host, bool zero_fill)
{
    for (unsigned i = 0; i < SOFTMALI_STUB_SECTIONS; i++) {
        const struct softmali_stub_section *section = &softmali_stub.sections[i];
        uint8_t *to = (uint8_t *)host->firmware + (CODE_PAGE + i) * sizeof(host->firmware[0]);

        if (zero_fill)
            memset(to, 0, section->end - section->start);
        memcpy(to, (const uint8_t *)&softmali_stub + section->file_start,
               section->file_end - section->file_start);
    }
}

static void configure(struct host *host)
{
    const struct csf_global_input input = {
        .request = (*host_word(host, CSF_GLOBAL_OUTPUT) ^ 0xe) | CSF_GLOBAL_IDLE_ENABLE,
        .irq_mask = 0x0400050e,
        .doorbells = *host_word(host, CSF_GLOBAL_OUTPUT + CSF_DOORBELL_ACK),
        .progress_timer = 0x271000,
        .cores = ALL_CORES};

    memcpy(host_word(host, CSF_GLOBAL_INPUT), &input, sizeof(input));
    write_and_settle(host, HOST_DOORBELL(0), 1);
}

static void fill_in(struct host *host)
{
    const struct csf_stream_input stream = {.request = 0x511,
                                            .config = 0x101,
                                            .irq_mask = ~0u,
                                            .ring = BENCH_ADDRESS(HOST_RING),
                                            .ring_size = SOFTGPU_PAGE_SIZE,
                                            .queue_input = HOST_QUEUE_INPUT,
                                            .queue_output = HOST_QUEUE_OUTPUT};
    const struct csf_group_input group = {
        .irq_mask = ~0u,
        .compute_cores = ALL_CORES,
        .endpoints = 0xf0010404,
        .suspend_buffers = {HOST_SUSPEND_BUFFER, HOST_SUSPEND_BUFFER},
        .space = 1};

    host->insert = 0;
    memset(host->bench.pages[HOST_SYNC], 0, SOFTGPU_PAGE_SIZE);
    memset(host_word(host, HOST_QUEUE_INPUT), 0, 16);
    memset(host_word(host, HOST_QUEUE_OUTPUT), 0, 16);
    memcpy(host_word(host, CSF_STREAM_INPUT(0)), &stream, sizeof(stream));
    memcpy(host_word(host, CSF_GROUP_INPUT(0)), &group, sizeof(group));
}

void host_ring_group(struct host *host)
{
    host_word(host, CSF_GROUP_INPUT(0))[2] = host_word(host, CSF_GROUP_OUTPUT(0))[2] ^ 1;
    host_word(host, CSF_GLOBAL_INPUT)[2] = host_word(host, CSF_GLOBAL_OUTPUT)[2] ^ 1;
    softgpu_write(host->gpu, HOST_DOORBELL(0), 1);
}

void host_request(struct host *host, uint32_t state)
{
    uint32_t ack = *host_word(host, CSF_GROUP_OUTPUT(0));

    *host_word(host, CSF_GROUP_INPUT(0)) = ((ack & ~CSF_STATE_MASK) ^ CSF_GROUP_ENDPOINTS) | state;
    host_ring_group(host);
    host_settle(host);
}

void host_do(struct host *host, unsigned steps)
{
    if (steps & HOST_RESET)
        write_and_settle(host, GPU_COMMAND, 0x101);
    softgpu_write(host->gpu, JOB_IRQ_BASE + IRQ_MASK, ~0u);
    softgpu_write(host->gpu, MMU_IRQ_BASE + IRQ_MASK, ~0u);
    if (steps & HOST_POWER)
        write_and_settle(host, POWER_ON + 2 * POWER_DOMAIN_STRIDE, 1);
    if (steps & HOST_LOAD)
        load(host, steps & HOST_ZERO_FILL);
    if (steps & HOST_ATTACH) {
        attach(host, 0, FIRMWARE_PHYSICAL(0));
        attach(host, 1, PHYSICAL(0));
    }
    if (steps & HOST_ENABLE)
        write_and_settle(host, HOST_MCU_CONTROL, 2);
    if (steps & HOST_CONFIGURE)
        configure(host);
    if (steps & HOST_FILL_IN)
        fill_in(host);
    if (steps & HOST_START)
        host_request(host, CSF_START);
}

void host_queue(struct host *host, const void *stream, size_t size, uint32_t flush_id)
{
    const uint64_t wrapper[16] = {CS_MOVE32(94, flush_id),
                                  CS_FLUSH(0x233, 94),
                                  CS_MOVE(92, BENCH_ADDRESS(HOST_STREAM)),
                                  CS_MOVE32(94, size),
                                  CS_WAIT(1),
                                  CS_CALL(92, 94),
                                  CS_MOVE(92, BENCH_ADDRESS(HOST_SYNC)),
                                  CS_MOVE(94, 1),
                                  CS_WAIT(0xff),
                                  CS(51, 0, 92, 94) | 1,
                                  CS(47, 0, 0, 0)};
    uint32_t *queue = host_word(host, HOST_QUEUE_INPUT);

    host_write(host, HOST_STREAM, stream, size);
    memcpy(&host->bench.pages[HOST_RING][host->insert % SOFTGPU_PAGE_SIZE / 4], wrapper,
           sizeof(wrapper));
    host->insert += sizeof(wrapper);
    queue[2] = *host_word(host, HOST_QUEUE_OUTPUT);
    queue[0] = host->insert;
}

bool host_finish(struct host *host)
{
    uint32_t *request = host_word(host, CSF_GROUP_INPUT(0));
    const uint32_t *ack = host_word(host, CSF_GROUP_OUTPUT(0));
    uint64_t deadline = softgpu_now(host->gpu) + 10 * BENCH_MS;

    softgpu_write(host->gpu, HOST_DOORBELL(1), 1);
    while (softgpu_now(host->gpu) < deadline) {
        softgpu_write(host->gpu, JOB_IRQ_BASE + IRQ_CLEAR, ~0u);
        softgpu_advance(host->gpu, deadline - softgpu_now(host->gpu), SOFTMALI_IRQ_JOB);
        if (softgpu_irq_lines(host->gpu) & SOFTMALI_IRQ_JOB &&
            (*request ^ *ack) & CSF_GROUP_SYNC_UPDATE) {
            *request ^= CSF_GROUP_SYNC_UPDATE;
            return true;
        }
    }
    return false;
}
