/*
 * Warms a guest up without a GPU. The driver's probe gets the answers that this GPU has promised:
 * its features, and polls that succeed. Its commits are kept, to be put to a client's GPU later.
 */
#ifndef CODY_CLOUD_VM_PROBE_H
#define CODY_CLOUD_VM_PROBE_H

#include "cloud/vm/guest.h"
#include "proto/core/identity.h"

#define CODY_PROBE_MAX_SIZE (1u << 20)

enum cody_probe_progress {
    CODY_PROBE_GOES_ON,
    CODY_PROBE_CHECKPOINT, /* the guest waits to be saved, or for an empty reply */
    CODY_PROBE_WARM,       /* the guest waits for its plan */
    CODY_PROBE_FAILED,
};

/* Sets `message->result_count` results. */
void cody_probe_presume(const struct cody_gpu_identity *gpu, const struct cody_message *message,
                        uint32_t *results);
/* Answers what the guest has sent so far, and adds those messages to `commits`. */
enum cody_probe_progress cody_probe_serve(struct cody_guest *guest,
                                          const struct cody_gpu_identity *gpu,
                                          struct cody_buffer *commits, struct cody_error *error);

#endif
