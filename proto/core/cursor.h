/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The bounds-checked cursors through which every binary format is read and written.
 *
 * Errors stick: after one, reads give zero and writes are dropped, so a caller handles a whole
 * structure and then checks once. Fixed-width integers are little-endian. A varint is LEB128 in its
 * shortest form, so that a value has exactly one encoding.
 */
#ifndef CODY_PROTO_CORE_CURSOR_H
#define CODY_PROTO_CORE_CURSOR_H

#include "proto/core/types.h"

struct cody_reader {
    const uint8_t *at;
    size_t left;
    bool failed;
};

/* `used` counts past `capacity`: a writer without a buffer measures what it would write. */
struct cody_writer {
    uint8_t *data;
    size_t capacity;
    size_t used;
};

static inline struct cody_reader cody_reader_of(const void *data, size_t size)
{
    return (struct cody_reader){.at = data, .left = size};
}

static inline bool cody_writer_fits(const struct cody_writer *writer)
{
    return writer->used <= writer->capacity;
}

/* Returns the next `size` bytes in place, or NULL if there are fewer. */
const uint8_t *cody_read_bytes(struct cody_reader *reader, uint64_t size);
/* Reads an integer of 1 to 8 bytes. */
uint64_t cody_read_fixed(struct cody_reader *reader, unsigned size);
/* Fails on a value above `max`. */
uint64_t cody_read_varint(struct cody_reader *reader, uint64_t max);
/* Returns a NUL-terminated text of at most `max` characters in place, or NULL. */
const char *cody_read_text(struct cody_reader *reader, size_t max);

void cody_write_bytes(struct cody_writer *writer, const void *data, size_t size);
void cody_write_fixed(struct cody_writer *writer, uint64_t value, unsigned size);
void cody_write_varint(struct cody_writer *writer, uint64_t value);
/* With its NUL. */
void cody_write_text(struct cody_writer *writer, const char *text);

bool cody_text_equal(const char *one, const char *other);

#endif
