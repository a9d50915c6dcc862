/* The "dev:" back end: a board's GPU, through the kernel module in client/module/. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/unwind.h"
#include "client/gpu/backend.h"
#include "client/gpu/firmware.h"
#include "client/gpu/physical.h"
#include "client/gpu/soc.h"
#include "client/module/abi.h"
#include "client/replay/nano.h"

/* Each job maps and unmaps a few small buffers. Kept for the next, they cost no system calls. */
#define SPARES 32u
#define LARGEST_SPARE (256u << 10)

struct device {
    struct cody_gpu gpu;
    int file;
    volatile uint32_t *registers;
    size_t registers_size;
    struct cody_buffer firmware;
    struct cody_gpu_usage usage;
    struct cody_dma spares[SPARES]; /* the oldest first */
    unsigned spare_count;
    /* Contiguous memory is slow to get, and may not be there a second time. */
    struct cody_dma contiguous_spare;
};

/* A cody_dma's handle. */
struct buffer {
    uint64_t name;
    bool contiguous;
    size_t mapped;        /* rounded up to the CPU's pages */
    uint64_t addresses[]; /* one for each of the GPU's pages */
};

static uint32_t port_read(void *context, uint32_t reg)
{
    uint32_t value = ((struct device *)context)->registers[reg / sizeof(uint32_t)];

    cody_physical_barrier();
    return value;
}

static void port_write(void *context, uint32_t reg, uint32_t value)
{
    cody_physical_barrier();
    ((struct device *)context)->registers[reg / sizeof(uint32_t)] = value;
}

static void port_wait_irq(void *context, uint32_t time_us)
{
    ioctl(((struct device *)context)->file, CODY_MODULE_WAIT, &time_us);
}

static bool port_reset(void *context)
{
    return !ioctl(((struct device *)context)->file, CODY_MODULE_RESET);
}

static bool map_buffer(struct device *device, struct cody_dma *dma, bool contiguous)
{
    unsigned long kind = contiguous ? CODY_MODULE_ALLOC_CONTIGUOUS : CODY_MODULE_ALLOC;
    size_t page = getpagesize(), size = (dma->size + page - 1) / page * page;

    if (dma->size > CODY_MODULE_MAX_BUFFER)
        return false;
    struct buffer *buffer = malloc(sizeof(*buffer) + size / CODY_PAGE_SIZE * sizeof(uint64_t));
    struct cody_module_alloc request = {size, buffer ? (uintptr_t)buffer->addresses : 0, 0};

    if (!buffer || ioctl(device->file, kind, &request)) {
        free(buffer);
        return false;
    }
    dma->cpu = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, device->file, request.buffer);
    if (dma->cpu == MAP_FAILED) {
        ioctl(device->file, CODY_MODULE_FREE, &request.buffer);
        free(buffer);
        return false;
    }
    buffer->name = request.buffer;
    buffer->contiguous = contiguous;
    buffer->mapped = size;
    dma->handle = buffer;
    return true;
}

static void unmap_buffer(struct device *device, struct cody_dma dma)
{
    struct buffer *buffer = dma.handle;

    munmap(dma.cpu, buffer->mapped);
    ioctl(device->file, CODY_MODULE_FREE, &buffer->name);
    free(buffer);
}

static struct cody_dma take_spare(struct device *device, unsigned index)
{
    struct cody_dma *at = &device->spares[index], spare = *at;

    memmove(at, at + 1, (--device->spare_count - index) * sizeof(*at));
    return spare;
}

static bool port_alloc(void *context, struct cody_dma *dma)
{
    struct device *device = context;
    unsigned spare = 0;

    while (spare < device->spare_count && device->spares[spare].size != dma->size)
        spare++;
    if (spare < device->spare_count)
        *dma = take_spare(device, spare);
    else if (!map_buffer(device, dma, false))
        return false;
    cody_physical_count(&device->usage, dma->size);
    return true;
}

static void keep_contiguous(struct device *device, struct cody_dma dma)
{
    if (device->contiguous_spare.size)
        unmap_buffer(device, device->contiguous_spare);
    device->contiguous_spare = dma;
}

static bool port_alloc_contiguous(void *context, struct cody_dma *dma)
{
    struct device *device = context;

    if (device->contiguous_spare.size == dma->size) {
        *dma = device->contiguous_spare;
        device->contiguous_spare.size = 0;
    } else if (!map_buffer(device, dma, true)) {
        return false;
    }
    cody_physical_count(&device->usage, dma->size);
    return true;
}

/* The replayer has wiped what it frees. */
static void port_free(void *context, const struct cody_dma *dma)
{
    struct device *device = context;

    device->usage.memory -= dma->size;
    if (((const struct buffer *)dma->handle)->contiguous) {
        keep_contiguous(device, *dma);
        return;
    }
    if (dma->size > LARGEST_SPARE) {
        unmap_buffer(device, *dma);
        return;
    }
    if (device->spare_count == SPARES)
        unmap_buffer(device, take_spare(device, 0));
    device->spares[device->spare_count++] = *dma;
}

