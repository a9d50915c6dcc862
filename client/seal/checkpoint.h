/*
 * A single owner's training checkpoint: tensors sealed under that owner's key, and bound to a plan
 * and to an epoch. Whoever resumes says which epoch is due, so an older checkpoint cannot stand in.
 */
#ifndef CODY_CLIENT_SEAL_CHECKPOINT_H
#define CODY_CLIENT_SEAL_CHECKPOINT_H

#include "client/seal/file.h"

/* Fills an empty buffer with the sealed file. */
void cody_checkpoint_seal(const struct cody_party *owner, const struct cody_id *plan,
                          uint32_t epoch, const struct cody_unsealed_tensor *tensors,
                          uint32_t count, struct cody_buffer *file);
/* The caller compares unsealed->header.context with its plan's digest. */
bool cody_checkpoint_open(const struct cody_party *owner, uint32_t epoch,
                          const struct cody_buffer *file, struct cody_unsealed *unsealed,
                          struct cody_error *error);

#endif
