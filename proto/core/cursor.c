// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "proto/core/cursor.h"

const uint8_t *cody_read_bytes(struct cody_reader *reader, uint64_t size)
{
    const uint8_t *bytes = reader->at;

    if (reader->failed || size > reader->left) {
        reader->failed = true;
        return NULL;
    }
    if (size) {
        reader->at += size;
        reader->left -= size;
    }
    return bytes;
}

uint64_t cody_read_fixed(struct cody_reader *reader, unsigned size)
{
    const uint8_t *bytes = cody_read_bytes(reader, size);
    uint64_t value = 0;

    for (unsigned i = 0; bytes && i < size; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

uint64_t cody_read_varint(struct cody_reader *reader, uint64_t max)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cody_read_fixed(reader, 1);

        value |= (byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (reader->failed || value > max || (shift && !byte) || (shift == 63 && byte > 1))
            break;
        return value;
    }
    reader->failed = true;
    return 0;
}

const char *cody_read_text(struct cody_reader *reader, size_t max)
{
    size_t length = 0;

    while (length < reader->left && length <= max && reader->at[length])
        length++;
    if (length > max)
        reader->failed = true;
    return (const char *)cody_read_bytes(reader, length + 1);
}

void cody_write_bytes(struct cody_writer *writer, const void *data, size_t size)
{
    if (size && cody_writer_fits(writer) && size <= writer->capacity - writer->used)
        __builtin_memcpy(writer->data + writer->used, data, size);
    writer->used += size;
}

void cody_write_fixed(struct cody_writer *writer, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)(value >> (8 * i));

        cody_write_bytes(writer, &byte, 1);
    }
}

void cody_write_varint(struct cody_writer *writer, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        cody_write_fixed(writer, value | 0x80, 1);
    cody_write_fixed(writer, value, 1);
}

void cody_write_text(struct cody_writer *writer, const char *text)
{
    const char *end = text;

    while (*end)
        end++;
    cody_write_bytes(writer, text, (size_t)(end - text) + 1);
}

bool cody_text_equal(const char *one, const char *other)
{
    for (; *one && *one == *other; one++)
        other++;
    return *one == *other;
}
