/*
 * The trusted application's entry points. Opening a session may name the GPU; the one command
 * takes a request and room for the reply (client/service/calls.h).
 */
#include <string.h>
#include <tee_internal_api.h>

#include "client/tee/ta/gpu.h"
#include "client/tee/ta/ta.h"

#define MAX_GPU_NAME 63u
/* The rest of the heap is for TLS, zlib and the service's own buffers. */
#define WORKING_BYTES ((CODY_TA_HEAP_KIB << 10) / 2)

static struct cody_platform platform;
static struct cody_service *service;

static uint64_t now_ms(void *context)
{
    TEE_Time now;

    (void)context;
    TEE_GetSystemTime(&now);
    return 1000ull * now.seconds + now.millis;
}

static uint64_t date_ms(void *context)
{
    TEE_Time now;

    (void)context;
    TEE_GetREETime(&now);
    return 1000ull * now.seconds + now.millis;
}

TEE_Result TA_CreateEntryPoint(void)
{
    struct cody_id measurement;

    if (!cody_ta_measure(&measurement))
        return TEE_ERROR_NOT_IMPLEMENTED;
    cody_ta_crypto_start();
    platform = (struct cody_platform){
        .kind = CODY_PLATFORM_OPTEE,
        .measurement = measurement,
        .host = &cody_ta_host,
        .max_host_bytes = WORKING_BYTES,
        .open_attester = cody_ta_open_attester,
        .load = cody_ta_load,
        .store = cody_ta_store,
        .erase = cody_ta_erase,
        .list = cody_ta_list,
        .now_ms = now_ms,
        .date_ms = date_ms,
        .connect = cody_ta_connect,
        .read_root = cody_ta_read_root,
    };
    service = cody_service_create(&platform);
    return TEE_SUCCESS;
}

void TA_DestroyEntryPoint(void)
{
    cody_service_destroy(service);
}

TEE_Result TA_OpenSessionEntryPoint(uint32_t types, TEE_Param params[TEE_NUM_PARAMS],
                                    void **session)
{
    char name[MAX_GPU_NAME + 1] = "";

    if (types == TEE_PARAM_TYPES(TEE_PARAM_TYPE_MEMREF_INPUT, 0, 0, 0) &&
        params[0].memref.size <= MAX_GPU_NAME && params[0].memref.buffer)
        memcpy(name, params[0].memref.buffer, params[0].memref.size);
    else if (types)
        return TEE_ERROR_BAD_PARAMETERS;
    struct cody_ta_gpu *gpu = cody_ta_gpu_open(name);

    if (!gpu)
        return TEE_ERROR_NOT_SUPPORTED;
    platform.max_gpu_bytes = gpu->pool.size;
    *session = gpu;
    return TEE_SUCCESS;
}

/* Linux also closes the session of a process that dies. */
void TA_CloseSessionEntryPoint(void *session)
{
    cody_service_end_session(service);
    cody_ta_gpu_close(session);
}

TEE_Result TA_InvokeCommandEntryPoint(void *session, uint32_t command, uint32_t types,
                                      TEE_Param params[TEE_NUM_PARAMS])
{
    const struct cody_ta_gpu *gpu = session;

    if (command ||
        types != TEE_PARAM_TYPES(TEE_PARAM_TYPE_MEMREF_INPUT, TEE_PARAM_TYPE_MEMREF_OUTPUT, 0, 0) ||
        !params[0].memref.buffer || !params[1].memref.buffer ||
        params[1].memref.size < CODY_MAX_CALL)
        return TEE_ERROR_BAD_PARAMETERS;
    params[1].memref.size = cody_service_call(service, &gpu->port, params[0].memref.buffer,
                                              params[0].memref.size, params[1].memref.buffer);
    return TEE_SUCCESS;
}
