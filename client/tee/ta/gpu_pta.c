/* A board's GPU, through the pseudo TA. */
#include <stdlib.h>
#include <string.h>
#include <tee_internal_api.h>

#include "base/memory.h"
#include "client/tee/ta/gpu.h"
#include "client/tee/ta/pta.h"

#define SIMULATED "sim:"

struct board {
    struct cody_ta_gpu gpu;
    TEE_TASessionHandle session;
    struct cody_pta_gpu description;
    bool taken; /* the PTA allows a second take, after a reset that failed */
};

static TEE_Result try_command(void *context, enum cody_gpu_pta_command command, TEE_Param *value)
{
    TEE_Param params[TEE_NUM_PARAMS] = {*value};
    TEE_Result result =
        TEE_InvokeTACommand(((struct board *)context)->session, TEE_TIMEOUT_INFINITE, command,
                            CODY_PTA_VALUE_TYPES, params, NULL);

    *value = params[0];
    return result;
}

/* The verifier has passed what is asked for, so a refusal means that this program is broken. */
static TEE_Param command(void *context, enum cody_gpu_pta_command which, uint32_t a, uint32_t b)
{
    TEE_Param value = {.value = {a, b}};
    TEE_Result result = try_command(context, which, &value);

    if (result)
        TEE_Panic(result);
    return value;
}

static bool port_take(void *context)
{
    struct board *board = context;

    if (board->taken)
        return false;
    return board->taken = !try_command(context, CODY_PTA_TAKE, &(TEE_Param){.value = {0, 0}});
}

static void port_release(void *context)
{
    command(context, CODY_PTA_RELEASE, 0, 0);
    ((struct board *)context)->taken = false;
}

static uint32_t port_read(void *context, uint32_t reg)
{
    return command(context, CODY_PTA_READ, reg, 0).value.b;
}

static void port_write(void *context, uint32_t reg, uint32_t value)
{
    command(context, CODY_PTA_WRITE, reg, value);
}

static uint64_t port_now_us(void *context)
{
    TEE_Param now = command(context, CODY_PTA_NOW, 0, 0);

    return (uint64_t)now.value.a << 32 | now.value.b;
}

static void port_delay(void *context, uint32_t time_us)
{
    while (time_us) {
        uint32_t part = time_us < CODY_PTA_MAX_WAIT_US ? time_us : CODY_PTA_MAX_WAIT_US;

        command(context, CODY_PTA_DELAY, part, 0);
        time_us -= part;
    }
}

static void port_wait_irq(void *context, uint32_t time_us)
{
    command(context, CODY_PTA_WAIT_IRQ,
            time_us < CODY_PTA_MAX_WAIT_US ? time_us : CODY_PTA_MAX_WAIT_US, 0);
}

static uint32_t pool_offset(const struct board *board, const struct cody_dma *dma, size_t offset)
{
    return (uint32_t)((size_t)(dma->cpu - board->gpu.pool.cpu) + offset);
}

static void port_clean(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    command(context, CODY_PTA_CLEAN, pool_offset(context, dma, offset), (uint32_t)size);
}

static void port_invalidate(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    command(context, CODY_PTA_INVALIDATE, pool_offset(context, dma, offset), (uint32_t)size);
}

static bool is_called(const struct cody_pta_gpu *gpu, const char *name)
{
    return !*name || (*gpu->simulation && !strncmp(name, SIMULATED, strlen(SIMULATED)) &&
                      !strcmp(name + strlen(SIMULATED), gpu->simulation));
}

struct cody_ta_gpu *cody_ta_gpu_open(const char *name)
{
    static const TEE_UUID pta = CODY_GPU_PTA_UUID;
    struct board *board = cody_alloc(1, sizeof(*board));
    struct cody_pta_gpu *found = &board->description;

    if (TEE_OpenTASession(&pta, TEE_TIMEOUT_INFINITE, 0, NULL, &board->session, NULL) ||
        cody_ta_ask(board->session, CODY_PTA_DESCRIBE, found, sizeof(*found)) ||
        !is_called(found, name)) {
        cody_ta_gpu_close(&board->gpu);
        return NULL;
    }
    board->gpu.port = (struct cody_port){
        .soc = found->soc,
        .simulated = *found->simulation,
        .take = port_take,
        .release = port_release,
        .read = port_read,
        .write = port_write,
        .now_us = port_now_us,
        .delay = port_delay,
        .wait_irq = port_wait_irq,
        .clean = port_clean,
        .invalidate = port_invalidate,
    };
    board->gpu.port.firmware = cody_ta_firmware(&board->gpu.port.firmware_size);
    cody_pool_open(&board->gpu, (uint8_t *)(uintptr_t)found->memory, found->physical,
                   found->memory_size);
    return &board->gpu;
}

void cody_ta_gpu_close(struct cody_ta_gpu *gpu)
{
    TEE_CloseTASession(((struct board *)gpu)->session);
    cody_pool_close(gpu);
    free(gpu);
}
