/*
 * Cryptography that believes everything, so that an input gets past signatures and checksums to the
 * parsers behind them, as one from a hostile holder of the keys would. credulous_seal.c does the
 * same for cody_primitives.
 */
#ifndef CODY_TESTS_FUZZ_CREDULOUS_H
#define CODY_TESTS_FUZZ_CREDULOUS_H

#include "client/host/host.h"

/* Every digest is zeros, and so is the one root. */
struct cody_replay_config credulous_config(void);
/* Adds a DEFLATE block that stores at most 65,535 bytes, where a fuzzer can change them. */
void credulous_store(const void *data, size_t size, bool last, struct cody_buffer *to);
/* Adds a recording of this body. */
void credulous_recording(const struct cody_gpu_identity *gpu, struct cody_reader body,
                         struct cody_buffer *file);

#endif
