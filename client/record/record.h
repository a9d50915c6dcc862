/* Makes a recording from a process: GPUShim, a TCP connection with TLS, and retries. */
#ifndef CODY_CLIENT_RECORD_RECORD_H
#define CODY_CLIENT_RECORD_RECORD_H

#include "client/record/options.h"

/*
 * Fills an empty buffer with the recording's file. For a compile-only plan it gets the cloud's
 * answer (proto/core/compiled.h), which the caller has to check, and the GPU is only named.
 */
bool cody_record(const struct cody_record_options *options, struct cody_buffer *recording,
                 struct cody_record_stats *stats, struct cody_error *error);

#endif
