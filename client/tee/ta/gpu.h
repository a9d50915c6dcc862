/* The trusted application's GPU: a board's, through the pseudo TA in client/tee/pta. */
#ifndef CODY_CLIENT_TEE_TA_GPU_H
#define CODY_CLIENT_TEE_TA_GPU_H

#include "client/replay/port.h"

/* The GPU's memory: secure, and in one piece for the CPU and for the GPU. */
struct cody_pool {
    uint8_t *cpu;
    uint64_t physical;
    size_t size;
    bool *used; /* for each page */
};

/* The start of gpu_pta.c's own struct, which is the port's context. */
struct cody_ta_gpu {
    struct cody_port port;
    struct cody_pool pool;
};

/* The name is empty, or that of a simulated board's GPU. Returns NULL if there is no such GPU. */
struct cody_ta_gpu *cody_ta_gpu_open(const char *name);
void cody_ta_gpu_close(struct cody_ta_gpu *gpu);

/* firmware.c for a board, or firmware_stub.c for softmali. The size is 0 if the application has
 * none. */
const void *cody_ta_firmware(size_t *size);

/* pool.c. Sets the pool up, and with it the port's context, alloc, free and physical. */
void cody_pool_open(struct cody_ta_gpu *gpu, uint8_t *cpu, uint64_t physical, size_t size);
void cody_pool_close(struct cody_ta_gpu *gpu);

#endif
