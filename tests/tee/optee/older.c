/*
 * Makes the trusted application take itself for release 0.1's, whose measurement alone is in the
 * manifest of tests/formats/kept/optee-1. The core still knows better.
 */
#include "client/tee/ta/ta.h"

__typeof__(cody_ta_measure) __real_cody_ta_measure, __wrap_cody_ta_measure;

bool __wrap_cody_ta_measure(struct cody_id *measurement)
{
    static const char digits[] = "e4b102ee5ae03430e00ea5ac72549e9aa9fa10aeb4cab8b372a0f3f8eb7c5493";
    bool measured = __real_cody_ta_measure(measurement);

    for (size_t i = 0; i < sizeof(digits) - 1; i++) {
        uint8_t *byte = &measurement->bytes[i / 2];

        *byte = (uint8_t)(*byte << 4 | (digits[i] <= '9' ? digits[i] - '0' : digits[i] - 'a' + 10));
    }
    return measured;
}
