/* probe.c's properties. It is unloaded after its session, so another file can take its place. */
#ifndef CODY_TESTS_TEE_OPTEE_USER_TA_HEADER_DEFINES_H
#define CODY_TESTS_TEE_OPTEE_USER_TA_HEADER_DEFINES_H

#include "client/tee/uuid.h"

#ifdef STRANGER
#define TA_UUID {.timeLow = 1}
#else
#define TA_UUID CODY_TA_UUID
#endif
#define TA_FLAGS 0
#define TA_STACK_SIZE (16u << 10)
#define TA_DATA_SIZE (16u << 10)

#endif