static uint64_t port_physical(void *context, const struct cody_dma *dma, size_t offset)
{
    (void)context;
    return ((const struct buffer *)dma->handle)->addresses[offset / CODY_PAGE_SIZE];
}

/* The module refuses only a range outside the buffer, and going on would give wrong answers. */
static void sync_range(const struct device *device, unsigned long request,
                       const struct cody_dma *dma, size_t offset, size_t size)
{
    struct cody_module_range range = {((const struct buffer *)dma->handle)->name, offset, size};

    if (ioctl(device->file, request, &range))
        abort();
}

static void port_clean(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    sync_range(context, CODY_MODULE_CLEAN, dma, offset, size);
}

static void port_invalidate(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    sync_range(context, CODY_MODULE_INVALIDATE, dma, offset, size);
}

static bool explain_open(const char *path, struct cody_error *error)
{
    if (errno == ENOENT)
        return cody_fail(error, "there is no GPU at %s; `cody doctor` says what is missing", path);
    if (errno == EBUSY)
        return cody_fail(error, "another program has the GPU at %s; wait for it to end", path);
    if (errno == EIO)
        return cody_fail(
            error, "the GPU at %s does not reset; `dmesg` says more, and a reboot frees it", path);
    if (errno == EACCES || errno == EPERM)
        return cody_fail(error, "the GPU at %s needs privilege; run as root, or use gpushimd",
                         path);
    return cody_fail(error, "cannot open the GPU at %s: %s", path, strerror(errno));
}

static bool attach(struct device *device, const char *path, struct cody_error *error)
{
    struct cody_port *port = &device->gpu.port;
    struct cody_module_info info;

    device->file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (device->file < 0)
        return explain_open(path, error);
    if (ioctl(device->file, CODY_MODULE_INFO, &info))
        return cody_fail(error, "%s is not a device of the cody-gpu module, such as /dev/cody-gpu0",
                         path);
    if (info.abi != CODY_MODULE_ABI)
        return cody_fail(error,
                         "the cody-gpu module has interface %u and this cody needs %u; install "
                         "both from one release",
                         info.abi, CODY_MODULE_ABI);
    port->simulated = info.simulated;
    port->soc = cody_board_soc(error);
    if (!port->soc)
        return false;
    device->gpu.identity = cody_gpu_in_soc(port->soc, port->simulated);
    if (!cody_firmware_read(&device->gpu.identity, &device->firmware, error))
        return false;
    port->firmware = device->firmware.data;
    port->firmware_size = device->firmware.size;
    device->registers_size = cody_family_of(&device->gpu.identity)->registers_size;
    void *mapped =
        mmap(NULL, device->registers_size, PROT_READ | PROT_WRITE, MAP_SHARED, device->file, 0);

    if (mapped == MAP_FAILED)
        return cody_fail(error, "cannot map the registers of %s: %s", path, strerror(errno));
    device->registers = mapped;
    return true;
}

static void dev_close(struct cody_gpu *gpu)
{
    struct device *device = (struct device *)gpu;

    while (device->spare_count)
        unmap_buffer(device, take_spare(device, 0));
    keep_contiguous(device, (struct cody_dma){0});
    if (device->registers)
        munmap((void *)device->registers, device->registers_size);
    if (device->file >= 0)
        close(device->file);
    cody_buffer_free(&device->firmware);
    free(device);
}

static void undo_open(void *gpu)
{
    dev_close(gpu);
}

static struct cody_gpu *dev_open(const char *path, const struct cody_gpu_options *options,
                                 struct cody_error *error)
{
    if (!cody_physical_check(options, error))
        return NULL;
    struct device *device = cody_alloc(1, sizeof(*device));
    CODY_UNDO(opened, undo_open, &device->gpu);

    device->gpu.port = (struct cody_port){
        .context = device,
        .allocates_zeros = true,
        .read = port_read,
        .write = port_write,
        .now_us = cody_physical_now_us,
        .delay = cody_physical_delay,
        .wait_irq = port_wait_irq,
        .alloc = port_alloc,
        .free = port_free,
        .physical = port_physical,
        .clean = port_clean,
        .invalidate = port_invalidate,
        .reset = port_reset,
        .alloc_contiguous = port_alloc_contiguous,
    };
    if (!attach(device, path, error)) {
        dev_close(&device->gpu);
        return NULL;
    }
    /* The module has reset the GPU, so its registers are as an identity wants them. */
    cody_nano_identify(&device->gpu.port, &device->gpu.identity);
    return &device->gpu;
}

static struct cody_gpu_usage dev_usage(const struct cody_gpu *gpu)
{
    return ((const struct device *)gpu)->usage;
}

const struct cody_gpu_backend cody_dev_backend = {
    "dev:", dev_open, dev_close, NULL, cody_physical_configure, dev_usage};
