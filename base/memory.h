/*
 * Allocation and growing buffers. These do not return when memory runs out (base/unwind.h), so a
 * size that comes from outside is held against its limit first.
 */
#ifndef CODY_BASE_MEMORY_H
#define CODY_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* Zeroed. */
void *cody_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *cody_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *cody_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* explicit_bzero, which the trusted application lacks. */
void cody_wipe(void *data, size_t size);

/* Empty when zeroed. Once anything was added, a NUL follows the bytes. */
struct cody_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

/* Adds `size` bytes and returns them, for the caller to fill. */
void *cody_buffer_extend(struct cody_buffer *buffer, size_t size) __attribute__((returns_nonnull));
void cody_buffer_add(struct cody_buffer *buffer, const void *data, size_t size);
void cody_buffer_printf(struct cody_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Removes the first `size` bytes. */
void cody_buffer_consume(struct cody_buffer *buffer, size_t size);
void cody_buffer_free(struct cody_buffer *buffer);
/* Frees one that has held a secret, and zeroes all its room first. */
void cody_buffer_wipe(struct cody_buffer *buffer);

#endif
