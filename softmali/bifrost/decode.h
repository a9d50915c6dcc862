/* Turns a Bifrost shader in GPU memory into a program. */
#ifndef SOFTMALI_BIFROST_DECODE_H
#define SOFTMALI_BIFROST_DECODE_H

#include "softmali/compute.h"

#define BIFROST_UNIFORMS 256u

struct bifrost_shader {
    uint64_t address;
    uint64_t registers; /* a bit for each that it may use */
    uint32_t uniforms[BIFROST_UNIFORMS];
};

bool softmali_bifrost_decode(const struct softmali_job *job, const struct bifrost_shader *shader,
                             struct softmali_builder *builder);

#endif
