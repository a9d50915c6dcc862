/* Calls to the core's pseudo TAs. */
#ifndef CODY_CLIENT_TEE_TA_PTA_H
#define CODY_CLIENT_TEE_TA_PTA_H

#include <tee_internal_api.h>

#include "client/tee/pta/commands.h"

/* A command whose parameter is a struct. */
static inline TEE_Result cody_ta_ask(TEE_TASessionHandle session, uint32_t command, void *parameter,
                                     size_t size)
{
    TEE_Param params[TEE_NUM_PARAMS] = {{.memref = {parameter, size}}};

    return TEE_InvokeTACommand(session, TEE_TIMEOUT_INFINITE, command, CODY_PTA_STRUCT_TYPES,
                               params, NULL);
}

#endif
