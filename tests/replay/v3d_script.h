/* Scripted jobs for a V3D: the actions of Linux's driver, and shaders of one invocation. */
#ifndef CODY_TESTS_REPLAY_V3D_SCRIPT_H
#define CODY_TESTS_REPLAY_V3D_SCRIPT_H

#include "proto/core/v3d/registers.h"
#include "tests/replay/script.h"

#define V3D_GPU "sim:v3d-bcm2711"
#define V3D_SCRIPT_UNIFORMS (SCRIPT_JOB + 0x800u)

/* CSD_CFG0 to 6, for what v3d_upload_store or v3d_upload_copy has put at SCRIPT_JOB. */
extern const uint32_t v3d_dispatch[V3D_CSD_WORDS];

/* Reads the identity, attaches the table and unmasks the interrupts. */
void v3d_probe(struct script *script);
/* Each maps SCRIPT_JOB, and uploads a shader that stores a word at `target`. */
void v3d_upload_store(struct script *script, uint64_t target, uint32_t value);
void v3d_upload_copy(struct script *script, uint64_t target, uint64_t source);
/* All that comes before a job's start, but for any write to the register `omitted`. */
void v3d_prepare(struct script *script, const uint32_t words[V3D_CSD_WORDS], uint32_t omitted);
void v3d_start(struct script *script, const uint32_t words[V3D_CSD_WORDS]);
/* Waits for the job, acknowledges it and cleans the caches. */
void v3d_finish(struct script *script);
/* Such jobs, from their MAP to their UNMAP. */
void v3d_store(struct script *script, uint64_t target, uint32_t value);
void v3d_copy(struct script *script, uint64_t target, uint64_t source);

#endif
