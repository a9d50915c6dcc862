/* The firmware for a simulated GPU. The replayer takes it for no other. */
#include "client/tee/ta/gpu.h"
#include "softmali/csf/stub.h"

const void *cody_ta_firmware(size_t *size)
{
    *size = sizeof(softmali_stub);
    return &softmali_stub;
}
