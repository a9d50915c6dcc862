/* How a step of the GPU says that it failed, and why. */
#ifndef SOFTMALI_FAULT_H
#define SOFTMALI_FAULT_H

#include "softgpu/bits.h"
#include "softgpu/text.h"
#include "softgpu/tlb.h"
#include "softmali/registers.h"
#include "softmali/softmali.h"

struct softmali_fault {
    unsigned exception; /* an enum softmali_exception; the MMU's stall a job, the others end it */
    enum softgpu_access access;
    uint64_t address;
    char text[SOFTGPU_TEXT_SIZE];
};

/* Fills in the fault and returns false. */
bool softmali_fail(struct softmali_fault *fault, unsigned exception, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The 64-bit field that starts at a descriptor's word. */
static inline uint64_t softmali_pair(const uint32_t *words)
{
    return (uint64_t)words[1] << 32 | words[0];
}

#endif
