#include "examples/baremetal/port.h"

#include <malloc.h>
#include <sodium/crypto_hash_sha256.h>
#include <sodium/crypto_sign_ed25519.h>
#include <stdlib.h>

#include "softmali/softmali.h"

#define NS_PER_US 1000ull

static void *alloc_zeroed(void *context, size_t size)
{
    (void)context;
    return calloc(1, size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static void sha256(const void *data, size_t size, uint8_t digest[CODY_DIGEST_SIZE])
{
    crypto_hash_sha256(digest, data, size);
}

static bool ed25519_verify(const uint8_t key[CODY_KEY_SIZE], const void *message, size_t size,
                           const uint8_t signature[CODY_SIGNATURE_SIZE])
{
    return !crypto_sign_ed25519_verify_detached(signature, message, size, key);
}

const struct cody_host baremetal_host = {
    .alloc = alloc_zeroed, .free = release, .crypto = {sha256, ed25519_verify}};

/* On a board, these five are loads, stores, a timer and WFI. */
static uint32_t read_register(void *gpu, uint32_t reg)
{
    return softgpu_read(gpu, reg);
}

static void write_register(void *gpu, uint32_t reg, uint32_t value)
{
    softgpu_write(gpu, reg, value);
}

static uint64_t now_us(void *gpu)
{
    return softgpu_now(gpu) / NS_PER_US;
}

static void delay(void *gpu, uint32_t time_us)
{
    softgpu_advance(gpu, time_us * NS_PER_US, 0);
}

static void wait_irq(void *gpu, uint32_t time_us)
{
    softgpu_advance(gpu, time_us * NS_PER_US, SOFTGPU_ALL_LINES);
}

/* Memory is mapped one to one, so a pointer is a bus address. */
static bool alloc_pages(void *gpu, struct cody_dma *dma)
{
    (void)gpu;
    return (dma->cpu = memalign(CODY_PAGE_SIZE, dma->size));
}

static void free_pages(void *gpu, const struct cody_dma *dma)
{
    (void)gpu;
    free(dma->cpu);
}

static uint64_t physical(void *gpu, const struct cody_dma *dma, size_t offset)
{
    (void)gpu;
    return (uintptr_t)dma->cpu + offset;
}

static uint8_t *page_at(void *context, uint64_t address)
{
    (void)context;
    return (uint8_t *)(uintptr_t)address;
}

/* This GPU shares the CPU's caches. A board's port has DC CVAC and DC CIVAC here. */
static void coherent(void *gpu, const struct cody_dma *dma, size_t offset, size_t size)
{
    (void)gpu, (void)dma, (void)offset, (void)size;
}

bool baremetal_port_open(struct cody_port *port, const char *name)
{
    const struct softgpu_host host = {.alloc = alloc_zeroed, .free = release, .page = page_at};
    const struct softgpu_profile *profile = softmali_profile_find(name);

    if (!profile)
        return false;
    *port = (struct cody_port){
        .context = softgpu_create(profile, SOFTGPU_FULL, &host),
        .soc = profile->soc,
        .simulated = true,
        .read = read_register,
        .write = write_register,
        .now_us = now_us,
        .delay = delay,
        .wait_irq = wait_irq,
        .alloc = alloc_pages,
        .free = free_pages,
        .physical = physical,
        .clean = coherent,
        .invalidate = coherent,
    };
    return port->context;
}
