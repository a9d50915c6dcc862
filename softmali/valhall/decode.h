/* Turns a Valhall shader in GPU memory into a program. */
#ifndef SOFTMALI_VALHALL_DECODE_H
#define SOFTMALI_VALHALL_DECODE_H

#include "softmali/compute.h"

#define VALHALL_UNIFORMS 256u

struct valhall_shader {
    uint64_t address;
    uint64_t registers; /* a bit for each that it may use */
    uint32_t uniforms[VALHALL_UNIFORMS];
};

bool softmali_valhall_decode(const struct softmali_job *job, const struct valhall_shader *shader,
                             struct softmali_builder *builder);

#endif
