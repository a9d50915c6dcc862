/* The replayer's surroundings in an ordinary process: libc, OpenSSL and zlib. */
#ifndef CODY_CLIENT_HOST_HOST_H
#define CODY_CLIENT_HOST_HOST_H

#include "base/memory.h"
#include "client/replay/port.h"

extern const struct cody_host cody_process_host;

/* Adds to `file` the recording made of a signed header and the plain body. It checks neither. */
void cody_recording_assemble(const uint8_t *header, size_t header_size, const uint8_t *body,
                             size_t body_size, struct cody_buffer *file);

#endif
