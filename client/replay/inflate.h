/* DEFLATE (RFC 1951) from one buffer to another: small, and in time linear in their sizes. */
#ifndef CODY_CLIENT_REPLAY_INFLATE_H
#define CODY_CLIENT_REPLAY_INFLATE_H

#include "proto/core/cursor.h"

/* True if the stream is well formed, ends with its last byte and fills `to` exactly. */
bool cody_inflate_body(const uint8_t *from, size_t from_size, uint8_t *to, size_t to_size);

#endif
