/* The GPU's interrupts on a GICv3, which are secure only while the secure world has the GPU. */
#ifndef CODY_CLIENT_TEE_PTA_INTERRUPTS_H
#define CODY_CLIENT_TEE_PTA_INTERRUPTS_H

#include <tee_api_types.h>

/* Adds the handlers. Calling it again is harmless. */
TEE_Result cody_interrupts_prepare(void);
void cody_interrupts_take(void);
/* Leaves each as the normal world had set it up. */
void cody_interrupts_give_back(void);
/* Whether one came within the time. */
bool cody_interrupts_wait(uint32_t time_us);

#endif
