/* Who is calling a pseudo TA: whether it is cody's trusted application, and which build. */
#ifndef CODY_CLIENT_TEE_PTA_CALLER_H
#define CODY_CLIENT_TEE_PTA_CALLER_H

#include <tee_api_types.h>

#include "client/tee/pta/commands.h"

/* False for the normal world, and for any other application. */
bool cody_caller_measure(struct cody_id *measurement);
/* Whether a command's one parameter is a struct of this size, in the caller's memory. */
bool cody_caller_gives(uint32_t types, const TEE_Param params[TEE_NUM_PARAMS], size_t size);

#endif
