/*
 * A trusted application that tries the pseudo TAs' guards, under cody's name or a stranger's.
 * Opening a session gives 0, or the number of the first line here whose expectation is wrong.
 */
#include <string.h>

#include "client/tee/ta/pta.h"
#include "proto/core/mali/registers.h"
#include "tests/tee/optee/user_ta_header_defines.h"

#define EXPECT(condition) (wrong = (condition) || wrong ? wrong : __LINE__)

static const TEE_UUID gpu_pta = CODY_GPU_PTA_UUID, identity_pta = CODY_IDENTITY_PTA_UUID;
static TEE_Result wrong;
static TEE_TASessionHandle session;
static uint32_t answer;

static TEE_Result knock(const TEE_UUID *uuid, TEE_TASessionHandle *opened)
{
    return TEE_OpenTASession(uuid, TEE_TIMEOUT_INFINITE, 0, NULL, opened, NULL);
}

static TEE_Result ask(uint32_t command, uint32_t a, uint32_t b)
{
    TEE_Param params[TEE_NUM_PARAMS] = {{.value = {a, b}}};
    TEE_Result result = TEE_InvokeTACommand(session, TEE_TIMEOUT_INFINITE, command,
                                            CODY_PTA_VALUE_TYPES, params, NULL);

    answer = params[0].value.b;
    return result;
}

static bool interrupts(void)
{
    for (int i = 0; i < 100; i++)
        if (!ask(CODY_PTA_WAIT_IRQ, CODY_PTA_MAX_WAIT_US, 0) && answer)
            return true;
    return false;
}

static void try_commands(uint32_t size)
{
    EXPECT(ask(CODY_PTA_READ, MALI_GPU_ID, 0) == TEE_ERROR_BAD_STATE);
    EXPECT(!ask(CODY_PTA_TAKE, 0, 0));
    EXPECT(!ask(CODY_PTA_READ, MALI_GPU_ID, 0) && answer);
    uint32_t reset = mali_reset_command(answer, MALI_GPU_HARD_RESET);

    EXPECT(ask(CODY_PTA_READ, 2u << 20, 0) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(ask(CODY_PTA_WRITE, 2, 0) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(ask(CODY_PTA_CLEAN, size - 8, 9) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(ask(CODY_PTA_INVALIDATE, ~0u, 2) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(ask(CODY_PTA_WAIT_IRQ, ~0u, 0) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(ask(CODY_PTA_DELAY, ~0u, 0) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(ask(CODY_PTA_DESCRIBE, 0, 0) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(ask(CODY_PTA_WAIT_IRQ + 1, 0, 0) == TEE_ERROR_BAD_PARAMETERS);

    EXPECT(!ask(CODY_PTA_WRITE, MALI_GPU_INT_MASK, 0) && !interrupts());
    EXPECT(!ask(CODY_PTA_WRITE, MALI_GPU_CMD, reset) && !ask(CODY_PTA_DELAY, 5000, 0));
    EXPECT(!ask(CODY_PTA_WRITE, MALI_GPU_INT_MASK, MALI_GPU_IRQ_RESET_COMPLETED) && interrupts());
}

/* The last byte of the GPU's memory, or a spare one. */
static volatile uint8_t *open_gpu(struct cody_pta_gpu *gpu)
{
    static uint8_t spare;

    EXPECT(!knock(&gpu_pta, &session) &&
           !cody_ta_ask(session, CODY_PTA_DESCRIBE, gpu, sizeof(*gpu)));
    return wrong ? &spare : (uint8_t *)(uintptr_t)(gpu->memory + gpu->memory_size - 1);
}

static void try_gpu(void)
{
    struct cody_pta_gpu gpu = {0};
    volatile uint8_t *last = open_gpu(&gpu);

    *last = 7;
    EXPECT(knock(&gpu_pta, &(TEE_TASessionHandle){0}) == TEE_ERROR_BUSY);
    EXPECT(*last == 7);
    try_commands((uint32_t)gpu.memory_size);
    TEE_CloseTASession(session);
    EXPECT(TEE_CheckMemoryAccessRights(TEE_MEMORY_ACCESS_READ | TEE_MEMORY_ACCESS_ANY_OWNER,
                                       (void *)last, 1) == TEE_ERROR_ACCESS_DENIED);
    EXPECT(!*open_gpu(&gpu));
    TEE_CloseTASession(session);
}

static void try_identity(void)
{
    struct cody_pta_alias alias = {.measurement = {{1}}, .key = {{2}}};
    struct cody_id own;

    EXPECT(!knock(&identity_pta, &session));
    EXPECT(!cody_ta_ask(session, CODY_PTA_MEASURE, &own, sizeof(own)));
    EXPECT(!cody_ta_ask(session, CODY_PTA_CERTIFY, &alias, sizeof(alias)));
    EXPECT(!memcmp(&alias.measurement, &own, sizeof(own)) && alias.key.bytes[0] == 2);
    EXPECT(cody_ta_ask(session, CODY_PTA_DERIVE, &own, sizeof(own)) == TEE_ERROR_BAD_PARAMETERS);
    EXPECT(cody_ta_ask(session, CODY_PTA_CERTIFY + 1, &own, sizeof(own)) ==
           TEE_ERROR_BAD_PARAMETERS);
    TEE_CloseTASession(session);
}

TEE_Result TA_OpenSessionEntryPoint(uint32_t types __unused,
                                    TEE_Param params[TEE_NUM_PARAMS] __unused,
                                    void **context __unused)
{
    static const TEE_UUID name = TA_UUID, cody = CODY_TA_UUID;

    if (!memcmp(&name, &cody, sizeof(name))) {
        try_gpu();
        try_identity();
    } else {
        EXPECT(knock(&gpu_pta, &session) == TEE_ERROR_ACCESS_DENIED);
        EXPECT(knock(&identity_pta, &session) == TEE_ERROR_ACCESS_DENIED);
    }
    return wrong;
}

TEE_Result TA_CreateEntryPoint(void)
{
    return TEE_SUCCESS;
}

void TA_DestroyEntryPoint(void)
{
}

void TA_CloseSessionEntryPoint(void *context __unused)
{
}

TEE_Result TA_InvokeCommandEntryPoint(void *context __unused, uint32_t command __unused,
                                      uint32_t types __unused,
                                      TEE_Param params[TEE_NUM_PARAMS] __unused)
{
    return TEE_ERROR_NOT_SUPPORTED;
}
