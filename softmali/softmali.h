/*
 * softmali: a software Mali GPU, modelled at its registers, MMU, job descriptors and shader
 * instructions (docs/softmali.md). It is used through softgpu.h; these are its profiles.
 */
#ifndef SOFTMALI_SOFTMALI_H
#define SOFTMALI_SOFTMALI_H

#include "softgpu/softgpu.h"

enum softmali_irq {
    SOFTMALI_IRQ_JOB = 1 << 0,
    SOFTMALI_IRQ_MMU = 1 << 1,
    SOFTMALI_IRQ_GPU = 1 << 2,
};

/* The numbers are the values of its feature registers. */
struct softmali_profile {
    struct softgpu_profile base;
    uint32_t gpu_id;
    uint32_t l2_features;
    uint32_t core_features;
    uint32_t tiler_features;
    uint32_t mem_features;
    uint32_t mmu_features;
    uint32_t shader_present;
    uint32_t max_threads;
    uint32_t thread_features;
    bool needs_power_override; /* Amlogic: shader cores work only once PWR_OVERRIDE1 is set */
    bool needs_aarch64_tables; /* as upstream's drivers have it: the legacy format faults */
};

/* Both return NULL if there is none. */
const struct softgpu_profile *softmali_profile_at(unsigned index);
const struct softgpu_profile *softmali_profile_find(const char *name);

#endif
