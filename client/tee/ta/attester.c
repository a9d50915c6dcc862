/* The application's measurement and its keys, both of which come from the core. */
#include "client/tee/ta/pta.h"
#include "client/tee/ta/ta.h"

/* It ends with the application. */
static TEE_TASessionHandle core;

bool cody_ta_measure(struct cody_id *measurement)
{
    static const TEE_UUID pta = CODY_IDENTITY_PTA_UUID;

    return !TEE_OpenTASession(&pta, TEE_TIMEOUT_INFINITE, 0, NULL, &core, NULL) &&
           !cody_ta_ask(core, CODY_PTA_MEASURE, measurement, sizeof(*measurement));
}

bool cody_ta_open_attester(void *context, struct cody_attester *attester, struct cody_error *error)
{
    struct cody_pta_keys keys;
    struct cody_pta_alias alias = {0};
    TEE_Result result = cody_ta_ask(core, CODY_PTA_DERIVE, &keys, sizeof(keys));

    (void)context;
    if (!result) {
        cody_attester_derive(attester, &keys.device, &keys.compound);
        CODY_WIPE(keys);
        alias.key = attester->signer.id;
        result = cody_ta_ask(core, CODY_PTA_CERTIFY, &alias, sizeof(alias));
    }
    if (result) {
        CODY_WIPE(*attester);
        return cody_fail(error, "OP-TEE cannot use the device's key: TEE error 0x%x", result);
    }
    cody_buffer_add(&attester->alias, &alias, sizeof(alias));
    return true;
}
