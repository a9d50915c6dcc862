/* Actions, registers, buffers and failures, as text for people. */
#ifndef CODY_CLIENT_HOST_DESCRIBE_H
#define CODY_CLIENT_HOST_DESCRIBE_H

#include "base/error.h"
#include "base/memory.h"
#include "client/replay/replay.h"

const char *cody_op_name(unsigned op);
const char *cody_role_name(unsigned role);

/* Each adds to `text`. In names, all but printable UTF-8 becomes '?'. `sources` is a header's. */
void cody_describe_text(struct cody_buffer *text, const char *name, size_t length);
/* "GPU_CMD", "AS_STATUS[1]", or the offset. */
void cody_describe_register(struct cody_buffer *text, const struct cody_gpu_identity *gpu,
                            uint32_t reg);
/* "panfrost_job.c:240"; nothing for no place. */
void cody_describe_site(struct cody_buffer *text, uint32_t site, const char *sources);
/* "input image float32[1x28x28]" */
void cody_describe_binding(struct cody_buffer *text, const struct cody_binding *binding);
/* "write GPU_CMD = 0x1 (panfrost_gpu.c:69)", without a newline. */
void cody_describe_action(struct cody_buffer *text, const struct cody_action *action,
                          const struct cody_recording_header *header);

enum cody_cause cody_status_cause(enum cody_status status);
/* True for CODY_OK, and otherwise fails with the status's text and cause. */
bool cody_status_check(enum cody_status status, struct cody_error *error);
/* Sets the line for a failed check, from an annex's `checks` if they have it, and returns false. */
bool cody_describe_check(struct cody_reader checks, uint32_t number, struct cody_error *error);
/*
 * Sets the line for a replay's failed load or run, with its fix, and returns false. `path` names
 * the recording and `gpu` the GPU, as --gpu does.
 */
bool cody_describe_failure(const struct cody_replay *replay, const char *path, const char *gpu,
                           struct cody_error *error);

#endif
