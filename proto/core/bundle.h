/*
 * A bundle (docs/broker.md): a header, and then a model's manifest, its plan's file and its sealed
 * weights. The header has no signature, since the manifest names the plan and the weights name the
 * manifest.
 */
#ifndef CODY_PROTO_CORE_BUNDLE_H
#define CODY_PROTO_CORE_BUNDLE_H

#include "proto/core/cursor.h"

#define CODY_BUNDLE_VERSION 1u
#define CODY_BUNDLE_HEADER_SIZE 28u
#define CODY_MAX_BUNDLE_NAME 64u

/* The parts' sizes, in the file's order. */
struct cody_bundle_layout {
    uint32_t manifest, plan;
    uint64_t weights;
};

/* Whether the bytes start as a bundle of any version does. */
bool cody_is_bundle(const void *data, size_t size);
/* `head` is the start of a file of `file_size` bytes. Returns NULL, or what is wrong. */
const char *cody_bundle_split(struct cody_reader head, uint64_t file_size,
                              struct cody_bundle_layout *layout);
void cody_bundle_encode_header(struct cody_writer *writer, const struct cody_bundle_layout *layout);
/* ASCII letters, digits and ._- with a letter or a digit first. NULL is no name. */
bool cody_is_bundle_name(const char *name);

#endif
