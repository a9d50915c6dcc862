/* Makes the trusted application hang for a while after it has started a second job, and die. */
#include "client/tee/ta/pta.h"
#include "proto/core/jm/registers.h"

#define HANG_S 8u

__typeof__(TEE_InvokeTACommand) __real_TEE_InvokeTACommand, __wrap_TEE_InvokeTACommand;

TEE_Result __wrap_TEE_InvokeTACommand(TEE_TASessionHandle session, uint32_t timeout,
                                      uint32_t command, uint32_t types,
                                      TEE_Param params[TEE_NUM_PARAMS], uint32_t *origin)
{
    static unsigned jobs;
    bool starts = command == CODY_PTA_WRITE && params[0].value.b == MALI_JS_COMMAND_START &&
                  mali_place_of(params[0].value.a).reg == MALI_JS(0, MALI_JS_COMMAND_NEXT);
    TEE_Result result =
        __real_TEE_InvokeTACommand(session, timeout, command, types, params, origin);

    if (starts && ++jobs == 2) {
        TEE_Time start, now;

        /* TEE_Wait would go by Linux's clock, which the test slows. */
        TEE_GetSystemTime(&start);
        do
            TEE_GetSystemTime(&now);
        while (now.seconds - start.seconds < HANG_S);
        TEE_Panic(TEE_ERROR_GENERIC);
    }
    return result;
}
